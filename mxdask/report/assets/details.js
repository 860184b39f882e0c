// The window that opens on a node, a community, or the ties behind a finding.

const FEW_LAYERS = 12;
const column = (name, kind, values) => ({ name, kind, values });
const paragraph = (...children) => element("p", {}, ...children);

function tableElement(table) {
  const host = element("div", { className: "table" });
  new Table(host, table).show(FIRST_VIEW);
  return host;
}

function evidenceDetails(place) {
  const { title, about, ...table } = data.evidence[place];
  return [title, paragraph(about), tableElement({ ...table, title: "Pairs of nodes" })];
}

const communitySize = (community) =>
  columnOf(data.tables.communities, "Nodes")[
    columnOf(data.tables.communities, "Community").indexOf(community)
  ];

function communityDetails(community) {
  const { communities, ranks } = data.nodes;
  const members = range(communities.length).filter((node) => communities[node] === community);
  const columns = [column("Node", "node", members)];
  if (ranks)
    columns.unshift(
      column(
        "Rank",
        "number",
        members.sort((a, b) => ranks[a] - ranks[b]).map((node) => ranks[node]),
      ),
    );
  const size = communitySize(community);
  const note =
    members.length === size
      ? ""
      : `The page holds ${number(members.length)} of its nodes; the saved results hold all.`;
  const about = `A close-knit group of ${size ? counted(size, "node") : "nodes"}. A node is listed in the community that it has in most layers.`;
  return [`Community ${community}`, paragraph(about), tableElement({ title: "Members", columns, note })];
}

function nodeDetails(node) {
  const { names, ranks, total, communities } = data.nodes;
  const standing = paragraph(ranks ? `Rank ${number(ranks[node])} of ${counted(total, "node")}. ` : "");
  const community = communities?.[node] ?? null;
  if (community !== null) {
    const size = communitySize(community);
    standing.append(
      "It is in community ",
      ...communityLink(community),
      size ? `, a close-knit group of ${counted(size, "node")}.` : ".",
    );
  } else if (communities)
    standing.append("It is in no community, as it has no tie in the layers that were divided.");
  return [isolated(names[node]), standing, ...layerRanks(node), ...neighbours(node)];
}

function layerRanks(node) {
  const { layerRanks: all, moves } = data.nodes;
  if (!all) return [];
  if (node >= all.nodes.length)
    return [
      paragraph(
        `The page has ranks by layer for the ${number(all.nodes.length)} leading nodes; the saved results have all.`,
      ),
    ];
  const ranks = new Map(
    range(all.nodes[node].length / 2).map((place) => all.nodes[node].slice(2 * place, 2 * place + 2)),
  );
  const lowest = all.layers.length - ranks.size;
  const moved = new Map(moves[node]);
  all.layers.forEach((layer, place) => {
    if (!ranks.has(layer) && (all.layers.length <= FEW_LAYERS || moved.has(layer)))
      ranks.set(layer, all.last[place]);
  });
  const last = new Map(all.layers.map((layer, place) => [layer, all.last[place]]));
  const isLast = (layer) => ranks.get(layer) === last.get(layer);
  const layers = [...ranks.keys()].sort((a, b) => isLast(a) - isLast(b) || ranks.get(a) - ranks.get(b));
  const columns = [
    column("Layer", "layer", layers),
    column(
      "Rank",
      "number",
      layers.map((layer) => ranks.get(layer)),
    ),
  ];
  if (layers.some(isLast))
    columns.push(
      column(
        "Note",
        "text",
        layers.map((layer) => (isLast(layer) ? "last place" : null)),
      ),
    );
  if (moved.size)
    columns.push(
      column(
        "Community, if another",
        "community",
        layers.map((layer) => moved.get(layer) ?? null),
      ),
    );
  const notes = [
    lowest && `In ${counted(lowest, "layer")} it has the last place, as does any node that no tie leads to.`,
    all.layers.length < all.total &&
      `Nodes were ranked in ${number(all.layers.length)} of the ${number(all.total)} layers.`,
  ];
  return [tableElement({ title: "Its rank in each layer", columns, note: notes.filter(Boolean).join(" ") })];
}

function neighbours(node) {
  if (!data.ties) return [paragraph("The page holds no ties, so it cannot list the neighbours.")];
  const { layer, source, target, weight, directed, note } = data.ties;
  const other = (tie) => (source[tie] === node ? target[tie] : source[tie]);
  const own = range(layer.length).filter((tie) => source[tie] === node || target[tie] === node);
  if (!own.length) return [paragraph(note || "It has no tie to another node.")];
  own.sort((a, b) => weight[b] - weight[a] || other(a) - other(b));
  const way = (tie) =>
    directed.includes(layer[tie]) ? (source[tie] === node ? "outward" : "inward") : "both ways";
  const columns = [
    column("Neighbour", "node", own.map(other)),
    column(
      "Layer",
      "layer",
      own.map((tie) => layer[tie]),
    ),
    ...(directed.length ? [column("Runs", "text", own.map(way))] : []),
    column(
      "Weight",
      "number",
      own.map((tie) => weight[tie]),
    ),
  ];
  const count = counted(new Set(own.map(other)).size, "neighbour");
  const about = `It has ties to ${note ? "at least " : ""}${count}. A tie's weight adds up all its records in the data.`;
  return [tableElement({ title: "Its neighbours", about, columns, note })];
}

function setUpDetails() {
  const dialog = byId("details");
  const kinds = { node: nodeDetails, community: communityDetails, ties: evidenceDetails };
  for (const kind in kinds)
    actions[kind] = (which) => advance({ details: [kind, which], depth: state.depth + 1 });
  watch(
    () => state.details,
    () => {
      if (!state.details) return dialog.close();
      const [title, ...parts] = kinds[state.details[0]](state.details[1]);
      byId("details-title").replaceChildren(title);
      byId("details-body").replaceChildren(...parts);
      if (!dialog.open) dialog.showModal();
      dialog.scrollTop = 0;
      byId("details-title").focus();
    },
  );
  dialog.onclose = () => state.depth && !dialog.open && history.go(-state.depth);
  byId("details-close").onclick = () => dialog.close();
  dialog.onclick = (event) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const isInside = event.x >= left && event.x <= right && event.y >= top && event.y <= bottom;
    if (event.target === dialog && !isInside) dialog.close();
  };
}

const openTies = (place) => (place === null ? null : () => actions.ties(place));
