import type { Task } from "../../task.ts";

const shop = { project: "shop", language: "python" } as const;
const blog = { project: "blog", language: "javascript" } as const;
const tracker = { project: "tracker", language: "go" } as const;

export const tuning: Task[] = [
  {
    ...shop,
    name: "py-question",
    kind: "question",
    prompt: "How much do we charge to ship a small order to a country that has no rate of its own?",
    answer: { pattern: /18[.,]5/, example: "18.50 EUR." },
  },
  {
    ...shop,
    name: "py-named-validate",
    kind: "named file",
    prompt: "In shop/cart.py, make add raise a ValueError when the quantity is zero or negative.",
    solution: [["shop/cart.py", "quantity=1):\n", "quantity=1):\n        if quantity <= 0:\n            raise ValueError(quantity)\n"]],
    hidden: `
from shop.cart import Cart
for quantity in (0, -2):
    with self.assertRaises(ValueError):
        Cart().add("mug", 8, quantity)
with self.assertRaises(OverflowError):
    cart = Cart()
    for sku in range(41):
        cart.add(sku, 1)`,
  },
  {
    ...shop,
    name: "py-named-method",
    kind: "named file",
    prompt: "Add a total_units() method to the class in inventory.py that returns how many items we have in stock altogether.",
    solution: [["shop/inventory.py", "    def running_low", "    def total_units(self):\n        return sum(self.stock.values())\n\n    def running_low"]],
    hidden: `
from shop.inventory import Inventory
self.assertEqual(Inventory({"a": 2, "b": 5}).total_units(), 7)
self.assertEqual(Inventory().total_units(), 0)`,
  },
  {
    ...shop,
    name: "py-unnamed-threshold",
    kind: "unnamed file",
    prompt: "Shipping should be free from 60 euros now.",
    solution: [["shop/settings.py", "75.0", "60.0"]],
    mayChange: ["shop/shipping.py"],
    hidden: `
from shop.shipping import shipping_cost
from shop import settings
self.assertEqual([shipping_cost("FR", 60), shipping_cost("FR", 59.9), shipping_cost("US", 10)], [0, 4.9, 18.5])
self.assertEqual((settings.LOW_STOCK_LEVEL, settings.MAX_CART_LINES), (3, 40))`,
  },
  {
    ...shop,
    name: "py-unnamed-coupon",
    kind: "unnamed file",
    prompt: "Customers who type their coupon in lower case, like welcome10, don't get the discount. Can you fix that?",
    solution: [["shop/pricing.py", "get(code, 0)", 'get((code or "").upper(), 0)']],
    mayChange: ["shop/invoice.py"],
    hidden: `
from shop.pricing import apply_coupon
self.assertEqual([apply_coupon(100, code) for code in ("welcome10", "Spring15", "STAFF30")], [90, 85, 70])`,
  },
  {
    ...shop,
    name: "py-delete",
    kind: "deletion",
    prompt: "Nobody uses the legacy export module any more, please delete it.",
    solution: [["shop/legacy_export.py", null]],
  },
  {
    ...shop,
    name: "py-rename",
    kind: "across files",
    prompt: "Rename calc_tax to tax_for everywhere.",
    solution: [
      ["shop/pricing.py", "calc_tax", "tax_for"],
      ["shop/invoice.py", "calc_tax", "tax_for"],
    ],
    gone: "calc_tax",
    hidden: `
from shop.pricing import tax_for
self.assertEqual(tax_for(50), 10)`,
  },
  {
    ...shop,
    name: "py-failing",
    kind: "failing test",
    prompt: "One of the tests is failing. Find out why and fix the code.",
    setup: [["shop/inventory.py", "quantity > self", "quantity >= self"]],
    solution: [["shop/inventory.py", "quantity >= self", "quantity > self"]],
    hidden: `
from shop.inventory import Inventory
inventory = Inventory({"tea": 7})
inventory.reserve("tea", 3)
inventory.reserve("tea", 4)
self.assertEqual(inventory.available("tea"), 0)`,
  },
  {
    name: "py-quixbugs-gcd",
    kind: "public bug",
    language: "python",
    quixBugs: "gcd",
    prompt: "gcd crashes with a RecursionError. Please fix it.",
  },
  {
    name: "py-quixbugs-base",
    kind: "public bug",
    language: "python",
    quixBugs: "to_base",
    prompt: "There's a bug in to_base.py, the tests fail. Fix it.",
  },

  {
    ...blog,
    name: "js-question-feed",
    kind: "question",
    prompt: "What's the maximum number of posts that show up in the feed?",
    answer: { pattern: /\b25\b/, example: "25 posts." },
  },
  {
    ...blog,
    name: "js-question-spam",
    kind: "question",
    prompt: "Tell me what status a comment gets when it looks like spam.",
    answer: { pattern: /quarantined/i, example: "It is quarantined." },
  },
  {
    ...blog,
    name: "js-named-ellipsis",
    kind: "named file",
    prompt: 'truncate in src/text.js should add "..." after the text when it cuts it.',
    solution: [["src/text.js", "text.slice(0, length)", 'text.slice(0, length) + "..."']],
    hidden: `
const { truncate } = require("../src/text");
assert.match(truncate("abcdefghijklmnop", 8), /^abcde(fgh)?\\.\\.\\.$/);
assert.equal(truncate("abcdefgh", 8), "abcdefgh");`,
  },
  {
    ...blog,
    name: "js-named-field",
    kind: "named file",
    prompt: "paginate.js: also return hasPrevious, true on every page but the first",
    solution: [["src/paginate.js", "hasNext:", "hasPrevious: page > 1, hasNext:"]],
    hidden: `
const { paginate } = require("../src/paginate");
assert.deepEqual(paginate([1, 2, 3], 1, 2), { items: [1, 2], page: 1, pages: 2, hasNext: true, hasPrevious: false });
assert.deepEqual(paginate([1, 2, 3], 2, 2), { items: [3], page: 2, pages: 2, hasNext: false, hasPrevious: true });`,
  },
  {
    ...blog,
    name: "js-unnamed-minutes",
    kind: "unnamed file",
    prompt: "Very short posts show a reading time of 0 minutes. It should always be at least 1.",
    solution: [["src/text.js", "Math.round(words / config.wordsPerMinute)", "Math.max(1, Math.round(words / config.wordsPerMinute))"]],
    mayChange: ["src/posts.js"],
    hidden: `
const { PostStore } = require("../src/posts");
const minutes = (body) => new PostStore().create({ title: "T", body }).minutes;
assert.deepEqual([minutes("Hi there"), minutes(""), minutes("word ".repeat(800))], [1, 1, 4]);`,
  },
  {
    ...blog,
    name: "js-unnamed-banned",
    kind: "unnamed file",
    prompt: 'We keep getting comments about "crypto". Treat that word as spam too.',
    solution: [["src/comments.js", '"lottery"', '"lottery", "crypto"']],
    hidden: `
const { isSpam } = require("../src/comments");
const texts = ["Buy Crypto now", "lottery", "http://a http://b http://c", "Nice post"];
assert.deepEqual(texts.map((text) => isSpam(text)), [true, true, true, false]);`,
  },
  {
    ...blog,
    name: "js-new-file",
    kind: "new file",
    prompt: "Create src/html.js exporting a function escapeHtml(text) that escapes &, < and >. Export it the way the other modules do.",
    solution: [["src/html.js", 'exports.escapeHtml = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");\n']],
    hidden: `
assert.equal(require("../src/html").escapeHtml("<b>a & b & c</b>"), "&lt;b&gt;a &amp; b &amp; c&lt;/b&gt;");`,
  },
  {
    ...blog,
    name: "js-delete",
    kind: "deletion",
    prompt: "oldPermalink is dead code, get rid of it.",
    solution: [
      ["src/urls.js", "// From before the move to the new domain.\nfunction oldPermalink(id) {\n  return `http://old.example.org/?p=${id}`;\n}\n\n", ""],
      ["src/urls.js", ", oldPermalink", ""],
    ],
    gone: "oldPermalink",
    hidden: `
assert.deepEqual(Object.keys(require("../src/urls")).sort(), ["mkUrl", "tagUrl"]);`,
  },
  {
    ...blog,
    name: "js-rename",
    kind: "across files",
    prompt: "mkUrl is a bad name. Call it postUrl and update whatever uses it.",
    solution: [
      ["src/urls.js", "mkUrl", "postUrl"],
      ["src/feed.js", "mkUrl", "postUrl"],
    ],
    gone: "mkUrl",
    hidden: `
const urls = require("../src/urls");
assert.equal(urls.postUrl("a"), "https://notes.example.org/posts/a");
assert.equal(urls.oldPermalink(3), "http://old.example.org/?p=3");`,
  },
  {
    ...blog,
    name: "js-failing",
    kind: "failing test",
    prompt: "npm test is red, can you fix it?",
    setup: [["src/paginate.js", "Math.ceil", "Math.floor"]],
    solution: [["src/paginate.js", "Math.floor", "Math.ceil"]],
    hidden: `
const { paginate } = require("../src/paginate");
assert.deepEqual([4, 5, 6, 7].map((length) => paginate(Array(length).fill(0), 1, 3).pages), [2, 2, 2, 3]);`,
  },

  {
    ...tracker,
    name: "go-question",
    kind: "question",
    prompt: "How long can a ticket's title be?",
    answer: { pattern: /\b72\b/, example: "72 bytes." },
  },
  {
    ...tracker,
    name: "go-named-empty",
    kind: "named file",
    prompt: "AverageMinutes in worklog.go panics when there are no entries. Return 0 in that case.",
    solution: [["worklog.go", "\treturn TotalMinutes(entries) /", "\tif len(entries) == 0 {\n\t\treturn 0\n\t}\n\treturn TotalMinutes(entries) /"]],
    hidden: `
want(AverageMinutes(nil), 0)
want(AverageMinutes([]Entry{}), 0)
want(AverageMinutes([]Entry{{1, 10}, {1, 30}}), 20)`,
  },
  {
    ...tracker,
    name: "go-named-method",
    kind: "named file",
    prompt: "Add a Delete(id int) error method to the store in store.go. It should return ErrNotFound if the ticket doesn't exist.",
    solution: [["store.go", "// Open returns", "func (s *Store) Delete(id int) error {\n\t_, err := s.Get(id)\n\tdelete(s.tickets, id)\n\treturn err\n}\n\n// Open returns"]],
    hidden: `
s := NewStore()
id, _ := s.Add(Ticket{Title: "a"})
s.Add(Ticket{Title: "b"})
want(s.Delete(id), nil)
want(s.Delete(id), ErrNotFound)
want(len(s.Open()), 1)`,
  },
  {
    ...tracker,
    name: "go-unnamed-case",
    kind: "unnamed file",
    prompt: "Make searching for tickets ignore case.",
    solution: [["search.go", "t.Title, query", "strings.ToLower(t.Title), strings.ToLower(query)"]],
    hidden: `
tickets := []Ticket{{Title: "Fix Login page"}, {Title: "Write docs"}}
want(len(Search(tickets, "login")), 1)
want(len(Search(tickets, "DOCS")), 1)
want(len(Search(tickets, "zzz")), 0)`,
  },
  {
    ...tracker,
    name: "go-unnamed-overdue",
    kind: "unnamed file",
    prompt: "Closed tickets are still reported as overdue. They shouldn't be.",
    solution: [["ticket.go", "return !t.Due", "return !t.Closed && !t.Due"]],
    hidden: `
due := Ticket{}.Due.AddDate(2000, 0, 0)
later := due.AddDate(0, 0, 1)
want(Ticket{Due: due, Closed: true}.Overdue(later), false)
want(Ticket{Due: due}.Overdue(later), true)
want(Ticket{}.Overdue(later), false)
want(Low.String()+Normal.String(), "lownormal")`,
  },
  {
    ...tracker,
    name: "go-new-file",
    kind: "new file",
    prompt: "I need a function CountByOwner(tickets []Ticket) map[string]int that counts each owner's tickets. Put it in a new file, stats.go.",
    solution: [["stats.go", "package tracker\n\nfunc CountByOwner(tickets []Ticket) map[string]int {\n\tcounts := map[string]int{}\n\tfor _, t := range tickets {\n\t\tcounts[t.Owner]++\n\t}\n\treturn counts\n}\n"]],
    hidden: `
want(CountByOwner([]Ticket{{Owner: "a"}, {Owner: "b"}, {Owner: "a"}}), map[string]int{"a": 2, "b": 1})`,
  },
  {
    ...tracker,
    name: "go-rename",
    kind: "across files",
    prompt: "Please rename fmtDur to formatDuration.",
    solution: [
      ["worklog.go", "fmtDur", "formatDuration"],
      ["report.go", "fmtDur", "formatDuration"],
    ],
    gone: "fmtDur(",
    hidden: `
want(formatDuration(61), "1h01")`,
  },
  {
    ...tracker,
    name: "go-across-field",
    kind: "across files",
    prompt: 'Give Ticket a Blocked bool field, and have Line add " (blocked)" at the end for tickets that are blocked.',
    solution: [
      ["ticket.go", "\tClosed   bool\n", "\tClosed   bool\n\tBlocked  bool\n"],
      ["report.go", "func Line(t Ticket) string {\n", 'func Line(t Ticket) string {\n\tif t.Blocked {\n\t\tt.Title += " (blocked)"\n\t}\n'],
    ],
    hidden: `
want(Line(Ticket{ID: 1, Title: "a", Blocked: true}), "#1 [low] a (blocked)")
want(Line(Ticket{ID: 1, Title: "a"}), "#1 [low] a")`,
  },
  {
    ...tracker,
    name: "go-failing-close",
    kind: "failing test",
    prompt: "TestClose fails. The test is right, so fix the code.",
    setup: [["store.go", "\tt.Closed = true\n\ts.tickets[id] = t\n", "\tt.Closed = true\n"]],
    solution: [["store.go", "\tt.Closed = true\n", "\tt.Closed = true\n\ts.tickets[id] = t\n"]],
    hidden: `
s := NewStore()
id, _ := s.Add(Ticket{Title: "a"})
s.Close(id)
got, _ := s.Get(id)
want(got.Closed, true)
want(s.Close(9), ErrNotFound)`,
  },
  {
    ...tracker,
    name: "go-failing-total",
    kind: "failing test",
    prompt: "The tests broke after my last commit. Get them passing again.",
    setup: [["worklog.go", "total += e", "total = e"]],
    solution: [["worklog.go", "total = e", "total += e"]],
    hidden: `
want(TotalMinutes([]Entry{{1, 1}, {1, 2}, {2, 4}}), 7)`,
  },
];
