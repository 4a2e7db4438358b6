// A slider for τ, under the curve of the held-out score. While it is dragged, pictures show frames that came with it.

import { followers } from "./followers.js";

const FRAME = `
  <div class="top"><label></label><span class="score"></span><button type="button">Let the data decide</button></div>
  <div class="track"><svg preserveAspectRatio="none" viewBox="0 0 100 100"><path class="flat"/><path class="curve"/></svg>
    <span class="without">no tree</span><span class="here"></span><span class="learnt">▼ learnt</span><input type="range" min="0" step="any" aria-label="τ"></div>
  <div class="ends"><span>← Complete pooling</span><span class="about"></span><span>None →</span></div>`;
const KEYS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };
const PAST_FLAT = 1.5; // about here, classes begin to stray beyond their estimates without the tree

const signed = (value) => value.toFixed(2).replace("-", "−");

class Slider {
  constructor(parent) {
    this.root = parent.appendChild(Object.assign(document.createElement("div"), { className: "slider", innerHTML: FRAME }));
    this.find = (selector) => this.root.querySelector(selector);
    // `stop` is what the person has chosen and Python has yet to show: a stop's number, or null for the data's τ.
    Object.assign(this, { input: this.find("input"), stop: undefined, sent: null, isDragging: false, previewed: [] });
    this.input.onpointerdown = () => (this.isDragging = true);
    this.input.oninput = () => this.choose(Math.round(this.input.value));
    this.input.onpointerup = this.input.onpointercancel = () => this.release();
    this.input.onkeydown = (event) => {
      if (!(event.key in KEYS)) return;
      event.preventDefault();
      this.choose(Math.min(Math.max(Math.round(this.input.value) + KEYS[event.key], 0), this.input.max));
    };
    this.root.onpointerenter = this.input.onfocus = () => this.askForFrames();
    this.find("button").onclick = () => this.choose(null);
  }

  update({ data, setStateValue }) {
    if (data.group !== this.data?.group) this.stop = undefined;
    Object.assign(this, { data, setStateValue });
    if (!this.isDragging && data.answered === this.sent) this.stop = undefined;
    this.draw();
  }

  // Without frames, as in a fit's first moments, Python draws each stop.
  choose(stop) {
    const isNew = stop !== this.stop;
    this.stop = stop;
    if (isNew && !(this.isDragging && this.data.frames)) this.send();
    this.draw();
  }

  // A busy server makes the frames only for those who are about to use them.
  askForFrames() {
    if (this.data.frames || this.hasAsked || !this.data.can_ask) return;
    this.hasAsked = true;
    this.setStateValue("wanted", { at: Date.now() });
  }

  release() {
    this.isDragging = false;
    if (this.stop !== undefined) this.send();
  }

  letGo() {
    this.stop = undefined;
    this.showFrames();
  }

  send() {
    this.sent = Math.random();
    this.setStateValue("held", { group: this.data.group, stop: this.stop, token: this.sent });
  }

  // Where a τ lies among the stops.
  position(tau) {
    const { stops } = this.data;
    const next = Math.max(stops.findIndex((stop) => stop >= Math.min(tau, stops.at(-1))), 1);
    return Math.min(Math.max(next - Math.log(stops[next] / tau) / Math.log(stops[next] / stops[next - 1]), 0), stops.length - 1);
  }

  draw() {
    const { data, find, input } = this;
    const held = this.stop === undefined ? data.held : (data.stops[this.stop] ?? null);
    const [tau, last] = [held ?? data.learnt, data.stops.length - 1];
    const at = tau ? this.position(tau) : last / 2;
    const isMixed = data.is_mixed && this.stop === undefined;
    const title = held === null && !data.group ? "Typical learnt τ" : data.title;
    find("label").textContent = isMixed ? "Each group has its own τ" : `${title}: ${held ?? tau?.toFixed(2) ?? "…"}`;
    Object.assign(input, { max: last, value: at, ariaValueText: String(held ?? "left to the data") });
    Object.assign(find("button"), { hidden: !data.can_learn, ariaPressed: held === null && !isMixed });
    this.root.classList.toggle("learns", data.can_learn);
    find(".learnt").hidden = !data.learnt;
    if (data.learnt) find(".learnt").style.left = `${(100 * this.position(data.learnt)) / last}%`;
    this.drawCurve(at, held);
    this.showFrames();
  }

  drawCurve(at, held) {
    const [{ find }, { scores, flat }] = [this, this.data];
    this.root.classList.toggle("scored", Boolean(scores));
    find(".about").textContent = (held > PAST_FLAT && this.data.past_flat) || (scores ? this.data.curve : "");
    find(".score").textContent = scores && held !== null ? `score ${signed(scores[Math.round(at)])}` : "";
    find(".without").hidden = !scores || flat === null;
    if (!scores) return;
    const [high, last] = [Math.max(...scores, flat ?? -Infinity), scores.length - 1];
    const low = Math.min(...scores, flat ?? Infinity, high - 0.02);
    const down = (score) => 8 + (84 * (high - score)) / (high - low);
    find(".curve").setAttribute("d", `M${scores.map((score, i) => `${(100 * i) / last} ${down(score)}`).join("L")}`);
    find(".flat").setAttribute("d", flat === null ? "" : `M0 ${down(flat)}H100`);
    const [below, share] = [Math.min(Math.floor(at), last - 1), at - Math.min(Math.floor(at), last - 1)];
    find(".here").style.cssText = `left:${(100 * at) / last}%;--down:${down(scores[below] * (1 - share) + scores[below + 1] * share)}`;
    find(".without").style.setProperty("--down", down(flat));
  }

  showFrames() {
    const frames = this.stop === undefined ? {} : (this.data.frames ?? {});
    const stop = this.stop ?? this.data.stops.length;
    for (const name of new Set([...this.previewed, ...Object.keys(frames)])) {
      const frame = frames[name] && { paths: frames[name].paths, values: frames[name].values[stop], id: `stop ${stop}` };
      followers.get(name)?.preview(frame ?? null);
    }
    this.previewed = Object.keys(frames);
  }
}

export default function (component) {
  (component.parentElement.slider ??= new Slider(component.parentElement)).update(component);
}
