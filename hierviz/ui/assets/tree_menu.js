// The editor's "Also in" menu: every group that the selection could also be in, ticked where it is.

import { isGroup, reachedFrom } from "./tree_model.js";

const MOST_LISTED = 300;

export function openAlsoIn(editor) {
  const { model, frame, selection } = editor;
  if (selection.includes(model.root)) return editor.say("Select a class or a group first.");
  const menu = frame.querySelector(".menu");
  const inside = reachedFrom(selection);
  const isOffered = (node) => isGroup(node) && node.parent && !inside.has(node) && selection.some((own) => own.parent !== node);
  const groups = model.nodes().filter(isOffered);
  const close = () => ((menu.hidden = true), editor.svg.focus({ preventScroll: true }));

  const item = (label, isTicked, act) => {
    const button = menu.appendChild(Object.assign(document.createElement("button"), { textContent: label }));
    button.setAttribute("role", isTicked === null ? "menuitem" : "menuitemcheckbox");
    if (isTicked !== null) button.setAttribute("aria-checked", isTicked);
    button.onclick = () => (close(), act(), editor.render());
  };

  const [{ label }] = selection;
  menu.replaceChildren(selection.length > 1 ? `These ${selection.length} are also in` : `${label || "This group"} is also in`);
  item("A new group…", null, () => editor.create(() => model.linkToNew(selection)));
  for (const group of groups.slice(0, MOST_LISTED)) {
    const isIn = selection.every((node) => group.guests.includes(node) || node.parent === group);
    const toggle = () => editor.change(() => void (isIn ? model.unlink(selection, group) : model.link(selection, group)));
    item(editor.titleOf(group), isIn, toggle);
  }
  if (groups.length > MOST_LISTED) menu.append("For the other groups, Alt-drag onto one.");

  menu.onkeydown = (event) => {
    const items = [...menu.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) (event.preventDefault(), items.at((items.indexOf(event.target) + step) % items.length).focus());
    if (event.key === "Escape") close();
  };
  menu.hidden = false;
  menu.querySelector("button").focus({ preventScroll: true });
}
