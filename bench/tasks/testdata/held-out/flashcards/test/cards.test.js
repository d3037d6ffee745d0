const assert = require("node:assert/strict");
const { test } = require("node:test");
const { readWordList } = require("../src/import");
const { hint, isCorrect } = require("../src/marking");

test("a word list becomes a deck", () => {
  const deck = readWordList("Animals", "dog = perro\n\ncat = gato\n");
  assert.deepEqual(deck.inBox(0).map((card) => card.back), ["perro", "gato"]);
});

test("marking a typed answer", () => {
  const card = { front: "dog", back: "perro", box: 0 };
  assert.equal(isCorrect(card, " Perro"), true);
  assert.equal(isCorrect(card, "pero"), false);
  assert.equal(hint(card).length, 5);
});
