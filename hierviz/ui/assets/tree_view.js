// Lays a tree out from left to right, one row a leaf, and draws the part that is in view.

import { isGroup } from "./tree_model.js";
import { SYMBOLS } from "./tree_symbols.js";

const ROW = 28;
const PILL = 22;
const GAP = 26;
const INDENT = 24;
const MOST_LETTERS = { columns: 30, outline: 64 };
const LEAST_SCALED_WIDTH = 240;
const MARGIN = 48; // pixels of empty canvas that panning may show past an end of the tree

const ruler = document.createElement("canvas").getContext("2d");

function element(parent, tag, attributes = {}, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

export class TreeView {
  constructor(svg) {
    this.svg = svg;
    this.scene = element(svg, "g");
    this.camera = { x: 0, y: 0, scale: 1 };
    this.boxes = new Map();
    this.widths = new Map();
    this.links = []; // each a node, and a group that it is also in
  }

  measure(text) {
    if (!this.widths.has(text)) {
      ruler.font = `13.5px ${getComputedStyle(this.svg).fontFamily}`;
      this.widths.set(text, ruler.measureText(text).width);
    }
    return this.widths.get(text);
  }

  // `describe` gives a node's text, code, note, colour, symbol, its size, badge, fit and further parents, and whether it is folded.
  // An outline gives each group a row too, so it is taller and narrower.
  layout(nodes, describe, { gap = GAP, isOutline = false } = {}) {
    Object.assign(this, { boxes: new Map(), isOutline, ruler: null });
    const columns = [];
    let row = 0;
    for (const node of nodes) {
      const box = { node, ...describe(node), level: node.parent ? this.boxes.get(node.parent).level + 1 : 0 };
      const most = isOutline && !box.isCompact ? MOST_LETTERS.outline : MOST_LETTERS.columns;
      if (box.text.length > most) box.text = `${box.text.slice(0, most - 1)}…`;
      box.open = node.children.length > 0 && !box.folded;
      box.straddles = box.open && !isOutline;
      const beside = box.isCompact && box.straddles ? "" : box.note; // a narrow editor writes a group's note under it
      box.codeAt = 23 + this.measure(box.text) + (box.code ? 7 : 0);
      box.codeWidth = box.code ? this.measure(box.code) + 6 : 0;
      box.noteAt = box.codeAt + box.codeWidth + (box.text && beside ? 7 : 0);
      box.badgeAt = box.noteAt + this.measure(beside) + (box.badge && beside ? 14 : 8);
      box.width = box.badgeAt + (box.badge ? this.measure(box.badge.text) + 4 : 0);
      if (box.straddles) columns[box.level] = Math.max(columns[box.level] ?? 0, box.width);
      else box.y = ROW * row++;
      this.boxes.set(node, box);
    }
    for (const box of [...this.boxes.values()].reverse()) {
      const { children } = box.node;
      if (box.straddles) box.y = (this.boxes.get(children[0]).y + this.boxes.get(children.at(-1)).y) / 2;
    }
    this.size = { width: 0, height: ROW * row };
    for (const box of this.boxes.values()) {
      const parent = this.boxes.get(box.node.parent);
      box.x = parent ? parent.x + (isOutline ? INDENT : columns[parent.level] + gap) : 0;
      this.size.width = Math.max(this.size.width, box.x + box.width + 16);
    }
  }

  // Each node starts at its distance from the root, on a row of its own. A branch without a length counts as none.
  layoutToScale(nodes, describe) {
    this.layout(nodes, describe, { isOutline: true });
    const boxes = [...this.boxes.values()];
    for (const box of boxes) box.distance = box.node.parent ? this.boxes.get(box.node.parent).distance + Math.max(box.node.length ?? 0, 0) : 0;
    const furthest = Math.max(...boxes.map((box) => box.distance)) || 1;
    const room = Math.max(this.svg.clientWidth - Math.max(...boxes.map((box) => box.width)) - 60, LEAST_SCALED_WIDTH);
    for (const box of boxes) box.x = (box.distance / furthest) * room;
    this.size.width = Math.max(...boxes.map((box) => box.x + box.width + 16));
    const length = 10 ** Math.floor(Math.log10(furthest / 3));
    this.ruler = { text: String(Number(length.toPrecision(1))), width: (length / furthest) * room };
  }

  // The scale at which the whole tree is in view.
  get wholeScale() {
    return Math.min((this.svg.clientWidth - 12) / this.size.width, (this.svg.clientHeight - 8) / this.size.height);
  }

  // For a narrow column: the layout whose labels come out larger.
  layoutLargest(nodes, describe, gap) {
    this.layout(nodes, describe, { isOutline: true });
    const asOutline = this.wholeScale;
    this.layout(nodes, describe, { gap });
    if (asOutline > 1.1 * this.wholeScale) this.layout(nodes, describe, { isOutline: true });
  }

  // Show it all if it stays legible, and otherwise start from the root.
  fit(smallest, largest) {
    const { clientWidth: width, clientHeight: height } = this.svg;
    const scale = Math.max(Math.min(this.wholeScale, largest), smallest);
    const [root] = this.boxes.values();
    const start = this.isOutline ? height / 2 / scale - ROW : root.y; // an outline's root is at the top
    const middle = this.size.height * scale <= height ? (this.size.height - ROW) / 2 : start;
    this.camera = { scale, x: Math.min(Math.max((width - this.size.width * scale) / 2, 6), 40), y: height / 2 - middle * scale };
  }

  zoom(factor, x = this.svg.clientWidth / 2, y = this.svg.clientHeight / 2) {
    const { camera } = this;
    const change = Math.min(Math.max(camera.scale * factor, 0.08), 3) / camera.scale;
    this.camera = { scale: camera.scale * change, x: x + (camera.x - x) * change, y: y + (camera.y - y) * change };
  }

  // Along each axis, a tree that fits stays whole in view, and one that does not keeps the view filled.
  keepInSight() {
    const { camera, size, svg } = this;
    const held = (start, length, room) => {
      const [low, high] = length <= room ? [0, room - length] : [room - length - MARGIN, MARGIN];
      return Math.min(Math.max(start, low), high);
    };
    const above = (ROW / 2) * camera.scale; // the first row is centred on zero
    camera.x = held(camera.x, size.width * camera.scale, svg.clientWidth);
    camera.y = held(camera.y - above, size.height * camera.scale, svg.clientHeight) + above;
  }

  onScreen(node) {
    const [box, { x, y, scale }] = [this.boxes.get(node), this.camera];
    return { left: x + box.x * scale, top: y + (box.y - PILL / 2) * scale, width: box.width * scale, height: PILL * scale };
  }

  reveal(node) {
    const { left, top, width, height } = this.onScreen(node);
    const nudge = (start, size, room) => Math.max(4 - start, Math.min(0, room - 4 - start - size));
    this.camera.x += nudge(left, width, this.svg.clientWidth);
    this.camera.y += nudge(top, height, this.svg.clientHeight);
  }

  // The node under a point of the window, how far down its row the point is, and whether it is on the fold button.
  hit(clientX, clientY) {
    const [frame, { camera }] = [this.svg.getBoundingClientRect(), this];
    if (clientX < frame.left || clientX > frame.right || clientY < frame.top || clientY > frame.bottom) return null;
    const shrunk = frame.width / this.svg.clientWidth; // an exported page shrinks to fit its frame
    const [x, y] = [((clientX - frame.left) / shrunk - camera.x) / camera.scale, ((clientY - frame.top) / shrunk - camera.y) / camera.scale];
    for (const box of this.boxes.values()) {
      const beyond = x - box.x - box.width;
      if (x >= box.x && beyond <= 13 && Math.abs(y - box.y) <= ROW / 2) {
        return { node: box.node, offset: (y - box.y) / ROW, toggle: beyond > 0 && box.node.children.length > 0 };
      }
    }
    return null;
  }

  // `classesOf` gives the CSS classes that mark a node as selected, found and so on.
  draw(classesOf) {
    const { x, y, scale } = this.camera;
    const [top, bottom] = this.drawsAll ? [-Infinity, Infinity] : [-y / scale - ROW, (this.svg.clientHeight - y) / scale + ROW];
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.scene.replaceChildren();
    this.drawLinks(classesOf, top, bottom);
    const branches = element(this.scene, "path", { class: "link" });
    let path = "";
    for (const box of this.boxes.values()) {
      const parent = this.boxes.get(box.node.parent);
      if (parent && Math.max(box.y, parent.y) > top && Math.min(box.y, parent.y) < bottom) {
        const start = this.isOutline ? `M${parent.x + (this.ruler ? 0 : 12)} ${parent.y}` : `M${parent.x + parent.width} ${parent.y}H${box.x - 8}`;
        path += `${start}V${box.y}H${box.x}`;
      }
      if (box.y > top && box.y < bottom) this.drawNode(box, classesOf(box.node));
    }
    branches.setAttribute("d", path);
    if (this.ruler) this.drawRuler((8 - x) / scale, bottom - 1.6 * ROW);
  }

  drawRuler(x, y) {
    const { text, width } = this.ruler;
    element(this.scene, "path", { class: "link ruler", d: `M${x} ${y - 4}v8m0 -4h${width}m0 -4v8` });
    element(this.scene, "text", { class: "note", x: x + width + 6, y }, text);
  }

  // An end that is folded away is stood in for by the group that hides it. The selection's links stand out.
  drawLinks(classesOf, top, bottom) {
    const paths = { also: new Set(), "also lit": new Set() };
    for (const ends of this.links) {
      const [guest, host] = ends.map((node) => {
        while (!this.boxes.has(node)) node = node.parent;
        return this.boxes.get(node);
      });
      if (guest === host || Math.max(guest.y, host.y) < top || Math.min(guest.y, host.y) > bottom) continue;
      const from = host.x + host.width + (host.node.children.length ? 11 : 0);
      const isAhead = guest.x > from;
      const to = isAhead ? guest.x : guest.x + guest.width + (guest.node.children.length ? 11 : 0);
      const bend = isAhead ? (from + to) / 2 : Math.max(from, to) + 2 * GAP;
      const isLit = ends.some((node) => classesOf(node).includes("selected"));
      paths[isLit ? "also lit" : "also"].add(`M${from} ${host.y}C${bend} ${host.y} ${bend} ${guest.y} ${to} ${guest.y}`);
    }
    for (const [name, own] of Object.entries(paths)) if (own.size) element(this.scene, "path", { class: name, d: [...own].join("") });
  }

  drawNode(box, classes) {
    const { node } = box;
    const group = element(this.scene, "g", {
      id: `node-${node.id}`,
      class: ["node", isGroup(node) ? "group" : "leaf", ...classes].join(" "),
      transform: `translate(${box.x} ${box.y})`,
      role: "treeitem",
      "aria-label": box.title,
      "aria-level": box.level + 1,
      "aria-selected": classes.includes("selected"),
      ...(node.children.length && { "aria-expanded": box.open }),
    });
    const also = box.hosts.length ? `also in ${box.hosts.map((host) => host.label || "an unnamed group").join(" and ")}` : "";
    element(group, "title", {}, [box.title, also, box.badge?.title].filter(Boolean).join(", "));
    element(group, "rect", { y: -PILL / 2, width: box.width, height: PILL, rx: PILL / 2 }).style.fill = box.fit?.shade ?? "";
    element(group, "path", { d: SYMBOLS[box.symbol], transform: `translate(12) scale(${box.size / 2})`, fill: box.colour, "data-symbol": box.symbol });
    element(group, "text", { x: 23, class: node.label ? "label" : "label unnamed" }, box.text);
    if (box.code) {
      element(group, "path", { class: "tag", d: `M${box.codeAt} -8h${box.codeWidth}v16h${-box.codeWidth}z` });
      element(group, "text", { x: box.codeAt + box.codeWidth / 2, class: "code" }, box.code);
    }
    if (box.badge && box.note) element(group, "path", { class: "tag", d: `M${box.badgeAt - 7} -7v14` });
    element(group, "text", { class: "note", ...(box.isCompact && box.straddles ? { x: 4, y: PILL - 1 } : { x: box.noteAt }) }, box.note);
    if (box.badge) element(group, "text", { x: box.badgeAt, class: `badge ${box.badge.kind}` }, box.badge.text);
    if (box.fit) element(group, "text", { class: "fit", ...(box.straddles ? { x: 23, y: -PILL + 3 } : { x: box.width + 16 }) }, box.fit.text);
    if (node.children.length) {
      element(group, "circle", { cx: box.width + 6, r: 5.5, class: "toggle" });
      element(group, "text", { x: box.width + 6, class: "sign" }, box.open ? "−" : "+");
    }
  }
}
