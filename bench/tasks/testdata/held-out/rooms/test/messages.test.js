const assert = require("node:assert/strict");
const { test } = require("node:test");
const { cancellation, confirmation } = require("../lib/messages");

const booking = { id: 3, room: "garden", user: "Kim", day: "2024-05-06", start: 605, end: 725 };

test("the confirmation gives the times and the price", () => {
  assert.match(confirmation(booking), /from 10:05 to 12:05\. Price: 40\./);
});

test("members pay a quarter less", () => {
  assert.equal(confirmation(booking, true).split("Price: ")[1], "30.");
});

test("the cancellation names the booking", () => {
  assert.match(cancellation(booking), /booking 3/);
});
