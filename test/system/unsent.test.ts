// What the user has prepared or asked for stays with its conversation and its turn, through reloads and offline.

import type { Platform } from "@myai-relay/client/chat/platform.ts";
import { afterEach, expect, test } from "vitest";
import { dummyToken } from "../../client/workspace/testing/secrets.ts";
import { cleanUp } from "../support/cleanup.ts";
import { ask, heldStep, pairPhone, show, texts } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { type Step, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

async function start(steps: Step[] = [], platform?: Platform) {
  const model = await startModel(steps, { models: ["one:latest", "two:latest"] });
  model.otherwise = "Seen.";
  const host = await startHost({ model });
  return { model, host, ...(await pairPhone(host, platform)) };
}

test("a draft, its chips, its toggle and a refused message stay in their own conversation", async () => {
  const { chat, reload } = await start();
  await ask(chat, "In A");
  const a = chat.state.conversation;
  await chat.dispatch({ type: "new" });
  const b = chat.state.conversation;
  await chat.dispatch({ type: "attachFile", name: "a.gif", bytes: Buffer.from("GIF89a\0") });
  await ask(chat, "Look");
  await chat.dispatch({ type: "attachText", name: "b.txt", text: "b" });
  await chat.dispatch({ type: "setDebate", debate: true });
  await show(chat, a);
  await chat.dispatch({ type: "draft", text: "Typed in B", conversation: b });
  expect(chat.state).toMatchObject({ draft: "", chips: [], debate: false, waiting: [] });
  expect(chat.state.unsent).toEqual([{ conversation: b, title: "Look", status: "refused" }]);

  const reloaded = reload(chat);
  await show(reloaded, b);
  await eventually(() => reloaded.state).toMatchObject({
    conversation: b,
    draft: "Typed in B",
    chips: [{ name: "b.txt" }],
    debate: true,
    waiting: [{ text: "Look", error: expect.stringContaining("cannot see pictures") }],
  });
});

test("a draft outlasts its conversation's deletion elsewhere, and the single draft of version 0.1.0 is kept", async () => {
  const { chat, link, values, reload } = await start();
  await ask(chat, "First");
  const { conversation } = chat.state;
  values.set("draft", '"From before"');
  const reloaded = reload(chat);
  await reloaded.dispatch({ type: "attachText", name: "a.txt", text: "a" });
  await link.request("conversations.delete", { id: conversation });
  await eventually(() => reloaded.state.conversation).not.toBe(conversation);
  expect(reloaded.state).toMatchObject({ draft: "From before", chips: [{ name: "a.txt" }], unsent: [] });
  expect(values.has("draft")).toBe(false);
});

test("the debate toggle is for one question", async () => {
  const { chat } = await start();
  await chat.dispatch({ type: "setDebate", debate: true });
  await ask(chat, "Tea or coffee?");
  await ask(chat, "Why?");
  expect(chat.items.map(({ kind }) => kind)).toEqual(["user", "debate", "user", "answer", "end"]);
});

test("offline, a reload shows the last list and keeps the model, and a first message can be found again", async () => {
  const { model, chat, link, reload } = await start();
  await chat.dispatch({ type: "setModel", model: "two:latest" });
  await ask(chat, "Earlier");
  await chat.dispatch({ type: "new" });
  link.disconnect();
  const offline = reload(chat);
  expect(offline.state).toMatchObject({
    listed: true,
    conversations: [{ title: "Earlier" }],
    model: "two:latest",
  });
  await offline.dispatch({ type: "send", text: "Later" });
  const { conversation } = offline.state;
  await offline.dispatch({ type: "new" });
  expect(offline.state).toMatchObject({
    waiting: [],
    unsent: [{ conversation, title: "Later", status: "waiting" }],
  });
  await link.start();
  await eventually(() => model.requests.map((request) => request.model)).toEqual([
    "two:latest",
    "two:latest",
  ]);
  await eventually(() => offline.state.unsent).toEqual([]);
});

test("a queued edit that is corrected is still an edit", async () => {
  const { chat, link } = await start();
  await ask(chat, "First");
  link.disconnect();
  await chat.dispatch({
    type: "send",
    text: "Secnod",
    replaces: chat.items.find((item) => item.kind === "user")?.seq,
  });
  await chat.dispatch({ type: "unsend", id: chat.state.waiting[0]?.id ?? "" });
  expect(chat.state.replacing).toBe(true);
  await link.start();
  await ask(chat, "Second");
  expect(texts(chat)).toEqual(["Second", "Seen."]);
  expect(chat.state.replacing).toBe(false);
});

test("a message that a second tab has withdrawn is not sent by the first", async () => {
  const { chat, link, open } = await start();
  await ask(chat, "First");
  link.disconnect();
  await chat.dispatch({ type: "send", text: "Old version" });
  const second = open();
  await eventually(() => second.state.waiting).toHaveLength(1);
  await second.dispatch({ type: "unsend", id: second.state.waiting[0]?.id ?? "" });
  await second.dispatch({ type: "send", text: "New version" });
  await link.start();
  await eventually(() => texts(chat)).toEqual(["First", "Seen.", "New version", "Seen."]);
  expect(chat.state.waiting).toEqual([]);
});

test("Stop and Retry that are given offline show as waiting, and hit no later turn", async () => {
  const [first, second] = [heldStep({ text: "One." }), heldStep({ text: "Two." })];
  const { model, host, chat, link } = await start([first.step, second.step]);
  const other = (await pairPhone(host)).chat;
  await chat.dispatch({ type: "send", text: "Go" });
  await eventually(() => chat.state.phase !== "idle" && model.requests.length).toBe(1);
  link.disconnect();
  const stopped = chat.dispatch({ type: "stop" });
  expect(chat.state.turnRequest).toBe("stop");
  await show(other, chat.state.conversation);
  first.release();
  await other.settled();
  await other.dispatch({ type: "send", text: "Again" });
  await eventually(() => model.requests).toHaveLength(2);
  await link.start();
  await stopped;
  second.release();
  await eventually(() => texts(chat)).toEqual(["Go", "One.", "Again", "Two."]);
  await chat.settled();

  link.disconnect();
  const retried = chat.dispatch({ type: "retry" });
  expect(chat.state.turnRequest).toBe("retry");
  await ask(other, "Third");
  await link.start();
  await retried;
  expect(chat.state.turnRequest).toBeNull();
  expect(model.requests).toHaveLength(3);
});

test("an attached file is sent as it is at Send, and a failed turn asks for attention", async () => {
  const failure = { error: { status: 400, message: "no" } };
  const { model, chat, told } = await start([failure], {
    readAgain: async () => ({ name: "a.ts", text: "present" }),
  });
  await chat.dispatch({ type: "attachText", name: "a.ts", text: "former", source: "file:///a.ts" });
  await ask(chat, "Read");
  expect(model.requests[0]?.messages.at(-1)?.content).toContain("present");
  expect(told("attention")).toEqual(["The turn failed."]);
});

test("a likely secret is attached only once the user confirms, however it comes", async () => {
  const { model, chat, told } = await start(undefined, {
    readAgain: async () => ({ name: "a.ts", text: dummyToken }),
  });
  const names = () => chat.state.chips.map(({ name }) => name);
  await chat.dispatch({ type: "attachText", name: "conf/.env:2-3", text: "KEY=dummy" });
  await chat.dispatch({ type: "attachFile", name: "notes.txt", bytes: Buffer.from(dummyToken, "utf16le") });
  expect(names()).toEqual([]);
  expect(told("notice").at(-1)).toContain("likely secret: conf/.env:2-3, notes.txt.");
  await chat.dispatch({ type: "attachSecrets", names: ["conf/.env:2-3"] });
  await ask(chat, "Read");
  expect(JSON.stringify(model.requests)).toContain("KEY=dummy");

  await chat.dispatch({ type: "attachText", name: "a.ts", text: "former", source: "file:///a.ts" });
  await chat.dispatch({ type: "send", text: "Again" });
  await eventually(() => told("notice").at(-1)).toContain("a.ts now holds a likely secret");
  expect(names()).toEqual(["a.ts"]);
  expect(JSON.stringify(model.requests)).not.toContain(dummyToken);
});

test("a recent conversation opens offline from the device's copy, which the log replaces and a deletion removes", async () => {
  const { host, chat, link, reload, copies } = await start();
  await ask(chat, "First");
  const { conversation } = chat.state;
  link.disconnect();
  const offline = reload(chat);
  await eventually(() => texts(offline)).toEqual(["First", "Seen."]);
  const other = (await pairPhone(host)).chat;
  await show(other, conversation);
  await other.dispatch({ type: "send", text: "Edited", replaces: 2 });
  await other.settled();
  await link.start();
  await eventually(() => texts(offline)).toEqual(["Edited", "Seen."]);
  await other.dispatch({ type: "delete", conversation });
  await eventually(() => copies.size).toBe(0);
});

test("unpairing leaves nothing of the user's on the device", async () => {
  const { chat, link, values, files, copies } = await start();
  await ask(chat, "A private matter");
  link.disconnect();
  await chat.dispatch({ type: "send", text: "A private message" });
  await chat.dispatch({ type: "draft", text: "A private draft" });
  await chat.dispatch({ type: "attachText", name: "private.txt", text: "private" });
  await link.forget();
  await eventually(() => JSON.stringify([...values, ...files, ...copies])).not.toMatch(/private|chips/);
  expect(chat.state).toMatchObject({ draft: "", chips: [], waiting: [], conversations: [], unsent: [] });
});
