import assert from "node:assert/strict";
import { test } from "node:test";

import { destination, EMPTY, matches, Refusal, TreeModel } from "../../hierviz/ui/assets/tree_model.js";

const newick = (node) => (node.children.length ? `(${node.children.map(newick)})` : "") + node.label;

function birds() {
  const model = new TreeModel({ labels: ["root", "birds", "owl", "gull", "fish", "cod"], parents: [-1, 0, 1, 1, 0, 4] });
  const node = (label) => model.nodes().find((found) => found.label === label);
  return { model, node, drawn: () => newick(model.root) };
}

const EDITS = {
  "a move goes before the given child": [(m, n) => m.move([n("owl")], n("fish"), n("cod")), "((gull)birds,(owl,cod)fish)root"],
  "a group goes with its last member": [(m, n) => m.move([n("cod")], n("birds")), "((owl,gull,cod)birds)root"],
  "a member moves with its selected group": [(m, n) => m.move([n("owl"), n("birds")], n("fish")), "((cod,(owl,gull)birds)fish)root"],
  "a new group takes its members' place": [(m, n) => m.group([n("gull")]), "((owl,(gull)group 1)birds,(cod)fish)root"],
  "a dissolved group leaves its members": [(m, n) => m.dissolve(n("birds")), "(owl,gull,(cod)fish)root"],
  "deleting a last member deletes the group": [(m, n) => m.remove([n("cod")]), "((owl,gull)birds)root"],
  "siblings swap": [(m, n) => m.shift(n("gull"), -1), "((gull,owl)birds,(cod)fish)root"],
  "clearing leaves the root": [(m) => m.load(EMPTY), "root"],
};

for (const [name, [edit, expected]] of Object.entries(EDITS)) {
  test(`${name}, and undo and redo follow`, () => {
    const { model, node, drawn } = birds();
    const before = model.lists();
    model.edit(() => edit(model, node));
    assert.equal(drawn(), expected);
    model.undo();
    assert.deepEqual(model.lists(), before);
    model.redo();
    assert.equal(drawn(), expected);
  });
}

const REFUSED = {
  "a group inside itself": (m, n) => m.move([n("birds")], n("owl")),
  "moving the root": (m, n) => m.move([n("root")], n("fish")),
  "equal siblings": (m, n) => (n("gull").label = "owl"),
  "a class with no name": (m, n) => (n("gull").label = ""),
  "dissolving a class": (m, n) => m.dissolve(n("owl")),
};

for (const [name, edit] of Object.entries(REFUSED)) {
  test(`${name} is refused, and changes nothing`, () => {
    const { model, node } = birds();
    const before = model.lists();
    assert.throws(() => model.edit(() => edit(model, node)), Refusal);
    assert.deepEqual([model.lists(), model.past], [before, []]);
  });
}

test("adding and naming are one step of history", () => {
  const { model, node, drawn } = birds();
  const before = drawn();
  const added = model.edit(() => model.add(node("fish")));
  model.edit(() => (added.label = "eel"), true);
  model.undo();
  assert.equal(drawn(), before);
});

test("a drop goes inside a group or the middle of a vacant class, and otherwise beside", () => {
  const { node } = birds();
  const where = (...args) => destination(...args).map((found) => found?.label);
  assert.deepEqual(where(node("birds"), -0.4, false), ["birds", undefined]);
  assert.deepEqual(where(node("owl"), -0.1, false), ["birds", "owl"]);
  assert.deepEqual(where(node("owl"), 0.1, false), ["birds", "gull"]);
  assert.deepEqual(where(node("owl"), 0.1, true), ["owl", undefined]);
  assert.deepEqual(where(node("gull"), 0.4, true), ["birds", undefined]);
});

test("a search ignores case, spaces and underscores", () => {
  assert.ok(matches("Gadus_morhua", "gadus mor") && matches("barn owl", "N_O"));
  assert.ok(!matches("owl", "") && !matches("owl", " ") && !matches("owl", "gull"));
});

test("random edits keep a tree in preorder, and undo retraces them", () => {
  let seed = 1;
  const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const { model } = birds();
  const any = () => model.nodes()[below(model.nodes().length)];
  const edits = [
    () => model.add(any()),
    () => model.add(any()),
    () => model.move([any(), any()], any()),
    () => model.group([any(), any()]),
    () => model.dissolve(any()),
    () => model.remove([any()]),
    () => model.shift(any(), below(2) ? 1 : -1),
  ];
  const states = [model.lists()];
  for (let step = 0; step < 300; step++) {
    try {
      model.edit(edits[below(edits.length)]);
    } catch (error) {
      assert.ok(error instanceof Refusal, error);
    }
    const lists = model.lists();
    assert.ok(lists.parents.every((parent, i) => parent < i && (i === 0) === (parent === -1)));
    assert.equal(new Set(lists.keys).size, lists.keys.length);
    if (JSON.stringify(lists) !== JSON.stringify(states.at(-1))) states.push(lists);
  }
  assert.ok(states.length > 100);
  for (const state of states.reverse().slice(0, 100)) {
    assert.deepEqual(model.lists(), state);
    model.undo();
  }
});

const linksOf = (model) => model.nodes().flatMap((group) => group.guests.map((guest) => `${guest.label} in ${group.label}`));

const LINKED_EDITS = {
  "a group stays for its guests": [(m, n) => m.remove([n("cod")]), "((owl,gull)birds,fish)root", ["gull in fish"]],
  "a move to the further parent ends the link": [(m, n) => m.move([n("gull")], n("fish")), "((owl)birds,(cod,gull)fish)root", []],
  "a deleted guest takes an empty group with it": [(m, n) => m.remove([n("cod"), n("gull")]), "((owl)birds)root", []],
  "an unlinked group that is empty goes": [(m, n) => (m.remove([n("cod")]), m.unlink([n("gull")], n("fish"))), "((owl,gull)birds)root", []],
  "a dissolved group's members stay where it was": [
    (m, n) => (m.linkToNew([n("fish")]), m.dissolve(n("fish"))),
    "((owl,gull)birds,cod,group 1)root",
    ["cod in group 1", "gull in group 1"],
  ],
};

for (const [name, [edit, expected, links]] of Object.entries(LINKED_EDITS)) {
  test(name, () => {
    const { model, node, drawn } = birds();
    model.edit(() => model.link([node("gull")], node("fish")));
    model.edit(() => edit(model, node));
    assert.deepEqual([drawn(), linksOf(model)], [expected, links]);
    model.undo();
    assert.deepEqual(linksOf(model), ["gull in fish"]);
  });
}

test("neither a link nor a move can close a cycle", () => {
  const { model, node } = birds();
  model.edit(() => model.link([node("birds")], node("fish")));
  const before = model.lists();
  assert.throws(() => model.edit(() => model.link([node("fish")], node("birds"))), Refusal);
  assert.throws(() => model.edit(() => model.move([node("fish")], node("birds"))), Refusal);
  assert.throws(() => model.edit(() => model.link([node("fish")], node("fish"))), Refusal);
  assert.deepEqual(model.lists(), before);
});

test("a group of links alone is numbered last, as Python has it", () => {
  const model = new TreeModel({ labels: ["root", "odd", "a", "b"], parents: [-1, 0, 0, 0], links: [[2, 1]] });
  const { labels, links } = model.lists(model.numbered());
  assert.deepEqual([labels, links], [["root", "a", "b", "odd"], [[1, 3]]]);
});
