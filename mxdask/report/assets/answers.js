// The pictures of the three answers: arrows between layers, the leading nodes, and alike layers.

const ARROW_STYLES = {
  leads: { stroke: BLUE },
  "moves together": { stroke: ORANGE, "stroke-dasharray": "6 4" },
  "shares ties": { stroke: ORANGE, "stroke-dasharray": "6 4" },
};
const END = { "text-anchor": "end" };
const MIDDLE = { "text-anchor": "middle" };
const SMALL = { "font-size": 11, fill: QUIET };

// Layers stand in two columns, earlier and later. Only a pair that passed the test has an arrow.
function drawArrows(width, most) {
  const { found, largest: idle, layers, tally, step } = data.figures.arrows;
  const arrows = data.figures.arrows.arrows.slice(0, most);
  const side = (end) =>
    arrows.length && layers > idle.length ? [...new Set(arrows.map((arrow) => arrow[end]))] : idle;
  const [sources, targets] = [side("source"), side("target")];
  const drawing = new Drawing(Math.min(width, 760));
  const room = (own) =>
    clamp(largest(own.map((layer) => textWidth(layerName(layer)))), 50, 0.34 * drawing.width);
  const [left, right] = [room(sources) + 12, drawing.width - room(targets) - 12];
  const rows = Math.max(sources.length, targets.length);
  const height = rows * clamp(190 / rows, 31, 52);
  const y = (own, layer) => 22 + (height * (own.indexOf(layer) + 0.5)) / own.length;
  drawing.text(0, 8, "A tie in", SMALL);
  drawing.text(drawing.width, 8, `${step} later, a tie in`.trim(), { ...SMALL, ...END });
  for (const [own, x, way] of [
    [sources, left, -1],
    [targets, right, 1],
  ]) {
    for (const layer of own) {
      drawing.lines(
        x + 11 * way,
        y(own, layer),
        wrapped(layerName(layer), room(own) + 1, 2),
        way < 0 ? END : {},
      );
      drawing.mark(
        drawing.add("circle", { cx: x, cy: y(own, layer), r: 5, fill: arrows.length ? INK : PALE }),
        layerName(layer),
      );
    }
  }
  const strongest = largest(arrows.map((arrow) => arrow.size));
  for (const arrow of arrows)
    drawArrow(drawing, arrow, [left, y(sources, arrow.source)], [right, y(targets, arrow.target)], strongest);
  if (!arrows.length) {
    const none = tally.length ? "No arrows: no link was found" : "No arrows: not tested";
    drawing.lines((left + right) / 2, 22 + height / 2, wrapped(none, Math.min(right - left - 16, 120)), {
      ...MIDDLE,
      fill: QUIET,
    });
  }
  const verdicts = new Set(arrows.map((arrow) => arrow.verdict));
  return titled(
    drawing.finish(drawTally(drawing, 30 + height, tally)),
    "Links between layers",
    verdicts.has("leads") && "A solid arrow runs from the layer that leads.",
    verdicts.size > verdicts.has("leads") &&
      "A dashed arrow is a link in which neither layer is shown to lead.",
    arrows.length > 1 && "Thicker is stronger.",
    arrows.length < found && `These are the ${arrows.length} firmest of ${number(found)}.`,
    !arrows.length &&
      layers > idle.length &&
      `These are the ${idle.length} largest of ${number(layers)} layers.`,
  );
}

function drawArrow(drawing, { source, target, verdict, size, ties }, [x1, y1], [x2, y2], strongest) {
  const [style, thickness, length] = [
    ARROW_STYLES[verdict],
    1.2 + (2.8 * size) / strongest,
    Math.hypot(x2 - x1, y2 - y1),
  ];
  const along = (distance, aside = 0) => [
    x1 + ((x2 - x1) * distance - (y2 - y1) * aside) / length,
    y1 + ((y2 - y1) * distance + (x2 - x1) * aside) / length,
  ];
  const head = [
    along(length - 7),
    along(length - 18, 3 + thickness / 2),
    along(length - 18, -3 - thickness / 2),
  ];
  drawing.line(...along(7), ...along(length - 17), { ...style, "stroke-width": thickness });
  drawing.add("polygon", { points: head.join(" "), fill: style.stroke });
  const evidence =
    verdict === "shares ties"
      ? `${counted(size, "tie")} in both`
      : `a tie is likelier by ${number(size)} percentage points`;
  const tells = `${layerName(source)} ${verdict}${verdict === "leads" ? "" : " with"} ${layerName(target)}: ${evidence}`;
  drawing.mark(
    drawing.line(...along(7), ...along(length - 7), {
      stroke: "none",
      "stroke-width": 14,
      "pointer-events": "stroke",
    }),
    tells,
    openTies(ties),
  );
}

// One bar for all pairs of layers, so that "no arrow" is not taken for "no effect".
function drawTally(drawing, y, tally) {
  const total = tally.reduce((sum, [, count]) => sum + count, 0);
  if (!total) return y;
  const parts = tally
    .map(([name, count], place) => ({ name, count, fill: [BLUE, PALE, "#e6eaef"][place] }))
    .filter(({ count }) => count);
  drawing.text(0, y + 6, `Of ${counted(total, "pair")} of layers, counting each way:`, SMALL);
  let x = 0;
  for (const { name, count, fill } of parts) {
    const width = 3 + ((drawing.width - 3 * parts.length) * count) / total;
    drawing.add("rect", { x, y: y + 17, width, height: 8, fill });
    x += width;
  }
  return drawing.legend(
    y + 38,
    parts.map(({ name, count, fill }) => [`${name}: ${number(count)}`, { fill }]),
  );
}

function drawLeaders(width) {
  const [nodes, scores] = ["Node", "Score (%)"].map((name) => columnOf(data.tables.ranks, name).slice(0, 8));
  const drawing = new Drawing(width);
  const share = (row) => `${fixed(scores[row], Math.max(1 - Math.floor(Math.log10(scores[0] || 1)), 1))}%`;
  const left = Math.min(largest(nodes.map((node) => textWidth(nodeName(node)))), 0.45 * width) + 10;
  nodes.forEach((node, row) => {
    const [y, length] = [15 + 31 * row, ((width - left - 56) * scores[row]) / (scores[0] || 1)];
    drawing.lines(left - 8, y, wrapped(nodeName(node), left - 9, 2), END);
    drawing.add("rect", { x: left, y: y - 8, width: length, height: 16, rx: 2, fill: BLUE });
    drawing.text(left + length + 5, y, `${share(row)}`, SMALL);
    drawing.area(1, y - 14, width - 2, 29, `${nodeName(node)}: ${share(row)} of the total score`, () =>
      actions.node(node),
    );
  });
  return titled(
    drawing.finish(31 * nodes.length),
    "The leading nodes",
    "A node scores high if ties lead to it from nodes that do. All scores add up to 100%.",
  );
}

const similarityText = ({ first, second, value, error, alike }) =>
  `${layerName(first)} and ${layerName(second)}: similarity ${fixed(value, 2)} ± ${fixed(error, 2)}, ${alike ? "alike" : "not clearly alike"}`;
const [ALIKE, UNLIKE] = [{ fill: BLUE }, { fill: "white", stroke: PALE }];

function drawAlike(width) {
  const pairs = data.figures.similarity.pairs.slice(0, 5);
  const drawing = new Drawing(width);
  const full = width - 44;
  let y = 0;
  for (const pair of pairs) {
    const [one, other] = [layerName(pair.first), layerName(pair.second)];
    const together = `${one} + ${other}`;
    const lines =
      textWidth(together) <= width ? [together] : [fitted(one, width), fitted(`+ ${other}`, width)];
    const height = 26 + 13.5 * lines.length;
    drawing.lines(0, y + 2 + 6.75 * lines.length, lines);
    const bar = { x: 0.5, y: y + 6 + 13.5 * lines.length, height: 11, rx: 2 };
    drawing.add("rect", { ...bar, width: full, fill: "#eef1f5" });
    drawing.add("rect", { ...bar, width: full * clamp(pair.value, 0, 1), ...(pair.alike ? ALIKE : UNLIKE) });
    drawing.text(width, bar.y + 5, fixed(pair.value, 2), { ...SMALL, ...END });
    drawing.area(0.5, y + 0.5, width - 1, height - 4, similarityText(pair), openTies(pair.ties));
    y += height;
  }
  drawing.text(0, y + 3, "0: unrelated", SMALL);
  drawing.text(full, y + 3, "1: the same groups", { ...SMALL, ...END });
  const legend = [
    ["alike", ALIKE],
    ["not clearly alike", UNLIKE],
  ];
  const end = pairs.every((pair) => pair.alike)
    ? y + 12
    : drawing.legend(y + 23, legend.slice(pairs[0].alike ? 0 : 1));
  return titled(
    drawing.finish(end),
    "The closest pairs of layers",
    "How well the close-knit groups of nodes in one layer fit the other.",
  );
}
