// All that the reader has chosen is in one object, which the browser's history keeps. Controls and
// figures are drawn from it alone, so they agree after Back or a reload.

const FIRST_STATE = {
  stamp: document.body.dataset.stamp, // A page written again from other data starts afresh.
  ...data.figures.steps?.start, // A time, and a pair of layers.
  panels: data.figures.network?.panels.slice(0, 6).map((panel) => panel.layer),
  tables: {},
  details: null,
  depth: 0, // How many details were opened, one from another.
};
const isOwn = (saved) => saved?.stamp === FIRST_STATE.stamp;
let state = isOwn(history.state) ? history.state : FIRST_STATE;

const watchers = [];
const notify = () => watchers.forEach((watcher) => watcher());

// Calls `show` now, and whenever the part of the state that `pick` gives has changed.
function watch(pick, show) {
  let shown;
  const watcher = () => {
    const now = JSON.stringify([pick()]);
    if (now !== shown) {
      shown = now;
      show();
    }
  };
  watchers.push(watcher);
  watcher();
}

// Browsers refuse to be told of every step of a slider, so the history is at most a moment behind.
let saving = null;

function save() {
  clearTimeout(saving);
  saving = null;
  history.replaceState(state, "");
}

function change(parts) {
  state = { ...state, ...parts };
  saving ??= setTimeout(save, 350);
  notify();
}

// A change that Back undoes.
function advance(parts) {
  save();
  state = { ...state, ...parts };
  history.pushState(state, "");
  notify();
}

addEventListener("beforeunload", save);
addEventListener("click", (event) => event.target.closest("a") && save(), true);
addEventListener("popstate", (event) => {
  if (isOwn(event.state)) state = event.state;
  save();
  notify();
});
