// The mode is the conversation's: every screen shows the one in force, and the workspace has the last word.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Chat } from "@myai-relay/client/chat/chat.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { approvalOn, ask, heldStep, pairPhone, show, texts } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const write = (path: string) => call("write_file", { path, content: "new\n" });
const modes = (...chats: Chat[]) => chats.map(({ state }) => state.mode);

async function start(steps: Step[], files?: Record<string, string>) {
  const model = await startModel(steps);
  model.otherwise = "Done.";
  const host = await startHost({ model });
  const [laptop, phone] = [await startLaptop(await host.pair(), files), await pairPhone(host)];
  const exists = (name: string) => existsSync(join(laptop.folder, name));
  return { model, laptop, phone, exists };
}

async function allowOnce(chat: Chat): Promise<void> {
  const { call, hash } = await approvalOn(chat);
  await chat.dispatch({ type: "decide", call, hash, choice: "once" });
  await chat.settled();
}

test("a plan that is approved on the phone, twice, is carried out once", async () => {
  const { laptop, phone, exists } = await start(["The plan.", write("a.txt")]);
  laptop.server.shareWith([phone.id]);
  await ask(laptop.chat, "/plan Tidy up");
  await show(phone.chat, laptop.chat.state.conversation);
  expect(modes(laptop.chat, phone.chat)).toEqual(["plan", "plan"]);
  await Promise.all([1, 2].map(() => phone.chat.dispatch({ type: "approvePlan" })));
  await allowOnce(phone.chat);
  expect(exists("a.txt")).toBe(true);
  expect(modes(laptop.chat, phone.chat)).toEqual(["ask", "ask"]);
  expect(texts(phone.chat)).toEqual(["Tidy up", "The plan.", "I approve the plan. Carry it out.", "Done."]);
});

test.each(["laptop", "phone"] as const)(
  "a plan that is approved on the %s returns to auto mode",
  async (where) => {
    const { exists, ...devices } = await start(["The plan.", write("a.txt")]);
    const { laptop, phone } = devices;
    laptop.server.shareWith([phone.id]);
    await laptop.chat.dispatch({ type: "setMode", mode: "auto" });
    await ask(laptop.chat, "/plan Tidy up");
    await show(phone.chat, laptop.chat.state.conversation);
    await devices[where].chat.dispatch({ type: "approvePlan" });
    await eventually(() => [exists("a.txt"), ...modes(laptop.chat, phone.chat)]).toEqual([
      true,
      "auto",
      "auto",
    ]);
  },
);

test("an approval that waited offline does not approve a newer plan", async () => {
  const { laptop, phone } = await start(["First plan.", "Second plan."]);
  laptop.server.shareWith([phone.id]);
  await ask(laptop.chat, "/plan Tidy up");
  await show(phone.chat, laptop.chat.state.conversation);
  phone.link.disconnect();
  await phone.chat.dispatch({ type: "approvePlan" });
  await ask(laptop.chat, "Delete the tests too");
  await phone.link.start();
  await eventually(() => phone.chat.state.waiting[0]?.error).toContain("moved on");
  expect(modes(laptop.chat, phone.chat)).toEqual(["plan", "plan"]);
});

test("plan mode that is turned on in mid-turn stops the writes, outlasts a reload, and can be left in mid-turn", async () => {
  const [first, second] = [heldStep(write("a.txt")), heldStep(write("b.txt"))];
  const { model, laptop, exists } = await start([first.step, "A plan.", second.step]);
  await laptop.chat.dispatch({ type: "setMode", mode: "auto" });
  await laptop.chat.dispatch({ type: "send", text: "Write" });
  await eventually(() => model.requests).toHaveLength(1);
  await laptop.chat.dispatch({ type: "setMode", mode: "plan" });
  first.release();
  await laptop.chat.settled();
  expect(exists("a.txt")).toBe(false);

  const { chat } = await laptop.reload();
  await chat.settled();
  expect(chat.state.mode).toBe("plan");
  await chat.dispatch({ type: "send", text: "Think again" });
  await eventually(() => model.requests).toHaveLength(3);
  await chat.dispatch({ type: "setMode", mode: "auto" });
  await eventually(() => laptop.workspace.modes.isUnreported(chat.state.conversation)).toBe(false);
  second.release();
  await chat.settled();
  expect(exists("b.txt")).toBe(true);
});

test("the phone sees auto mode and can narrow it, also while the laptop is away, but cannot turn it on", async () => {
  const { laptop, phone, exists } = await start([write("a.txt"), "Written.", write("b.txt")]);
  laptop.server.shareWith([phone.id]);
  await laptop.chat.dispatch({ type: "setMode", mode: "auto" });
  await ask(laptop.chat, "Write");
  const { conversation } = laptop.chat.state;
  await show(phone.chat, conversation);
  await eventually(() => [exists("a.txt"), phone.chat.state.mode]).toEqual([true, "auto"]);

  laptop.link.disconnect();
  await phone.chat.dispatch({ type: "setMode", mode: "ask" });
  await phone.chat.dispatch({ type: "send", text: "Write more" });
  await eventually(() => phone.chat.state.phase).toBe("workspace_away");
  await laptop.link.start();
  await approvalOn(phone.chat);
  await expect(phone.link.request("mode.set", { conversation, mode: "auto" })).rejects.toThrow(
    "only at the workspace",
  );
  expect([exists("b.txt"), ...modes(laptop.chat, phone.chat)]).toEqual([false, "ask", "ask"]);
});

test("after a reload, an overwrite that awaited approval goes on, under its command's rules", async () => {
  const command = "---\ndescription: Tidy\ndisallowed-tools: Bash\n---\nTidy up.\n";
  const steps = [
    call("read_file", { path: "a.txt" }),
    write("a.txt"),
    call("run_command", { command: "touch ran" }),
  ];
  const { model, laptop } = await start(steps, { "a.txt": "old\n", ".claude/commands/tidy.md": command });
  await laptop.chat.dispatch({ type: "send", text: "/tidy" });
  await approvalOn(laptop.chat);
  await allowOnce((await laptop.reload()).chat);
  expect(readFileSync(join(laptop.folder, "a.txt"), "utf8")).toBe("new\n");
  expect(model.results().at(-1)).toMatch(/refused|denie/i);
});
