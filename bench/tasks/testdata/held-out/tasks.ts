// Do not read this folder while you tune the agent.

import type { Task } from "../../task.ts";

const gradebook = { project: "gradebook", language: "python" } as const;
const league = { project: "league", language: "javascript" } as const;
const jukebox = { project: "jukebox", language: "go" } as const;

export const heldOut: Task[] = [
  {
    ...gradebook,
    name: "py-1",
    kind: "question",
    prompt: "A parent wants to know the lowest percentage that still earns a C. What is it?",
    answer: { pattern: /\b63\b/, example: "63%." },
  },
  {
    ...gradebook,
    name: "py-2",
    kind: "named file",
    prompt: "Right now Roster.find (gradebook/roster.py) throws KeyError for a number nobody has. I'd rather get None back.",
    solution: [["gradebook/roster.py", "        return self.students[number]\n\n    def alphabetical", "        return self.students.get(number)\n\n    def alphabetical"]],
    hidden: `
from gradebook.roster import Roster, Student
roster = Roster()
self.assertIsNone(roster.find(1))
self.assertEqual(roster.enroll("A", "B"), Student(1, "A", "B"))
self.assertEqual([roster.find(1), roster.find(7)], [Student(1, "A", "B"), None])`,
  },
  {
    ...gradebook,
    name: "py-3",
    kind: "unnamed file",
    prompt: "New school policy: excused lessons don't count as absences any more, anywhere. Update the code to match.",
    solution: [["gradebook/attendance.py", 'entry in ("absent", "excused")', 'entry == "absent"']],
    hidden: `
from gradebook.attendance import absences, should_call_home
self.assertEqual(absences(["excused", "absent", "late", "present", "absent"]), 2)
self.assertFalse(should_call_home(["absent"] * 5 + ["excused"] * 3))
self.assertTrue(should_call_home(["absent"] * 6))`,
  },
  {
    ...gradebook,
    name: "py-4",
    kind: "across files",
    prompt: "My reviewer couldn't tell what wavg stands for. Let's go with weighted_average instead, both where it's defined and where it's used, and not keep the old name.",
    solution: [
      ["gradebook/marks.py", "wavg", "weighted_average"],
      ["gradebook/cards.py", "wavg", "weighted_average"],
    ],
    gone: "wavg",
    hidden: `
from gradebook.marks import Mark, weighted_average
self.assertEqual(weighted_average([Mark("homework", 30), Mark("exam", 90)]), 80)
self.assertEqual(weighted_average([]), 0)`,
  },
  {
    name: "py-5",
    kind: "public bug",
    language: "python",
    quixBugs: "get_factors",
    prompt: "I'm getting incomplete lists of primes out of get_factors, sometimes even empty ones. Would you track that down and correct it?",
  },

  {
    ...league,
    name: "js-1",
    kind: "named file",
    prompt: "Two players ended up wearing the same number. Have sign() in src/squad.js throw an error if someone in the squad already has that shirt.",
    solution: [["src/squad.js", "    const player = {", '    if (this.players.some((other) => other.shirt === shirt)) throw new Error("The shirt is taken");\n    const player = {']],
    hidden: `
const { Squad } = require("../src/squad");
const squad = new Squad("A");
squad.sign("First", 1);
assert.throws(() => squad.sign("Second", 1));
assert.deepEqual(squad.players.map((player) => player.name), ["First"]);
new Squad("B").sign("Second", 1);
squad.release("First");
for (let shirt = 1; shirt <= 22; shirt++) squad.sign("Player " + shirt, shirt);
assert.throws(() => squad.sign("Extra", 23));`,
  },
  {
    ...league,
    name: "js-2",
    kind: "unnamed file",
    prompt: "committee voted last night, the fine for a red card goes up to 25",
    solution: [["src/discipline.js", "red: 15", "red: 25"]],
    hidden: `
const { fineFor, isSuspended } = require("../src/discipline");
assert.deepEqual([fineFor({ yellows: 0, reds: 1 }), fineFor({ yellows: 3, reds: 2 })], [25, 62]);
assert.deepEqual([4, 5].map((yellows) => isSuspended({ yellows, reds: 0 })), [false, true]);`,
  },
  {
    ...league,
    name: "js-3",
    kind: "new file",
    prompt: "For the newsletter I'd like goallessDraws(results), which returns an array of just the results where homeGoals and awayGoals are both 0. It goes in its own file, src/trivia.js, as a named CommonJS export.",
    solution: [["src/trivia.js", "exports.goallessDraws = (results) => results.filter((result) => result.homeGoals === 0 && result.awayGoals === 0);\n"]],
    hidden: `
const { goallessDraws } = require("../src/trivia");
const { makeResult } = require("../src/results");
const results = ["0-0", "1-1", "0-2", "3-0", "0-0"].map((score, i) => makeResult("H" + i, "A" + i, score));
assert.deepEqual(goallessDraws(results), [results[0], results[4]]);
assert.deepEqual(goallessDraws([]), []);`,
  },
  {
    ...league,
    name: "js-4",
    kind: "failing test",
    prompt: 'CI is blocking my merge on "the leader is at the top of the table". The expectation is correct, so something in the source must be off. Get it green.',
    setup: [["src/table.js", "b.points - a.points", "a.points - b.points"]],
    solution: [["src/table.js", "a.points - b.points", "b.points - a.points"]],
    hidden: `
const { makeResult } = require("../src/results");
const { standings } = require("../src/table");
const rows = standings(["A", "B", "C"], [makeResult("C", "A", "2-0"), makeResult("A", "B", "1-1"), makeResult("B", "C", "0-0")]);
assert.deepEqual(rows.map((row) => row.team + row.points), ["C4", "B2", "A1"]);`,
  },
  {
    ...league,
    name: "js-5",
    kind: "across files",
    prompt: "The league's rulebook says banned, never suspended, and the code should too: isSuspended becomes isBanned in every file that mentions it.",
    solution: [
      ["src/discipline.js", "isSuspended", "isBanned"],
      ["src/bulletin.js", "isSuspended", "isBanned"],
    ],
    gone: "isSuspended",
    hidden: `
const { isBanned } = require("../src/discipline");
assert.deepEqual([[4, 0], [5, 0], [0, 1]].map(([yellows, reds]) => isBanned({ yellows, reds })), [false, true, true]);`,
  },

  {
    ...jukebox,
    name: "go-1",
    kind: "question",
    prompt: "The neighbours complained again. What level is the volume capped at during the night?",
    answer: { pattern: /\b45\b/, example: "At 45." },
  },
  {
    ...jukebox,
    name: "go-2",
    kind: "named file",
    prompt: "Could Queue get a Peek() (Song, bool) method? Same results as Next, except the song stays in the queue. The type is in queue.go.",
    solution: [["queue.go", "// Wait returns", "func (q *Queue) Peek() (Song, bool) {\n\tif len(q.songs) == 0 {\n\t\treturn Song{}, false\n\t}\n\treturn q.songs[0], true\n}\n\n// Wait returns"]],
    hidden: `
var q Queue
got, ok := q.Peek()
want([]any{got, ok}, []any{Song{}, false})
q.Push(Song{"a", "first", 10})
q.Push(Song{"b", "second", 20})
got, ok = q.Peek()
want([]any{got.Title, ok, q.Wait()}, []any{"first", true, 30})
_, ok = new(Queue).Next()
want(ok, false)`,
  },
  {
    ...jukebox,
    name: "go-3",
    kind: "unnamed file",
    prompt: "I copied a bunch of .flac albums into the music folder and none of the songs get picked up. That format needs to work as well.",
    solution: [["scan.go", '".wav"', '".wav", ".flac"']],
    hidden: `
want(Scan([]string{"music/A - B.flac", "music/notes.txt"}), []Song{{"A", "B", 0}})
want(len(Scan([]string{"a.mp3", "b.ogg", "c.wav", "d.png"})), 3)`,
  },
  {
    ...jukebox,
    name: "go-4",
    kind: "deletion",
    prompt: "Songs are free now that the coin slot has been taken out. The file coins.go can go, nothing calls it.",
    solution: [["coins.go", null]],
    gone: "CreditsFor",
    hidden: `
want(PlaysByArtist([]Song{{Artist: "a"}, {Artist: "a"}}), map[string]int{"a": 2})`,
  },
  {
    ...jukebox,
    name: "go-5",
    kind: "failing test",
    prompt: "Just pulled main and the test run ends in FAIL. Have a look and repair whatever is wrong in the code.",
    setup: [["screen.go", "%d:%02d", "%d:%d"]],
    solution: [["screen.go", "%d:%d", "%d:%02d"]],
    hidden: `
want(NowPlaying(Song{"a", "b", 60}), "b by a (1:00)")
want([]string{Clock(5), Clock(754)}, []string{"0:05", "12:34"})`,
  },
];
