// A message goes where it was sent, with what it was sent with, or comes back to the user.

import { Chat } from "@myai-relay/client/chat/chat.ts";
import { memoryStorage, type Platform, type Storage } from "@myai-relay/client/chat/platform.ts";
import type { ChatUpdate } from "@myai-relay/client/chat/port.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { makeLink } from "../support/link.ts";
import { type ModelOptions, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

async function start(options?: ModelOptions) {
  const model = await startModel([], options);
  model.otherwise = "Seen.";
  const host = await startHost({ model });
  const link = makeLink("Phone");
  await link.pair(await host.pair());
  const updates: ChatUpdate[] = [];
  const open = (storage: Storage = memoryStorage(), platform: Platform = {}) => {
    const chat = new Chat({ link, language: "en", storage, platform });
    chat.subscribe((update) => updates.push(update));
    defer(() => chat.dispose());
    return chat;
  };
  const notices = () => updates.flatMap((update) => (update.type === "notice" ? [update.text] : []));
  const returned = () => updates.flatMap((update) => (update.type === "compose" && update.text) || []);
  return { model, host, link, open, notices, returned };
}

async function ask(chat: Chat, text: string): Promise<void> {
  await chat.dispatch({ type: "send", text });
  await chat.settled();
}

const asked = (chat: Chat) => chat.items.flatMap((item) => (item.kind === "user" ? [item.text] : []));

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

test("a message that takes a while to prepare stays in its conversation, with its own chips", async () => {
  const { model, open } = await start();
  const editor = gate();
  const chat = open(memoryStorage({ autoAttach: true }), {
    activeFile: () => editor.opened.then(() => undefined),
  });
  const { conversation } = chat.state;
  const sent = ["One", "Two"].map((text) => chat.dispatch({ type: "send", text }));
  await chat.dispatch({ type: "new" });
  await chat.dispatch({ type: "attachText", name: "later.txt", text: "for the next message" });
  editor.open();
  await Promise.all(sent);

  await eventually(() => chat.state.conversations.map(({ id }) => id)).toEqual([conversation]);
  expect(chat.state.chips).toMatchObject([{ name: "later.txt" }]);
  await chat.dispatch({ type: "open", conversation });
  await eventually(() => asked(chat)).toEqual(["One", "Two"]);
  expect(JSON.stringify(model.requests)).not.toContain("for the next message");
});

test("messages that wait for the index all show, and outlast the window", async () => {
  const { host } = await start();
  const { chat, codebase, openChat } = await startLaptop(await host.pair());
  const indexed = gate();
  const attach = codebase.attach.bind(codebase);
  codebase.attach = (path) => indexed.opened.then(() => attach(path));
  void chat.dispatch({ type: "attachPath", path: "." });
  for (const text of ["One", "Two"]) void chat.dispatch({ type: "send", text });
  await eventually(() => chat.state.waiting).toMatchObject([{ text: "One" }, { text: "Two" }]);
  expect(chat.state.conversations).toEqual([]);

  chat.dispose();
  const reopened = openChat();
  await eventually(() => asked(reopened)).toEqual(["One", "Two"]);
});

test("a message that waited for a conversation since deleted is refused, and can be taken back", async () => {
  const { host, link, open, returned } = await start();
  const chat = open();
  await ask(chat, "First");
  link.disconnect();
  await chat.dispatch({ type: "send", text: "Typed offline" });
  const other = makeLink("Other");
  await other.pair(await host.pair());
  await other.request("conversations.delete", { id: chat.state.conversation });

  await link.start();
  await eventually(() => chat.state.waiting[0]?.error).toContain("no longer exists");
  expect(await other.request("conversations.list", {})).toEqual([]);
  await chat.dispatch({ type: "unsend", id: chat.state.waiting[0]?.id ?? "" });
  expect(returned()).toEqual(["Typed offline"]);
  await ask(chat, "Typed offline");
  expect(asked(chat)).toEqual(["Typed offline"]);
});

test("two tabs keep each other's waiting messages", async () => {
  const { link, open } = await start();
  const storage = memoryStorage();
  const tabs = [open(storage), open(storage)];
  link.disconnect();
  for (const [index, tab] of tabs.entries()) await tab.dispatch({ type: "send", text: `From tab ${index}` });
  for (const tab of tabs) tab.dispose();

  const reopened = open(storage);
  await link.start();
  await eventually(() => reopened.state.conversations.map(({ title }) => title).sort()).toEqual([
    "From tab 0",
    "From tab 1",
  ]);
});

test("with storage full, a message waits once, says that it is not saved, and is sent", async () => {
  const { link, open, returned } = await start();
  const storage = memoryStorage();
  const chat = open({
    get: storage.get,
    update(key, value) {
      if (key === "outbox") throw new Error("The quota has been exceeded.");
      storage.update(key, value);
    },
  });
  link.disconnect();
  await chat.dispatch({ type: "send", text: "Once" });
  expect(returned()).toEqual([]);
  await eventually(() => chat.state.waiting).toMatchObject([{ text: "Once", unsaved: true }]);
  await link.start();
  await eventually(() => asked(chat)).toEqual(["Once"]);
});

test("words after a command that takes none are not dropped", async () => {
  const { model, open, notices, returned } = await start();
  const chat = open();
  await ask(chat, "/plan Tidy up");
  await ask(chat, "/approve but leave the tests alone");
  expect(returned()).toEqual(["/approve but leave the tests alone"]);
  expect(notices()).toEqual([expect.stringContaining("/approve takes no text")]);
  expect(model.requests).toHaveLength(1);
});

test("a conversation that has not loaded is not exported as an empty one", async () => {
  const { link, open, notices } = await start();
  const storage = memoryStorage();
  await ask(open(storage), "First");
  link.disconnect();
  const saved: string[] = [];
  await open(storage, { save: (_, markdown) => saved.push(markdown) }).dispatch({ type: "export" });
  expect(saved).toEqual([]);
  expect(notices()).toEqual([expect.stringContaining("has not loaded")]);
});

test("a first message that was refused is retried with the model chosen since", async () => {
  const { open } = await start({ models: ["one:latest", "two:latest"] });
  const chat = open();
  await chat.dispatch({ type: "setModel", model: "one:latest" });
  await chat.dispatch({ type: "attachFile", name: "a.gif", bytes: Buffer.from("GIF89a\0") });
  await ask(chat, "Look");
  expect(chat.state.waiting[0]?.error).toContain("one:latest cannot see pictures");

  await chat.dispatch({ type: "setModel", model: "two:latest" });
  await chat.dispatch({ type: "resend", id: chat.state.waiting[0]?.id ?? "" });
  await chat.settled();
  expect(chat.state.waiting[0]?.error).toContain("two:latest cannot see pictures");
});
