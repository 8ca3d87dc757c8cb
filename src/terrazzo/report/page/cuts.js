// The report's data, and regions as groups of pieces. Piece 0 and region 0 are no data.

const ARRAYS = { uint8: Uint8Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };

/** The value, with every array that Python packed in it unpacked. */
async function unpack(value) {
  if (value?.deflated !== undefined) {
    const text = atob(value.deflated);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new ARRAYS[value.dtype](await new Response(stream).arrayBuffer());
  }
  if (value !== null && typeof value === "object") {
    for (const key of Object.keys(value)) value[key] = await unpack(value[key]);
  }
  return value;
}

/** The pieces after so many of their merges. Regions are numbered by their first piece, as in Python. */
function cut(pieces, merges = 0) {
  const parents = new Int32Array(pieces.count + 1).map((_, piece) => piece);
  const root = (piece) => {
    while (parents[piece] !== piece) piece = parents[piece] = parents[parents[piece]];
    return piece;
  };
  for (let row = 0; row < merges; row++) {
    const [first, second] = [root(pieces.merges[2 * row]), root(pieces.merges[2 * row + 1])];
    parents[Math.max(first, second)] = Math.min(first, second);
  }
  const regions = new Int32Array(parents.length);
  let count = 0;
  for (let piece = 1; piece < parents.length; piece++) {
    regions[piece] = parents[piece] === piece ? ++count : regions[parents[piece]];
  }
  return { pieces, regions, count };
}

/** For each piece, the mean colour of its region, as three bytes. */
function meanColours({ pieces, regions, count }) {
  if (count === pieces.count) return pieces.colours;
  const sums = new Float64Array(4 * (count + 1));
  regions.forEach((region, piece) => {
    for (let c = 0; c < 3; c++) sums[4 * region + c] += pieces.shown[piece] * pieces.colours[3 * piece + c];
    sums[4 * region + 3] += pieces.shown[piece];
  });
  return pieces.colours.map((_, i) => {
    const at = 4 * regions[(i / 3) | 0];
    return Math.round(sums[at + (i % 3)] / sums[at + 3]);
  });
}

/** A region's measurements, pooled from those of its pieces; null if they were not measured. */
function measure({ pieces, regions }, region) {
  const rows = [];
  regions.forEach((owner, piece) => owner === region && rows.push(piece - 1));
  if (rows.at(-1) >= pieces.pixels.length) return null;
  const sum = (term) => rows.reduce((total, row) => total + term(row), 0);
  const pixels = sum((row) => pieces.pixels[row]);
  const average = (term) => sum((row) => pieces.pixels[row] * term(row)) / pixels;
  const [nBands, nAxes] = [pieces.unit.length, pieces.centroid.length / pieces.pixels.length];
  const axes = Array.from({ length: nAxes }, (_, axis) => ({
    centre: average((row) => pieces.centroid[row * nAxes + axis]),
    min: rows.reduce((least, row) => Math.min(least, pieces.min[row * nAxes + axis]), Infinity),
    max: rows.reduce((most, row) => Math.max(most, pieces.max[row * nAxes + axis]), 0),
  }));
  const bands = Array.from(pieces.unit, (unit, band) => {
    const mean = average((row) => pieces.means[row * nBands + band]);
    const variance = average(
      (row) => pieces.deviations[row * nBands + band] ** 2 + (pieces.means[row * nBands + band] - mean) ** 2,
    );
    return { mean: pieces.origin[band] + unit * mean, deviation: unit * Math.sqrt(variance) };
  });
  return { pixels, extent: pieces.extent && sum((row) => pieces.extent[row]), axes, bands };
}
