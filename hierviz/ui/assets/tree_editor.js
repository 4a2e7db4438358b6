// The tree editor: what is selected, folded and being renamed, and the exchange with Python.

import { followers, laidOver } from "./followers.js";
import { COMMANDS, commandFor } from "./tree_commands.js";
import { Exchange } from "./tree_exchange.js";
import { Marks } from "./tree_marks.js";
import { depth, destination, EMPTY, matches, Refusal, TreeModel } from "./tree_model.js";
import { listenToPointer } from "./tree_pointer.js";
import { savePicture } from "./tree_picture.js";
import { TreeView } from "./tree_view.js";

const MOST_UNFOLDED = 60; // a larger tree opens folded
const MOST_LISTED = 6; // of the places where the selected node could go
const LINKED_GAP = 90; // pixels between levels, where links must pass
const PATIENCE = 2000; // milliseconds before an edit with no answer is sent again, and shown as not saved
const FRAME = `
  <div class="toolbar"><span class="spacer"></span><button class="misplaced" title="Go to the next one" hidden></button>
    <input class="search" type="search" placeholder="Search" aria-label="Search the tree"><span class="found"></span>
    <details><summary title="Keys">?</summary><dl></dl></details></div>
  <div class="canvas"><svg tabindex="0" role="tree" aria-label="Tree editor" aria-multiselectable="true"></svg>
    <input class="rename" aria-label="Name" hidden><p class="message" role="status"></p><div class="fits" hidden></div>
    <div class="menu" role="menu" aria-label="Also in" hidden></div>
    <p class="unsaved" role="alert" hidden>Not saved yet: waiting for the server. Keep this tab open.</p>
    <button class="save" title="Download as SVG, for print" aria-label="Download the tree as SVG">⤓</button>
    <span class="exit" tabindex="-1"></span></div>
  <div class="tray" hidden></div><div class="ghost"></div>`;

const orNone = (values) => (values?.some((value) => value !== "" && value !== null) ? values : null);
const shape = ({ labels, parents, links = [], ids, titles, lengths }) => JSON.stringify([labels, parents, links, ...[ids, titles, lengths].map(orNone)]);

function html(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class Editor {
  constructor({ parentElement, data }) {
    this.frame = html(parentElement, "div", { className: "editor", innerHTML: FRAME });
    const find = (selector) => this.frame.querySelector(selector);
    Object.assign(this, { svg: find("svg"), search: find(".search"), input: find(".rename"), message: find(".message") });
    Object.assign(this, { data, unsaved: find(".unsaved"), target: null, renaming: null, added: new Set() });
    this.exchange = new Exchange(Math.random().toString(36).slice(2), (edit) => this.setStateValue("edit", edit));
    Object.assign(this, { model: new TreeModel(data.tree ?? EMPTY, this.exchange.author), view: new TreeView(this.svg), cut: new Set(), looks: new Map() });
    this.marks = new Marks([], null);
    this.open();
    this.buildToolbar(find(".toolbar"), find(".spacer"), find("dl"));
    find("button.misplaced").onclick = () => (this.svg.focus({ preventScroll: true }), this.nextMisplaced());
    find(".save").onclick = () => this.savePicture();
    const menu = find(".menu");
    menu.addEventListener("focusout", (event) => (menu.hidden = !menu.contains(event.relatedTarget)));
    menu.onpointerdown = (event) => event.preventDefault(); // Safari gives a clicked button no focus
    this.listenToKeys();
    listenToPointer(this);
    // A press on a Plotly chart leaves the focus where it was, and keys would go on editing the tree.
    addEventListener("pointerdown", (event) => event.composedPath().includes(this.frame) || find(":focus")?.blur(), true);
    addEventListener("beforeunload", (event) => this.frame.isConnected && !this.unsaved.hidden && event.preventDefault());
    new ResizeObserver(() => this.render()).observe(this.svg);
    document.fonts.ready.then(() => (this.view.widths.clear(), this.render()));
  }

  update({ data, setStateValue }) {
    Object.assign(this, { data, setStateValue });
    followers.set(data.name, this);
    const tree = data.tree ?? EMPTY;
    if (this.exchange.receive(data)) {
      this.unsaved.hidden = true;
      if (shape(tree) !== shape(this.model.lists(this.model.numbered()))) this.replaceTree(tree);
      this.model.numbered().forEach((node, i) => (node.identity = data.identities[i] ?? node.identity));
      this.takeLooks();
      this.followPick();
      this.marks = new Marks(this.model.numbered(), data.check);
    }
    const seen = JSON.stringify(data);
    if (seen === this.seen) return;
    this.seen = seen;
    this.frame.style.cssText = data.height ? `height:${data.height}px` : "position:absolute;inset:0";
    this.frame.classList.toggle("compact", data.compact);
    this.frame.classList.toggle("bare", data.locked || !data.tools);
    this.fillTray();
    this.render();
  }

  takeLooks() {
    const { colours, symbols, picked, notes, sizes, names, vacant } = laidOver(this.data, this.previewed);
    const empty = vacant && new Set(vacant);
    const look = (i) => ({ colour: colours[i], symbol: symbols[i], isPicked: i === picked, note: notes[i], size: sizes[i], name: names[i], vacant: empty?.has(i) });
    this.looks = new Map(this.model.numbered().map((node, i) => [node.id, look(i)]));
  }

  // A class that was picked elsewhere, as on a map, looks chosen. So it is what the toolbar must act on.
  followPick() {
    const node = this.model.numbered()[this.data.picked];
    if (node && node.label !== this.pickedLabel && !this.frame.matches(":focus-within")) this.select(node);
    if (!this.seen) this.wanted = null; // the frame may have no size yet, and scrolling to the node would spoil the fit
    this.pickedLabel = node?.label;
  }

  preview(frame) {
    this.previewed = frame;
    if (!this.exchange.waiting) this.takeLooks();
    this.render();
  }

  // A name that is being typed goes on in the new tree. If its node has gone, the next keys must not act as shortcuts.
  replaceTree(tree) {
    const [{ renaming }, { label }] = [this, this.cursor];
    const before = new Map(this.model.nodes().map((node) => [node.identity, { parent: node.parent?.identity, isFolded: this.folded.has(node.id) }]));
    this.model.edit(() => this.model.load(tree));
    this.model.numbered().forEach((node, i) => (node.identity = this.data.identities[i] ?? node.identity));
    this.frame.querySelector(".menu").hidden = true;
    this.open();
    if (!this.data.compact) this.showMove(before);
    if (!renaming) return;
    const [same, another] = this.model.nodes().filter((node) => node.label === label);
    if (same && !another) {
      this.select(same);
      this.renaming = { ...renaming, id: same.id, isNew: false };
    } else {
      this.endRename(false);
      this.leave();
      this.say(`The tree was changed elsewhere, so “${label}” was not renamed.`);
    }
  }

  // Where a few nodes have moved, as by advice, the folds stay as they were and the first comes into view.
  showMove(before) {
    const nodes = this.model.nodes();
    const moved = nodes.filter((node) => before.get(node.identity)?.parent !== node.parent?.identity);
    if (!moved.length || moved.length > nodes.length / 4) return;
    this.folded = new Set(nodes.filter((node) => before.get(node.identity)?.isFolded).map((node) => node.id));
    this.select(moved[0]);
  }

  // Start at the root, with as many levels unfolded as stay legible.
  open() {
    const nodes = this.model.nodes();
    let level = 1;
    const rows = (limit) => this.model.nodes((node) => depth(node) < limit).length;
    while (rows(level) < nodes.length && rows(level + 1) <= MOST_UNFOLDED) level++;
    this.folded = new Set(nodes.filter((node) => node.children.length && depth(node) >= level).map((node) => node.id));
    [this.moved, this.cursorId, this.selected] = [false, this.model.root.id, new Set([this.model.root.id])];
  }

  get cursor() {
    return this.model.nodes().find((node) => node.id === this.cursorId) ?? this.model.root;
  }

  get selection() {
    const chosen = this.model.nodes().filter((node) => this.selected.has(node.id));
    return chosen.length ? chosen : [this.cursor];
  }

  select(node, extend = false, toggle = false) {
    if (!extend) this.selected.clear();
    if (!(extend && toggle && this.selected.delete(node.id))) this.selected.add(node.id);
    for (let above = node.parent; above; above = above.parent) this.folded.delete(above.id);
    [this.cursorId, this.wanted] = [node.id, node];
  }

  // Tell a page that follows the selection.
  pick(node) {
    const name = node.label || this.looks.get(node.id)?.name;
    if (this.data.can_pick && name) this.setStateValue("picked", { name, at: Date.now() });
  }

  toggle(node) {
    if (node.children.length && !this.folded.delete(node.id)) this.folded.add(node.id);
    this.select(node);
  }

  toggleScale() {
    this.isToScale = this.hasLengths && !this.isToScale;
    this.moved = false;
  }

  get hasLengths() {
    return this.model.nodes().some((node) => node.parent && node.length > 0);
  }

  leave() {
    this.cut.clear();
    this.frame.querySelector(".canvas > .exit").focus(); // Tab goes on from here, and no longer adds a child
  }

  // Edits.

  change(edit, merge = false) {
    try {
      const node = this.model.edit(edit, merge);
      if (node) this.select(node);
      this.send();
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.say(error.message);
      return false;
    }
  }

  send() {
    const { keys, ...lists } = this.model.lists(this.model.numbered());
    this.say("");
    this.marks.outdate();
    this.fillTray();
    this.exchange.send(keys.length > 1 ? lists : null);
    this.timer ??= setInterval(() => this.chase(), PATIENCE);
    this.sentAt = performance.now();
  }

  chase() {
    if (!this.exchange.waiting || !this.frame.isConnected) {
      this.timer = clearInterval(this.timer);
    } else if (performance.now() - this.sentAt >= PATIENCE / 2) {
      this.unsaved.hidden = false;
      this.exchange.repeat();
    }
  }

  say(words) {
    this.message.textContent = words;
  }

  travel(direction) {
    this.model[direction]();
    this.send();
  }

  create(edit) {
    if (!this.change(edit)) return;
    this.added.add(this.cursorId);
    this.rename(this.cursor, true);
  }

  // A class with no rows may be a group that is still empty. Where rows are not known, that is one just added.
  destination({ node, offset }) {
    return destination(node, offset, this.looks.get(node.id)?.vacant ?? this.added.has(node.id));
  }

  drop(nodes, target) {
    this.change(() => (this.model.move(nodes, ...this.destination(target)), nodes[0]));
  }

  // A drop on a class links to that one's group.
  link(nodes, target) {
    const [group] = this.destination(target);
    if (!group.parent) return this.say("Everything is in the root already. Drop it on a group.");
    if (nodes.every((node) => node.parent === group)) return this.say("It is in that group already.");
    this.change(() => (this.model.link(nodes, group), nodes[0]));
  }

  titleOf(node) {
    const name = node.label || this.looks.get(node.id)?.name || "unnamed group";
    return node.title ? `${node.title} (${name})` : name;
  }

  adopt(label, target) {
    const [parent, before] = this.destination(target ?? { node: this.cursor, offset: 0 });
    this.change(() => this.model.add(parent, before ? parent.children.indexOf(before) : undefined, label));
  }

  // `field` is "label" or "title".
  rename(node, isNew = false, field = "label") {
    this.select(node);
    this.renaming = { id: node.id, isNew, field };
    this.render();
    const ariaLabel = field === "title" ? "Title" : "Name";
    Object.assign(this.input, { hidden: false, value: node[field], ariaLabel, placeholder: ariaLabel });
    this.input.focus({ preventScroll: true });
    this.input.select();
  }

  endRename(keep) {
    const { renaming } = this;
    if (!renaming) return true;
    this.renaming = null;
    const node = this.model.nodes().find(({ id }) => id === renaming.id);
    const { field, isNew } = renaming;
    const text = this.input.value.replace(/[\t\n]/g, " ").trim().normalize("NFC") || (node?.parent || field === "title" ? "" : "root");
    const done = !keep || text === node[field] || this.change(() => void (node[field] = text), isNew);
    const focused = this.input.matches(":focus");
    this.input.hidden = true;
    if (focused) this.svg.focus({ preventScroll: true });
    this.render();
    return done;
  }

  // The page.

  run(command, event) {
    if ((this.data.locked && !command.viewing) || (command.linking && !this.data.can_link)) return;
    const { cursorId } = this;
    command.run(this, event);
    if (command.viewing && this.cursorId !== cursorId) this.pick(this.cursor);
    this.render();
  }

  savePicture() {
    this.view.drawsAll = true;
    this.render();
    savePicture(this.frame, this.svg, this.model.root.label);
    this.view.drawsAll = false;
  }

  buildToolbar(toolbar, spacer, help) {
    for (const command of COMMANDS.filter(({ linking }) => this.data.can_link || !linking)) {
      const { label, icon, symbol, keys } = command;
      if (keys.length) {
        html(help, "dt", { textContent: keys[0].replace("Arrow", "") });
        html(help, "dd", { textContent: label ?? command.help });
      }
      if (!label) continue;
      const title = keys.length ? `${label} (${keys[0]})` : label;
      const text = (this.data.compact && icon) || symbol || label;
      const button = html(toolbar, "button", { textContent: text, title, ariaLabel: label, className: icon ? "" : "roomy" });
      button.onclick = (event) => (this.svg.focus({ preventScroll: true }), this.run(command, event));
      spacer.before(button);
    }
  }

  listenToKeys() {
    // Streamlit has one-letter shortcuts of its own.
    for (const type of ["keydown", "keyup", "keypress"]) this.frame.addEventListener(type, (event) => event.stopPropagation());
    this.svg.onkeydown = (event) => {
      const command = commandFor(event);
      if (!command) return;
      event.preventDefault();
      this.run(command, event);
    };
    this.input.onblur = () => this.endRename(true);
    this.input.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Tab", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (this.endRename(event.key !== "Escape") && event.key === "Tab") this.svg.onkeydown(event);
    };
    this.search.oninput = () => this.find(0);
    this.search.onkeydown = (event) => {
      if (event.key === "Enter") this.find(1);
      if (event.key === "Escape") (event.preventDefault(), this.svg.focus());
    };
  }

  matches(node) {
    return [node.label, node.title, node.fileId].some((text) => matches(text, this.search.value));
  }

  find(onward) {
    const found = this.model.nodes().filter((node) => this.matches(node));
    const index = onward ? (found.indexOf(this.cursor) + 1) % found.length : 0;
    if (found.length) this.select(found[index]);
    this.frame.querySelector(".found").textContent = this.search.value && (found.length ? `${index + 1} of ${found.length}` : "none");
    this.render();
  }

  get misplaced() {
    return this.model.nodes().filter((node) => this.marks.isMisplaced(node));
  }

  nextMisplaced() {
    const { misplaced } = this;
    this.select(misplaced[(misplaced.indexOf(this.cursor) + 1) % misplaced.length]);
    this.render();
  }

  // A large tree has most of its groups out of sight, so the best places are listed as well as shaded.
  showMarks(fits) {
    const [button, list, n] = [this.frame.querySelector("button.misplaced"), this.frame.querySelector(".fits"), this.misplaced.length];
    Object.assign(button, { hidden: !n, textContent: `→ ${n} misplaced` });
    list.hidden = !fits.size;
    list.replaceChildren("Evidence for a move to");
    for (const { group, text, shade } of [...fits.values()].slice(0, MOST_LISTED)) {
      const row = html(list, "p", { style: `background: ${shade}` });
      html(row, "span", { textContent: group.parent ? this.titleOf(group) : "the top level" });
      html(row, "b", { textContent: text });
    }
  }

  fillTray() {
    const tray = this.frame.querySelector(".tray");
    const labels = new Set(this.model.nodes().map((node) => node.label));
    const waiting = this.data.tray.filter(([label]) => !labels.has(label));
    tray.hidden = !waiting.length;
    tray.replaceChildren("Not in the tree yet. Drag one in, or click to add it at the selection:");
    for (const [label, note] of waiting) {
      const chip = html(tray, "button", { className: "chip", textContent: label, title: note });
      chip.dataset.label = label;
      chip.onclick = (event) => event.detail === 0 && (this.adopt(label), this.svg.focus(), this.render()); // by keyboard
    }
  }

  render() {
    const { view, data } = this;
    const fits = this.marks.fitsOf(this.selection);
    this.showMarks(fits);
    const hosts = new Map();
    for (const host of this.model.nodes()) for (const guest of host.guests) hosts.set(guest, [...(hosts.get(guest) ?? []), host]);
    const describe = (node) => {
      const { colour = "#8a8f98", symbol = "circle", note = "", size = 11, name = "" } = this.looks.get(node.id) ?? {};
      const folded = this.folded.has(node.id) && node.children.length > 0;
      const marks = { badge: this.marks.badgeOf(node, folded), fit: fits.get(node.id) };
      const words = { text: node.title || node.label || (data.compact ? "" : name), code: node.title && node.label };
      return { ...words, title: this.titleOf(node), hosts: hosts.get(node) ?? [], colour, symbol, note, size, folded, isCompact: data.compact, ...marks };
    };
    const shown = this.model.nodes((node) => !this.folded.has(node.id));
    view.links = [...hosts].flatMap(([guest, own]) => own.map((host) => [guest, host]));
    const isToScale = Boolean(this.isToScale) && this.hasLengths;
    Object.assign(this.frame.querySelector("[aria-label='To scale']"), { hidden: !this.hasLengths, ariaPressed: isToScale });
    if (data.compact) view.layoutLargest(shown, describe, 20);
    else if (isToScale) view.layoutToScale(shown, describe);
    else if (hosts.size) view.layout(shown, describe, { gap: LINKED_GAP });
    else view.layout(shown, describe, { isOutline: Boolean(data.tree?.titles) }); // titles are too long for columns
    if (!this.moved) view.fit(...(data.compact ? [0.65, 1.4] : [0.85, 1.15]));
    if (view.boxes.has(this.wanted)) {
      const { x, y } = view.camera;
      view.reveal(this.wanted);
      this.moved ||= x !== view.camera.x || y !== view.camera.y;
    }
    this.wanted = null;
    if (this.moved) view.keepInSight();
    const target = this.target && this.destination(this.target)[0];
    view.draw((node) =>
      [
        this.selected.has(node.id) && "selected",
        this.looks.get(node.id)?.isPicked && "picked",
        this.cut.has(node.id) && "cut",
        this.matches(node) && "match",
        node === target && "target",
      ].filter(Boolean),
    );
    this.svg.setAttribute("aria-activedescendant", `node-${this.cursorId}`);
    if (this.renaming) {
      const { left, top, width, height } = view.onScreen(this.cursor);
      this.input.style.cssText = `left:${left}px;top:${top}px;width:${Math.max(width, 130)}px;height:${height}px`;
    }
  }
}

export default function (component) {
  (component.parentElement.editor ??= new Editor(component)).update(component);
}
