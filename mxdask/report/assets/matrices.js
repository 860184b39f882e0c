// Figures of all pairs of layers: matrices, and the tree of similarity.

const BLUES = [
  [234, 242, 250],
  [11, 95, 165],
];
const GREYS = [
  [238, 240, 243],
  [45, 55, 72],
]; // For values that are no test.

const shade = ([light, dark], share) =>
  `rgb(${light.map((part, place) => Math.round(part + (dark[place] - part) * clamp(share, 0, 1)))})`;

function pairFinder(pairs) {
  const known = new Map(
    pairs.flatMap((pair) => [
      [`${pair.first} ${pair.second}`, pair],
      [`${pair.second} ${pair.first}`, pair],
    ]),
  );
  return (one, other) => known.get(`${one} ${other}`);
}

// Shades for bits. They go by the square root, as most values are far below the largest.
function bitScale(values) {
  const high = largest(values.map(Math.abs));
  const share = (bits) => Math.sqrt(Math.abs(bits) / high);
  const cell = (bits) => ({
    fill: bits ? shade(GREYS, share(bits)) : "white",
    isDark: share(bits) > 0.55,
    text: bits < 0 && share(bits) > 0.1 && "−",
  });
  const examples = high ? [high / 10, high / 2, high] : [];
  return {
    cell,
    legend: [
      ["0", { fill: "white", stroke: RULE }],
      ...examples.map((bits) => [`${number(bits)} bits`, { fill: cell(bits).fill }]),
    ],
  };
}

// `cellOf(row, column, size)` gives { fill, isDark, text, tells, act, ring, chosen }.
function drawMatrix(width, layers, cellOf, legend) {
  const names = layers.map(layerName);
  const longest = largest(names.map((name) => textWidth(name)));
  const left = Math.min(longest, 0.36 * width, 300) + 9;
  const isSlanted = width >= 480;
  const size = clamp(
    Math.floor((width - left - (isSlanted ? 130 : 2)) / layers.length),
    14,
    layers.length > 8 ? 26 : 64,
  );
  const isFlat = longest <= size - 4;
  const reach = Math.min(longest, isSlanted ? 190 : 120);
  const top = isFlat ? 20 : reach * (isSlanted ? 0.72 : 1) + 14;
  const tall = Math.min(size, 44);
  const drawing = new Drawing(
    Math.max(left + size * layers.length + (isSlanted && !isFlat ? 0.72 * reach : 2), Math.min(width, 420)),
  );
  drawing.stride = layers.length;
  names.forEach((name, place) => {
    const x = left + size * (place + 0.5);
    drawing.text(left - 7, top + tall * (place + 0.5), fitted(name, left - 8), END);
    if (isFlat) drawing.text(x, 9, name, MIDDLE);
    else
      drawing.text(x, top - 7, fitted(name, reach + 1), {
        transform: `rotate(${isSlanted ? -45 : -90} ${x} ${top - 7})`,
      });
  });
  let chosen;
  layers.forEach((one, row) =>
    layers.forEach((other, place) => {
      const box = { x: left + size * place, y: top + tall * row, width: size, height: tall };
      const [cx, cy] = [box.x + size / 2, box.y + tall / 2];
      const cell = one === other ? { fill: "white", tells: names[row] } : cellOf(one, other, size);
      drawing.mark(drawing.add("rect", { ...box, fill: cell.fill, stroke: "#e8ebef" }), cell.tells, cell.act);
      if (one === other) drawing.line(box.x, box.y, box.x + size, box.y + tall, { "pointer-events": "none" });
      if (cell.text) drawing.text(cx, cy, cell.text, { ...MIDDLE, fill: cell.isDark ? "white" : INK });
      if (cell.ring)
        drawing.add("circle", { cx, cy, r: Math.min(tall / 3, 7), ...SHOCK, "pointer-events": "none" });
      if (cell.chosen) chosen = box;
    }),
  );
  if (chosen)
    drawing.add("rect", {
      ...chosen,
      fill: "none",
      stroke: BLUE,
      "stroke-width": 3,
      class: "chosen",
      "pointer-events": "none",
    });
  return drawing.finish(drawing.legend(top + tall * layers.length + 18, legend));
}

const SHOCK = { fill: "#ffb84d", stroke: ORANGE };
const someLayers = (layers, total, which) =>
  layers.length < total && `These are the ${layers.length} of ${number(total)} layers ${which}.`;

function drawSimilarity(width) {
  const { order, pairs, total } = data.figures.similarity;
  const find = pairFinder(pairs);
  const high = Math.min(pairs[0].value, 1);
  const tint = (value) => shade(BLUES, value / high);
  const cellOf = (one, other, size) => {
    const pair = find(one, other);
    if (!pair) return { fill: "white", tells: `${layerName(one)} and ${layerName(other)}: not compared` };
    const look = pair.alike
      ? { fill: tint(pair.value), isDark: pair.value / high > 0.7, text: size > 34 && fixed(pair.value, 2) }
      : { fill: "white" };
    return { ...look, tells: similarityText(pair), act: openTies(pair.ties) };
  };
  const legend = [
    ["not clearly alike", UNLIKE],
    ...[high / 2, high].map((value) => [`similarity ${fixed(value, 2)}`, { fill: tint(value) }]),
  ];
  return titled(
    drawMatrix(width, order, cellOf, legend),
    "Similarity of layers",
    "Only pairs that are alike have a colour.",
    someLayers(order, total, "in the closest pairs"),
  );
}

// Joins are evenly spaced, in their order. On a scale, those of unrelated layers would all merge.
function drawTree(width) {
  const { layers, order, joins, pairs } = data.figures.similarity;
  const drawing = new Drawing(Math.min(width, 900));
  const find = pairFinder(pairs);
  const left = Math.min(largest(order.map((layer) => textWidth(layerName(layer)))), 0.45 * drawing.width) + 9;
  const [pitch, gap] = [clamp(200 / order.length, 20, 44), (drawing.width - left - 18) / joins.length];
  const bottom = pitch * order.length + 4;
  const branches = layers.map((layer) => ({
    x: left,
    y: pitch * (order.indexOf(layer) + 0.5),
    members: [layer],
  }));
  for (const { y, members } of branches)
    drawing.text(left - 6, y, fitted(layerName(members[0]), left - 8), END);
  const named = (members) =>
    layerName(members[0]) + (members.length > 1 ? ` and ${members.length - 1} more` : "");
  joins.forEach(([first, second, value], place) => {
    const [one, other, x] = [branches[first], branches[second], left + gap * (place + 1)];
    const isAlike = one.members.some((a) => other.members.some((b) => find(a, b)?.alike));
    const look = isAlike
      ? { stroke: BLUE, "stroke-width": 1.6 }
      : { stroke: "#7d8896", "stroke-dasharray": "3 2" };
    drawing.add("path", {
      d: `M${one.x} ${one.y}H${x}V${other.y}H${other.x}`,
      fill: "none",
      class: "join",
      ...look,
    });
    const tells = `${named(one.members)} joins ${named(other.members)}, at a mean similarity of ${fixed(value, 2)}`;
    drawing.area(
      x - Math.min(gap / 2, 6),
      Math.min(one.y, other.y),
      Math.min(gap, 12),
      Math.abs(one.y - other.y),
      tells,
    );
    if ((joins.length - 1 - place) % Math.ceil(42 / gap) === 0) {
      drawing.line(x, bottom, x, bottom + 5, { stroke: PALE });
      drawing.text(x, bottom + 14, fixed(value, 2), { ...SMALL, ...MIDDLE });
    }
    branches.push({ x, y: (one.y + other.y) / 2, members: [...one.members, ...other.members] });
  });
  drawing.line(left, bottom, drawing.width - 18, bottom, { stroke: PALE });
  return titled(
    drawing.finish(bottom + 24),
    "A family tree of the layers",
    "From the left, the closest layers join first. Joins are evenly spaced, and the numbers give their mean similarity.",
    "A join is dashed if no pair across it is alike.",
  );
}

function drawOverlap(width) {
  const { layers, pairs, total, time } = data.figures.overlap;
  const [find, scale] = [pairFinder(pairs), bitScale(pairs.map((pair) => pair.bits))];
  const cellOf = (one, other) => {
    const pair = find(one, other);
    const value = pair
      ? `${counted(pair.observed, "tie")} in both, ${number(pair.expected)} expected; ${number(Math.abs(pair.bits))} bits`
      : "0 bits";
    return {
      ...scale.cell(pair?.bits ?? 0),
      tells: `${layerName(one)} and ${layerName(other)}: ${value}`,
      act: pair && openTies(pair.ties),
    };
  };
  return titled(
    drawMatrix(width, layers, cellOf, scale.legend),
    `What layers say about each other${time && `, in snapshot ${time}`}`,
    "Darker is more.",
    pairs.some((pair) => scale.cell(pair.bits).text) && "A minus marks layers that avoid each other.",
    someLayers(layers, total, "in the strongest pairs"),
  );
}
