// A button for each answer to a lesson's question.

export default function ({ parentElement, data, setStateValue }) {
  const list = (parentElement.answers ??= parentElement.appendChild(Object.assign(document.createElement("div"), { className: "answer-buttons" })));
  const shown = JSON.stringify(data);
  list.choose = (answer) => setStateValue("chosen", { question: data.question, answer, at: Date.now() });
  if (list.shown === shown) return; // a redraw of the page must not replace a button under a press
  list.shown = shown;
  list.replaceChildren(
    ...data.answers.map((textContent, answer) => Object.assign(document.createElement("button"), { textContent, onclick: () => list.choose(answer) })),
  );
}
