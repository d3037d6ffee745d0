// Do not read this folder while you tune the agent.

import type { Task } from "../../task.ts";

const library = { project: "library", language: "python" } as const;
const rooms = { project: "rooms", language: "javascript" } as const;
const station = { project: "station", language: "go" } as const;

export const heldOut: Task[] = [
  {
    ...library,
    name: "py-1",
    kind: "question",
    prompt: "How many books is a teacher allowed to borrow at once?",
    answer: { pattern: /\b35\b/, example: "35 books." },
  },
  {
    ...library,
    name: "py-2",
    kind: "named file",
    prompt: "library/catalog.py needs a published_before(year) method on Catalog, giving a list of the books older than that year.",
    solution: [["library/catalog.py", "    def get(", "    def published_before(self, year):\n        return [book for book in self.books.values() if book.year < year]\n\n    def get("]],
    hidden: `
from library.catalog import Book, Catalog
catalog = Catalog()
for year in (1800, 1900, 2000):
    catalog.add(Book(str(year), "T", "A", year))
self.assertEqual([book.year for book in catalog.published_before(1900)], [1800])`,
  },
  {
    ...library,
    name: "py-3",
    kind: "unnamed file",
    prompt: "The late fee for one loan should never go above 500 cents.",
    solution: [["library/fees.py", "days_late(loan, today) * CENTS_PER_DAY", "min(500, days_late(loan, today) * CENTS_PER_DAY)"]],
    hidden: `
from datetime import date
from library.fees import late_fee, total_owed
from library.loans import Loan
loan = Loan("1", "a@b", date(2024, 1, 1))
self.assertEqual([late_fee(loan, date(2024, month, 3)) for month in (1, 2, 9)], [30, 495, 500])
self.assertEqual(total_owed([loan, loan], date(2025, 1, 1)), 1000)`,
  },
  {
    ...library,
    name: "py-4",
    kind: "across files",
    prompt: "Could you change the name of cents2str to format_cents? Don't forget the callers.",
    solution: [
      ["library/util.py", "cents2str", "format_cents"],
      ["library/letters.py", "cents2str", "format_cents"],
    ],
    gone: "cents2str",
    hidden: `
from library.util import format_cents
self.assertEqual(format_cents(1203), "$12.03")`,
  },
  {
    name: "py-5",
    kind: "public bug",
    language: "python",
    quixBugs: "is_valid_parenthesization",
    prompt: "is_valid_parenthesization says yes to some strings that aren't balanced. Fix the bug.",
  },

  {
    ...rooms,
    name: "js-1",
    kind: "named file",
    prompt: "Make formatTime in lib/time.js pad the hours too, so that we get 09:05 rather than 9:05.",
    solution: [["lib/time.js", "Math.floor(time / 60)", 'String(Math.floor(time / 60)).padStart(2, "0")']],
    hidden: `
const { formatTime, parseTime } = require("../lib/time");
assert.deepEqual([545, 0, 870].map((time) => formatTime(time)), ["09:05", "00:00", "14:30"]);
assert.equal(parseTime("09:05"), 545);`,
  },
  {
    ...rooms,
    name: "js-2",
    kind: "unnamed file",
    prompt: "The office now closes at 20:00, so let people book until then.",
    solution: [["lib/hours.js", "18 * 60", "20 * 60"]],
    mayChange: ["lib/calendar.js"],
    hidden: `
const { Calendar } = require("../lib/calendar");
const book = (start, end) => new Calendar().book({ room: "hall", user: "A", day: "d", start, end });
book(480, 1200);
assert.throws(() => book(1140, 1201));
assert.throws(() => book(479, 600));`,
  },
  {
    ...rooms,
    name: "js-3",
    kind: "new file",
    prompt: "Write a new module lib/usage.js with a totalMinutes(bookings) function that sums end - start over the bookings. I'll load it with const { totalMinutes } = require(...).",
    solution: [["lib/usage.js", "exports.totalMinutes = (bookings) => bookings.reduce((sum, { start, end }) => sum + end - start, 0);\n"]],
    hidden: `
const { totalMinutes } = require("../lib/usage");
assert.equal(totalMinutes([{ start: 60, end: 90 }, { start: 600, end: 720 }]), 150);
assert.equal(totalMinutes([]), 0);`,
  },
  {
    ...rooms,
    name: "js-4",
    kind: "failing test",
    prompt: "The test about what members pay doesn't pass. Please sort it out without touching the test.",
    setup: [["lib/billing.js", "(1 - MEMBER_DISCOUNT)", "MEMBER_DISCOUNT"]],
    solution: [["lib/billing.js", "price * MEMBER_DISCOUNT", "price * (1 - MEMBER_DISCOUNT)"]],
    hidden: `
const { priceOf } = require("../lib/billing");
assert.equal(priceOf({ room: "attic", start: 0, end: 60 }, true), 9);
assert.equal(priceOf({ room: "attic", start: 0, end: 30 }), 6);`,
  },
  {
    ...rooms,
    name: "js-5",
    kind: "across files",
    prompt: "The rooms' hourlyRate property should be called pricePerHour. Change it throughout the project.",
    solution: [
      ["lib/rooms.js", "hourlyRate", "pricePerHour"],
      ["lib/billing.js", "hourlyRate", "pricePerHour"],
    ],
    gone: "hourlyRate",
    hidden: `
assert.deepEqual(require("../lib/rooms").roomsFor(1).map((room) => room.pricePerHour), [12, 20, 55]);`,
  },

  {
    ...station,
    name: "go-1",
    kind: "question",
    prompt: "Above what temperature do we send a heat warning?",
    answer: { pattern: /\b34\b/, example: "Above 34 degrees Celsius." },
  },
  {
    ...station,
    name: "go-2",
    kind: "named file",
    prompt: "stats.go only has Warmest. Add Coldest, which works the same way for the lowest temperature.",
    solution: [["stats.go", "// Warmest returns", "func Coldest(readings []Reading) (coldest float64) {\n\tfor i, r := range readings {\n\t\tif i == 0 || r.Celsius < coldest {\n\t\t\tcoldest = r.Celsius\n\t\t}\n\t}\n\treturn coldest\n}\n\n// Warmest returns"]],
    hidden: `
want(Coldest([]Reading{{"a", 7}, {"a", 3}, {"a", 5}}), 3.0)
want(Coldest(nil), 0.0)`,
  },
  {
    ...station,
    name: "go-3",
    kind: "unnamed file",
    prompt: 'Lines with a space after the comma, like "roof, 21.5", get rejected when we parse them. They should be accepted.',
    solution: [["reading.go", "ParseFloat(value,", "ParseFloat(strings.TrimSpace(value),"]],
    hidden: `
got, err := ParseReading("roof, 21.5")
want(err, nil)
want(got, Reading{"roof", 21.5})
_, err = ParseReading("roof, warm")
want(err != nil, true)
_, err = ParseReading("roof")
want(err != nil, true)`,
  },
  {
    ...station,
    name: "go-4",
    kind: "deletion",
    prompt: "We stopped using the pager, so remove pager.go.",
    solution: [["pager.go", null]],
    gone: "PagerText",
    hidden: `
want(Alert(Reading{"a", 40}), "heat at a")`,
  },
  {
    ...station,
    name: "go-5",
    kind: "failing test",
    prompt: "go test is failing and I can't see why. Fix it please.",
    setup: [["history.go", "kept[len(kept)-1]", "kept[0]"]],
    solution: [["history.go", "kept[0]", "kept[len(kept)-1]"]],
    hidden: `
h := NewHistory()
for i := range 300 {
	h.Record(Reading{"a", float64(i)})
}
got, _ := h.Latest("a")
want(got.Celsius, 299.0)
want(h.Of("a")[0].Celsius, 12.0)
_, found := h.Latest("b")
want(found, false)`,
  },
];
