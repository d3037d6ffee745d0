const assert = require("node:assert/strict");
const { test } = require("node:test");
const { toMillilitres } = require("../src/measures");
const { fanTemperature, minutesToTable } = require("../src/oven");

test("spoons are volumes, and grams are not", () => {
  assert.equal(toMillilitres(2, "tbsp"), 30);
  assert.throws(() => toMillilitres(2, "g"));
});

test("roasting a chicken in a fan oven", () => {
  assert.equal(fanTemperature(200), 180);
  assert.equal(minutesToTable("chicken", 2), 100);
});
