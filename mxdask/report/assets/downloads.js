// Figures as SVG or PNG files, and tables as CSV.

function download(blob, title, extension) {
  const name =
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60) ?? "mxdask";
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${name}.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function downloadButtons(title, formats) {
  const buttons = Object.entries(formats).map(([format, save]) =>
    button(format, save, { ariaLabel: `Download as ${format}: ${title}`, title: `Download as ${format}` }),
  );
  return element("span", { className: "downloads" }, ...buttons);
}

// As in mxdask's own CSV files, an apostrophe stops a spreadsheet from running a label as a formula.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^'*(\s*[=+\-@]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return /[,;"\t\r\n]|^ | $/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function downloadCsv(rows, title) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  // The first character tells a spreadsheet that the file is UTF-8.
  download(new Blob(["\ufeff", ...lines], { type: "text/csv" }), title, "csv");
}

const svgBlob = (svg) => new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });

async function pngBlob(svg) {
  const image = element("img", { src: URL.createObjectURL(svgBlob(svg)) });
  await image.decode();
  const canvas = element("canvas", { width: 2 * image.width, height: 2 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((done) => canvas.toBlob(done));
}
