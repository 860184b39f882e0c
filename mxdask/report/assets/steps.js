// "Step by step": the slider through time, its matrix, and the history of the chosen pair.

const NOTABLE_TIMES = 12;

function setUpSteps() {
  const steps = data.figures.steps;
  const known = new Map(steps.series.map((series) => [String(series.pair), series]));
  const seriesOf = (pair) => known.get(String(pair));
  const scale = bitScale(steps.series.flatMap((series) => series.bits));

  function drawSteps(width) {
    const cellOf = (pair) => ({
      ...scale.cell(seriesOf(pair).bits[state.time]),
      ring: seriesOf(pair).shocks.includes(state.time),
      chosen: String(pair) === String(state.pair),
      tells: `${pairName(pair)}: ${stepText(seriesOf(pair), state.time)}`,
      act: () => change({ pair }),
    });
    const legend = [
      ...scale.legend,
      ...(steps.shocks.some(Boolean) ? [["a sudden change", { ...SHOCK, rx: 5 }]] : []),
    ];
    return titled(
      drawMatrix(width, steps.layers, (source, target) => cellOf([source, target]), legend),
      `What each row's earlier ties said about each column, in snapshot ${timeTitle(steps, state.time)}`,
      "Darker is more, and a minus marks layers that avoid each other. Choose a cell for its history, below.",
      someLayers(steps.layers, steps.total, "in the strongest pairs"),
    );
  }

  setUpSlider(steps);
  setUpPairMenus(steps.series.map((series) => series.pair));
  showFigure("steps", drawSteps, () => [state.time, state.pair]);
  showFigure(
    "history",
    (width) => drawHistory(width, seriesOf(state.pair), state.time),
    () => [state.time, state.pair],
  );
  actions.history = ({ pair, time }) => {
    advance({ pair, time: time === undefined ? state.time : steps.times.indexOf(time) });
    byId("history").scrollIntoView({ block: "center" });
    byId("pair-name").focus();
  };
}

function setUpSlider(steps) {
  const slider = Object.assign(byId("time"), {
    max: steps.times.length - 1,
    oninput: () => change({ time: slider.valueAsNumber }),
  });
  const events = (place) => steps.shocks[place] + steps.changes[place];
  const eventful = range(steps.times.length).filter(events);
  const notable = [...eventful]
    .sort((a, b) => events(b) - events(a))
    .slice(0, NOTABLE_TIMES)
    .sort((a, b) => a - b);
  const buttons = notable.map((time) =>
    button(steps.times[time], () => change({ time }), { title: eventsAt(steps, time) }),
  );
  const among =
    notable.length < eventful.length
      ? `, the ${notable.length} most eventful of ${eventful.length} times`
      : "";
  if (buttons.length) byId("notable").append(`Worth a look${among}:`, ...buttons);
  watch(
    () => state.time,
    () => {
      slider.value = state.time;
      byId("time-name").value = slider.ariaValueText = [
        timeTitle(steps, state.time),
        eventsAt(steps, state.time),
      ]
        .filter(Boolean)
        .join(": ");
      buttons.forEach((each, place) => (each.ariaPressed = notable[place] === state.time));
    },
  );
}

// Two short menus in alphabetical order, of the pairs whose history the page holds.
function setUpPairMenus(pairs) {
  const [sources, targets] = [byId("source"), byId("target")];
  const targetsOf = (source) => pairs.filter((pair) => pair[0] === source).map((pair) => pair[1]);
  const fill = (menu, layers) => {
    const sorted = [...new Set(layers)].sort((a, b) => compareTexts(data.layers[a], data.layers[b]));
    menu.replaceChildren(...sorted.map((layer) => new Option(data.layers[layer], layer)));
  };
  sources.onchange = targets.onchange = () => {
    const [source, target] = [Number(sources.value), Number(targets.value)];
    change({ pair: [source, targetsOf(source).includes(target) ? target : targetsOf(source)[0]] });
  };
  fill(
    sources,
    pairs.map((pair) => pair[0]),
  );
  watch(
    () => state.pair[0],
    () => fill(targets, targetsOf(state.pair[0])),
  );
  watch(
    () => state.pair,
    () => {
      [sources.value, targets.value] = state.pair;
      byId("pair-name").textContent = pairName(state.pair);
    },
  );
}
