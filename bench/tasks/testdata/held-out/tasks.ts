// Do not read this folder while you tune the agent.

import type { Task } from "../../task.ts";

const apiary = { project: "apiary", language: "python" } as const;
const flashcards = { project: "flashcards", language: "javascript" } as const;
const trails = { project: "trails", language: "go" } as const;

export const heldOut: Task[] = [
  {
    ...apiary,
    name: "py-1",
    kind: "named file",
    prompt: "apiary/hives.py, class Yard: I'm missing a queenless() method. What I want back is a list of the names of the hives whose has_queen is False, A to Z.",
    solution: [["apiary/hives.py", "    def strongest(self):", "    def queenless(self):\n        return [name for name in self.names() if not self.hives[name].has_queen]\n\n    def strongest(self):"]],
    hidden: `
from apiary.hives import Hive, Yard
yard = Yard()
yard.place(Hive("Oak", 9))
self.assertEqual(yard.queenless(), [])
yard.place(Hive("Thyme", 4, False))
yard.place(Hive("Clover", 7, False))
self.assertEqual((yard.queenless(), yard.names()), (["Clover", "Thyme"], ["Clover", "Oak", "Thyme"]))`,
  },
  {
    ...apiary,
    name: "py-2",
    kind: "unnamed file",
    prompt: "A whole batch fermented on us last year. From this season honey only counts as ripe at 18 percent water or less.",
    solution: [["apiary/harvest.py", "PERCENT = 19", "PERCENT = 18"]],
    hidden: `
from apiary.harvest import full_jars, is_ripe
self.assertEqual([is_ripe(percent) for percent in (16, 18, 18.5, 19)], [True, True, False, False])
self.assertEqual([full_jars(679), full_jars(680)], [1, 2])`,
  },
  {
    ...apiary,
    name: "py-3",
    kind: "new file",
    prompt: "We've begun melting down old comb. Each frame gives 60 grams of wax and one candle takes 150 grams. Set up apiary/wax.py for me, with a function candles_from(frames) that takes a number of frames and returns how many whole candles they make.",
    solution: [["apiary/wax.py", "def candles_from(frames):\n    return frames * 60 // 150\n"]],
    hidden: `
from apiary.wax import candles_from
self.assertEqual([candles_from(frames) for frames in (0, 2, 3, 5, 12)], [0, 0, 1, 2, 4])`,
  },
  {
    ...apiary,
    name: "py-4",
    kind: "across files",
    prompt: "inf_pct reads like it has something to do with infinity. infestation_rate would be clearer, so switch the whole codebase over to that; the old name shouldn't survive.",
    solution: [
      ["apiary/mites.py", "inf_pct", "infestation_rate"],
      ["apiary/inspections.py", "inf_pct", "infestation_rate"],
    ],
    gone: "inf_pct",
    hidden: `
from apiary.mites import infestation_rate, needs_treatment
self.assertEqual(infestation_rate(7, 300), 2.3)
self.assertEqual([needs_treatment(8, 300), needs_treatment(9, 300)], [False, True])`,
  },
  {
    name: "py-5",
    kind: "public bug",
    language: "python",
    quixBugs: "next_palindrome",
    prompt: "When every digit is a 9, next_palindrome hands back a number that's too long. Other inputs look OK to me. Mind patching it?",
  },

  {
    ...flashcards,
    name: "js-1",
    kind: "question",
    prompt: "I'm writing the help page and need a fact checked: after how many days in a row does a learner get the silver medal?",
    answer: { pattern: /\b26(?!\d)/, example: "After 26 days." },
  },
  {
    ...flashcards,
    name: "js-2",
    kind: "named file",
    prompt: "my word lists have headings like # Week 3 and src/import.js blows up on them. any line that starts with # should just get skipped",
    solution: [["src/import.js", 'line.trim() === ""', 'line.trim() === "" || line.startsWith("#")']],
    hidden: `
const { readWordList } = require("../src/import");
const deck = readWordList("Mixed", "# Week 3\\nsun = sol\\n\\n#moon = luna\\nkey # = almohadilla\\n");
assert.deepEqual(deck.cards.map((card) => [card.front, card.back]), [["sun", "sol"], ["key #", "almohadilla"]]);`,
  },
  {
    ...flashcards,
    name: "js-3",
    kind: "unnamed file",
    prompt: "Feedback from my Year 7 class is that the hints are too stingy. Give away the first two letters rather than one, still with an underscore for each letter after them. All our words have three letters or more.",
    solution: [["src/marking.js", 'card.back[0] + "_".repeat(card.back.length - 1)', 'card.back.slice(0, 2) + "_".repeat(card.back.length - 2)']],
    hidden: `
const { hint } = require("../src/marking");
assert.deepEqual(["sol", "gato", "ventana"].map((back) => hint({ front: "x", back, box: 0 })), ["so_", "ga__", "ve_____"]);`,
  },
  {
    ...flashcards,
    name: "js-4",
    kind: "deletion",
    prompt: "The school won't allow anything that posts to social media, even unused, so src/tweet.js mustn't be in the project when I hand it over. Bin it.",
    solution: [["src/tweet.js", null]],
    gone: "bragLink",
  },
  {
    ...flashcards,
    name: "js-5",
    kind: "failing test",
    prompt: "About to tag a release, except npm test reports one failure. Treat the tests as the spec and bring the source into line.",
    setup: [["src/rewards.js", "results.filter(Boolean).length", "results.map(Boolean).length"]],
    solution: [["src/rewards.js", "results.map(Boolean).length", "results.filter(Boolean).length"]],
    hidden: `
const { medalFor, points } = require("../src/rewards");
assert.deepEqual([[], [false, false], [true], [true, true, true, true]].map((results) => points(results)), [0, 0, 5, 20]);
assert.deepEqual([medalFor(26), medalFor(75)], ["silver", "gold"]);`,
  },

  {
    ...trails,
    name: "go-1",
    kind: "question",
    prompt: "Saturday looks blowy. Gusts over what speed make this call a walk off?",
    answer: { pattern: /\b65(?!\d)/, example: "Over 65 km/h." },
  },
  {
    ...trails,
    name: "go-2",
    kind: "named file",
    prompt: "Someone double-clicked the sign-up button and is down twice. In party.go, Join has to leave the list alone if that exact name is on it already. Keep the signature.",
    solution: [["party.go", "\tp.Walkers = append(", "\tfor _, walker := range p.Walkers {\n\t\tif walker == name {\n\t\t\treturn\n\t\t}\n\t}\n\tp.Walkers = append("]],
    hidden: `
var p, other Party
for _, name := range []string{"Rui", "Ada", "Rui", "Kit", "Ada"} { p.Join(name) }
other.Join("Rui")
want([][]string{p.Walkers, other.Walkers}, [][]string{{"Rui", "Ada", "Kit"}, {"Rui"}})`,
  },
  {
    ...trails,
    name: "go-3",
    kind: "unnamed file",
    prompt: 'Mountain rescue gave us a talk, and the upshot is that "whistle" belongs among the things every walker has to carry, whatever the weather. Could you see to that?',
    solution: [["kit.go", '"waterproof"}', '"waterproof", "whistle"}']],
    hidden: `
count := func(celsius int) map[string]int {
counts := map[string]int{}
for _, item := range KitList(Forecast{Celsius: celsius}) { counts[item]++ }
return counts
}
want(count(18), map[string]int{"map": 1, "water": 1, "waterproof": 1, "whistle": 1})
want(count(0), map[string]int{"map": 1, "water": 1, "waterproof": 1, "whistle": 1, "gloves": 1})`,
  },
  {
    ...trails,
    name: "go-4",
    kind: "across files",
    prompt: "Before other people start importing this package, Route's TotUp method needs a proper name: Ascent. There should be no trace of TotUp afterwards, comments included.",
    solution: [
      ["route.go", "TotUp", "Ascent"],
      ["timing.go", "TotUp", "Ascent"],
    ],
    gone: "TotUp",
    hidden: `
r := Route{"Tarn", []Leg{{1000, 120}, {2000, 80}}}
want([]int{r.Ascent(), r.Length(), WalkingMinutes(r)}, []int{200, 3000, 56})`,
  },
  {
    ...trails,
    name: "go-5",
    kind: "failing test",
    prompt: "--- FAIL: TestWalkingMinutes\nThat's what I get since yesterday's merge. The number the test wants is the right one, so the repair belongs in the package itself.",
    setup: [["timing.go", "flat + uphill", "flat - uphill"]],
    solution: [["timing.go", "flat - uphill", "flat + uphill"]],
    hidden: `
minutes := func(legs ...Leg) int { return WalkingMinutes(Route{Legs: legs}) }
want([]int{minutes(), minutes(Leg{5000, 0}), minutes(Leg{1000, 300})}, []int{0, 60, 42})`,
  },
];
