// A picture for print is 7 inches wide at 300 dots an inch, with text of about 10 points, in ink on white.

export const PRINT = { width: 700, scale: 3, theme: { ink: "#1a1c23", page: "#ffffff", size: 14 } };
const MARGIN = 8;
const LINE = 19;

function wrapped(words, fits) {
  const lines = [];
  for (const word of words.split(" ").filter(Boolean)) {
    if (lines.length && fits(`${lines.at(-1)} ${word}`)) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  return lines;
}

// On paper there is no page around a picture, so it takes its legend, its axes and its caption along.
// The layout's `meta` ends the caption.
export async function savePrint(Plotly, { data, layout }, caption, filename) {
  const { width, scale, theme } = PRINT;
  const showlegend = data.some((trace) => trace.showlegend);
  for (const axis of [layout.xaxis, layout.yaxis]) if (axis?.title?.text) axis.visible = true;
  const picture = new Image();
  picture.src = await Plotly.toImage({ data, layout: { ...layout, showlegend } }, { format: "png", width, height: layout.height, scale });
  await picture.decode();

  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d");
  const font = (pen.font = `${theme.size}px ${layout.font.family}`);
  const lines = wrapped(`${caption} ${layout.meta ?? ""}`, (line) => pen.measureText(line).width <= width - 2 * MARGIN);
  const height = layout.height + (lines.length && lines.length * LINE + MARGIN);
  Object.assign(canvas, { width: width * scale, height: height * scale }); // which resets the pen
  pen.scale(scale, scale);
  Object.assign(pen, { fillStyle: theme.page }).fillRect(0, 0, width, height);
  pen.drawImage(picture, 0, 0, width, layout.height);
  Object.assign(pen, { font, fillStyle: theme.ink });
  lines.forEach((line, number) => pen.fillText(line, MARGIN, layout.height + (number + 1) * LINE));
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download: `${filename}.png` }).click();
}
