// A Plotly chart that updates in place and keeps its zoom.

import { Painter } from "./paint.js";
import { themed } from "./figures/theme.js";

// Streamlit's own Plotly may also claim window.Plotly, so hold on to ours.
const plotly = new Promise((resolve, reject) => {
  const script = document.createElement("script");
  script.src = new URL("plotly/plotly.min.js", import.meta.url);
  script.onload = () => resolve(window.Plotly);
  script.onerror = reject;
  document.head.append(script);
});

class Chart {
  constructor(parent) {
    this.plot = parent.appendChild(document.createElement("div"));
    this.plot.style.position = "relative";
    this.zoom = {};
    this.queue = Promise.resolve();
    new ResizeObserver(() => this.refresh()).observe(parent);
    // Nothing announces a change of theme, but it changes this element's colour.
    const probe = parent.appendChild(document.createElement("span"));
    probe.style.cssText = "position:absolute;color:var(--st-text-color);transition:color 1ms";
    probe.ontransitionend = () => this.refresh();
    this.parent = parent;
  }

  update(component) {
    if (this.component?.data.view !== component.data.view) this.zoom = {};
    this.component = component;
    this.refresh();
  }

  refresh() {
    this.queue = this.queue.then(() => this.draw()).catch(console.error);
  }

  colour(name) {
    return getComputedStyle(this.plot).getPropertyValue(name).trim();
  }

  async draw() {
    const Plotly = await plotly;
    if (!this.plot.isConnected) return Plotly.purge(this.plot);
    const { figure, stamp, name, paint } = this.component.data;
    const [ink, width] = [this.colour("--st-text-color"), this.plot.clientWidth];
    const wanted = [stamp, ink, width, Boolean(paint), Object.keys(this.zoom).length > 0].join();
    if (width && wanted !== this.drawn) {
      const { data, layout } = themed(figure, { ink, font: this.colour("--st-font") });
      for (const [axis, range] of Object.entries(this.zoom)) Object.assign(layout[axis], { range, autorange: false });
      Object.assign(layout, { width, uirevision: this.component.data.view }, paint && { dragmode: false });
      await Plotly.react(this.plot, data, layout, this.config(Plotly));
      if (!this.drawn) this.listen();
      this.drawn = wanted;
      Object.assign(this.plot.dataset, { chart: name, stamp });
    }
    if (this.drawn && (paint || this.painter)) {
      this.painter ??= new Painter(this.plot, (points) => this.component.setStateValue("points", { points, at: Date.now() }));
      this.painter.update(paint, stamp);
    }
  }

  config(Plotly) {
    const save = (format, icon) => ({
      name: format,
      title: `Download as ${format.toUpperCase()}`,
      icon,
      click: ({ data, layout }) => {
        const opaque = { ...layout, paper_bgcolor: this.colour("--st-background-color") };
        const size = { width: layout.width, height: layout.height, scale: format === "png" ? 2 : 1 };
        Plotly.downloadImage({ data, layout: opaque }, { format, filename: this.component.data.file, ...size });
      },
    });
    const reset = { name: "reset", title: "Reset the zoom", icon: Plotly.Icons.home, click: () => this.resetZoom() };
    return (this.settings ??= {
      modeBarButtons: [[reset, save("png", Plotly.Icons.camera), save("svg", Plotly.Icons.disk)]],
      displaylogo: false,
      showSendToCloud: false,
      showTips: false,
      doubleClick: false,
      typesetMath: false,
    });
  }

  // Plotly's uirevision gives up a zoom whenever the figure brings a new range, as growing traces do.
  listen() {
    this.plot.on("plotly_relayout", (change) => {
      for (const key of Object.keys(change)) {
        const axis = key.match(/^([xy]axis\d*)\.range/)?.[1];
        if (axis) this.zoom[axis] = [...this.plot.layout[axis].range];
      }
      this.refresh();
    });
    this.plot.on("plotly_doubleclick", () => this.resetZoom());
    this.plot.on("plotly_click", ({ points: [point] }) => {
      if (point.customdata) this.component.setStateValue("clicked", { name: point.customdata, at: Date.now() });
    });
  }

  resetZoom() {
    this.zoom = {};
    this.plot._fullLayout._preGUI = {};
    this.refresh();
  }
}

export default function (component) {
  (component.parentElement.chart ??= new Chart(component.parentElement)).update(component);
}
