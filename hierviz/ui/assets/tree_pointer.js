// The editor's mouse and touch gestures: select, fold, drag a node or a tray label, link, pan and zoom.

import { reachedFrom } from "./tree_model.js";

const SLACK = 4; // pixels that a press may wander and still be a click
const EDGE = 28; // a drag this near the edge scrolls the tree
const EDGE_SPEED = 0.5; // pixels a millisecond
const DOUBLE_CLICK = 500; // milliseconds

export function listenToPointer(editor) {
  const { svg, view, frame } = editor;
  const ghost = frame.querySelector(".ghost");
  let gesture = null;
  let lastClick = null;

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
    if (!editor.data.locked && (label !== undefined || hit?.node.parent)) {
      if (!gesture.carrying) requestAnimationFrame(scrollAtEdge.bind(null, gesture, performance.now()));
      gesture.carrying = true;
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
    view.keepInSight();
  }

  // Some desktops keep Alt-drag for themselves, so Ctrl and Cmd link too.
  function isLinking(event) {
    return editor.data.can_link && gesture.label === undefined && (event.altKey || event.ctrlKey || event.metaKey);
  }

  // A press with Ctrl or Cmd has changed the selection, though it meant only its own node.
  function carriedBy({ hit, start }) {
    return start.ctrlKey || start.metaKey ? [hit.node] : editor.selection;
  }

  function carry(event) {
    const hit = view.hit(event.clientX, event.clientY);
    const nodes = gesture.label === undefined ? carriedBy(gesture) : [];
    editor.target = hit && !reachedFrom(nodes).has(editor.destination(hit)[0]) && !nodes.includes(hit.node) ? hit : null;
    const count = nodes.length;
    const carried = gesture.label ?? (count > 1 ? `${count} nodes` : gesture.hit.node.label || "group");
    const parent = editor.target && editor.destination(editor.target)[0];
    ghost.textContent = parent ? `${carried} → ${isLinking(event) ? "also " : ""}in ${parent.label || "this group"}` : carried;
    const outer = frame.getBoundingClientRect();
    ghost.style.cssText = `display:block;left:${event.clientX - outer.left + 10}px;top:${event.clientY - outer.top + 8}px`;
  }

  // For as long as the drag lasts, also while the pointer rests. A label that is still in the tray scrolls nothing.
  function scrollAtEdge(own, then, now) {
    if (gesture !== own) return;
    const [box, { clientX, clientY }] = [svg.getBoundingClientRect(), own.last];
    own.hasEntered ||= clientY < box.bottom;
    const push = (at, start, end, length) => (length <= end - start ? 0 : (at < start + EDGE) - (at > end - EDGE));
    const across = push(clientX, box.left, box.right, view.size.width * view.camera.scale);
    const down = push(clientY, box.top, box.bottom, view.size.height * view.camera.scale);
    if (own.hasEntered && (across || down)) {
      const [distance, { x, y }] = [Math.max(now - then, 0) * EDGE_SPEED, view.camera];
      pan(across * distance, down * distance);
      if (Math.hypot(view.camera.x - x, view.camera.y - y) > 0.01) (carry(own.last), editor.render());
    }
    requestAnimationFrame(scrollAtEdge.bind(null, own, now));
  }

  // The browser reports no double click here, because the first press redraws the node that it landed on.
  // New marks may also have moved that node from under the pointer.
  function isSecondClick({ timeStamp, clientX, clientY }) {
    const first = lastClick?.event;
    return first && timeStamp - first.timeStamp < DOUBLE_CLICK && Math.hypot(clientX - first.clientX, clientY - first.clientY) <= SLACK;
  }

  function click(node, event) {
    const first = isSecondClick(event) && editor.model.nodes().find(({ id }) => id === lastClick.id);
    lastClick = node && !first ? { id: node.id, event } : null;
    if (first && !editor.data.locked) editor.rename(first, false, first.title ? "title" : "label");
    else if (node) (editor.select(node), editor.pick(node));
  }

  function end(event) {
    if (!gesture) return;
    const [own, { target }, links] = [gesture, editor, isLinking(event)];
    const { hit, label, dragging, extend } = own;
    [gesture, editor.target, ghost.style.display] = [null, null, "none"];
    if (event.type === "pointerup") {
      if (label !== undefined && (target || !dragging)) editor.adopt(label, target);
      else if (target && links) editor.link(carriedBy(own), target);
      else if (target) editor.drop(carriedBy(own), target);
      else if (hit?.toggle && !dragging) editor.toggle(hit.node);
      else if (!dragging && !extend) click(hit?.node, event);
    }
    editor.render();
  }

  svg.addEventListener("pointerup", end);
  svg.addEventListener("pointercancel", end);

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
