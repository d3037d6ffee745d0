const assert = require("node:assert/strict");
const { test } = require("node:test");
const { medalFor, points } = require("../src/rewards");
const { nextDay, review } = require("../src/schedule");

const card = { front: "cat", back: "gato", box: 1 };

test("a known card comes back later", () => {
  assert.equal(nextDay(review(card, true), 10), 18);
});

test("a forgotten card starts again", () => {
  assert.equal(review(card, false).box, 0);
});

test("points for a session", () => {
  assert.equal(points([true, false, true]), 10);
});

test("a first medal", () => {
  assert.deepEqual([medalFor(2), medalFor(9)], [null, "bronze"]);
});
