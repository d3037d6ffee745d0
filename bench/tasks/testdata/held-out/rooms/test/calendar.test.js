const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Calendar } = require("../lib/calendar");
const { roomsFor } = require("../lib/rooms");
const { parseTime } = require("../lib/time");

const morning = { room: "attic", user: "Kim", day: "2024-05-06", start: 540, end: 600 };

test("a room cannot be booked twice", () => {
  const calendar = new Calendar();
  const { id } = calendar.book(morning);
  assert.throws(() => calendar.book({ ...morning, start: 570 }), /taken/);
  calendar.cancel(id);
  assert.equal(calendar.onDay(morning.day).length, 0);
});

test("nothing is booked at night", () => {
  assert.throws(() => new Calendar().book({ ...morning, start: parseTime("3:30") }), /closed/);
});

test("rooms that are large enough", () => {
  assert.equal(roomsFor(8).length, 2);
});
