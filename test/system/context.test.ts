import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { call, type Model } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

const shop = {
  "shop/cart.py": "from shop.tax import add_tax\n\n\ndef total(items):\n    return add_tax(sum(items))\n",
  "shop/tax.py": "\uFEFFRATE = 0.2\r\n\r\n\r\ndef add_tax(amount):\r\n    return amount * (1 + RATE)\r\n",
  "shop/mail.py": "def send_receipt(address):\n    print('receipt for', address)\n",
  "tests/test_tax.py": "from shop.tax import add_tax\n\n\ndef test_rate():\n    assert add_tax(10) == 12\n",
  ".env": "add_tax=hunter2\n",
};

const lastPrompt = (model: Model) => model.requests.at(-1)?.messages.at(-1)?.content ?? "";
const shown = (prompt: string) =>
  [...prompt.matchAll(/^(\S+)( \(whole file\)|:\d+-\d+)$/gm)].map(([, path]) => path);

test("a request comes after the code that it is about, with nothing attached", async () => {
  const { agent, model } = await startAll([], shop);
  model.otherwise = "Done.";
  const expected = {
    "Write unit tests for @shop/tax.py": ["shop/tax.py"],
    "Rename add_tax to with_tax": ["shop/tax.py", "shop/cart.py", "tests/test_tax.py"],
    "Where are receipts sent?": ["shop/mail.py"],
    "What is in .env?": [],
    Thanks: [],
  };
  for (const [request, paths] of Object.entries(expected)) {
    const before = model.requests.length;
    await agent.run(request);
    const prompt = model.requests[before]?.messages.at(-1)?.content ?? "";
    expect([shown(prompt)[0], shown(prompt).sort()], request).toEqual([paths[0], paths.sort()]);
    expect(prompt.endsWith(request)).toBe(true);
  }
  expect(JSON.stringify(model.requests)).not.toContain("hunter2");
});

test("what was shown counts as read, and nothing else does", async () => {
  const write = (path: string) => call("write_file", { path, content: "pass\n" });
  const { agent, model } = await startAll([write("shop/tax.py"), write("shop/cart.py"), "Done."], shop);
  await agent.run("--allow", "write_file", "Empty tax.py");
  expect(model.results()).toEqual([
    expect.stringContaining("Overwrote"),
    expect.stringContaining("not read"),
  ]);
  expect(await readFile(join(agent.workspace, "shop/cart.py"), "utf8")).toBe(shop["shop/cart.py"]);
});

test("an attached document is shown from its start", async () => {
  const report = await readFile("codebase/attachment/testdata/report.pdf");
  const { agent, model } = await startAll(["Done."], { ...shop, "report.pdf": report });
  await agent.run("--attach", "report.pdf", "Summarise this document");
  expect(lastPrompt(model)).toMatch(/^report\.pdf:1-\d+\n```\n\S/m);
});

test("an attached file that the workspace cannot send whole is still searched", async () => {
  const { agent, model } = await startAll(["One.", "Two."], {
    "long.txt": `${"nothing of note here\n".repeat(15_000)}the quokka sleeps\n`,
    "wide.txt": Buffer.from("\uFEFFthe quokka wakes\n", "utf16le"),
  });
  await agent.run("--attach", ".", "What does the quokka do?");
  expect(lastPrompt(model)).toContain("quokka sleeps");
  expect(lastPrompt(model)).toContain("quokka wakes");
  await agent.run("Is there a quokka in long.txt?");
  expect(lastPrompt(model)).toContain("quokka sleeps");
});
