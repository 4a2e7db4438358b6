// Streamlit sends a text area only when it is left, so a reload would lose a paragraph. This sends it as it is typed.

const EVERY = 1000;
const SEND = { key: "Enter", code: "Enter", keyCode: 13, ctrlKey: true, bubbles: true };
const unsent = new Set();

function sendSoon({ target }) {
  if (!target.matches("textarea") || unsent.has(target)) return;
  unsent.add(target);
  setTimeout(() => {
    unsent.delete(target);
    target.dispatchEvent(new KeyboardEvent("keydown", SEND));
  }, EVERY);
}

addEventListener("beforeunload", (event) => unsent.size && event.preventDefault()); // the browser then asks

export default function ({ parentElement, data }) {
  parentElement.closest(`.st-key-${data.container}`).addEventListener("input", sendSoon);
}
