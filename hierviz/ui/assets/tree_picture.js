// Saves the tree, as far as it is unfolded, as an SVG file in ink on white.

const ON_PAPER = { "--st-text-color": "#1a1c23", "--st-background-color": "#ffffff", "--st-secondary-background-color": "#f0f2f6", "--st-primary-color": "#2b6cc4" };
const STYLES = ["stroke-width", "stroke-dasharray", "opacity", "font-family", "font-size", "font-weight", "font-style", "text-anchor", "dominant-baseline", "paint-order", "white-space"];
const MARGIN = 6;

// Drawing programs know no `color-mix`, so a canvas turns each colour into plain numbers.
function plain(colour, canvas) {
  if (colour === "none") return colour;
  canvas.clearRect(0, 0, 1, 1);
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, opacity] = canvas.getImageData(0, 0, 1, 1).data;
  return opacity ? `rgb(${red},${green},${blue})` : "none";
}

export function savePicture(frame, svg, name) {
  const [copy, canvas] = [svg.cloneNode(true), document.createElement("canvas").getContext("2d", { willReadFrequently: true })];
  const twins = copy.querySelectorAll("*");
  for (const [property, colour] of Object.entries(ON_PAPER)) frame.style.setProperty(property, colour);
  svg.querySelectorAll("*").forEach((element, i) => {
    const style = getComputedStyle(element);
    for (const property of STYLES) twins[i].style.setProperty(property, style.getPropertyValue(property));
    for (const property of ["fill", "stroke"]) twins[i].style.setProperty(property, plain(style[property], canvas));
  });
  for (const property of Object.keys(ON_PAPER)) frame.style.removeProperty(property);
  for (const outline of copy.querySelectorAll(".selected rect")) outline.style.stroke = "none";

  const box = svg.getBBox();
  const [width, height] = [box.width + 2 * MARGIN, box.height + 2 * MARGIN];
  for (const [attribute, value] of Object.entries({ viewBox: [box.x - MARGIN, box.y - MARGIN, width, height].join(" "), width, height })) copy.setAttribute(attribute, value);
  const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: `${name || "hierarchy"}-tree.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
