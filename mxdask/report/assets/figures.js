// What every figure has: a drawing in SVG, values for the pointer and the keyboard, and downloads.

const FONT = "system-ui, sans-serif";
const ruler = element("canvas").getContext("2d");

function textWidth(text, size = 12) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

// Cut in the middle, as long labels often differ only at the end.
function fitted(text, width, size = 12) {
  if (textWidth(text, size) <= width) return text;
  const letters = [...text];
  for (let kept = Math.min(letters.length - 1, Math.floor(width / 2)); ; kept--) {
    const end = Math.floor(kept / 3);
    const cut = `${letters.slice(0, kept - end).join("")}…${end ? letters.slice(-end).join("") : ""}`;
    if (kept <= 1 || textWidth(cut, size) <= width) return cut;
  }
}

function wrapped(text, width, mostLines = Infinity, size = 12) {
  const lines = [];
  for (const word of text.split(/(?<=[ _])/)) {
    const longer = lines.at(-1) + word;
    if (lines.length && (lines.length === mostLines || textWidth(longer.trimEnd(), size) <= width))
      lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.map((line) => fitted(line.trimEnd(), width, size));
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    made.setAttribute(name, typeof value === "number" ? Math.round(value * 100) / 100 : value);
  }
  return made;
}

// Styles are attributes, so that a downloaded drawing looks the same. A mark is a shape with a
// value to tell, and perhaps something to open.
class Drawing {
  marks = [];
  stride = 1; // How many marks the up and down keys move by.

  constructor(width) {
    this.width = width;
    this.svg = shape("svg", { "font-family": FONT, "font-size": 12, fill: INK });
  }

  add(tag, attributes) {
    return this.svg.appendChild(shape(tag, attributes));
  }

  line(x1, y1, x2, y2, attributes = {}) {
    return this.add("line", { x1, y1, x2, y2, stroke: RULE, ...attributes });
  }

  // `y` is the middle of the text. XML has no way to hold a control character.
  text(x, y, text, attributes = {}) {
    const made = this.add("text", { x, y, dy: "0.35em", "pointer-events": "none", ...attributes });
    made.textContent = text.replace(/[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
    return made;
  }

  lines(x, y, lines, attributes = {}) {
    lines.forEach((line, row) => this.text(x, y + 13.5 * (row - (lines.length - 1) / 2), line, attributes));
  }

  mark(made, tells, act = null) {
    made.dataset.mark = this.marks.push({ made, tells, act }) - 1;
    if (act) made.classList.add("acts");
    return made;
  }

  // A mark that is an area of the drawing.
  area(x, y, width, height, tells, act = null) {
    return this.mark(
      this.add("rect", { x, y, width, height, fill: "none", "pointer-events": "all" }),
      tells,
      act,
    );
  }

  // Entries are [text, the attributes of a square]. Returns where the legend ends.
  legend(y, entries) {
    let x = 0;
    for (const [text, attributes] of entries) {
      const width = 28 + textWidth(text, 11);
      if (x && x + width - 12 > this.width) [x, y] = [0, y + 17];
      this.add("rect", { x: x + 1, y: y - 5, width: 10, height: 10, rx: 2, ...attributes });
      this.text(x + 16, y, text, { "font-size": 11, fill: QUIET });
      x += width;
    }
    return y + 10;
  }

  finish(height) {
    this.height = Math.ceil(height);
    const size = { width: Math.ceil(this.width), height: this.height };
    for (const [name, value] of Object.entries(size)) this.svg.setAttribute(name, value);
    this.svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
    return this;
  }
}

// `draw(width)` gives a finished Drawing with a `title` and a `caption`.
class Figure {
  constructor(host, draw) {
    Object.assign(this, { host, draw, place: 0 });
    this.chart = element("div", { className: "chart" });
    this.tip = element("div", { className: "tip", role: "status" });
    this.caption = element("figcaption");
    host.append(this.chart, this.tip, this.caption);
    const placeOf = (event) => Number(event.target.dataset?.mark ?? -1);
    this.chart.onpointermove = (event) => event.pointerType === "mouse" && this.point(placeOf(event));
    this.chart.onpointerleave = (event) => event.pointerType === "mouse" && this.point(-1);
    // The browser sends a click for a tap, and none for a swipe, however quick.
    this.chart.onclick = (event) => this.choose(placeOf(event));
    this.chart.onkeydown = (event) => this.press(event);
    this.chart.addEventListener("focusout", () => this.point(-1));
    new ResizeObserver(
      () => host.clientWidth && host.clientWidth !== this.width && requestAnimationFrame(() => this.show()),
    ).observe(host);
  }

  show() {
    const hadFocus = this.chart.contains(document.activeElement);
    this.width = this.host.clientWidth || this.width;
    this.drawing = this.draw(this.width);
    const { svg, title, caption } = this.drawing;
    Object.assign(svg, {
      tabIndex: 0,
      role: "application",
      ariaLabel: `${title}. The arrow keys read its values.`,
    });
    this.chart.replaceChildren(svg);
    this.point(-1);
    const hint = this.drawing.width > this.width + 1 ? "Scroll sideways for the rest. " : "";
    const formats = {
      SVG: () => download(svgBlob(this.standalone()), title, "svg"),
      PNG: async () => download(await pngBlob(this.standalone()), title, "png"),
    };
    this.caption.replaceChildren(
      element("b", {}, `${title}. `),
      `${caption} ${hint}`,
      downloadButtons(title, formats),
    );
    if (hadFocus) svg.focus({ preventScroll: true });
  }

  choose(place) {
    this.point(place);
    this.drawing.marks[place]?.act?.();
  }

  press(event) {
    const { marks, stride } = this.drawing;
    const isShown = this.tip.textContent !== "";
    const moves = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -stride,
      ArrowDown: stride,
      Home: -Infinity,
      End: Infinity,
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in moves) {
      const move = isShown || event.key.length < 5 ? moves[event.key] : 0;
      this.point(clamp(this.place + move, 0, marks.length - 1));
      marks[this.place]?.made.scrollIntoView({ block: "nearest", inline: "nearest" });
    } else if (event.key === "Enter" && isShown) this.choose(this.place);
    else return;
    event.preventDefault();
  }

  // Outlines a mark and tells its value, or with -1 stops doing so.
  point(place) {
    const mark = this.drawing.marks[place];
    this.cursor?.remove();
    if (this.tip.textContent !== (mark?.tells ?? "")) this.tip.textContent = mark?.tells ?? "";
    if (!mark) return;
    this.place = place;
    const { x, y, width, height } = mark.made.getBBox();
    this.cursor = this.drawing.add("rect", {
      x,
      y,
      width,
      height,
      rx: 2,
      fill: "none",
      stroke: INK,
      "pointer-events": "none",
    });
    const [own, outer] = [mark.made.getBoundingClientRect(), this.host.getBoundingClientRect()];
    this.tip.style.left = "0";
    const left = own.left + own.width / 2 - outer.left - this.tip.offsetWidth / 2;
    this.tip.style.left = `${clamp(left, 0, outer.width - this.tip.offsetWidth)}px`;
    this.tip.style.top = `${own.top - outer.top - this.tip.offsetHeight - 4}px`;
  }

  // The figure with its title and caption, on white, at a width that does not depend on the screen.
  standalone() {
    const inner = this.draw(this.host.closest("#answers") ? 520 : 1000);
    const sheet = new Drawing(Math.max(inner.width, 480) + 32);
    const ground = sheet.add("rect", { width: sheet.width, fill: "white" });
    let y = 4;
    for (const line of wrapped(inner.title, sheet.width - 32, Infinity, 17))
      sheet.text(16, (y += 20), line, { "font-size": 15, "font-weight": 600 });
    sheet.add("g", { transform: `translate(16 ${y + 20})` }).append(...inner.svg.children);
    y += 20 + inner.height;
    for (const line of wrapped(inner.caption, sheet.width - 32))
      sheet.text(16, (y += 16), line, { fill: QUIET });
    ground.setAttribute("height", y + 20);
    return sheet.finish(y + 20).svg;
  }
}

// Draws a figure, if the page has a place for it; and again when its part of the state changes.
function showFigure(name, draw, pick = () => null) {
  const host = byId(`${name}-figure`);
  const figure = host && new Figure(host, draw);
  if (figure) watch(pick, () => figure.show());
}

const titled = (drawing, title, ...caption) =>
  Object.assign(drawing, { title, caption: caption.filter(Boolean).join(" ") });
