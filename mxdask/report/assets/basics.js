// The data, and helpers for elements and numbers. Labels only ever become text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);
const link = (text, onclick) => button(text, onclick, { className: "link" });
const isolated = (label) => element("bdi", {}, label);

// In plain text, invisible marks keep a right-to-left label from moving its neighbours.
const apart = (label) => (/[\u0590-\u08ff\ufb1d-\ufefc]/.test(label) ? `\u2068${label}\u2069` : label);
const layerName = (layer) => apart(data.layers[layer]);
const nodeName = (node) => apart(data.nodes.names[node]);

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

function number(value) {
  if (value === null) return "";
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 0.0001)) return Number(value.toPrecision(3)).toExponential();
  return size >= 100 ? WHOLE.format(value) : String(Number(value.toPrecision(3)));
}

// With as many decimals as its neighbours. What is too small for them is not shown as 0.
function fixed(value, decimals) {
  if (value === null || Math.abs(value) >= 100) return number(value);
  const text = value.toFixed(decimals);
  if (Number(text)) return text;
  return value > 0 ? `< ${(10 ** -decimals).toFixed(decimals)}` : (0).toFixed(decimals);
}

const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const range = (count) => Array.from({ length: count }, (_, place) => place);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const compareTexts = new Intl.Collator("en", { numeric: true }).compare;

// Okabe and Ito's colours, which the colour-blind can tell apart, and two more.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a3d9a", "#8c564b"];
const [INK, QUIET, RULE, PALE, BLUE, ORANGE] = [
  "#1b2430",
  "#566170",
  "#dce1e7",
  "#aab3be",
  "#0b5fa5",
  "#c4510a",
];

const columnOf = (table, name) => table?.columns.find((column) => column.name === name)?.values ?? [];

// The colours go to the communities with most nodes in the drawing, and then to the largest.
const drawnIn = (community) =>
  data.figures.network?.nodes.filter((node) => data.nodes.communities[node] === community).length ?? 0;
const COLOURED = [...columnOf(data.tables.communities, "Community")]
  .sort((a, b) => drawnIn(b) - drawnIn(a))
  .slice(0, PALETTE.length);
const communityColour = (community) => PALETTE[COLOURED.indexOf(community)] ?? PALE;
