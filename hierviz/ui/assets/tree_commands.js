// Everything that the editor can do, in one table that drives its toolbar, its keys and its help.

import { openAlsoIn } from "./tree_menu.js";
import { EMPTY } from "./tree_model.js";

const step = (by) => (editor, event) => {
  const shown = [...editor.view.boxes.keys()];
  editor.select(shown[shown.indexOf(editor.cursor) + by] ?? editor.cursor, event.shiftKey);
};

const addSibling = (editor) => {
  const { cursor } = editor;
  editor.create(() => (cursor.parent ? editor.model.add(cursor.parent, cursor.parent.children.indexOf(cursor) + 1) : editor.model.add(cursor)));
};

const paste = (editor) => {
  const nodes = editor.model.nodes().filter((node) => editor.cut.has(node.id));
  editor.cut = new Set();
  if (nodes.length) editor.drop(nodes, { node: editor.cursor, offset: 0 });
};

const zoom = (factor) => (editor) => {
  editor.moved = true;
  editor.view.zoom(factor);
};

// A command with a `label` gets a button; `icon` stands in for the label where there is little room.
export const COMMANDS = [
  { label: "Add child", icon: "+", keys: ["Tab", "Insert"], run: (e) => e.create(() => e.model.add(e.cursor)) },
  { label: "Add sibling", keys: ["Enter"], run: addSibling },
  { label: "Rename", keys: ["F2"], run: (e) => e.rename(e.cursor) },
  { label: "Title", keys: ["t"], run: (e) => e.rename(e.cursor, false, "title") },
  { label: "Group", icon: "Group", keys: ["g"], run: (e) => e.create(() => e.model.group(e.selection)) },
  { label: "Also in…", keys: ["a"], linking: true, run: openAlsoIn },
  { label: "Dissolve", keys: ["u"], run: (e) => e.change(() => e.model.dissolve(e.cursor)) },
  { label: "Delete", icon: "✕", keys: ["Delete", "Backspace"], run: (e) => e.change(() => e.model.remove(e.selection)) },
  { label: "Undo", icon: "↶", keys: ["Ctrl+z"], run: (e) => e.travel("undo") },
  { label: "Redo", icon: "↷", keys: ["Ctrl+y", "Ctrl+Shift+z"], run: (e) => e.travel("redo") },
  { label: "Clear", keys: [], run: (e) => e.change(() => e.model.load(EMPTY)) },
  { help: "Pick up, to move", keys: ["Ctrl+x"], run: (e) => (e.cut = new Set(e.selected)) },
  { help: "Put down here", keys: ["Ctrl+v"], run: paste },
  { help: "Swap with the one above", keys: ["Alt+ArrowUp"], run: (e) => e.change(() => e.model.shift(e.cursor, -1)) },
  { help: "Swap with the one below", keys: ["Alt+ArrowDown"], run: (e) => e.change(() => e.model.shift(e.cursor, 1)) },
  { help: "Previous (Shift selects)", keys: ["ArrowUp", "Shift+ArrowUp"], viewing: true, run: step(-1) },
  { help: "Next (Shift selects)", keys: ["ArrowDown", "Shift+ArrowDown"], viewing: true, run: step(1) },
  { help: "Parent", keys: ["ArrowLeft"], viewing: true, run: (e) => e.select(e.cursor.parent ?? e.cursor) },
  { help: "First child", keys: ["ArrowRight"], viewing: true, run: (e) => e.select(e.cursor.children[0] ?? e.cursor) },
  { help: "Root", keys: ["Home"], viewing: true, run: (e) => e.select(e.model.root) },
  { help: "Fold or unfold", keys: ["Space"], viewing: true, run: (e) => e.toggle(e.cursor) },
  { help: "Search", keys: ["/"], viewing: true, run: (e) => e.search.focus() },
  { label: "To scale", keys: ["s"], viewing: true, run: (e) => e.toggleScale() },
  { label: "Zoom out", symbol: "−", keys: ["-"], viewing: true, run: zoom(0.8) },
  { label: "Zoom in", symbol: "+", keys: ["+", "="], viewing: true, run: zoom(1.25) },
  { label: "Fit to view", symbol: "⤢", keys: ["0"], viewing: true, run: (e) => (e.moved = false) },
  { help: "Leave the editor", keys: ["Escape"], viewing: true, run: (e) => e.leave() },
];

export function commandFor(event) {
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const control = event.ctrlKey || event.metaKey;
  const shift = event.shiftKey && (key.length > 1 || control); // some keyboards need Shift for + and /
  const name = [control && "Ctrl", event.altKey && "Alt", shift && "Shift", key].filter(Boolean).join("+");
  return COMMANDS.find(({ keys }) => keys.includes(name));
}
