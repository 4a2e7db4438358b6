// Figures come without text or grid colours. This gives them those of the page, or of a report.

export function themed(figure, { ink, page, font, size = 12.5 }) {
  const colours = new Map([["currentColor", ink], ["Canvas", page]]);
  const { data, layout } = JSON.parse(figure, (key, value) => (key === "color" && colours.get(value)) || value);
  const clear = "rgba(0,0,0,0)";
  Object.assign(layout, { paper_bgcolor: clear, plot_bgcolor: clear, font: { color: ink, family: font, size } });
  layout.modebar = { bgcolor: clear, color: "#8a8f98", activecolor: ink };
  for (const [name, axis] of Object.entries(layout)) {
    if (/^[xy]axis/.test(name)) Object.assign(axis, { gridcolor: "rgba(138,143,152,0.18)", zerolinecolor: axis.showgrid === false ? "rgba(138,143,152,0.3)" : "#8a8f98" });
  }
  for (const trace of data) trace.showlegend ??= "name" in trace;
  return { data, layout };
}
