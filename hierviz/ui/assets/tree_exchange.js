// Keeps the editor's working copy and Python's tree in step. It knows nothing of the page.
// An edit carries the whole tree and the stamp of the tree that it was made on, and waits until Python has answered it.

export class Exchange {
  constructor(author, post) {
    Object.assign(this, { author, post, base: null, waiting: null, edits: 0, attempts: 0 });
  }

  // `tree` is null when it has no classes.
  send(tree) {
    this.waiting = { tree, author: this.author, number: ++this.edits, base: this.base };
    this.repeat();
  }

  // Each attempt differs from the last, or Streamlit would not pass it on.
  repeat() {
    if (this.waiting) this.post({ ...this.waiting, attempt: ++this.attempts });
  }

  // Whether Python's tree now has the last word. Until it has answered every edit, the working copy does.
  receive({ stamp, answered }) {
    if (answered.author === this.author && answered.number >= this.edits) this.waiting = null;
    if (!this.waiting) this.base = stamp;
    return !this.waiting;
  }
}
