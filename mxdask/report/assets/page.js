// The sections' charts and controls, from the data that the page holds.

const NUMBERS_FIT = 6; // layers
const { charts, tables } = JSON.parse(document.getElementById("data").textContent);
const slider = document.getElementById("time");
const chooser = document.getElementById("pair");

function timeName({ times, partial }, place) {
  return times[place] + (partial[place] ? " (partial)" : "");
}

function edgesText(count) {
  return `${numberText(count)} ${count === 1 ? "edge" : "edges"}`;
}

function evidenceLines(quantity, pair, time) {
  const bits = pair.bits[time];
  return [
    `${quantity} ${numberText(Math.abs(bits))} bits`,
    `${edgesText(pair.observed[time])} in both${bits < 0 ? ", fewer than expected" : ""}`,
  ];
}

// Influence and mutual information come in one form: a series for each pair of layers.
function drawPairs(name, time, { quantity, describe, axes }) {
  const { layers, shown, pairs, range } = charts[name];
  const byCell = new Map(pairs.map((pair) => [`${pair.first} ${pair.second}`, pair]));
  const cell = (column, row) => {
    const pair = byCell.get(`${column} ${row}`);
    if (!pair) return null;
    const hover = hoverText(...describe(layers[column], layers[row]), ...evidenceLines(quantity, pair, time));
    const bits = Math.abs(pair.bits[time]);
    if (!bits) return { hover };
    const marks = [shown <= NUMBERS_FIT && numberText(bits), pair.bits[time] < 0 && "−"];
    return { hover, z: Math.log10(bits), mark: marks.filter(Boolean).join("<br>") };
  };
  const colours = logColours(range, `${quantity} (bits)`);
  return drawMatrix(name, { layers: layers.slice(0, shown), cell, colours, axes });
}

function pairName({ first, second }) {
  return `${charts.influence.layers[first]} → ${charts.influence.layers[second]}`;
}

function drawHistory() {
  const { influence } = charts;
  const pair = influence.pairs[chooser.value];
  document.getElementById("pair-name").textContent = pairName(pair);
  return drawSeries("history", {
    ...influence, title: "IINF (bits)", values: pair.bits.map(Math.abs),
    hover: (time) => hoverText(timeName(influence, time), ...evidenceLines("IINF", pair, time)),
    ringed: pair.shocks, current: slider.valueAsNumber,
  });
}

function drawInfluence() {
  const name = timeName(charts.influence, slider.valueAsNumber);
  document.getElementById("time-name").textContent = name;
  slider.setAttribute("aria-valuetext", name);
  const describe = (source, target) => [`from ${source}`, `to ${target}`];
  const options = { quantity: "IINF", describe, axes: ["from", "to"] };
  return Promise.all([drawPairs("influence", slider.valueAsNumber, options), drawHistory()]);
}

function drawVerdicts() {
  const { layers, cells, quantity, range } = charts.verdicts;
  const byCell = new Map(cells.map(([column, row, ...found]) => [`${column} ${row}`, found]));
  const cell = (column, row) => {
    const [value, verdict] = byCell.get(`${column} ${row}`) ?? [];
    if (!verdict) return null;
    const hover = hoverText(`from ${layers[column]}`, `to ${layers[row]}`, verdict, `${quantity} ${numberText(value)}`);
    return { hover, z: Math.log10(value), mark: verdict === "leads" ? "●" : "" };
  };
  return drawMatrix("verdicts", { layers, cell, colours: logColours(range, quantity), axes: ["from", "to"] });
}

function drawOverlap() {
  return drawPairs("overlap", 0, { quantity: "Mutual information", describe: (a, b) => [a, `and ${b}`] });
}

function drawNetwork() {
  const { network } = charts;
  const hover = (time) => hoverText(timeName(network, time), edgesText(network.edges[time]));
  return drawSeries("network", { ...network, title: "edges", values: network.edges, hover });
}

function drawSimilarity() {
  const { layers, similarities, errors, tree } = charts.similarity;
  const cell = (column, row) => {
    if (column === row) return null;
    const z = similarities[row][column];
    const value = `similarity ${z.toFixed(2)} ± ${errors[row][column]?.toFixed(2) ?? "?"}`;
    const mark = layers.length <= NUMBERS_FIT ? z.toFixed(2) : "";
    return { z, mark, hover: hoverText(layers[column], `and ${layers[row]}`, value) };
  };
  const colorbar = { title: "similarity", tickvals: [0, 0.5, 1], ticktext: ["≤ 0", "0.5", "≥ 1"] };
  const colours = { zmin: 0, zmax: 1, reversescale: true, colorbar };
  return drawMatrix("similarity", { layers, cell, colours, tree });
}

function drawAll() {
  const drawers = { network: drawNetwork, verdicts: drawVerdicts, influence: drawInfluence, overlap: drawOverlap, similarity: drawSimilarity };
  return Promise.all(Object.keys(charts).map((name) => drawers[name]()));
}

function openPair(number) {
  chooser.value = number;
  drawHistory();
  document.getElementById("history-chart").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function openCell({ points: [{ x, y }] }) {
  const number = charts.influence.pairs.findIndex(({ first, second }) => first === x && second === y);
  if (number >= 0) openPair(number);
}

if (charts.influence) {
  const { times, start, pairs } = charts.influence;
  Object.assign(slider, { max: times.length - 1, value: start, hidden: times.length === 1 });
  chooser.append(...pairs.map((pair, number) => element("option", pairName(pair), { value: number })));
  slider.addEventListener("input", drawInfluence);
  chooser.addEventListener("change", drawHistory);
}
for (const [name, table] of Object.entries(tables)) {
  setUpTable(document.getElementById(`${name}-table`), table, openPair);
}
await drawAll();
document.getElementById("influence-chart")?.on("plotly_click", openCell);

let drawnWidth = chartWidth();
window.addEventListener("resize", () => {
  if (chartWidth() === drawnWidth) return; // A phone's height changes as it scrolls.
  drawnWidth = chartWidth();
  drawAll();
});
for (const event of ["beforeprint", "afterprint"]) {
  window.addEventListener(event, () => {
    printing = event === "beforeprint";
    drawAll();
  });
}
document.body.dataset.ready = "";
