// A Plotly chart that updates in place and keeps its zoom.

import { followers, laidOver } from "./followers.js";
import { Painter } from "./paint.js";
import { PRINT, savePrint } from "./print.js";
import { fitCells, placeLabels } from "./figures/labels.js";
import { themed } from "./figures/theme.js";

// Milliseconds without an update before a chart that is out of sight is drawn. Until then, those in sight have the browser.
const LULL = 2500;

const PRINTER = { width: 20, height: 20, path: "M5 1h10v4H5zM1 6h18v9h-3v-4H4v4H1zM5 12h10v7H5z" };

// Plotly takes each number on a bar's colour scale for a faulty colour, and logging that is half of drawing a map.
function quieted(library) {
  library.setPlotConfig({ logging: 0 });
  return library;
}

// Streamlit's own Plotly may also claim window.Plotly, so hold on to ours.
let plotly;
export const usePlotly = (library) => (plotly = Promise.resolve(quieted(library)));
export function loadPlotly() {
  return (plotly ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("plotly/plotly.min.js", import.meta.url);
    script.onload = () => resolve(quieted(window.Plotly));
    script.onerror = reject;
    document.head.append(script);
  }));
}

const overlaid = (figure, frame) => (frame ? JSON.stringify(laidOver(JSON.parse(figure), frame)) : figure);

class Chart {
  constructor(parent) {
    this.plot = parent.appendChild(document.createElement("div"));
    Object.assign(this, { zoom: {}, places: new Map(), frame: null });
    this.queue = Promise.resolve();
    new ResizeObserver(() => this.refresh()).observe(this.plot);
    new IntersectionObserver((changes) => {
      this.isInSight = changes.at(-1).isIntersecting;
      this.refresh();
    }, { scrollMargin: "100px" }).observe(this.plot);
    // Nothing announces a change of theme, but it changes this element's colour.
    const probe = parent.appendChild(document.createElement("span"));
    probe.style.cssText = "position:absolute;color:var(--st-text-color);transition:color 1ms";
    probe.ontransitionend = () => this.refresh();
    this.parent = parent;
  }

  update(component) {
    if (this.component?.data.view !== component.data.view) this.zoom = {};
    this.component = component;
    followers.set(component.data.name, this);
    Object.assign(this.plot.style, component.data.fills ? { position: "absolute", inset: 0 } : { position: "relative" });
    this.plot.classList.toggle("fills-column", component.data.fills);
    this.refresh();
  }

  // Lay `values` over the figure, each at one of `paths`, until this is called with null.
  preview(frame) {
    this.frame = frame;
    this.refresh();
  }

  refresh() {
    const enqueue = () => (this.queue = this.queue.then(() => this.draw()).catch(console.error));
    clearTimeout(this.timer);
    if (this.isInSight) enqueue();
    else this.timer = setTimeout(enqueue, LULL);
  }

  colour(name) {
    return getComputedStyle(this.plot).getPropertyValue(name).trim();
  }

  laidOut(theme, width, height, places) {
    const { data, layout } = themed(overlaid(this.component.data.figure, this.frame), theme);
    for (const [axis, range] of Object.entries(this.zoom)) Object.assign(layout[axis], { range, autorange: false });
    Object.assign(layout, { width }, height && { height });
    placeLabels(data, layout, width, places);
    fitCells(data, layout, width);
    return { data, layout };
  }

  saveForPrint(Plotly) {
    const [{ width, theme }, { fills, caption, file }] = [PRINT, this.component.data];
    const height = fills && Math.round(width * Math.min(this.plot.clientHeight / this.plot.clientWidth, 1.2));
    savePrint(Plotly, this.laidOut({ ...theme, font: this.colour("--st-font") }, width, height), caption, `${file}-print`);
  }

  async draw() {
    const Plotly = await loadPlotly();
    if (!this.plot.isConnected) return Plotly.purge(this.plot);
    const { stamp, name, paint } = this.component.data;
    const [ink, page, font, size] = ["--st-text-color", "--st-background-color", "--st-font", "--chart-text"].map((name) => this.colour(name));
    const [width, height] = [this.plot.clientWidth, this.component.data.fills && this.plot.clientHeight];
    const wanted = [stamp, this.frame?.id, ink, width, height, Boolean(paint), JSON.stringify(this.zoom)].join();
    if (width && wanted !== this.drawn) {
      const { data, layout } = this.laidOut({ ink, page, font, size: Number(size) || undefined }, width, height, this.places);
      Object.assign(layout, { uirevision: this.component.data.view }, paint && { dragmode: false });
      await Plotly.react(this.plot, data, layout, this.config(Plotly));
      if (!this.drawn) this.listen(Plotly);
      this.drawn = wanted;
      Object.assign(this.plot.dataset, { chart: name, stamp, frame: this.frame?.id ?? "" });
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
    const print = { name: "print", title: "Download for print", icon: PRINTER, click: () => this.saveForPrint(Plotly) };
    return (this.settings ??= {
      modeBarButtons: [[reset, save("png", Plotly.Icons.camera), save("svg", Plotly.Icons.disk), print]],
      displaylogo: false,
      showSendToCloud: false,
      showTips: false,
      doubleClick: false,
      typesetMath: false,
    });
  }

  // Plotly's uirevision gives up a zoom whenever the figure brings a new range, as growing traces do.
  listen(Plotly) {
    this.plot.on("plotly_relayout", (change) => {
      for (const key of Object.keys(change)) {
        const axis = key.match(/^([xy]axis\d*)\.range/)?.[1];
        if (axis) this.zoom[axis] = [...this.plot.layout[axis].range];
      }
      this.refresh();
    });
    this.plot.on("plotly_doubleclick", () => this.resetZoom());
    // Plotly looks for the point under the pointer once in 50 ms, and finds none during a press. A redraw then would
    // lose the click. This lets it look again at the release, which falls on a cover that it lays over the page.
    const lookAgain = () => Plotly.Fx.unhover(this.plot);
    this.plot.addEventListener("pointerdown", () => addEventListener("pointerup", lookAgain, { once: true }));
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
