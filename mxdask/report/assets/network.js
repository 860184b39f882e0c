// The network itself: a panel for each chosen layer, on one layout.

const NAMED_NODES = 10;

function drawNetwork(width) {
  const { nodes, panels: all, note } = data.figures.network;
  const panels = all.filter((panel) => state.panels.includes(panel.layer));
  const across = clamp(Math.floor(width / 320), 1, panels.length === 4 ? 2 : clamp(panels.length, 1, 3));
  const side = Math.min((width + 12) / across - 12, 560);
  const drawing = new Drawing(across * (side + 12) - 12);
  const tall = 0.9 * side;
  panels.forEach((panel, place) =>
    drawPanel(
      drawing,
      panel,
      (side + 12) * (place % across),
      (tall + 36) * Math.floor(place / across),
      side,
      tall,
    ),
  );
  const present = new Set(nodes.map((node) => data.nodes.communities?.[node] ?? null));
  const legend = COLOURED.filter((each) => present.delete(each)).map((each) => [
    `community ${each}`,
    { fill: communityColour(each), rx: 5 },
  ]);
  if (legend.length && present.size) legend.push(["another, or none", { fill: PALE, rx: 5 }]);
  return titled(
    drawing.finish(drawing.legend((tall + 36) * Math.ceil(panels.length / across) + 6, legend)),
    "The network, layer by layer",
    data.tables.ranks && "Larger dots rank higher.",
    legend.length && "A colour is a community: a close-knit group of nodes.",
    data.figures.timeline && "All snapshots are taken together.",
    data.ties.directed.length && "Direction is not drawn.",
    note,
  );
}

function drawPanel(drawing, { layer, lines, active }, left, top, width, height) {
  const { nodes, places } = data.figures.network;
  const scores = columnOf(data.tables.ranks, "Score (%)");
  const at = places.map(([x, y]) => [
    left + width / 2 + x * (width / 2 - 16),
    top + 22 + height / 2 + y * (height / 2 - 16),
  ]);
  const most = clamp(width / Math.sqrt(nodes.length) / 4, 5, 10);
  const radius = (place) => 2.2 + (most - 2.2) * Math.sqrt((scores[nodes[place]] ?? 0) / (scores[0] || 1));
  drawing.text(left, top + 10, fitted(layerName(layer), width, 14), { "font-size": 13, "font-weight": 600 });
  drawing.add("rect", {
    x: left + 0.5,
    y: top + 22,
    width: width - 1,
    height,
    rx: 6,
    fill: "#fafbfc",
    stroke: RULE,
  });
  if (!active.length)
    drawing.text(left + width / 2, top + 22 + height / 2, "No tie among the drawn nodes", {
      ...SMALL,
      ...MIDDLE,
    });
  const path = lines
    .map((place, end) => `${end % 2 ? "L" : "M"}${at[place].map((part) => part.toFixed(1))}`)
    .join("");
  drawing.add("path", {
    d: path,
    fill: "none",
    stroke: QUIET,
    "stroke-width": 0.7,
    "stroke-opacity": lines.length > 400 ? 0.25 : 0.45,
  });
  const dots = active.map((place) => {
    const [node, [cx, cy]] = [nodes[place], at[place]];
    const community = data.nodes.communities?.[node] ?? null;
    const dot = shape("circle", {
      cx,
      cy,
      r: radius(place),
      fill: data.nodes.communities ? communityColour(community) : BLUE,
      stroke: "white",
      "stroke-width": 0.7,
    });
    const facts = [
      data.nodes.ranks && `rank ${number(data.nodes.ranks[node])}`,
      community !== null && `community ${community}`,
    ];
    return drawing.mark(dot, [nodeName(node), ...facts].filter(Boolean).join(", "), () => actions.node(node));
  });
  drawing.svg.append(...dots.reverse());
  // The leading nodes are named, where a name would not cover another.
  const taken = [];
  for (const place of active.slice(0, 3 * NAMED_NODES)) {
    const name = fitted(nodeName(nodes[place]), 110, 11);
    const half = textWidth(name, 11) / 2 + 3;
    const [x, y] = [clamp(at[place][0], left + half, left + width - half), at[place][1] - radius(place) - 6];
    if (
      taken.length === NAMED_NODES ||
      taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 14)
    )
      continue;
    taken.push({ x, y, half });
    drawing.text(x, y, name, {
      ...MIDDLE,
      "font-size": 11,
      stroke: "white",
      "stroke-width": 3,
      "stroke-linejoin": "round",
      "paint-order": "stroke",
    });
  }
}

function setUpNetwork() {
  const layers = data.figures.network.panels
    .map((panel) => panel.layer)
    .sort((a, b) => compareTexts(data.layers[a], data.layers[b]));
  const onchange = () => change({ panels: layers.filter((_, place) => boxes[place].checked) });
  const boxes = layers.map(() => element("input", { type: "checkbox", autocomplete: "off", onchange }));
  byId("panels").lastElementChild.append(
    ...layers.map((layer, place) => element("label", {}, boxes[place], " ", isolated(data.layers[layer]))),
  );
  watch(
    () => state.panels,
    () => boxes.forEach((box, place) => (box.checked = state.panels.includes(layers[place]))),
  );
  showFigure("network", drawNetwork, () => state.panels);
  actions.compare = (panels) => {
    advance({ panels });
    byId("drawing").scrollIntoView();
    byId("network-figure").querySelector("svg").focus({ preventScroll: true });
  };
}
