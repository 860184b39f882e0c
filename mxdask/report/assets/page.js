// Fills the page's places, and readies it for paper.

for (const [name, contents] of Object.entries(data.tables)) {
  const host = byId(`${name}-table`);
  const table = new Table(host, contents, (view) => change({ tables: { ...state.tables, [name]: view } }));
  watch(
    () => state.tables[name],
    () => table.show(state.tables[name] ?? FIRST_VIEW),
  );
}

const sections = [...document.querySelectorAll("section:not([hidden])")];
document
  .querySelector("nav")
  .append(
    ...sections.map(({ id, firstElementChild: heading }) =>
      element("a", { href: `#${id}` }, heading.textContent),
    ),
  );

showFigure("influence-answer", (width) => drawArrows(width, 7));
showFigure("ranks-answer", drawLeaders);
showFigure("similarity-answer", drawAlike);
showFigure("influence", (width) => drawArrows(width, Infinity));
showFigure("similarity", drawSimilarity);
showFigure("tree", drawTree);
showFigure("overlap", drawOverlap);
showFigure("timeline", drawTimeline);
if (data.figures.network) setUpNetwork();
if (data.figures.steps) setUpSteps();
setUpDetails();

for (const kind of ["node", "ties"]) {
  for (const opener of document.querySelectorAll(`[data-${kind}]`)) {
    opener.onclick = (event) => {
      event.preventDefault();
      actions[kind](Number(opener.dataset[kind]));
    };
  }
}
for (const opener of document.querySelectorAll('a[href$="-method"]')) {
  opener.onclick = () => void (byId(opener.hash.slice(1)).open = true);
}

let unfolded = null; // While the page is printed, the folds that were opened for it.

function layOut(isPrinting) {
  if (isPrinting === (unfolded !== null)) return;
  const folds = unfolded ?? [...document.querySelectorAll("details:not([open])")];
  for (const fold of folds) fold.open = isPrinting;
  unfolded = isPrinting ? folds : null;
  for (const table of Table.all) table.print(isPrinting);
  byId("appendix").hidden = !byId("appendix").querySelector(".table");
}

addEventListener("beforeprint", () => layOut(true));
addEventListener("afterprint", () => layOut(false));
matchMedia("print").onchange = (event) => layOut(event.matches);

document.body.dataset.ready = "";
