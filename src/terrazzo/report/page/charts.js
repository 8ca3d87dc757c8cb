// The spectrum and the histogram, as SVG.

const CHART = { width: 380, height: 200, left: 52, right: 14, top: 8, bottom: 36 };

/** About five significant digits, and every digit before the point. */
function shortNumber(value) {
  const size = Math.abs(value);
  return String(size >= 1e5 && size < 1e15 ? Math.round(value) : Number(value.toPrecision(5)));
}

function addShape(parent, tag, attributes, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  parent.append(shape);
}

function ticks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10].find((multiple) => (high - low) / (power * multiple) <= 6);
  const all = Array.from({ length: 7 }, (_, n) => (Math.ceil(low / step) + n) * step);
  return all.filter((tick) => tick <= high);
}

/** Draw axes, and give a function that draws a path through points in the data's units. */
function chart(svg, xRange, yRange, xTitle, yLabel = shortNumber) {
  const { width, height, left, right, top, bottom } = CHART;
  const widened = ([low, high]) => (high > low ? [low, high] : [low - 1, high + 1]);
  const [[x0, x1], [y0, y1]] = [widened(xRange), widened(yRange)];
  const toX = (x) => left + ((x - x0) / (x1 - x0)) * (width - left - right);
  const toY = (y) => height - bottom - ((Math.min(y, y1) - y0) / (y1 - y0)) * (height - top - bottom);
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  for (const y of ticks(y0, y1)) {
    addShape(svg, "path", { d: `M${left} ${toY(y)}H${width - right}`, stroke: "var(--rule)" });
    addShape(svg, "text", { x: left - 5, y: toY(y) + 4, "text-anchor": "end" }, yLabel(y));
  }
  for (const x of ticks(x0, x1)) {
    addShape(svg, "text", { x: toX(x), y: height - bottom + 15, "text-anchor": "middle" }, shortNumber(x));
  }
  addShape(svg, "text", { x: toX((x0 + x1) / 2), y: height - 4, "text-anchor": "middle" }, xTitle);
  return (points, attributes) => {
    const d = `M${points.map(([x, y]) => `${toX(x).toFixed(1)} ${toY(y).toFixed(1)}`).join("L")}`;
    addShape(svg, "path", { d, fill: "none", "stroke-linejoin": "round", ...attributes });
  };
}

function drawSpectrum(svg, positions, bands, xTitle) {
  const offset = (sign) => bands.map((band, i) => [positions[i], band.mean + sign * band.deviation]);
  const spread = [...offset(1), ...offset(-1).reverse()];
  const heights = spread.map(([, y]) => y);
  const yRange = [Math.min(...heights), Math.max(...heights)];
  const path = chart(svg, [positions[0], positions.at(-1)], yRange, xTitle);
  path(spread, { fill: "var(--accent)", opacity: 0.2 });
  path(offset(0), { stroke: "var(--accent)", "stroke-width": 2 });
}

function drawHistogram(svg, { title, edges, total, parts, top, classes, colours }, chosenClass) {
  const path = chart(svg, [edges[0], edges.at(-1)], [0, top], title, (y) => `${shortNumber(100 * y)}%`);
  const steps = (heights) => [
    [edges[0], 0],
    ...Array.from(heights).flatMap((y, bin) => [[edges[bin], y], [edges[bin + 1], y]]),
    [edges.at(-1), 0],
  ];
  path(steps(total), { fill: "var(--faint)", opacity: 0.25 });
  classes.forEach((number, row) => {
    const colour = `rgb(${colours[row]})`;
    const fill = number === chosenClass ? { fill: colour, "fill-opacity": 0.5 } : {};
    const heights = parts.subarray(row * total.length, (row + 1) * total.length);
    path(steps(heights), { stroke: colour, "stroke-width": 1.5, "data-class": number, ...fill });
  });
}
