// What is not known yet is not shown as no: a workspace that is away may still be shared, and an answer still stands.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { approvalOn, ask, pairPhone, show, texts } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

async function start(steps: Step[] = []) {
  const model = await startModel(steps);
  model.otherwise = "Done.";
  const host = await startHost({ model });
  const [laptop, phone] = [await startLaptop(await host.pair()), await pairPhone(host)];
  return { model, host, laptop, phone };
}

test.each([
  ["is taken if the workspace is still shared", true],
  ["is refused only once the workspace says no", false],
])("after a restart of the host, a message waits for the workspace, and %s", async (_, shared) => {
  const { host, laptop, phone } = await start();
  laptop.server.shareWith([phone.id]);
  await ask(laptop.chat, "First");
  await show(phone.chat, laptop.chat.state.conversation);
  for (const { link } of [laptop, phone]) link.disconnect();
  for (const text of ["Second", "Third"]) await phone.chat.dispatch({ type: "send", text });
  await host.restart();
  await phone.link.start();
  await eventually(() => phone.chat.state).toMatchObject({
    mayAct: true,
    workspace: { online: false },
    waiting: [{ awaitsWorkspace: true, error: undefined }, { error: undefined }],
  });
  if (!shared) laptop.server.shareWith([]);
  await laptop.link.start();
  await phone.chat.settled();
  expect(texts(phone.chat).filter((text) => text !== "Done.")).toEqual(
    shared ? ["First", "Second", "Third"] : ["First"],
  );
  expect(phone.chat.state.waiting.filter(({ error }) => error?.includes("another device"))).toHaveLength(
    shared ? 0 : 2,
  );
});

test("a new chat in a shared workspace starts there after a reload of the page and of the laptop", async () => {
  const { model, laptop, phone } = await start([call("read_file", { path: "README.md" })]);
  laptop.server.shareWith([phone.id]);
  await eventually(() => phone.chat.state.sharedWorkspaces).toMatchObject([
    { folder: laptop.workspace.folders[0] },
  ]);
  await phone.chat.dispatch({ type: "new", instance: phone.chat.state.sharedWorkspaces[0]?.id });
  const chat = phone.reload(phone.chat);
  expect(chat.state.workspace?.name).toBe("shop");
  await laptop.close();
  await chat.dispatch({ type: "send", text: "Read it" });
  await eventually(() => chat.state.waiting).toMatchObject([{ awaitsWorkspace: true }]);
  await laptop.reload([phone.id]);
  await chat.settled();
  expect(model.results()[0]).toContain("# Shop");
});

test("a laptop that has disconnected still has its conversation", async () => {
  const { laptop } = await start();
  await ask(laptop.chat, "First");
  await laptop.leaveHost(() => laptop.link.disconnect());
  expect(laptop.chat.state).toMatchObject({ mayAct: true, workspace: { local: true } });
  await laptop.link.start();
  await ask(laptop.chat, "Second");
  expect(texts(laptop.chat)).toContain("Second");
});

test("an approval that is answered while the laptop is away shows as answered, and can be withdrawn", async () => {
  const { laptop, phone } = await start([call("write_file", { path: "a.txt", content: "x" })]);
  laptop.server.shareWith([phone.id]);
  await laptop.chat.dispatch({ type: "send", text: "Write" });
  await approvalOn(laptop.chat);
  await show(phone.chat, laptop.chat.state.conversation);
  const { call: id, hash } = await approvalOn(phone.chat);
  laptop.link.disconnect();
  await eventually(() => phone.chat.state.workspace?.online).toBe(false);
  await phone.chat.dispatch({ type: "decide", call: id, hash, choice: "once" });
  const chat = phone.reload(phone.chat);
  expect(await approvalOn(chat)).toMatchObject({ answered: true, withdrawable: true });
  await chat.dispatch({ type: "withdrawDecision", call: id, hash });
  await laptop.link.start();
  await eventually(() => chat.state).toMatchObject({
    workspace: { online: true },
    approvals: [{ answered: false }],
  });
  await chat.dispatch({ type: "decide", call: id, hash, choice: "refuse" });
  await chat.settled();
  expect(existsSync(join(laptop.folder, "a.txt"))).toBe(false);
});

test("a hand-over opens on the phone once, not again after a restart of the host, and again if it is given anew", async () => {
  const { host, laptop, phone } = await start();
  await ask(laptop.chat, "First");
  const { conversation } = laptop.chat.state;
  laptop.server.handOver(conversation, phone.id);
  await eventually(() => phone.chat.state.conversation).toBe(conversation);
  await phone.chat.dispatch({ type: "new" });
  laptop.link.disconnect();
  await host.restart();
  const handed: string[][] = [];
  phone.link.on("access", (access) => handed.push(access.handed));
  await phone.link.start();
  await eventually(() => handed.at(-1)).toEqual([]);
  await laptop.link.start();
  await eventually(() => handed.at(-1)).toEqual([conversation]);
  expect(phone.chat.state.conversation).not.toBe(conversation);
  laptop.server.handOver(conversation, phone.id);
  await eventually(() => phone.chat.state.conversation).toBe(conversation);
});

test("a conversation opens with its end, fetches the rest on demand, and exports whole", async () => {
  const { host, laptop } = await start();
  for (let turn = 1; turn <= 7; turn++) await ask(laptop.chat, `Question ${turn}`);
  let exported = "";
  const save = (_: string, markdown: string) => {
    exported = markdown;
  };
  const { chat } = await pairPhone(host, { save }, 2);
  await show(chat, laptop.chat.state.conversation);
  expect(texts(chat)).toEqual(texts(laptop.chat).slice(-4));
  expect(chat.state).toMatchObject({
    hasEarlier: true,
    model: "scripted:latest",
    workspace: { name: "shop" },
  });
  // A screen draws an item anew, and forgets what was unfolded in it, when its key changes.
  const lastTurn = chat.items.slice(-3);
  await chat.dispatch({ type: "loadEarlier" });
  expect(chat.items.slice(-3)).toEqual(lastTurn);
  await ask(laptop.chat, "Question 8");
  await eventually(() => texts(chat)).toEqual(texts(laptop.chat).slice(-10));
  await chat.dispatch({ type: "export" });
  expect(exported).toMatch(/You\n\nQuestion 1[\s\S]+Question 8/);
  expect([chat.items, chat.state.hasEarlier]).toEqual([laptop.chat.items, false]);
});

test("earlier turns are fetched without the text that the host withholds", async () => {
  const { laptop, phone } = await start();
  await ask(laptop.chat, "My password is hunter2");
  await laptop.chat.dispatch({ type: "send", text: "Corrected", replaces: 2 });
  await laptop.chat.settled();
  const { conversation } = laptop.chat.state;
  await show(phone.chat, conversation);
  const earlier = JSON.stringify(
    await phone.link.request("events.earlier", { conversation, through: 100, turns: 10 }),
  );
  expect(earlier).toContain("Corrected");
  expect(earlier).not.toContain("hunter2");
});

test("a deletion without the right is refused in words, and leaves the conversation and its draft", async () => {
  const { laptop, phone } = await start();
  await ask(laptop.chat, "First");
  const { conversation } = laptop.chat.state;
  await show(phone.chat, conversation);
  await phone.chat.dispatch({ type: "draft", text: "Kept" });
  await phone.chat.dispatch({ type: "delete", conversation });
  expect(phone.told("notice")).toEqual([expect.stringContaining("another device")]);
  expect(phone.chat.state).toMatchObject({ conversation, draft: "Kept" });
  expect(await phone.link.request("conversations.list", {})).toMatchObject([{ id: conversation }]);
});

test("a title is cut by characters and shows the cut, and a typed name is refused instead", async () => {
  const { phone } = await start();
  await ask(phone.chat, "語".repeat(150));
  const { conversation } = phone.chat.state;
  await phone.chat.dispatch({ type: "rename", conversation, title: "é".repeat(101) });
  expect(phone.told("notice").at(-1)).toContain("100 characters");
  expect(phone.chat.state.conversations[0]?.title).toBe(`${"語".repeat(99)}…`);
});
