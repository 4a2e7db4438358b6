// Paint, drag and erase data points on a chart. A point is [x, y, class name]; the whole list is sent after each stroke.
// Plotly has no public way to turn pixels into data, so this reads its private _fullLayout.

const REACH = 9; // pixels within which a press takes hold of a point
const SPACING = 16; // pixels between the points of a stroke

export class Painter {
  constructor(plot, send) {
    Object.assign(this, { plot, send, stroke: null, marks: [] });
    plot.addEventListener("pointerdown", (event) => this.press(event), true);
    plot.addEventListener("pointermove", (event) => this.stroke && this.drag(event));
    plot.addEventListener("pointerup", () => this.release());
    plot.addEventListener("pointercancel", () => this.release());
  }

  update(settings, stamp) {
    this.settings = settings;
    this.plot.style.touchAction = settings ? "none" : "";
    this.plot.classList.toggle("painting", Boolean(settings));
    if (!settings || this.stroke) return;
    // Strokes that Python has not answered yet stay in the working copy.
    const received = JSON.stringify(settings.points);
    if (!this.pending || received === this.pending || Date.now() - this.sentAt > 5000) {
      [this.points, this.pending] = [JSON.parse(received), null];
      if (stamp !== this.stamp) this.marks.splice(0).forEach((mark) => mark.remove());
      this.stamp = stamp;
    }
  }

  locate(event) {
    const { xaxis, yaxis } = this.plot._fullLayout;
    const box = this.plot.getBoundingClientRect();
    const [left, top] = [event.clientX - box.left, event.clientY - box.top];
    const [across, down] = [left - xaxis._offset, top - yaxis._offset];
    const round = (value) => Math.round(value * 100) / 100;
    return {
      left,
      top,
      inside: across >= 0 && across <= xaxis._length && down >= 0 && down <= yaxis._length,
      at: [round(xaxis.p2l(across)), round(yaxis.p2l(down))],
      distance: ([x, y]) => Math.hypot(xaxis.l2p(x) - across, yaxis.l2p(y) - down),
    };
  }

  press(event) {
    if (!this.settings || event.button !== 0 || event.target.closest(".modebar")) return;
    const here = this.locate(event);
    if (!here.inside) return;
    event.preventDefault();
    event.stopPropagation();
    this.plot.setPointerCapture(event.pointerId);
    const [nearest] = this.points.toSorted((a, b) => here.distance(a) - here.distance(b));
    const held = this.settings.tool === "move" && nearest && here.distance(nearest) < 2 * REACH ? nearest : null;
    this.stroke = { before: JSON.stringify(this.points), held, last: null };
    this.drag(event);
  }

  drag(event) {
    const [here, { stroke, settings }] = [this.locate(event), this];
    if (!here.inside) return;
    if (stroke.held) {
      stroke.held.splice(0, 2, ...here.at);
      stroke.mark?.remove();
      stroke.mark = this.mark(here, "#8a8f98", 12);
    } else if (settings.tool === "erase") {
      this.points = this.points.filter((point) => here.distance(point) > 2 * REACH);
      this.mark(here, "rgba(138,143,152,0.25)", 4 * REACH);
    } else if (settings.tool === "paint" && this.points.length >= settings.most) {
      this.explain(`That is ${settings.most.toLocaleString("en")} points, the most that it takes. Erase some first.`);
    } else if (settings.tool === "paint") {
      if (stroke.last && here.distance(stroke.last) < SPACING) return;
      this.points.push((stroke.last = [...here.at, settings.brush]));
      this.mark(here, settings.colour, 9);
    }
  }

  release() {
    if (!this.stroke) return;
    const now = JSON.stringify(this.points);
    if (now === this.stroke.before) {
      this.marks.splice(0).forEach((mark) => mark.remove());
    } else {
      [this.pending, this.sentAt] = [now, Date.now()];
      this.send(JSON.parse(now));
    }
    this.stroke = null;
  }

  explain(words) {
    this.note ??= Object.assign(document.createElement("p"), { className: "over-chart", role: "alert" });
    this.plot.appendChild(this.note).textContent = words;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.note.remove(), 4000);
  }

  // Shown at once, until the next figure arrives.
  mark({ left, top }, colour, size) {
    const mark = this.plot.appendChild(document.createElement("div"));
    mark.style.cssText = `position:absolute;border-radius:50%;pointer-events:none;transform:translate(-50%,-50%);
      left:${left}px;top:${top}px;width:${size}px;height:${size}px;background:${colour}`;
    this.marks.push(mark);
    return mark;
  }
}
