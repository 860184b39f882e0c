// Figures over time: the ties of each snapshot, and one pair's history.

const timeTitle = ({ times, partial }, place) => times[place] + (partial[place] ? " (partial)" : "");
const TURNOVER = { fill: "#6a3d9a" };

function eventsAt({ shocks, changes }, place) {
  return [shocks[place] && counted(shocks[place], "sudden change"), changes[place] && "ties turned over"]
    .filter(Boolean)
    .join(", ");
}

// Axes from 0, with a slot for each time. Returns the functions that place a time and a value.
function drawAxes(drawing, times, values, top, bottom) {
  const high = largest(values) || 1;
  const power = 10 ** Math.floor(Math.log10(high / 4));
  const step = power * [1, 2, 5, 10].find((factor) => 4 * factor * power >= high * 0.999);
  const ticks = range(Math.ceil(high / step - 1e-9) + 1).map((place) => place * step);
  const left = largest(ticks.map((tick) => textWidth(number(tick), 11))) + 8;
  const slot = (drawing.width - left - 8) / times.length;
  const x = (place) => left + slot * (place + 0.5);
  const y = (value) => bottom - ((bottom - top) * value) / ticks.at(-1);
  for (const tick of ticks) {
    drawing.line(left, y(tick), drawing.width - 8, y(tick));
    drawing.text(left - 6, y(tick), number(tick), { ...SMALL, ...END });
  }
  const room = largest([times[0], times.at(-1)].map((time) => textWidth(time, 11))) + 22;
  times.forEach((time, place) => {
    if (place % Math.ceil(room / slot) || x(place) + room / 2 - 11 > drawing.width) return;
    drawing.line(x(place), bottom, x(place), bottom + 4, { stroke: PALE });
    drawing.text(Math.max(x(place), room / 2 - 11), bottom + 13, time, { ...SMALL, ...MIDDLE });
  });
  return { x, y, slot };
}

function drawTimeline(width) {
  const timeline = data.figures.timeline;
  const { times, partial, edges, shocks, changes, note } = timeline;
  const drawing = new Drawing(Math.min(width, 1000));
  const [top, bottom] = [32, 170];
  const { x, y, slot } = drawAxes(drawing, times, edges, top, bottom);
  const bar = slot > 4 ? Math.min(0.8 * slot, 48) : slot;
  times.forEach((_, place) => {
    drawing.add("rect", {
      x: x(place) - bar / 2,
      y: y(edges[place]),
      width: bar,
      height: bottom - y(edges[place]),
      fill: partial[place] ? RULE : PALE,
    });
    if (shocks[place]) drawing.add("circle", { cx: x(place), cy: 7, r: 4, ...SHOCK });
    if (changes[place]) drawing.add("rect", { x: x(place) - 4, y: 16, width: 8, height: 8, ...TURNOVER });
    const tells = [
      `${timeTitle(timeline, place)}: ${counted(edges[place], "tie")}`,
      eventsAt(timeline, place),
    ];
    drawing.area(x(place) - slot / 2, 1, slot, bottom, tells.filter(Boolean).join("; "));
  });
  const legend = [
    [shocks, "sudden changes", { ...SHOCK, rx: 5 }],
    [changes, "ties turned over", TURNOVER],
    [partial, "partial period", { fill: RULE }],
  ];
  const used = legend.filter(([marks]) => marks.some(Boolean)).map(([, ...entry]) => entry);
  return titled(
    drawing.finish(used.length ? drawing.legend(bottom + 36, used) : bottom + 24),
    "Ties in each snapshot",
    "All layers are taken together.",
    note,
  );
}

const pairName = ([source, target]) => `${layerName(source)} → ${layerName(target)}`;

function stepText({ bits, observed, shocks }, place) {
  const remarks = [
    bits[place] < 0 && "fewer than expected",
    shocks.includes(place) && "a sudden change",
  ].filter(Boolean);
  return [
    `${number(Math.abs(bits[place]))} bits`,
    `${counted(observed[place], "tie")} in both`,
    ...remarks,
  ].join(", ");
}

function drawHistory(width, series, now) {
  const steps = data.figures.steps;
  const drawing = new Drawing(Math.min(width, 1000));
  const [top, bottom, sizes] = [26, 200, series.bits.map(Math.abs)];
  const { x, y, slot } = drawAxes(drawing, steps.times, sizes, top, bottom);
  const [name, half] = [timeTitle(steps, now), textWidth(timeTitle(steps, now)) / 2 + 4];
  drawing.line(x(now), top - 8, x(now), bottom, { stroke: BLUE, "stroke-width": 1.5 });
  drawing.text(clamp(x(now), half, drawing.width - half), 8, name, {
    ...MIDDLE,
    fill: BLUE,
    "font-weight": 600,
    class: "now",
  });
  drawing.add("polyline", {
    points: sizes.map((size, place) => `${x(place).toFixed(1)},${y(size).toFixed(1)}`).join(" "),
    fill: "none",
    stroke: QUIET,
    "stroke-width": 1.5,
  });
  sizes.forEach((size, place) => {
    const point = { cx: x(place), cy: y(size) };
    if (series.shocks.includes(place)) drawing.add("circle", { ...point, r: 5.5, ...SHOCK });
    else if (slot > 12 || steps.partial[place])
      drawing.add("circle", { ...point, r: 3, stroke: QUIET, fill: steps.partial[place] ? "white" : QUIET });
    drawing.area(
      x(place) - slot / 2,
      top,
      slot,
      bottom - top,
      `${timeTitle(steps, place)}: ${stepText(series, place)}`,
      () => change({ time: place }),
    );
  });
  return titled(
    drawing.finish(bottom + 24),
    `What “${layerName(series.pair[0])}” said about the next ties of “${layerName(series.pair[1])}”, in bits`,
    `In snapshot ${name}: ${stepText(series, now)}.`,
    series.shocks.length && "Orange dots are sudden changes.",
    steps.partial.includes(true) && "Hollow dots are partial periods.",
    steps.note,
  );
}
