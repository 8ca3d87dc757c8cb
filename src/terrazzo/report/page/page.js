// Connects the controls to the data. Names from the user's files only ever become text nodes.

const byId = (id) => document.getElementById(id);
const data = await unpack(JSON.parse(byId("data").textContent));
const { saved, tree } = data;
const savedCut = cut(saved);
const MOST_TABLED_BANDS = 3; // more are a spectrum
const SLIDER_STEPS = 200;
const state = { cut: savedCut, picked: -1 };

const whole = (number) => number.toLocaleString("en");
const counted = (number, one, many) => `${whole(number)} ${number === 1 ? one : many}`;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function describe() {
  document.title = byId("name").textContent = data.name;
  byId("summary").textContent = [
    `${counted(data.regions, "region", "regions")} in ${counted(data.classes, "class", "classes")}`,
    `${data.shape.toReversed().join(" \u00d7 ")}, ${counted(data.channels, "band", "bands")}`,
    data.method,
    data.features && `${data.features} features`,
  ].filter(Boolean).join(" \u00b7 ");
}

function viewNote(style) {
  const cuts = data.cuts.map(([axis, position]) => `${axis} = ${position}`).join(", ");
  const shrunk = !cuts && data.width < data.shape[1];
  return [
    cuts && `Cuts at ${cuts}.`,
    shrunk && `Shown at ${data.width} \u00d7 ${data.height}; measurements are of every pixel.`,
    style === "classes" && state.cut !== savedCut && "The colours are the saved classes; run the cut for its own.",
  ].filter(Boolean).join(" ");
}

function showRegion(region) {
  const isSaved = state.cut === savedCut;
  const found = region > 0 ? measure(state.cut, region) : null;
  const number = isSaved ? saved.numbers[region] : region;
  byId("region-title").textContent = region > 0 ? `Region ${number}` : "Region";
  let note = "Click a region. Drag to pan; scroll or pinch to zoom.";
  if (region === 0) note = "This pixel has no data, or was left unassigned.";
  if (region > 0) note = found ? "" : "Only the larger regions are measured here; regions.csv has them all.";
  byId("region-note").textContent = note;

  const facts = region > 0 && isSaved ? [["Class", saved.classes[region]]] : [];
  if (found) {
    const share = Number(((100 * found.pixels) / data.validPixels).toPrecision(3));
    const along = (text) => found.axes.map((axis, n) => `${"xyz"[n]} ${text(axis)}`).join(", ");
    facts.push([data.cuts.length ? "Voxels" : "Pixels", `${whole(found.pixels)} (${share}%)`]);
    if (found.extent) facts.push([saved.extentName, shortNumber(found.extent)]);
    facts.push(["Centroid", along((axis) => axis.centre.toFixed(1))]);
    facts.push(["Box", along((axis) => `${axis.min} to ${axis.max}`)]);
  }
  byId("facts").replaceChildren(...facts.flatMap(([name, value]) => [element("dt", name), element("dd", value)]));

  const bands = found?.bands ?? [];
  const row = (tag, ...cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  byId("band-details").hidden = !found;
  byId("bands").replaceChildren(
    row("th", "Band", "Mean", "Deviation"),
    ...bands.map((band, i) => row("td", data.bands[i], shortNumber(band.mean), shortNumber(band.deviation))),
  );
  byId("spectrum").replaceChildren();
  if (bands.length > MOST_TABLED_BANDS) drawSpectrum(byId("spectrum"), data.positions, bands, data.positionName);
}

function showHistogram() {
  const histogram = data.histograms[byId("channel").value];
  if (!histogram) return;
  drawHistogram(byId("histogram"), histogram, saved.classes[saved.raster[state.picked]]);
  const entries = histogram.classes.map((number, row) => {
    const swatch = element("i");
    swatch.style.background = `rgb(${histogram.colours[row]})`;
    return element("li", swatch, number);
  });
  const which = entries.length < data.classes ? `Largest ${entries.length} saved classes:` : "Saved classes:";
  byId("legend").replaceChildren(element("li", which), ...entries);
}

function refresh() {
  const { pieces, regions } = state.cut;
  const style = document.querySelector("[name=style]:checked").value;
  const region = state.picked < 0 ? -1 : regions[pieces.raster[state.picked]];
  const colours = style === "means" ? meanColours(state.cut) : style === "classes" ? saved.classColours : null;
  const fillRaster = style === "classes" ? saved.raster : pieces.raster;
  byId("view-note").textContent = viewNote(style);
  showRegion(region);
  viewer.show(state.cut, fillRaster, colours, byId("boundaries").checked, region || -2);
}

/** The scale at which so many merges have happened, in the fewest digits that still say so. */
function scaleAfter(merges) {
  const [low, high] = [2 ** (tree.octaves[merges - 1] ?? -Infinity), 2 ** (tree.octaves[merges] ?? Infinity)];
  const middle = !low ? high / 1.2 : high === Infinity ? low * 1.2 : Math.sqrt(low * high);
  const rounded = [2, 3, 4].map((digits) => Number(middle.toPrecision(digits)));
  return rounded.find((scale) => low < scale && scale < high) ?? rounded[1];
}

function addCutter() {
  const [fewest, most] = [tree.count - tree.octaves.length, tree.count];
  const ratio = (most / fewest) ** (1 / SLIDER_STEPS);
  const allowed = (count) => Math.min(most, Math.max(fewest, Math.round(count)));
  // Counts rise in proportion, and no two places of the slider give the same.
  const stops = [...new Set(Array.from({ length: SLIDER_STEPS + 1 }, (_, n) => allowed(fewest * ratio ** n)))];
  const [slider, countBox] = [byId("slider"), byId("count")];
  Object.assign(slider, { min: 0, max: stops.length - 1 });
  Object.assign(countBox, { min: fewest, max: most });

  const choose = (count) => {
    state.cut = count === null ? savedCut : cut(tree, most - allowed(count));
    const shown = count === null ? data.regions : state.cut.count;
    countBox.value = shown;
    slider.value = Math.max(0, stops.findLastIndex((stop) => stop <= shown));
    slider.setAttribute("aria-valuetext", counted(shown, "region", "regions"));
    byId("reset").disabled = count === null;
    const scale = scaleAfter(most - allowed(shown));
    const hasScale = count !== null && scale > 0 && scale < Infinity;
    byId("scale").textContent = count === null ? "the saved result" : hasScale ? `about scale ${scale}` : "";
    byId("command").textContent = `${data.command} --n-regions ${shown} -o cut-${shown}`;
    byId("call").textContent = `result.cut(n_regions=${shown}${data.minSize ? `, min_size=${data.minSize}` : ""})`;
    // A saved result need not be a cut of the tree, and then these lines would not give it.
    for (const row of document.querySelectorAll(".code")) row.style.visibility = count === null && !data.savedIsCut ? "hidden" : "";
    refresh();
  };
  slider.addEventListener("input", () => choose(stops[slider.value]));
  countBox.addEventListener("change", () => choose(countBox.value === "" ? null : Number(countBox.value)));
  byId("reset").addEventListener("click", () => choose(null));
  for (const button of document.querySelectorAll("[data-copy]")) {
    button.addEventListener("click", () => {
      const code = byId(button.dataset.copy);
      getSelection().selectAllChildren(code); // where the clipboard is out of reach, the user can still copy
      navigator.clipboard?.writeText(code.textContent).catch(() => {});
    });
  }
  byId("command-row").hidden = !data.command;
  byId("cutter").hidden = false;
  choose(null);
}

describe();
byId("picture").src = data.picture;
const viewer = new Viewer(byId("stage"), data.width, data.height, (picked) => {
  state.picked = picked;
  refresh();
  showHistogram();
});
byId("zoom-in").addEventListener("click", () => viewer.zoomBy(1.5));
byId("zoom-out").addEventListener("click", () => viewer.zoomBy(1 / 1.5));
byId("fit").addEventListener("click", () => viewer.zoomBy(0));
for (const id of ["styles", "boundaries"]) byId(id).addEventListener("change", refresh);
byId("band-details").open = data.bands.length <= MOST_TABLED_BANDS;
byId("channel").append(...data.histograms.map(({ title }, channel) => new Option(title, channel)));
byId("channel").value = data.telling;
byId("channel").hidden = data.histograms.length < 2;
byId("channel").addEventListener("change", showHistogram);
byId("histogram-panel").hidden = !data.histograms.length;
if (tree?.octaves.length) addCutter();
else refresh();
showHistogram();
await byId("picture").decode();
document.body.dataset.ready = "true";
