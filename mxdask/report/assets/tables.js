// Tables that sort and search. Labels enter the page only as text, never as markup.

const ROWS_AT_FIRST = 15;

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text, ...properties });
}

function numberText(value) {
  if (value === null) return "–";
  if (Number.isInteger(value) || Math.abs(value) >= 999.5) return Math.round(value).toLocaleString("en");
  return Math.abs(value) < 0.001 ? value.toExponential(2) : value.toPrecision(3);
}

// Searching for "cote" finds "Côte".
function folded(text) {
  return text.normalize("NFD").replace(/[\p{Mn}\p{Cf}]/gu, "").toLowerCase();
}

function tableCell(value, { name, kind }, openPair) {
  const cell = element("td", "", { className: kind });
  cell.dataset.column = name;
  if (kind !== "pair") {
    cell.textContent = kind === "number" ? numberText(value) : value;
  } else if (value !== null) {
    cell.append(element("button", "history", { type: "button", onclick: () => openPair(value) }));
  }
  return cell;
}

function setUpTable(root, { columns, rows }, openPair) {
  const search = root.querySelector("input");
  const more = root.querySelector(".more");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const isText = (place) => ["label", "word"].includes(columns[place].kind);
  const searched = new Map(
    rows.map((row) => [row, folded(row.filter((_, place) => isText(place)).join("\n"))]),
  );
  let limit = ROWS_AT_FIRST;

  function show() {
    const wanted = folded(search?.value.trim() ?? "");
    const found = rows.filter((row) => searched.get(row).includes(wanted));
    const lines = found.slice(0, limit).map((row) => {
      const line = document.createElement("tr");
      line.append(...row.map((value, place) => tableCell(value, columns[place], openPair)));
      return line;
    });
    root.querySelector("tbody").replaceChildren(...lines);
    const counts = `${numberText(lines.length)} of ${numberText(found.length)}`;
    const status = wanted ? `${counts} matches for “${search.value}”.` : `${counts} rows.`;
    root.querySelector("[role=status]").textContent = lines.length < rows.length ? status : "";
    more.hidden = found.length <= limit;
  }

  function sortBy(place) {
    const header = headers[place];
    const before = header.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : isText(place) || ["Rank", "q"].includes(columns[place].name);
    // Times and labels may be numbers too, and a collator would put 0.5 before 0.25.
    const compare = rows.every((row) => isFinite(row[place])) ? (a, b) => a - b : collator.compare;
    const missing = (row) => row[place] === null;
    rows.sort((a, b) => missing(a) - missing(b) || (ascending ? 1 : -1) * compare(a[place], b[place]));
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    show();
  }

  const headers = columns.map(({ name, kind }, place) => {
    const header = element("th", "", { className: kind, scope: "col" });
    if (name) header.append(element("button", name, { type: "button", onclick: () => sortBy(place) }));
    return header;
  });
  root.querySelector("thead tr").append(...headers);
  search?.addEventListener("input", show);
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  show();
}
