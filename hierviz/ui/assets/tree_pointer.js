// The editor's mouse and touch gestures: select, fold, drag a node or a tray label, pan and zoom.

import { contains } from "./tree_model.js";

const SLACK = 4; // pixels that a press may wander and still be a click
const EDGE = 24; // a drag this near the edge scrolls the tree

export function listenToPointer(editor) {
  const { svg, view, frame } = editor;
  const ghost = frame.querySelector(".ghost");
  let gesture = null;

  frame.addEventListener("pointerdown", (event) => {
    const chip = event.target.closest(".chip");
    if (event.button !== 0 || !(chip || svg.contains(event.target))) return;
    const hit = chip ? null : view.hit(event.clientX, event.clientY);
    event.preventDefault();
    svg.focus({ preventScroll: true }); // which also ends a rename
    svg.setPointerCapture(event.pointerId);
    const extend = event.shiftKey || event.ctrlKey || event.metaKey;
    gesture = { hit, extend, label: chip?.dataset.label, start: event, last: event, dragging: false };
    if (hit && !hit.toggle && (extend || !editor.selected.has(hit.node.id))) editor.select(hit.node, extend, true);
    editor.render();
  });

  svg.addEventListener("pointermove", (event) => {
    if (!gesture) return;
    const { hit, label, start, last } = gesture;
    gesture.dragging ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLACK;
    gesture.last = event;
    if (!gesture.dragging) return;
    gesture.carrying = !editor.data.locked && (label !== undefined || (hit && hit.node.parent));
    if (gesture.carrying) {
      carry(event);
    } else {
      pan(event.clientX - last.clientX, event.clientY - last.clientY);
    }
    editor.render();
  });

  function pan(x, y) {
    editor.moved = true;
    view.camera.x += x;
    view.camera.y += y;
  }

  function carry(event) {
    const [outer, inner] = [frame.getBoundingClientRect(), svg.getBoundingClientRect()];
    const count = editor.selected.size;
    ghost.textContent = gesture.label ?? (count > 1 ? `${count} nodes` : gesture.hit.node.label || "group");
    ghost.style.cssText = `display:block;left:${event.clientX - outer.left + 10}px;top:${event.clientY - outer.top + 8}px`;
    if (view.size.height * view.camera.scale > inner.height) {
      if (event.clientY < inner.top + EDGE) pan(0, 14);
      else if (event.clientY > inner.bottom - EDGE && event.clientY < inner.bottom) pan(0, -14);
    }
    const target = view.hit(event.clientX, event.clientY);
    const ownPart = gesture.label === undefined && editor.selection.some((node) => contains(node, target?.node));
    editor.target = ownPart ? null : target;
  }

  function end(event) {
    if (!gesture) return;
    const [{ hit, label, dragging, extend }, { target }] = [gesture, editor];
    [gesture, editor.target, ghost.style.display] = [null, null, "none"];
    if (event.type === "pointerup") {
      if (label !== undefined && (target || !dragging)) editor.adopt(label, target);
      else if (target) editor.drop(editor.selection, target);
      else if (hit?.toggle && !dragging) editor.toggle(hit.node);
      else if (hit && !dragging && !extend) editor.select(hit.node);
    }
    editor.render();
  }

  svg.addEventListener("pointerup", end);
  svg.addEventListener("pointercancel", end);

  svg.addEventListener("dblclick", (event) => {
    const hit = view.hit(event.clientX, event.clientY);
    if (hit && !hit.toggle && !editor.data.locked) editor.rename(hit.node);
  });

  const wheel = (event) => {
    const box = svg.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      editor.moved = true;
      view.zoom(Math.exp(-event.deltaY / 300), event.clientX - box.left, event.clientY - box.top);
    } else if (view.size.height * view.camera.scale > box.height || view.size.width * view.camera.scale > box.width) {
      pan(-event.deltaX, -event.deltaY);
    } else {
      return; // it all fits, so let the page scroll
    }
    event.preventDefault();
    editor.render();
  };
  svg.addEventListener("wheel", wheel, { passive: false });
}
