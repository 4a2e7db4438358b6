// The editor's working copy of a tree, with its edits and their history. It knows nothing of the page.
// An edit that would break the tree throws a Refusal, and leaves everything as it was.
// A node lies under its first parent. A group's `guests` are the nodes that are also in it.

export class Refusal extends Error {}

const HISTORY = 200;
const MIDDLE = 0.27;
export const EMPTY = { labels: ["root"], parents: [-1] };

export class TreeModel {
  // `author` makes the identities of new nodes unlike any others.
  constructor(lists, author = "") {
    this.author = author;
    this.nextId = 0;
    this.past = [];
    this.future = [];
    this.load(lists);
  }

  // Each node comes after its parent, with that one's position. Keys, if given, keep folds and selections alive.
  load({ labels, parents, links = [], keys, identities, ids, titles, lengths }) {
    const nodes = labels.map((label, i) => this.newNode(label, keys?.[i]));
    nodes.forEach((node, i) => {
      Object.assign(node, { fileId: ids?.[i] ?? "", title: titles?.[i] ?? "", length: lengths?.[i] ?? null });
      node.identity = identities?.[i] ?? node.identity;
    });
    parents.forEach((parent, i) => parent >= 0 && attach(nodes[i], nodes[parent]));
    for (const [guest, group] of links) nodes[group].guests.push(nodes[guest]);
    this.root = nodes[0];
  }

  newNode(label, id = this.nextId++) {
    return { id, identity: `${this.author}/${id}`, label, fileId: "", title: "", length: null, parent: null, children: [], guests: [] };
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

  // As Python numbers them: in preorder, but with the groups last that have no class drawn under them.
  numbered() {
    const [nodes, drawn] = [this.nodes(), new Set()];
    for (const node of [...nodes].reverse()) if (drawn.has(node) || !isGroup(node)) drawn.add(node).add(node.parent);
    const order = nodes.filter((node) => drawn.has(node));
    for (const node of order) order.push(...node.children.filter((child) => !drawn.has(child)));
    return order;
  }

  lists(nodes = this.nodes()) {
    const position = new Map(nodes.map((node, i) => [node, i]));
    const links = nodes.flatMap((group, i) => group.guests.map((guest) => [position.get(guest), i]));
    return {
      labels: nodes.map((node) => node.label),
      parents: nodes.map((node) => position.get(node.parent) ?? -1),
      links: links.sort((a, b) => a[0] - b[0] || a[1] - b[1]),
      keys: nodes.map((node) => node.id),
      identities: nodes.map((node) => node.identity),
      ids: nodes.map((node) => node.fileId),
      titles: nodes.map((node) => node.title),
      lengths: nodes.map((node) => node.length),
    };
  }

  // Run a change as one step of history, or with `merge` as part of the step before.
  edit(change, merge = false) {
    const before = this.lists();
    try {
      const result = change();
      this.dropDeadLinks();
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

  // Those of deleted nodes, and those to a node's own parent. A group that this leaves empty goes too.
  dropDeadLinks() {
    for (let isDone = false; !isDone; ) {
      const present = new Set(this.nodes());
      const hosts = [...present].filter((node) => node.guests.length);
      for (const host of hosts) host.guests = host.guests.filter((guest) => present.has(guest) && guest.parent !== host);
      isDone = hosts.every((host) => prune(host) === host);
    }
  }

  check() {
    if (hasCycle(this.nodes())) throw new Refusal("A group cannot be inside itself.");
    for (const node of this.nodes()) {
      if (!node.label && !node.children.length) throw new Refusal(`A ${isGroup(node) ? "group" : "class"} needs a name.`);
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
    return attach(this.newNode(label), parent, index);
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

  link(nodes, group) {
    this.tops(nodes);
    group.guests = [...new Set([...group.guests, ...nodes])];
  }

  linkToNew(nodes) {
    const group = this.add(this.root, undefined, this.freshLabel("group"));
    this.link(nodes, group);
    return group;
  }

  unlink(nodes, group) {
    group.guests = group.guests.filter((guest) => !nodes.includes(guest));
    prune(group);
  }

  // Its members stay in all that it was in, and take over its branch.
  dissolve(node) {
    if (!node.parent || !isGroup(node)) throw new Refusal("Select a group below the root to dissolve.");
    const { parent, children, guests } = node;
    for (const host of this.nodes().filter((other) => other.guests.includes(node))) this.link([...children, ...guests], host);
    if (parent.parent) this.link(guests, parent);
    for (const child of children) if (child.length !== null) child.length += node.length ?? 0;
    for (const child of [...children]) (detach(child), attach(child, parent, parent.children.indexOf(node)));
    detach(node);
    return prune(parent);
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
  if (isGroup(node) || !node.parent || (isVacant && Math.abs(offset) < MIDDLE)) return [node, null];
  const { children } = node.parent;
  return [node.parent, offset >= 0 ? (children[children.indexOf(node) + 1] ?? null) : node];
}

// As labels are matched to classes: case, spaces and underscores make no difference.
export function matches(label, query) {
  const loosely = (text) => text.normalize("NFC").toLowerCase().replace(/[\s_]+/g, "");
  return loosely(query) !== "" && loosely(label).includes(loosely(query));
}

export function isGroup(node) {
  return node.children.length + node.guests.length > 0;
}

// The nodes themselves, and all that are in them by any way.
export function reachedFrom(nodes) {
  const reached = new Set(nodes);
  for (const node of reached) for (const member of [...node.children, ...node.guests]) reached.add(member);
  return reached;
}

// Take away the nodes that nothing holds any longer. Only a cycle leaves some over.
function hasCycle(nodes) {
  const holders = new Map(nodes.map((node) => [node, node.parent ? 1 : 0]));
  for (const guest of nodes.flatMap((node) => node.guests)) holders.set(guest, holders.get(guest) + 1);
  const free = nodes.filter((node) => !holders.get(node));
  for (const node of free) {
    for (const member of [...node.children, ...node.guests]) if (!holders.set(member, holders.get(member) - 1).get(member)) free.push(member);
  }
  return free.length < nodes.length;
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
  while (node.parent && !isGroup(node)) node = detach(node);
  return node;
}
