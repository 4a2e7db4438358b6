// The pictures that can show a slider's frames, by name. Each has `preview(frame)`, which null ends.
// A frame has `values`, each for one of its `paths` into the picture's data.

export function laidOver(data, frame) {
  if (!frame) return data;
  const whole = structuredClone(data);
  frame.paths.forEach((path, i) => {
    const part = path.slice(0, -1).reduce((part, key) => part?.[key], whole);
    if (part) part[path.at(-1)] = frame.values[i];
  });
  return whole;
}

// The bars are plain markup. When the page brings new ones it replaces the element, and the copy that this keeps on it.
const scores = {
  preview(frame) {
    const bars = document.querySelector(".scores");
    if (!bars) return;
    bars.atRest ??= bars.outerHTML;
    const { html } = laidOver({ html: bars.atRest }, frame);
    bars.replaceChildren(...Object.assign(document.createElement("template"), { innerHTML: html }).content.firstChild.childNodes);
  },
};

export const followers = new Map([["scores", scores]]);
