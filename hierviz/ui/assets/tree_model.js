// The editor's working copy of a tree, with its edits and their history. It knows nothing of the page.
// An edit that would break the tree throws a Refusal, and leaves everything as it was.

export class Refusal extends Error {}

const HISTORY = 200;
const MIDDLE = 0.27;
export const EMPTY = { labels: ["root"], parents: [-1] };

export class TreeModel {
  constructor(lists) {
    this.nextId = 0;
    this.past = [];
    this.future = [];
    this.load(lists);
  }

  // Nodes come in preorder, each with the position of its parent. Ids, if given, keep folds and selections alive.
  load({ labels, parents, ids }) {
    const nodes = labels.map((label, i) => ({ id: ids?.[i] ?? this.nextId++, label, parent: null, children: [] }));
    parents.forEach((parent, i) => parent >= 0 && attach(nodes[i], nodes[parent]));
    this.root = nodes[0];
  }

  nodes(descend = () => true) {
    const [found, stack] = [[], [this.root]];
    while (stack.length) {
      const node = stack.pop();
      found.push(node);
      if (descend(node)) for (let i = node.children.length; i--; ) stack.push(node.children[i]);
    }
    return found;
  }

  lists() {
    const nodes = this.nodes();
    const position = new Map(nodes.map((node, i) => [node, i]));
    return {
      labels: nodes.map((node) => node.label),
      parents: nodes.map((node) => position.get(node.parent) ?? -1),
      ids: nodes.map((node) => node.id),
    };
  }

  // Run a change as one step of history, or with `merge` as part of the step before.
  edit(change, merge = false) {
    const before = this.lists();
    try {
      const result = change();
      this.check();
      if (!merge && JSON.stringify(before) !== JSON.stringify(this.lists())) {
        this.past = [...this.past.slice(-HISTORY), before];
        this.future = [];
      }
      return result;
    } catch (error) {
      this.load(before);
      throw error;
    }
  }

  check() {
    for (const node of this.nodes()) {
      if (!node.label && !node.children.length) throw new Refusal("A class needs a name.");
      const seen = new Set();
      for (const { label } of node.children) {
        if (label && seen.has(label)) throw new Refusal(`That group already has a “${label}”.`);
        seen.add(label);
      }
    }
  }

  travel(from, to) {
    if (!from.length) return;
    to.push(this.lists());
    this.load(from.pop());
  }

  undo() {
    this.travel(this.past, this.future);
  }

  redo() {
    this.travel(this.future, this.past);
  }

  // The edits. Call them inside edit().

  add(parent, index, label = this.freshLabel("class")) {
    return attach({ id: this.nextId++, label, parent: null, children: [] }, parent, index);
  }

  move(nodes, parent, before = null) {
    const moved = this.tops(nodes);
    if (moved.some((node) => contains(node, parent))) throw new Refusal("A group cannot move inside itself.");
    const emptied = moved.map(detach);
    for (const node of moved) attach(node, parent, parent.children.includes(before) ? parent.children.indexOf(before) : undefined);
    emptied.forEach(prune);
  }

  group(nodes) {
    const members = this.tops(nodes);
    const { parent } = members.reduce((a, b) => (depth(b) < depth(a) ? b : a));
    const index = parent.children.findIndex((child) => members.includes(child));
    const group = this.add(parent, index, this.freshLabel("group"));
    this.move(members, group);
    return group;
  }

  dissolve(node) {
    if (!node.parent || !node.children.length) throw new Refusal("Select a group below the root to dissolve.");
    const { parent } = node;
    this.move([...node.children], parent, node);
    return parent;
  }

  remove(nodes) {
    return this.tops(nodes).map(detach).map(prune).find((node) => contains(this.root, node)) ?? this.root;
  }

  shift(node, step) {
    const { parent } = node;
    const index = parent ? parent.children.indexOf(node) + step : -1;
    if (index < 0 || index >= parent.children.length) return;
    detach(node);
    attach(node, parent, index);
  }

  // The chosen nodes that are not inside another chosen one.
  tops(nodes) {
    const chosen = new Set(nodes);
    if (chosen.has(this.root)) throw new Refusal("The root stays where it is. Select something below it.");
    return this.nodes((node) => !chosen.has(node)).filter((node) => chosen.has(node));
  }

  freshLabel(word) {
    const taken = new Set(this.nodes().map((node) => node.label));
    for (let n = 1; ; n++) if (!taken.has(`${word} ${n}`)) return `${word} ${n}`;
  }
}

// Where a drop on a node goes, as a parent and the child to go before. `offset` is the drop's height in the node's
// row, from -0.5 to 0.5. A group takes it in. A class has it beside, unless the class is vacant and it hits the middle.
export function destination(node, offset, isVacant) {
  if (node.children.length || !node.parent || (isVacant && Math.abs(offset) < MIDDLE)) return [node, null];
  const { children } = node.parent;
  return [node.parent, offset >= 0 ? (children[children.indexOf(node) + 1] ?? null) : node];
}

// As labels are matched to classes: case, spaces and underscores make no difference.
export function matches(label, query) {
  const loosely = (text) => text.normalize("NFC").toLowerCase().replace(/[\s_]+/g, "");
  return loosely(query) !== "" && loosely(label).includes(loosely(query));
}

export function contains(ancestor, node) {
  while (node && node !== ancestor) node = node.parent;
  return Boolean(node);
}

export function depth(node) {
  let steps = 0;
  while ((node = node.parent)) steps++;
  return steps;
}

function attach(node, parent, index = parent.children.length) {
  node.parent = parent;
  parent.children.splice(index, 0, node);
  return node;
}

function detach(node) {
  const { parent } = node;
  parent.children.splice(parent.children.indexOf(node), 1);
  node.parent = null;
  return parent;
}

// A group that has lost its last member goes too. Otherwise it would turn into a class.
function prune(node) {
  while (node.parent && !node.children.length) node = detach(node);
  return node;
}
