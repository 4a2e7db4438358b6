// Streamlit sends a text area only when it is left, so a reload would lose a paragraph. This sends it at each pause.

const PAUSE = 700;
let timer;

function sendSoon({ target }) {
  if (!target.matches("textarea")) return;
  const shortcut = { key: "Enter", code: "Enter", keyCode: 13, ctrlKey: true, bubbles: true };
  clearTimeout(timer);
  timer = setTimeout(() => target.dispatchEvent(new KeyboardEvent("keydown", shortcut)), PAUSE);
}

export default function ({ parentElement, data }) {
  parentElement.closest(`.st-key-${data.container}`).addEventListener("input", sendSoon);
}
