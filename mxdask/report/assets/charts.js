// The two kinds of chart, drawn with Plotly: a matrix of layers, and a series over time.

const FONT = { family: "system-ui, sans-serif", size: 12, color: "#1b1f24" };
const BLUE = "#0072b2";
const GREY = "#595959";
const PRINT_WIDTH = 670; // pixels: A4 inside its margins
const LEAST_WIDTH = 260;
const TREE_HEIGHT = 90;
const ruler = document.createElement("canvas").getContext("2d");
let printing = false;

// Plotly reads some tags and entities in any text that it is given.
function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

// Hover boxes do not wrap by themselves, and a phone is narrow.
function hoverText(...lines) {
  return lines.flatMap((line) => line.match(/.{1,36}(?:\s|$)|.{1,36}/gsu) ?? []).map(plain).join("<br>");
}

function widest(texts) {
  ruler.font = `${FONT.size}px ${FONT.family}`;
  return Math.max(...texts.map((text) => ruler.measureText(text).width));
}

function chartWidth() {
  return printing ? PRINT_WIDTH : Math.max(LEAST_WIDTH, document.querySelector("main").clientWidth);
}

function draw(name, traces, layout) {
  const shared = { font: FONT, showlegend: false, dragmode: false, hoverlabel: { align: "left" } };
  const config = { displayModeBar: false, typesetMath: false };
  return Plotly.react(`${name}-chart`, traces, { ...shared, ...layout }, config);
}

// Colours for log10 values, with ticks at round numbers. Darker is stronger.
function logColours([low, high], title) {
  const zmax = Math.log10(high);
  const zmin = Math.min(Math.log10(low), zmax - 1);
  const ticks = [];
  for (let power = Math.floor(zmin); power <= zmax; power += Math.ceil((zmax - zmin) / 5)) {
    ticks.push(...(zmax - zmin < 2 ? [1, 3] : [1]).map((digit) => Number(`${digit}e${power}`)));
  }
  const ticktext = ticks.map((tick) => (tick < 0.001 ? tick.toExponential() : String(tick)));
  return { zmin, zmax, reversescale: true, colorbar: { title, tickvals: ticks.map(Math.log10), ticktext } };
}

function cutToFit(text, room) {
  const characters = [...text];
  while (characters.length && widest([characters.join("")]) > room) characters.pop();
  return characters.join("") === text ? text : `${characters.join("").trimEnd()}…`;
}

// Long names are numbered. A list below gives those that had to be cut, or on a phone, left out.
function matrixLabels(name, layers, width) {
  const short = widest(layers) < Math.min(110, width / 4);
  const narrow = !short && width < 560;
  const shown = layers.map((layer) => (narrow ? "" : cutToFit(layer, 0.36 * width)));
  const key = layers.map((layer, place) => element("li", layer, { value: place + 1 }));
  const cut = key.filter((_, place) => shown[place] !== layers[place]);
  document.getElementById(`${name}-key`).replaceChildren(...cut);
  if (short) return { rows: layers, columns: layers };
  const numbers = layers.map((_, place) => String(place + 1));
  const rows = shown.map((layer, place) => `${layer}\u200e  (${numbers[place]})`);
  return { rows: narrow ? numbers : rows, columns: numbers };
}

// `cell(column, row)` gives {z, hover, mark}, or nothing for an empty cell.
function drawMatrix(name, { layers, cell, colours, axes, tree }) {
  const width = chartWidth();
  const { rows, columns } = matrixLabels(name, layers, width);
  const places = layers.map((_, place) => place);
  const cells = places.map((row) => places.map((column) => cell(column, row) ?? {}));
  const titleRoom = axes ? 24 : 0;
  const left = Math.max(widest(rows), tree ? 28 : 0) + 12 + titleRoom;
  const side = Math.min(width - left - 16, Math.max(printing ? 260 : 340, 21 * layers.length));
  const pitch = side / layers.length;
  const turned = widest(columns) + 3 > pitch;
  const below = (turned ? widest(columns) : 14) + 12 + titleRoom;
  const above = tree ? TREE_HEIGHT : 0;
  const axis = (labels, title) => ({
    tickvals: places, ticktext: labels.map(plain), tickfont: { size: Math.min(FONT.size, pitch - 1) },
    title: { text: title, standoff: 6 }, ticks: "", ticklabelstandoff: 3, fixedrange: true,
    showgrid: false, zeroline: false, showline: true, mirror: true, linecolor: "#b0b0b0",
  });
  const heatmap = {
    type: "heatmap", colorscale: "Viridis", ...colours, hoverinfo: "text", texttemplate: "%{text}",
    z: cells.map((row) => row.map(({ z }) => z ?? null)),
    text: cells.map((row) => row.map(({ mark }) => mark ?? "")),
    hovertext: cells.map((row) => row.map(({ hover }) => hover ?? "")),
    showscale: cells.flat().some(({ z }) => Number.isFinite(z)),
    colorbar: {
      ...colours.colorbar, title: { text: colours.colorbar.title, side: "top" }, tickangle: 0,
      orientation: "h", thickness: 10, outlinewidth: 0, y: -below / (side + above), yanchor: "top",
    },
  };
  const indent = Math.max(0, (width - left - side - 16) / 2);
  const layout = {
    width, height: 8 + above + side + below + 76,
    margin: { l: left + indent, r: 16 + indent, t: 8, b: below + 76, autoexpand: false },
    xaxis: { ...axis(columns, axes?.[0]), tickangle: turned ? -90 : 0, range: [-0.5, layers.length - 0.5] },
    yaxis: { ...axis(rows, axes?.[1]), range: [layers.length - 0.5, -0.5], domain: [0, side / (side + above)] },
    annotations: heatmap.showscale ? [] : [
      { text: "All values are zero", xref: "paper", yref: "paper", x: 0.5, y: 0.5, showarrow: false },
    ],
  };
  if (!tree) return draw(name, [heatmap], layout);
  layout.yaxis2 = {
    domain: [(side + 10) / (side + above), 1], rangemode: "tozero",
    tickvals: [0, 0.5, 1], ticktext: ["1", "0.5", "0"], // The heights are 1 − similarity.
    showgrid: false, zeroline: false, fixedrange: true,
  };
  const branches = {
    x: tree.x.flatMap((corners) => [...corners, null]), y: tree.y.flatMap((corners) => [...corners, null]),
    yaxis: "y2", mode: "lines", line: { color: FONT.color, width: 1.2 }, hoverinfo: "skip",
  };
  return draw(name, [heatmap, branches], layout);
}

// Snapshots stand one step apart, as IINF takes them, however their times are spaced.
function drawSeries(name, { times, partial, values, title, hover, ringed = [], current }) {
  const width = chartWidth();
  const labelsThatFit = Math.max(1, Math.floor((width - 90) / (widest(times.slice(-20)) + 24)));
  const step = Math.ceil(times.length / labelsThatFit);
  // Ticks keep half a step from the ends, where their labels would be cut off.
  const tickvals = [];
  for (let place = Math.floor((step - 1) / 2); place < times.length; place += step) {
    if (place + step / 2 <= times.length || !tickvals.length) tickvals.push(place);
  }
  const dot = times.length <= 60 ? 7 : 0;
  const series = {
    y: values, mode: "lines+markers", line: { color: BLUE, width: 1.6 }, cliponaxis: false,
    marker: {
      size: partial.map((flag) => (flag ? 7 : dot)), opacity: 1,
      color: partial.map((flag) => (flag ? "white" : BLUE)), line: { color: BLUE, width: 1.5 },
    },
    hoverinfo: "text", hovertext: times.map((_, place) => hover(place)),
  };
  const rings = {
    x: ringed, y: ringed.map((place) => values[place]), mode: "markers", hoverinfo: "skip",
    cliponaxis: false, marker: { symbol: "circle-open", size: 16, color: "black", line: { width: 1.5 } },
  };
  const ends = [-0.5, times.length - 0.5];
  const band = {
    type: "line", x0: current, x1: current, yref: "paper", y0: 0, y1: 1, layer: "below",
    line: { color: "#e3e9ee", width: 12 },
  };
  return draw(name, [series, rings], {
    width, height: 250, margin: { l: 64, r: 24, t: 12, b: 32 }, hovermode: "x",
    xaxis: {
      tickvals, ticktext: tickvals.map((place) => times[place]), range: ends, ticks: "outside",
      tickangle: 0, showgrid: false, zeroline: false, fixedrange: true,
    },
    yaxis: { title: { text: title, standoff: 10 }, rangemode: "tozero", exponentformat: "e", minexponent: 4, automargin: true, fixedrange: true },
    shapes: current === undefined ? [] : [band],
  });
}
