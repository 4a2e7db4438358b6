// The review table. A choice shows at once, and is sent again with each later one until Python has answered it.

const element = (tag, className, ...children) => {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
};
const MOST_MATCHES = 8;
const percent = (share) => (share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`);

class Review {
  constructor(parent) {
    this.list = parent.appendChild(element("div", "rows"));
    Object.assign(this.list, { tabIndex: 0, role: "group", ariaLabel: "Rows to review", onkeydown: (event) => this.press(event) });
    this.list.onkeyup = this.list.onkeypress = (event) => event.stopPropagation(); // Streamlit has shortcuts of its own
    Object.assign(this, { author: String(Math.random()), number: 0, unanswered: [], cursor: 0 });
  }

  update({ data, setStateValue }) {
    const isNewList = data.view !== this.data?.view;
    if (isNewList) this.cursor = 0;
    if (data.answered.author === this.author) this.unanswered = this.unanswered.filter(({ number }) => number > data.answered.number);
    Object.assign(this, { data, setStateValue, captions: new Map(data.nodes) });
    this.cursor = Math.min(this.cursor, data.entries.length - 1);
    if (isNewList || this.appearance() !== this.drawn) this.draw(); // a needless one would lose a click or a search
    if (isNewList) this.list.scrollTop = 0;
  }

  appearance() {
    return JSON.stringify(this.data.entries.map((entry) => [entry.line, this.reviewOf(entry), this.caption(entry.suggestions[0][0])]));
  }

  reviewOf(entry) {
    const last = this.unanswered.findLast(({ line }) => line === entry.line);
    return last ? last.name : entry.review;
  }

  choose(position, name) {
    const { line } = this.data.entries[position];
    this.unanswered.push({ number: ++this.number, file: this.data.file, line, name });
    this.setStateValue("choices", { author: this.author, choices: [...this.unanswered] });
    this.moveTo(name === null ? position : position + 1);
  }

  moveTo(position) {
    this.cursor = Math.min(Math.max(position, 0), this.data.entries.length - 1);
    this.draw();
    this.list.focus({ preventScroll: true });
    const row = this.list.children[this.cursor];
    this.list.scrollTop = Math.max(Math.min(this.list.scrollTop, row.offsetTop - 36), row.offsetTop + row.offsetHeight - this.list.clientHeight);
  }

  press(event) {
    event.stopPropagation();
    const isOnButton = event.target.tagName === "BUTTON" && event.key === "Enter";
    if (event.target.tagName === "INPUT" || isOnButton || event.ctrlKey || event.metaKey || event.altKey) return;
    const entry = this.data.entries[this.cursor];
    const names = { Enter: entry.suggestions[0][0], g: entry.group, k: entry.label };
    const name = names[event.key.length === 1 ? event.key.toLowerCase() : event.key] || entry.suggestions[event.key - 1]?.[0];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (name) this.choose(this.cursor, name);
    else if (step) this.moveTo(this.cursor + step);
    else if (event.key === "Backspace" || event.key === "Delete") this.choose(this.cursor, null);
    else if (event.key === "/") this.search.focus();
    else return;
    event.preventDefault();
  }

  draw() {
    const hadFocus = this.list.matches(":focus-within");
    this.drawn = this.appearance();
    this.list.replaceChildren(...this.data.entries.map((entry, position) => this.row(entry, position)));
    if (hadFocus) this.list.focus({ preventScroll: true });
  }

  caption(name) {
    return this.captions.get(name) ?? name;
  }

  option(position, name, key, note = "", prefix = "") {
    const words = element("span", "words", prefix + this.caption(name));
    const button = element("button", "option", ...(key ? [element("kbd", "", key)] : []), words, element("span", "note", note));
    return Object.assign(button, { type: "button", title: this.caption(name), onclick: (event) => (event.stopPropagation(), this.choose(position, name)) });
  }

  row(entry, position) {
    const [isCurrent, review] = [position === this.cursor, this.reviewOf(entry)];
    const cells = entry.cells.map(([name, cell]) => (entry.cells.length > 1 ? `${name}: ${cell}` : cell)).join(" · ");
    const about = element("div", "about", element("div", "cells", cells));
    if (entry.label) about.append(element("div", "label", `Labelled ${this.caption(entry.label)}: ${percent(entry.sureness)}`));
    const answers = element("div", "answers");
    if (review) answers.append(element("div", "review", `✓ ${this.caption(review)}`));
    if (isCurrent) answers.append(...this.options(entry, position, review));
    else if (!review) answers.append(this.option(position, entry.suggestions[0][0], "", percent(entry.suggestions[0][1])));
    const row = element("div", isCurrent ? "row current" : "row", element("div", "line", entry.line), about, answers);
    Object.assign(row, { title: isCurrent ? "" : cells, onclick: () => isCurrent || this.moveTo(position) });
    row.dataset.line = entry.line;
    return row;
  }

  options(entry, position, review) {
    const options = entry.suggestions.map(([name, chance], place) => this.option(position, name, String(place + 1), percent(chance)));
    if (entry.group) options.push(this.option(position, entry.group, "G", "", "Only the group: "));
    if (entry.label) options.push(this.option(position, entry.label, "K", "", "Keep the label: "));
    if (review) {
      const back = element("button", "option", element("kbd", "", "⌫"), element("span", "words", "Take the review back"));
      options.push(Object.assign(back, { type: "button", onclick: (event) => (event.stopPropagation(), this.choose(position, null)) }));
    }
    return [...options, this.finder(position)];
  }

  // A search of every class and group, by any words of its title or name.
  finder(position) {
    const matches = element("div", "matches");
    this.search = Object.assign(document.createElement("input"), { type: "search", placeholder: "Another class or group…", ariaLabel: "Another class or group" });
    this.search.oninput = () => {
      const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
      const found = words.length ? this.data.nodes.filter(([, caption]) => words.every((word) => caption.toLowerCase().includes(word))) : [];
      found.sort((first, second) => first[1].length - second[1].length);
      matches.replaceChildren(...found.slice(0, MOST_MATCHES).map(([name, , isGroup], place) => this.option(position, name, place ? "" : "↵", isGroup ? "group" : "")));
      if (words.length && !found.length) matches.append("Nothing in the tree has those words.");
      matches.scrollIntoView({ block: "nearest" });
    };
    this.search.onkeydown = ({ key }) => {
      if (key === "Enter") matches.querySelector("button")?.click();
      if (key === "Escape") this.moveTo(position);
    };
    return element("div", "finder", element("label", "", element("kbd", "", "/"), this.search), matches);
  }
}

export default function (component) {
  (component.parentElement.review ??= new Review(component.parentElement)).update(component);
}
