const assert = require("node:assert/strict");
const { test } = require("node:test");
const { scoreLine } = require("../src/bulletin");
const { stillToPlay } = require("../src/fixtures");
const { makeResult } = require("../src/results");
const { standings } = require("../src/table");

const teams = ["Albion", "Rovers", "Wanderers"];
const results = [makeResult("Albion", "Rovers", "0-2"), makeResult("Rovers", "Wanderers", "1-1")];

test("the leader is at the top of the table", () => {
  assert.deepEqual(standings(teams, results)[0], { team: "Rovers", played: 2, points: 4 });
});

test("games that were played are no longer listed", () => {
  assert.equal(stillToPlay(teams, results).length, 4);
});

test("a result in the bulletin", () => {
  assert.equal(scoreLine(results[0]), "Albion 0-2 Rovers");
});
