const assert = require("node:assert/strict");
const { test } = require("node:test");
const { badges } = require("../src/diets");
const { Pantry } = require("../src/pantry");
const { printRecipe } = require("../src/print");
const { createRecipe, resize } = require("../src/recipe");

const pancakes = createRecipe("Pancakes", 4, [
  { name: "flour", amount: 200, unit: "g" },
  { name: "eggs", amount: 2, unit: "" },
]);

test("cooking for twice as many people", () => {
  assert.equal(resize(pancakes, 8).ingredients[0].amount, 400);
});

test("a printed recipe", () => {
  assert.equal(printRecipe(pancakes), "Pancakes (serves 4)\n- 200 g flour\n- 2 eggs");
});

test("pancakes suit everybody", () => {
  assert.deepEqual(badges(pancakes), ["vegetarian", "nut-free"]);
});

test("what has to be bought", () => {
  assert.deepEqual(new Pantry(["flour"]).missingFor(pancakes), ["eggs"]);
});
