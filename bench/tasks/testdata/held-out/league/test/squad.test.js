const assert = require("node:assert/strict");
const { test } = require("node:test");
const { teamSheet } = require("../src/bulletin");
const { fineFor } = require("../src/discipline");
const { Squad } = require("../src/squad");

test("a player who was sent off is not on the team sheet", () => {
  const squad = new Squad("Rovers");
  squad.sign("Okafor", 9).reds = 1;
  squad.sign("Lind", 4);
  assert.equal(teamSheet(squad), "4. Lind");
  squad.release("Lind");
  assert.equal(teamSheet(squad), "");
});

test("each booking has a fine", () => {
  assert.equal(fineFor({ yellows: 2, reds: 0 }), 8);
});
