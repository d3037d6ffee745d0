// The chat's controller, with the real host and a real workspace.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Chat } from "@myai-relay/client/chat/chat.ts";
import { memoryStorage, type Platform } from "@myai-relay/client/chat/platform.ts";
import type { ApprovalView, ChatUpdate } from "@myai-relay/client/chat/port.ts";
import { maxMessageBytes } from "@myai-relay/client/link/protocol.gen.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { makeLink } from "../support/link.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

async function start(steps: Step[], platform?: Platform) {
  const model = await startModel(steps);
  const host = await startHost({ model });
  const laptop = await startLaptop(await host.pair(), {}, platform);
  const updates: ChatUpdate[] = [];
  laptop.chat.subscribe((update) => updates.push(update));
  const lastPrompt = () => model.requests.at(-1)?.messages.at(-1)?.content;
  return { model, host, ...laptop, updates, lastPrompt };
}

async function ask(chat: Chat, text: string): Promise<void> {
  await chat.dispatch({ type: "send", text });
  await chat.settled();
}

async function asked(chat: Chat): Promise<ApprovalView> {
  await eventually(() => chat.state.approvals).toHaveLength(1);
  return chat.state.approvals[0] as ApprovalView;
}

const texts = (chat: Chat) => chat.items.flatMap((item) => ("text" in item ? [item.text] : []));

test("the updates for a long answer grow with its length, not with its square", async () => {
  const tokens = Array.from({ length: 2000 }, (_, index) => `w${index} `);
  const { chat, updates } = await start([{ text: tokens }]);
  await ask(chat, "Go");
  expect(texts(chat)[1]?.trim()).toBe(tokens.join("").trim());
  expect(JSON.stringify(updates).length).toBeLessThan(100 * tokens.length);
});

test("a first message typed offline outlasts the window, and still works in the workspace", async () => {
  const { model, link, chat, openChat } = await start([call("read_file", { path: "README.md" }), "Read."]);
  link.disconnect();
  await chat.dispatch({ type: "send", text: "Read it" });
  chat.dispose();
  const reopened = openChat();
  await eventually(() => reopened.state.waiting).toMatchObject([{ text: "Read it" }]);
  await reopened.dispatch({ type: "reconnect" });
  await reopened.settled();
  expect(texts(reopened)).toEqual(["Read it", "Read."]);
  expect(model.results()[0]).toContain("# Shop");
});

test("a message over the limit, or a mistyped command, goes back to the composer with its chips", async () => {
  const { model, chat, updates, notices } = await start([]);
  await chat.dispatch({ type: "attachText", name: "a.ts", text: "a" });
  for (const text of ["é".repeat(maxMessageBytes / 2), "/compcat"]) {
    await ask(chat, text);
    expect(updates.findLast(({ type }) => type === "compose")).toEqual({ type: "compose", text });
  }
  expect(notices.map(({ text }) => text)).toEqual([
    expect.stringContaining("1 MiB"),
    expect.stringContaining("/compcat"),
  ]);
  expect(chat.state.chips).toHaveLength(1);
  expect(model.requests).toEqual([]);
});

test("the active file reaches the model only while its chip shows", async () => {
  let active = { name: "a.ts", text: "text of a" };
  const { model, chat, lastPrompt } = await start([], { activeFile: async () => active });
  model.otherwise = "Seen.";
  await ask(chat, "Off");
  expect(lastPrompt()).toBe("[Files here include: README.md.]\n\nOff");
  await chat.dispatch({ type: "toggleAutoAttach" });
  await chat.dispatch({ type: "removeChip", id: chat.state.chips[0]?.id ?? "" });
  await ask(chat, "Removed");
  expect(lastPrompt()).toBe("Removed");
  active = { name: "a.ts", text: "newer text of a" };
  await ask(chat, "On");
  expect(lastPrompt()).toContain("newer text of a");
  active = { name: "b.ts", text: "text of b" };
  await ask(chat, "Not shown yet");
  expect(lastPrompt()).toBe("Not shown yet");
});

test("an approval follows the user into another chat, and takes only an answer to what it showed", async () => {
  const { folder, chat, workspace } = await start([call("run_command", { command: "touch m" }), "Done."]);
  await chat.dispatch({ type: "send", text: "Go" });
  const { call: id, hash, conversation } = await asked(chat);
  await chat.dispatch({ type: "new" });
  await chat.dispatch({ type: "decide", call: id, hash: "stale", choice: "once" });
  await chat.dispatch({ type: "decide", call: id, hash, choice: "file" });
  expect(workspace.approvals.pending.value).toHaveLength(1);
  await chat.dispatch({ type: "decide", call: id, hash, choice: "once" });
  await chat.dispatch({ type: "open", conversation });
  await chat.settled();
  expect(texts(chat)).toEqual(["Go", "Done."]);
  expect(existsSync(join(folder, "m"))).toBe(true);
});

test("a device with which the workspace is shared starts a chat in it, and approves from afar", async () => {
  const { host, folder, server } = await start([
    call("write_file", { path: "new.txt", content: "x" }),
    "Written.",
  ]);
  const link = makeLink("Phone");
  const phone = new Chat({ link, language: "fr", storage: memoryStorage(), platform: {} });
  defer(() => phone.dispose());
  await link.pair(await host.pair());
  server.shareWith([phone.state.link.device ?? ""]);
  await eventually(() => phone.state.sharedWorkspaces).toMatchObject([{ name: "shop" }]);
  await phone.dispatch({ type: "new", instance: phone.state.sharedWorkspaces[0]?.instance });
  await phone.dispatch({ type: "send", text: "Write" });
  const { call: id, hash, choices } = await asked(phone);
  expect(choices).toEqual(["once", "refuse"]);
  await phone.dispatch({ type: "decide", call: id, hash, choice: "once" });
  await phone.settled();
  expect(existsSync(join(folder, "new.txt"))).toBe(true);
});

test("a reopened window is still in plan mode, and a deleted conversation gives way to a new one", async () => {
  const { chat, link, openChat } = await start(["The plan."]);
  await ask(chat, "/plan Tidy up");
  const { conversation } = chat.state;
  chat.dispose();
  const reopened = openChat();
  await reopened.settled();
  expect(reopened.state).toMatchObject({ conversation, mode: "plan" });
  reopened.dispose();

  await link.request("conversations.delete", { id: conversation });
  const third = openChat();
  await third.settled();
  expect(third.state.conversation).not.toBe(conversation);
  expect(third.items).toEqual([]);
});
