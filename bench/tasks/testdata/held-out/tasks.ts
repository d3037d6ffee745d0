// Do not read this folder while you tune the agent.

import type { Task } from "../../task.ts";

const payroll = { project: "payroll", language: "python" } as const;
const cookbook = { project: "cookbook", language: "javascript" } as const;
const carpark = { project: "carpark", language: "go" } as const;

export const heldOut: Task[] = [
  {
    ...payroll,
    name: "py-1",
    kind: "named file",
    prompt: "Split shifts are losing hours. When record gets called a second time for the same day it overwrites the first entry, and it ought to add to it. See payroll/timesheet.py.",
    solution: [["payroll/timesheet.py", "self.hours[day] = hours", "self.hours[day] = self.hours.get(day, 0) + hours"]],
    hidden: `
from payroll.timesheet import Timesheet
sheet = Timesheet()
for day, hours in [("tue", 3), ("fri", 5), ("tue", 2.5)]:
    sheet.record(day, hours)
self.assertEqual((sheet.total(), sheet.days_worked()), (10.5, ["tue", "fri"]))
self.assertEqual(Timesheet().total(), 0)`,
  },
  {
    ...payroll,
    name: "py-2",
    kind: "unnamed file",
    prompt: "Hi, Maureen from accounts here. We have agreed to stop charging staff for their uniforms, so that amount should no longer come out of anyone's pay. Thanks!",
    solution: [
      ["payroll/deductions.py", "UNIFORM_CHARGE = 150\n", ""],
      ["payroll/deductions.py", " + UNIFORM_CHARGE", ""],
    ],
    mayChange: ["payroll/payslip.py"],
    hidden: `
from payroll.payslip import payslip
from payroll.staff import Employee
from payroll.timesheet import Timesheet
sheet = Timesheet()
sheet.record("wed", 10)
self.assertEqual(payslip(Employee("A", 1000), sheet), "A\\nGross: GBP 100.00\\nNet: GBP 96.00")
self.assertEqual(payslip(Employee("B", 1000, in_pension=False), sheet), "B\\nGross: GBP 100.00\\nNet: GBP 100.00")`,
  },
  {
    ...payroll,
    name: "py-3",
    kind: "deletion",
    prompt: "Everyone is paid by bank transfer these days, which makes the cheques module pointless. Take that file out of the repo.",
    solution: [["payroll/cheques.py", null]],
    gone: "cheque_stub",
  },
  {
    ...payroll,
    name: "py-4",
    kind: "failing test",
    prompt: "test_leave used to pass and now it gives an AssertionError. I checked its numbers by hand and they're fine, so leave the test as it is and put the code right.",
    setup: [["payroll/leave.py", "+ min(", "+ max("]],
    solution: [["payroll/leave.py", "+ max(", "+ min("]],
    hidden: `
from payroll.leave import allowance, days_left
from payroll.staff import Employee
self.assertEqual([allowance(Employee("A", 1000, years)) for years in (0, 3, 6, 15)], [21, 24, 27, 27])
self.assertEqual(days_left(Employee("A", 1000), 20), 1)`,
  },
  {
    name: "py-5",
    kind: "public bug",
    language: "python",
    quixBugs: "max_sublist_sum",
    prompt: "max_sublist_sum([4, -5, 2, 1, -1, 3]) comes out as 4 but the answer is 5. Seems to go wrong once negative numbers are involved. Needs fixing.",
  },

  {
    ...cookbook,
    name: "js-1",
    kind: "question",
    prompt: "quick one, how many minutes does this thing let a lamb roast rest before carving",
    answer: { pattern: /\b17\b/, example: "17 minutes." },
  },
  {
    ...cookbook,
    name: "js-2",
    kind: "named file",
    prompt: "It would be handy to call pantry.canCook(recipe) and get true when none of the ingredients are missing, false otherwise. Please write that in src/pantry.js.",
    solution: [["src/pantry.js", "  missingFor(recipe) {", "  canCook(recipe) {\n    return this.missingFor(recipe).length === 0;\n  }\n\n  missingFor(recipe) {"]],
    hidden: `
const { Pantry } = require("../src/pantry");
const { createRecipe } = require("../src/recipe");
const toast = createRecipe("Toast", 1, ["bread", "butter"].map((name) => ({ name, amount: 1, unit: "" })));
const pantry = new Pantry(["bread", "jam"]);
assert.equal(pantry.canCook(toast), false);
pantry.put("butter");
assert.equal(pantry.canCook(toast), true);
pantry.useUp("bread");
assert.equal(pantry.canCook(toast), false);`,
  },
  {
    ...cookbook,
    name: "js-3",
    kind: "unnamed file",
    prompt: "My stir-fry has cashews in it and still gets labelled nut-free! That's dangerous for my nephew. Anything with cashew in an ingredient's name must lose that label.",
    solution: [["src/diets.js", '"almond", ', '"almond", "cashew", ']],
    hidden: `
const { badges } = require("../src/diets");
const badgesOf = (name) => badges({ title: "T", servings: 1, ingredients: [{ name, amount: 1, unit: "" }] });
for (const name of ["cashews", "Cashew butter", "almonds", "hazelnuts", "peanuts", "walnuts"])
  assert.deepEqual(badgesOf(name), ["vegetarian"]);
assert.deepEqual(["rice", "bacon"].map(badgesOf), [["vegetarian", "nut-free"], ["nut-free"]]);`,
  },
  {
    ...cookbook,
    name: "js-4",
    kind: "across files",
    prompt: "Small refactor: qtyStr -> formatQuantity (definition, export, imports, calls). No alias, no change in behaviour.",
    solution: [
      ["src/measures.js", "qtyStr", "formatQuantity"],
      ["src/print.js", "qtyStr", "formatQuantity"],
    ],
    gone: "qtyStr",
    hidden: `
const { formatQuantity } = require("../src/measures");
assert.deepEqual([{ amount: 1.26, unit: "cup" }, { amount: 3, unit: "" }].map((item) => formatQuantity(item)), ["1.3 cup", "3"]);`,
  },
  {
    ...cookbook,
    name: "js-5",
    kind: "failing test",
    prompt: "My brother was tinkering with this over the weekend and now not all the tests pass. He never opened the test folder. Can you work out what he broke and mend it?",
    setup: [["src/recipe.js", "servings / recipe.servings", "recipe.servings / servings"]],
    solution: [["src/recipe.js", "recipe.servings / servings", "servings / recipe.servings"]],
    hidden: `
const { createRecipe, resize } = require("../src/recipe");
const soup = createRecipe("Soup", 6, [{ name: "stock", amount: 900, unit: "ml" }]);
assert.deepEqual(resize(soup, 3), { title: "Soup", servings: 3, ingredients: [{ name: "stock", amount: 450, unit: "ml" }] });
assert.equal(resize(soup, 18).ingredients[0].amount, 2700);
assert.throws(() => createRecipe("Nothing", 0, []));`,
  },

  {
    ...carpark,
    name: "go-1",
    kind: "question",
    prompt: "I've got a van driver on the phone. How tall can a vehicle be, in cm, before we refuse to let it in?",
    answer: { pattern: /\b195(?!\d)/, example: "195 cm." },
  },
  {
    ...carpark,
    name: "go-2",
    kind: "named file",
    prompt: '"0 SPACES" looks silly on the board. With no bays free, StreetSign should just say "FULL" (signs.go).',
    solution: [["signs.go", '\treturn fmt.Sprintf("%d SPACES"', '\tif free == 0 {\n\t\treturn "FULL"\n\t}\n\treturn fmt.Sprintf("%d SPACES"']],
    hidden: `
want([]string{StreetSign(0), StreetSign(2), StreetSign(40)}, []string{"FULL", "2 SPACES", "40 SPACES"})
want(PayScreen(5), "Please pay 0.00")`,
  },
  {
    ...carpark,
    name: "go-3",
    kind: "unnamed file",
    prompt: "Parents say ten minutes isn't enough for the school drop-off. Stays of up to and including 20 minutes should cost nothing; longer ones are priced as before.",
    solution: [["tariff.go", "graceMinutes = 10", "graceMinutes = 20"]],
    hidden: `
want([]int{Fee(5), Fee(11), Fee(20), Fee(21), Fee(61), Fee(900)}, []int{0, 0, 0, 180, 360, 1400})`,
  },
  {
    ...carpark,
    name: "go-4",
    kind: "new file",
    prompt: "We're thinking of installing chargers and want some numbers first. Start a charging.go in this package containing ElectricPlates(vehicles []Vehicle) []string: the Plate of each vehicle whose Electric is true, unchanged and in the order given.",
    solution: [["charging.go", "package carpark\n\nfunc ElectricPlates(vehicles []Vehicle) []string {\n\tvar plates []string\n\tfor _, v := range vehicles {\n\t\tif v.Electric {\n\t\t\tplates = append(plates, v.Plate)\n\t\t}\n\t}\n\treturn plates\n}\n"]],
    hidden: `
want(ElectricPlates([]Vehicle{{"z 1", 150, true}, {"B2", 150, false}, {"A3", 160, true}}), []string{"z 1", "A3"})
want([]int{len(ElectricPlates(nil)), len(ElectricPlates([]Vehicle{{Plate: "B2"}}))}, []int{0, 0})`,
  },
  {
    ...carpark,
    name: "go-5",
    kind: "across files",
    prompt: "I keep misreading the Cap field of Lot as Go's builtin. Spell it out as Capacity, and make sure the rest of the package follows.",
    solution: [
      ["lot.go", "Cap    int\n\tparked map", "Capacity int\n\tparked   map"],
      ["lot.go", "Cap: ", "Capacity: "],
      ["lot.go", "l.Cap ", "l.Capacity "],
      ["barrier.go", "l.Cap ", "l.Capacity "],
    ],
    hidden: `
l := NewLot(3)
want([]int{l.Capacity, l.Free()}, []int{3, 3})
_, kept := reflect.TypeOf(*l).FieldByName("Cap")
want(kept, false)
want(Admit(l, Vehicle{Plate: "A1", HeightCm: 250}), ErrTooTall)`,
  },
];
