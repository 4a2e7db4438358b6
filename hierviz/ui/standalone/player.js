// Plays an exported page. It stands in for Python: it hands the app's own components what was worked out for each state.

import answerButtons from "./answers.js";
import chart, { usePlotly } from "./chart.js";
import slider from "./tau_slider.js";
import tree from "./tree_editor.js";

const COMPONENTS = { chart, slider, tree };
const SMALLEST = { width: 1180, height: 620 }; // a smaller frame that lies on its side shows this, shrunk

async function unpacked(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// The reverse of `_without_repeats` in page.py.
function withRepeats(parts) {
  const whole = (value) => (Array.isArray(value) ? parts[value[0]] : value);
  for (const part of parts) if (typeof part === "object") for (const key of Object.keys(part)) part[key] = whole(part[key]);
  return parts.at(-1);
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const markup = (innerHTML) => element("div", { innerHTML });
const button = (textContent, onclick, more) => element("button", { textContent, onclick, ...more });
const notice = (kind, ...lines) => element("div", { className: `notice ${kind}`, role: "status" }, ...lines.filter(Boolean).map((textContent) => element("p", { textContent })));

// The same two elements as Streamlit makes for a container, so that the app's layouts apply.
function box(key, children, hasGaps = true) {
  return element("div", { className: "wrapper" }, element("div", { className: `block st-key-${key ?? ""} ${hasGaps ? "" : "tight"}` }, ...children));
}

class Player {
  constructor(main, { steps, styles, links }) {
    Object.assign(this, { main, steps, links, hosts: new Map(), styles: { tree: styles.tree_editor, slider: styles.tau_slider } });
    // `held` is where the slider was left: a group, and a stop's number or null for the data's τ.
    this.states = steps.map(({ start, picked = "" }) => ({ position: start, picked, answer: null, held: null }));
    addEventListener("hashchange", () => this.turnTo(Number(location.hash.slice(1)) - 1));
    this.turnTo(Number(location.hash.slice(1)) - 1);
  }

  turnTo(number) {
    this.number = this.steps[number] ? number : 0;
    [this.step, this.state] = [this.steps[this.number], this.states[this.number]];
    [this.words, this.pictures, this.control] = [box("prose", []), element("div", { style: "display: contents" }), element("div", { className: "row" })];
    const layout = this.step.prose === undefined ? this.pictures : box("lesson", [this.words, box(null, [this.pictures, this.control])]);
    this.main.replaceChildren(layout, element("p", { className: "hint", textContent: this.step.note }));
    scrollTo(0, 0);
    this.change({});
  }

  get isRevealed() {
    return !this.step.question || this.state.answer !== null;
  }

  change(values) {
    Object.assign(this.state, values);
    this.drawPictures();
    this.drawControl();
    this.drawWords();
  }

  drawPictures() {
    const views = new Map(this.isRevealed ? this.step.positions[this.state.position].views : this.step.veiled);
    const updates = [];
    const built = (block) => {
      if (block.kind === "markup") return markup(block.html);
      if (block.kind === "box") return box(block.key, block.blocks.map(built), block.has_gaps);
      updates[block.kind === "slider" ? "push" : "unshift"](block); // the slider last, since it lays frames over the rest
      return this.hostOf(block).container;
    };
    const drawn = (views.get(this.state.picked) ?? views.get("")).map(built);
    if (this.step.prose === undefined) this.main.firstChild.replaceWith(...drawn);
    else this.pictures.replaceChildren(...drawn);
    this.hosts.get("tau-slider")?.parentElement.slider?.letGo();
    for (const block of updates) this.update(block);
  }

  // A component keeps its element from one state to the next, and so is redrawn in place.
  hostOf({ kind, key }) {
    if (!this.hosts.has(key)) {
      const inner = element("div");
      const parentElement = this.styles[kind] ? inner.attachShadow({ mode: "open" }) : inner;
      if (this.styles[kind]) parentElement.append(element("style", { textContent: this.styles[kind] }));
      const container = element("div", { className: `st-key-${key}` }, inner);
      container.dataset.testid = "stElementContainer";
      this.hosts.set(key, { container, parentElement });
    }
    return this.hosts.get(key);
  }

  update(block) {
    const [{ parentElement }, { state }] = [this.hostOf(block), this];
    const setStateValue = (field, value) => {
      if (field === "held") (state.held = value), this.drawWords();
      else if (field === "picked" || block.can_pick) this.change({ picked: value.name === state.picked ? "" : value.name });
    };
    const figure = block.kind === "chart" && JSON.stringify(block.data.figure);
    const data = figure ? { ...block.data, figure, stamp: (block.data.figure.stamp ??= Math.random()) } : block.data;
    COMPONENTS[block.kind]({ parentElement, data, setStateValue });
    if (block.kind === "slider" && state.held?.group === data.group) parentElement.slider.choose(state.held.stop);
  }

  drawControl() {
    const { step, state, control } = this;
    const captions = step.control && this.isRevealed ? step.positions.map(({ caption }) => caption) : [];
    control.style.display = captions.length ? "" : "none";
    if (captions.length <= 3) {
      const choices = captions.map((caption, position) => button(caption, () => this.change({ position }), { ariaPressed: position === state.position }));
      return control.replaceChildren(step.control ?? "", ...choices);
    }
    if (!control.querySelector("input")) {
      const oninput = ({ target }) => this.change({ position: Number(target.value) });
      control.replaceChildren(step.control, element("input", { type: "range", max: captions.length - 1, ariaLabel: step.control, oninput }), element("output"));
    }
    Object.assign(control.querySelector("input"), { value: state.position, ariaValueText: captions[state.position] });
    control.querySelector("output").textContent = captions[state.position];
  }

  // The result in words, or null while an exercise is not done.
  get result() {
    const [{ exercise, positions }, { held, position }] = [this.step, this.state];
    if (!exercise?.results) return positions[position].result;
    return held?.group === "" ? (exercise.results[held.stop] ?? null) : null;
  }

  drawWords() {
    const { step } = this;
    if (step.prose === undefined) return;
    const parts = step.question ? [markup(step.question), ...this.prediction()] : this.result ? [notice("info", this.result)] : [];
    this.words.firstChild.replaceChildren(markup(step.heading), markup(step.prose), ...parts, this.turning());
  }

  prediction() {
    const { step, state, result } = this;
    if (state.answer === null) {
      const parentElement = element("div");
      answerButtons({ parentElement, data: { answers: step.answers }, setStateValue: (_field, { answer }) => this.change({ answer }) });
      return [parentElement];
    }
    const [[mark, kind], { exercise }] = [step.marks[state.answer], step];
    if (result !== null) {
      state.found = result;
      const undo = exercise && !step.control && !exercise.results && button("Show it as it was", () => this.change({ position: step.start }));
      return [notice(kind, mark, result), element("div", { className: "row" }, undo || "")];
    }
    const goal = exercise.results ? { picked: "", held: { group: "", stop: exercise.stop } } : { position: exercise.position };
    const words = state.found ? notice(kind, mark, `When you had done it: ${state.found}`) : notice("info", step.said[state.answer], `Now find out. ${exercise.task}`);
    return [words, element("div", { className: "row" }, button("Do it for me", () => this.change(goal)))];
  }

  turning() {
    const { number, links } = this;
    const className = this.isRevealed && this.result !== null ? "primary" : "";
    const isLast = number + 1 === this.steps.length;
    const onward = isLast && links.next
      ? element("a", { textContent: links.next === links.index ? "Finish" : "Next lesson", href: links.next, className })
      : button("Next", () => this.turnTo(number + 1), { className: isLast ? "" : className, disabled: isLast });
    const index = links.index ? element("a", { textContent: "All lessons", href: links.index, className: "aside" }) : "";
    return element("div", { className: "row turning" }, button("Back", () => this.turnTo(number - 1), { disabled: !number }), onward, index);
  }
}

function fitFrame(main) {
  const shrink = innerWidth > innerHeight ? Math.min(innerWidth / SMALLEST.width, innerHeight / SMALLEST.height, 1) : 1;
  main.style.setProperty("--shrink", shrink);
  document.documentElement.classList.toggle("shrunk", innerWidth > innerHeight);
}

const [plotly, content] = await Promise.all(["plotly", "content"].map(unpacked));
document.head.append(element("script", { textContent: plotly }));
usePlotly(window.Plotly);
const main = document.querySelector("main");
addEventListener("resize", () => fitFrame(main));
fitFrame(main);
new Player(main, withRepeats(JSON.parse(content)));
