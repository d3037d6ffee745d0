// Working from Telegram, which is a stand-in, with the real host and a real workspace client.

import { existsSync, writeFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { hasSandbox } from "../../client/workspace/testing/sandbox.ts";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { call, type Step } from "../support/model.ts";
import { labels, startGateway } from "../support/telegram.ts";

afterEach(cleanUp);

const never: Step = () => new Promise(() => {});
const approving = "approvals = true";

async function startShared(steps: Step[], config = "", files?: Record<string, string>) {
  const gateway = await startGateway(steps, config);
  const laptop = await gateway.openLaptop(files);
  laptop.server.shareWith([gateway.device]);
  await laptop.server.offered();
  return { ...gateway, laptop };
}

async function startSession(steps: Step[], config = "") {
  const shared = await startShared(steps, config);
  await shared.telegram.write("/new shop");
  await shared.telegram.write("go");
  return shared;
}

async function startHandedOver(steps: Step[], config = "", plan = false) {
  const gateway = await startGateway(steps, config);
  const laptop = await gateway.openLaptop();
  await laptop.chat.dispatch({ type: "setMode", mode: plan ? "plan" : "ask" });
  await laptop.chat.dispatch({ type: "send", text: "From the desk" });
  await laptop.chat.settled();
  laptop.server.handOver(laptop.chat.state.conversation, gateway.device);
  await gateway.telegram.read("“From the desk” was handed over");
  return { ...gateway, laptop };
}

test("text is a turn, with a draft while it runs and a rich answer at its end", async () => {
  const text = "# Title\n\n- a\n  - `b`\n\n> q\n\nx|y\n-|-:\n1|2\n\n[the notes](notes.md)";
  const { telegram, model } = await startGateway([], "", { window: 131_072 });
  const drafts = async () =>
    (await telegram.state()).calls.filter(({ method }) => /Draft|Action/.test(method));
  model.steps.push(async () => {
    await eventually(async () => (await drafts()).length).toBeGreaterThan(1);
    return { text, promptTokens: 31 * 1024 };
  });
  await telegram.write("hi");
  const { rich } = await telegram.read("the notes");
  expect(rich?.blocks.map(({ type }) => type)).toEqual([
    "heading",
    "list",
    "blockquote",
    "table",
    "paragraph",
  ]);
  expect(rich?.skip_entity_detection).toBe(true);
  expect((await drafts()).slice(0, 2).map(({ params }) => params.text ?? params.action)).toEqual([
    expect.stringMatching(/^Reading · \d+ s$/),
    "typing",
  ]);

  await telegram.write("/status");
  expect((await telegram.read("Window")).text).toMatch(/Model: scripted:latest\nWindow: 31K \/ \d+K$/);
});

test("a long answer arrives whole, and plain where a rich message is refused", async () => {
  const words = Array.from({ length: 6000 }, (_, i) => `wörd${i}`);
  const { telegram } = await startGateway([{ text: [words.join(" ")] }]);
  await telegram.fail({ method: "sendRichMessage", status: 400, description: "RICH_MESSAGE_INVALID" });
  await telegram.write("hi");
  expect((await telegram.read("wörd0 ")).rich).toBeUndefined();
  expect((await telegram.read("wörd5999")).rich).toBeDefined();
  expect((await telegram.texts()).join(" ").split(/\s+/)).toEqual(words);
});

test("/stop stops, /end closes, and /sessions tells its own from the others", async () => {
  const { telegram, model, laptop } = await startShared(["At the desk.", never, "Back."]);
  await laptop.chat.dispatch({ type: "send", text: "Desk work" });
  await laptop.chat.settled();
  await telegram.write("Pocket work");
  await eventually(() => model.requests).toHaveLength(2);
  await telegram.write("/stop");
  await telegram.read("Stopped.");
  await eventually(() => model.cancelled).toBe(1);
  await telegram.write("/end");
  await telegram.write("/sessions");
  const list = await telegram.read("Driven");
  expect(list.text).toBe("Driven from here\n1. Pocket work\n\nFrom other devices\n2. Desk work · shop");

  await telegram.press(list, "Desk work");
  await telegram.read("At the desk.");
  await telegram.write("more");
  await telegram.read("Back.");
  await telegram.write("/sessions");
  expect((await telegram.read("Driven")).text).not.toContain("From other devices");
});

test("it sees nothing of a workspace that was not shared, and opens none by path", async () => {
  const { telegram, openLaptop } = await startGateway(["Private."]);
  const laptop = await openLaptop();
  await laptop.chat.dispatch({ type: "send", text: "Desk work" });
  await laptop.chat.settled();
  for (const [text, answer] of [
    ["/sessions", "no session yet"],
    ["/view README.md", "No workspace is shared"],
    ["/new shop", "No workspace of that name"],
    [`/new ${laptop.folder}`, "No workspace of that name"],
    ["/new", "Chat: write your first message"],
  ] as const) {
    await telegram.write(text);
    await telegram.read(answer);
  }
});

test("an edit is shown whole after its narration, allowed from Telegram, and made", async () => {
  const edit = call("edit_file", { path: "README.md", old_string: "Shop", new_string: "Store" });
  const { telegram, laptop } = await startShared(
    [{ text: "I will rename it.", ...edit }, "Done."],
    approving,
  );
  await telegram.write("/new");
  await telegram.press(await telegram.read("which workspace"), "shop");
  await telegram.write("rename it");
  await telegram.read("I will rename it.");
  const approval = await telegram.read("-# Shop\n+# Store");
  expect(labels(approval)).toEqual([["Allow once", "Refuse"]]);

  await telegram.press(approval, "Allow");
  for (const text of ["Allowed.", "Done.", "Changed: README.md"]) await telegram.read(text);
  await telegram.buttonsOf(approval).toEqual([]);
  expect(await readFile(join(laptop.folder, "README.md"), "utf8")).toBe("# Store\n");
  await telegram.press(approval, "Allow");
  await eventually(telegram.alerts).toContain("This button is out of date.");
});

test("a long command is shown to its last line, with hidden characters, and can be refused", async () => {
  const command = `${"echo filler\n".repeat(3000)}touch m # \u202e\u200b`;
  const { telegram, laptop } = await startSession([call("run_command", { command }), "Fine."], approving);
  const first = await telegram.read("Run this command?");
  const last = await telegram.read("touch m # ‹U+202E›‹U+200B›");
  expect(first.buttons).toEqual([]);
  expect((first.text + last.text).match(/echo filler/g)).toHaveLength(3000);
  await telegram.press(last, "Refuse");
  await telegram.read("Refused.");
  await telegram.read("Fine.");
  expect(existsSync(join(laptop.folder, "m"))).toBe(false);
});

test.skipIf(!hasSandbox)("what the sandbox blocked is told", async () => {
  const { telegram, laptop } = await startSession(
    [call("run_command", { command: "cat .env" }), "Fine."],
    approving,
  );
  await telegram.read("cat .env");
  writeFileSync(join(laptop.folder, ".env"), "KEY=dummy\n");
  const { approvals } = laptop.workspace;
  approvals.answer(approvals.pending.value[0]?.call ?? "", { choice: "auto" });
  await telegram.read("The sandbox blocked reading .env");
  await telegram.read("Commands: 1 sandboxed, 0 with full rights");
});

test("buttons are disarmed by an answer at the workspace, and by a restart", async () => {
  const command = call("run_command", { command: "echo hi" });
  const { telegram, laptop, host } = await startSession([command, command], approving);
  const first = await telegram.read("echo hi");
  laptop.workspace.approvals.answer(laptop.workspace.approvals.pending.value[0]?.call ?? "", {
    choice: "once",
  });
  await telegram.buttonsOf(first).toEqual([]);

  const second = await telegram.read("echo hi");
  await host.restart();
  await telegram.buttonsOf(second).toEqual([]);
  await telegram.read("The host stopped during this turn");
});

test.each([
  ["without the opt-in", "", call("run_command", { command: "touch m" })],
  ["outside the workspace", approving, call("write_file", { path: "../m", content: "x" })],
])("an approval has no buttons %s", async (_, config, step) => {
  const { telegram } = await startSession([step], config);
  expect((await telegram.read("cannot be approved from Telegram")).buttons).toEqual([]);
});

test("a plan is revised by text, and carried out only by its button", async () => {
  const write = call("write_file", { path: "a.txt", content: "a" });
  const { telegram, model } = await startHandedOver(
    ["1. First plan", write, "1. Second plan", write],
    approving,
    true,
  );
  await telegram.read("First plan");
  const first = await telegram.read("Carry out this plan?");
  await telegram.write("yes, go ahead");
  await telegram.read("Second plan");
  expect(model.results()[0]).toMatch(/plan/i);
  await telegram.buttonsOf(first).toEqual([]);

  await telegram.press(await telegram.read("Carry out this plan?"), "Approve");
  await telegram.read("Allow this change?");
});

test("questions come one a message, with previews, tick boxes and typed answers", async () => {
  const options = [
    { label: "Go", description: "Compiled", preview: "func main() {}" },
    { label: "Zig" },
    { label: "C" },
  ];
  const questions = [
    { question: "Which first?", options },
    { question: "Which later?", options, multiple: true },
    { question: "Its name?" },
  ];
  const ask = call("ask_user", { questions });
  const { telegram, model } = await startSession([ask, "Noted.", ask]);
  const single = await telegram.read("1/3 · Which first?\n1. Go — Compiled\nfunc main() {}");
  expect(single.rich?.blocks[2]?.type).toBe("pre");
  await telegram.press(single, "Zig");
  const multiple = await telegram.read("2/3");
  for (const label of ["Go", "Zig", "C", "Zig"]) await telegram.press(multiple, `. ${label}`);
  await telegram.buttonsOf(multiple).toEqual(["☑ 1. Go", "☐ 2. Zig", "☑ 3. C", "Done"]);
  await telegram.press(multiple, "Done");
  await telegram.read("3/3");
  await telegram.write("Gopher");
  await telegram.read("Noted.");
  expect(model.results()[0]?.match(/Answer: .*/g)).toEqual([
    "Answer: Zig",
    "Answer: Go, C",
    "Answer: Gopher",
  ]);

  await telegram.write("again");
  const open = await telegram.read("1/3");
  await telegram.write("/stop");
  await telegram.read("Stopped.");
  await telegram.buttonsOf(open).toEqual([]);
});

test("80% is said once, and compaction with its figures and a folded summary", async () => {
  const full = (text: string) => ({ text, promptTokens: 6700 });
  const steps = [full("One."), "The gist."];
  const { telegram, model } = await startGateway(steps, "", { window: 8192 });
  model.otherwise = "The gist.";
  await telegram.write("hi");
  await telegram.read("The window is 81% full (7K / 8K)");
  await telegram.write("/compact");
  const { text, rich } = await telegram.read("The gist.");
  expect(text).toMatch(/^Compacted: \d+K? → \d+K? tokens\.\nSummary\n/);
  expect(rich?.blocks[1]?.type).toBe("details");
  await telegram.write("/status");
  await telegram.read("Window");
  expect(await telegram.texts()).toHaveLength(4);
});

test("a hand-over shows what is done elsewhere, outlasts a restart, and can be taken back", async () => {
  const { telegram, laptop, host } = await startHandedOver(["First.", "Second.", "Third.", "Fourth."]);
  await telegram.read("First.");
  await laptop.chat.dispatch({ type: "retry" });
  await telegram.read("reset to an earlier message on another device");
  await telegram.read("Second.");

  await host.restart();
  await laptop.chat.dispatch({ type: "send", text: "Still at the desk" });
  await telegram.read("From another device\nStill at the desk");
  await telegram.read("Third.");
  await telegram.write("From the pocket");
  await telegram.read("Fourth.");
  laptop.server.takeBack(laptop.chat.state.conversation);
  await telegram.read("deleted or taken back");
  expect(await telegram.texts()).toHaveLength(8);
});

test("a debate held at the desk shows both sides", async () => {
  const { telegram, laptop } = await startHandedOver(["First.", "**Tabs.**", "**Spaces.**"]);
  await laptop.chat.dispatch({ type: "send", text: "/debate Tabs or spaces?" });
  await telegram.read("For · scripted:latest\nTabs.");
  await telegram.read("Against · scripted:latest\nSpaces.");
});

test("a project's agent is approved from Telegram, and its changes are listed", async () => {
  const task = call("task", { agent: "writer", prompt: "Write a.txt" });
  const write = { text: "It needs a file.", ...call("write_file", { path: "a.txt", content: "a" }) };
  const files = { ".claude/agents/writer.md": "---\nname: writer\ndescription: Writes\n---\nWrite.\n" };
  const { telegram } = await startShared([task, write, "A report.", "Done."], approving, files);
  await telegram.write("/new shop");
  await telegram.write("go");
  await telegram.read("It needs a file.");
  await telegram.press(await telegram.read("Allow this change?"), "Allow");
  await telegram.read("Done.");
  await telegram.read("Changed: a.txt");
  expect(await telegram.texts()).not.toContain("A report.");
});

test("browsing rewrites one message, merges lone folders, pages code, and opens no session", async () => {
  const source = Array.from({ length: 400 }, (_, i) => `int line${i} = ${i};`).join("\n");
  const many = Array.from({ length: 30 }, (_, i) => [`f${i}.txt`, "x"]);
  const files = { "src/main/java/App.java": source, ...Object.fromEntries(many) };
  const { telegram, laptop } = await startShared([], "", files);
  await telegram.write("/projects");
  const menu = await telegram.read("Which workspace?");
  await telegram.press(menu, "shop");
  const root = await telegram.rewritten(menu, "shop · 1 / 2");
  expect(Math.max(...root.buttons.map((row) => row.length))).toBe(3);
  await telegram.press(root, "src/main/java/");
  await telegram.press(await telegram.rewritten(menu, "shop/src/main/java"), "App.java");

  let shown = "";
  for (const number of [1, 2, 3]) {
    const page = await telegram.rewritten(menu, `App.java · ${number} / 3`);
    expect(page.rich?.blocks[1]).toMatchObject({ type: "pre", language: "java" });
    shown += page.text.replace(/.*\n/, "").replace(/\n*$/, "\n");
    await telegram.press(page, number < 3 ? "›" : "Up");
  }
  expect(shown).toBe(`${source}\n`);
  await telegram.buttonsOf(menu).toContain("App.java");
  await telegram.press(await telegram.rewritten(menu, "java"), "Up");
  await telegram.rewritten(menu, "shop · 1 / 2");

  await telegram.press(root, "f0.txt");
  await eventually(telegram.alerts).toContain("This button is out of date.");
  expect(await telegram.texts()).toHaveLength(1);
  expect(await laptop.link.request("conversations.list", {})).toEqual([]);
});

test("/view reads a file as people save it, and only what the sandbox lets out", async () => {
  const files = {
    "mes notes/été.md": "\ufeff# Été\r\n\r\none\r\ntwo\r\n",
    ".env": "KEY=hidden",
    "empty.txt": "",
  };
  const { telegram, laptop } = await startShared([], "", files);
  await writeFile(join(laptop.folder, "../outside.txt"), "hidden");
  await telegram.write("/view mes notes/été.md");
  expect((await telegram.read("Été")).text).toBe("shop/mes notes/été.md\nÉté\none two");
  await telegram.write("/view empty.txt");
  await telegram.read("It is empty.");
  for (const path of [".env", "../outside.txt", join(laptop.folder, "../outside.txt")]) {
    await telegram.write(`/view ${path}`);
    await telegram.read("That path is not shown");
  }
});
