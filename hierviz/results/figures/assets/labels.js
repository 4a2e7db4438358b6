// Moves a figure's labels to where they cover no mark and no other label. One with no such place is left to the hover.
// The labels are the trace whose `meta` is "labels", and they may cover one whose `meta` is "ground".
// Its figure has one plot, with fixed margins and ranges.

const REACHES = [2, 10, 22, 38, 58, 84]; // pixels between a mark and its label
const FARTHEST_KEPT = 38; // a label that was pushed further comes back when it can
const TURNS = 16;
const LEADER_FROM = 8;
const CROSSING = 22; // what it costs to lie on a line, in pixels of reach
const CELL_LINE = 15.5; // pixels
const NARROWEST_CELL = 45;

const numbers = (values) => (values?.bdata !== undefined ? [...new Float32Array(Uint8Array.from(atob(values.bdata), (c) => c.charCodeAt(0)).buffer)] : values);
const entry = (value, i) => (Array.isArray(value) ? value[i] : value);
const overlap = (a, b) => Math.abs(a.x - b.x) < a.across + b.across && Math.abs(a.y - b.y) < a.up + b.up;
const square = ({ x, y }, half) => ({ x, y, across: half, up: half });

// Squares of a few pixels along a line, to stand for it.
function along(from, to) {
  const n = Math.min(Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / 7), 150);
  return Array.from({ length: n }, (_, i) => square({ x: from.x + ((to.x - from.x) * i) / n, y: from.y + ((to.y - from.y) * i) / n }, 1));
}

// Each label has its mark's `x`, `y` and `radius`, and half its own size as `across` and `up`. All are in pixels.
// A label keeps the place that it had `last` for as long as that is free, so that labels lie still while a fit settles.
export function arrange(labels, marks, lines, room, last = new Map()) {
  const taken = [...marks];
  const boxAt = ({ x, y, radius, across, up }, reach, turn) => {
    const [cos, sin] = [Math.cos((2 * Math.PI * turn) / TURNS), Math.sin((2 * Math.PI * turn) / TURNS)];
    const out = Math.min((across + radius) / Math.abs(cos), (up + radius) / Math.abs(sin)) + reach;
    const box = { x: x + out * cos, y: y + out * sin, across, up, reach, turn };
    const isInside = box.x >= across && box.x <= room.width - across && box.y >= up && box.y <= room.height - up;
    return isInside && !taken.some((other) => overlap(box, other)) ? box : null;
  };
  const bestFor = (label) => {
    let best = null;
    for (const reach of REACHES) {
      for (let turn = 0; turn < TURNS && !(best?.cost <= reach); turn++) {
        const box = boxAt(label, reach, turn);
        if (!box) continue;
        box.cost = reach + (lines.some((dot) => overlap(box, dot)) ? CROSSING : 0);
        if (!(best?.cost <= box.cost)) best = box;
      }
    }
    return best;
  };
  const claim = (label, box) => (box && (taken.push(box), last.set(label.key, box)), box);
  const kept = labels.map((label) => {
    const before = last.get(label.key);
    return claim(label, before?.reach <= FARTHEST_KEPT && boxAt(label, before.reach, before.turn));
  });
  return labels.map((label, i) => kept[i] || claim(label, bestFor(label)));
}

// Widen one range, so that a unit is as long across as up.
function evenOut({ xaxis, yaxis }, room) {
  const unit = Math.max((xaxis.range[1] - xaxis.range[0]) / room.width, (yaxis.range[1] - yaxis.range[0]) / room.height);
  for (const [axis, length] of [[xaxis, room.width], [yaxis, room.height]]) {
    const middle = (axis.range[0] + axis.range[1]) / 2;
    axis.range = [middle - (unit * length) / 2, middle + (unit * length) / 2];
  }
}

// A colour with some ink in it, so that it can be read on the page. A canvas turns either into hexadecimal.
function toward(ink, colour, canvas) {
  const bytes = (named) => ((canvas.fillStyle = named), [1, 3, 5].map((at) => parseInt(canvas.fillStyle.slice(at, at + 2), 16)));
  const [own, inks] = [bytes(colour), bytes(ink)];
  return `rgb(${own.map((byte, i) => Math.round(0.55 * byte + 0.45 * inks[i]))})`;
}

export function placeLabels(data, layout, width, last) {
  const trace = data.find(({ meta }) => meta === "labels");
  if (!trace) return;
  const { l, r, t, b } = layout.margin;
  const room = { width: width - l - r, height: layout.height - t - b };
  if (layout.yaxis.scaleanchor) evenOut(layout, room);
  const [[left, right], [bottom, top]] = [layout.xaxis.range, layout.yaxis.range];
  const unit = { x: (right - left) / room.width, y: (top - bottom) / room.height };
  const pixels = ({ x, y }, ys = numbers(y)) => numbers(x).map((value, i) => ({ x: (value - left) / unit.x, y: (ys[i] - bottom) / unit.y }));
  const radius = ({ marker }, i) => 0.6 * entry(marker.size, i);

  const marks = data.filter(({ mode, meta }) => mode === "markers" && meta !== "ground").flatMap((own) => pixels(own).map((at, i) => square(at, radius(own, i))));
  const lines = data.filter(({ mode }) => mode?.includes("lines")).flatMap((own) => along(...pixels(own)));
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `600 ${layout.font.size}px ${layout.font.family}` });
  const labels = pixels(trace).map((at, i) => {
    const across = ruler.measureText(trace.text[i].replace(/<[^>]*>/g, "").replace(/&\w+;/g, "&")).width / 2 + 2;
    return { ...at, key: trace.text[i].replace(/ \([\d,]+\)$/, ""), radius: radius(trace, i), across, up: 0.62 * layout.font.size };
  });

  const places = arrange(labels, marks, lines, room, last);
  const inUnits = (points) => ({ x: points.map((at) => at && left + at.x * unit.x), y: points.map((at) => at && bottom + at.y * unit.y) });
  const nearest = (value, middle, half) => Math.min(Math.max(value, middle - half), middle + half);
  const leaders = places.flatMap((box, i) =>
    box?.reach >= LEADER_FROM ? [labels[i], { x: nearest(labels[i].x, box.x, box.across), y: nearest(labels[i].y, box.y, box.up) }, null] : [],
  );
  trace.textfont.color = trace.textfont.color.map((colour) => toward(layout.font.color, colour, ruler));
  Object.assign(trace, inUnits(places), { textposition: "middle center" });
  data.unshift({ ...inUnits(leaders), mode: "lines", line: { color: "#8a8f98", width: 1 }, hoverinfo: "skip", showlegend: false });
}

// Shortens the labels of the traces whose `meta` is "cells" to their bars' lengths, and drops those with too little height.
export function fitCells(data, layout, width) {
  const traces = data.filter(({ meta }) => meta === "cells");
  if (!traces.length) return;
  const { t, b } = layout.margin;
  const pixelsUp = (layout.height - t - b) / Math.abs(layout.yaxis.range[1] - layout.yaxis.range[0]);
  const ruler = document.createElement("canvas").getContext("2d");
  delete layout.uniformtext;
  for (const trace of traces) {
    ruler.font = `${trace.textfont.size}px ${layout.font.family}`;
    const [lengths, heights] = [numbers(trace.x), numbers(trace.width)];
    trace.constraintext = "none";
    trace.text = trace.text.map((label, i) => wrapped(label, width * lengths[i] - 10, Math.floor((pixelsUp * heights[i] + 3) / CELL_LINE), ruler));
  }
}

// A label in up to so many lines of so many pixels. Its entities count as one character, and are never cut.
function wrapped(label, room, nLines, ruler) {
  if (nLines < 1 || room < NARROWEST_CELL) return "";
  const fits = (characters) => ruler.measureText(characters.map((own) => (own.length > 2 ? "&" : own)).join("")).width <= room;
  const [rest, lines] = [label.match(/&\w+;|./gu) ?? [], []];
  while (rest.length && lines.length < nLines) {
    let n = rest.length;
    if (!fits(rest)) {
      const isLast = lines.length === nLines - 1;
      while (n > 1 && !fits([...rest.slice(0, n), ...(isLast ? "…" : "")])) n--;
      if (isLast) rest.splice(n++, Infinity, "…");
      else if (rest.lastIndexOf(" ", n) > 0) n = rest.lastIndexOf(" ", n) + 1;
    }
    lines.push(rest.splice(0, n).join(""));
  }
  return lines.join("<br>");
}
