// Tables that sort, search, download and print whole. A table is columns of values, and its view
// is what the reader chose: { query, sort, descending, shown }.

const [FIRST_ROWS, MORE_ROWS, LONG_TABLE] = [10, 100, 150];
const FIRST_VIEW = { query: "", sort: null, descending: false, shown: FIRST_ROWS };
// Letters that Unicode does not take apart into a plain letter and an accent.
const PLAIN_LETTERS = {
  ł: "l",
  ø: "o",
  đ: "d",
  ð: "d",
  ħ: "h",
  ı: "i",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  þ: "th",
  ς: "σ",
  "’": "'",
};
const LINK_NAMES = { ties: "ties", history: "history", compare: "draw both" };

// What opens a node, a community or a link. Those who can do so fill it in.
const actions = {};

const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{M}/gu, "")
    .replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);

function plainValue({ kind, values }, row) {
  const value = values[row];
  if (kind === "layer") return data.layers[value];
  if (kind === "node")
    return [value]
      .flat()
      .map((node) => data.nodes.names[node])
      .join("; ");
  return kind === "time" && String(Number(value)) === value ? Number(value) : value;
}

const nodeLink = (node) => link(isolated(data.nodes.names[node]), () => actions.node(node));

function communityLink(community) {
  const swatch = element("span", { className: "swatch", style: `background: ${communityColour(community)}` });
  const opener = link(String(community), () => actions.community(community));
  opener.ariaLabel = `Community ${community}`;
  return [swatch, opener];
}

function cellContents({ kind, values, decimals }, row) {
  const value = values[row];
  if (value === null) return [];
  if (kind === "layer") return [isolated(data.layers[value])];
  if (kind === "node")
    return [value]
      .flat()
      .flatMap((node) => [" · ", nodeLink(node)])
      .slice(1);
  if (kind === "community") return communityLink(value);
  if (kind === "links")
    return Object.entries(value).map(([to, target]) => link(LINK_NAMES[to], () => actions[to](target)));
  if (kind === "number") return [decimals ? fixed(value, decimals) : number(value)];
  return [value];
}

function compareValues(one, other) {
  return typeof one === "number" && typeof other === "number" ? one - other : compareTexts(one, other);
}

class Table {
  static all = [];

  constructor(host, table, onView = (view) => this.show(view)) {
    Object.assign(this, table, { host, view: FIRST_VIEW, count: table.columns[0].values.length });
    const choose = (parts) => onView({ ...this.view, ...parts });
    this.search = element("input", {
      type: "search",
      placeholder: "Search",
      ariaLabel: `Search: ${this.title}`,
      autocomplete: "off",
      hidden: this.count <= FIRST_ROWS,
      oninput: () => choose({ query: this.search.value, shown: FIRST_ROWS }),
    });
    this.heads = this.columns.map(({ name, kind }, place) => {
      const isFirst = () => this.view.sort !== place;
      const sort = () =>
        choose({
          sort: place,
          descending: isFirst() ? kind === "number" && name !== "Rank" : !this.view.descending,
        });
      return element(
        "th",
        { className: kind, scope: "col" },
        kind === "links" ? name : button(name, sort, { title: "Sort" }),
      );
    });
    this.body = element("tbody");
    this.status = element("span", { role: "status", tabIndex: -1 });
    this.more = link("Show more", () => {
      choose({ shown: this.view.shown + MORE_ROWS });
      if (this.more.hidden) this.status.focus({ preventScroll: true });
    });
    this.more.classList.add("more");
    const head = element("thead", {}, element("tr", {}, ...this.heads));
    const downloads = downloadButtons(this.title, { CSV: () => this.download() });
    host.classList.toggle("wide", this.columns.at(-1).kind === "links");
    host.append(
      element("div", { className: "tools" }, element("h3", {}, this.title), this.search, downloads),
      element("p", { className: "small" }, this.about ?? ""),
      element("div", { className: "scroll" }, element("table", { ariaLabel: this.title }, head, this.body)),
      element("p", { className: "small" }, this.status, " ", this.more),
      element("p", { className: "small" }, this.note),
    );
    Table.all = [...Table.all.filter((other) => other.host.isConnected), this];
  }

  // The rows in which every word of the query occurs, in the chosen order.
  rows() {
    const { query, sort, descending } = this.view;
    const words = folded(query).split(/\s+/).filter(Boolean);
    let rows = range(this.count);
    if (words.length) {
      const searched = this.columns.filter(({ kind }) => ["layer", "node", "text", "time"].includes(kind));
      this.texts ??= rows.map((row) => folded(searched.map((column) => plainValue(column, row)).join("\n")));
      rows = rows.filter((row) => words.every((word) => this.texts[row].includes(word)));
    }
    if (sort === null) return rows;
    const keys = range(this.count).map((row) => plainValue(this.columns[sort], row));
    const way = descending ? -1 : 1;
    return rows.sort(
      (a, b) => (keys[a] === null) - (keys[b] === null) || way * compareValues(keys[a], keys[b]),
    );
  }

  // Sorted by a score, the first column gives the ranks by that score.
  shownColumns() {
    const by = this.columns[this.view.sort];
    if (!by?.ranks) return this.columns;
    return [
      { name: `Rank by ${by.name.replace(" (%)", "").toLowerCase()}`, kind: "number", values: by.ranks },
      ...this.columns.slice(1),
    ];
  }

  show(view, whole = false) {
    this.view = view;
    const [rows, columns] = [this.rows(), this.shownColumns()];
    const shown = whole ? rows : rows.slice(0, view.shown);
    if (this.search.value !== view.query) this.search.value = view.query;
    this.heads[0].firstChild.textContent = columns[0].name;
    this.heads.forEach((head, place) => {
      head.ariaSort = place === view.sort ? (view.descending ? "descending" : "ascending") : null;
    });
    const cell = (column, row) => {
      const made = element("td", { className: column.kind }, ...cellContents(column, row));
      made.dataset.column = column.name;
      return made;
    };
    this.body.replaceChildren(
      ...shown.map((row) => element("tr", {}, ...columns.map((column) => cell(column, row)))),
    );
    const part = shown.length < rows.length ? `The first ${shown.length} of ` : "";
    const match = view.query.trim() ? ` with “${view.query}”, of ${number(this.count)}` : "";
    this.status.textContent = this.count > FIRST_ROWS ? `${part}${counted(rows.length, "row")}${match}.` : "";
    this.more.hidden = shown.length === rows.length;
  }

  download() {
    const columns = this.shownColumns().filter(({ kind }) => kind !== "links");
    const rows = this.rows().map((row) => columns.map((column) => plainValue(column, row)));
    downloadCsv([columns.map(({ name }) => name), ...rows], this.title);
  }

  // On paper a table is whole. A long one moves to the end, so that the findings stay together.
  print(isPrinting) {
    this.show(this.view, isPrinting);
    if (isPrinting && this.body.rows.length > LONG_TABLE && this.host.closest("main")) {
      this.pointer = element(
        "p",
        { className: "small" },
        `“${this.title}” is among the long tables, at the end.`,
      );
      this.host.replaceWith(this.pointer);
      byId("appendix").append(this.host);
    } else if (this.pointer?.isConnected) {
      this.pointer.replaceWith(this.host);
    }
  }
}
