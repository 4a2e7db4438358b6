import assert from "node:assert/strict";
import { test } from "node:test";

import { Exchange } from "../../hierviz/ui/assets/tree_exchange.js";

const answer = (stamp, author = "", number = 0) => ({ stamp, answered: { author, number } });

function started() {
  const posted = [];
  const exchange = new Exchange("me", (edit) => posted.push(edit));
  assert.ok(exchange.receive(answer("first")));
  return { exchange, posted };
}

test("the working copy stands until its last edit is answered", () => {
  const { exchange, posted } = started();
  exchange.send("one");
  exchange.send("two");
  assert.ok(!exchange.receive(answer("after one", "me", 1)));
  assert.ok(!exchange.receive(answer("after one", "another", 5)));
  assert.ok(exchange.receive(answer("after two", "me", 2)));
  exchange.send("three");
  assert.deepEqual(posted.map(({ base }) => base), ["first", "first", "after two"]);
});

test("a waiting edit is repeated, and never claims a tree that it was not made on", () => {
  const { exchange, posted } = started();
  exchange.send("mine");
  exchange.receive(answer("theirs"));
  exchange.repeat();
  assert.deepEqual(posted[1], { ...posted[0], attempt: 2 });
  exchange.receive(answer("theirs", "me", 1));
  exchange.repeat();
  assert.equal(posted.length, 2);
});

test("a restarted server, which remembers no answer, has the last word again", () => {
  const { exchange } = started();
  exchange.send("mine");
  exchange.receive(answer("mine", "me", 1));
  assert.ok(exchange.receive(answer("mine")));
});
