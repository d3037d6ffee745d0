// Tasks through the chat's controller, which every screen shares, against a real worker.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { approvalOn, ask, pairPhone, show, texts } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { call, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";
import { makeRepository, startWorker, writeFiles } from "../support/worker.ts";

afterEach(cleanUp);

/** A phone whose task has written a.txt. */
async function startWithTask() {
  const model = await startModel([call("write_file", { path: "a.txt", content: "a\n" }), "Written."]);
  const host = await startHost({ model });
  const [phone, shop] = [await pairPhone(host), await makeRepository({ "README.md": "# Shop\n" })];
  const worker = await startWorker(host, ["--share", phone.id, shop]);
  const { chat } = phone;
  await eventually(() => chat.state.sharedWorkspaces).toMatchObject([{ worker: true }]);
  await chat.dispatch({ type: "new", instance: chat.state.sharedWorkspaces[0]?.id });
  await chat.dispatch({ type: "send", text: "A letter" });
  await chat.dispatch({ type: "decide", ...(await approvalOn(chat)), choice: "once" });
  await eventually(() => chat.state).toMatchObject({ task: { state: "ready" }, phase: "idle" });
  return { ...phone, model, shop, worker };
}

test("a merge takes only the diff that was shown", async () => {
  const { chat, link, shop, told } = await startWithTask();
  const paths = () => chat.state.changeReview?.files.map(({ path }) => path);
  await ask(chat, "/diff");
  expect([paths(), chat.state.changeReview?.task?.into]).toEqual([["a.txt"], "main"]);
  const { events } = await link.request("events.earlier", {
    conversation: chat.state.conversation,
    through: 3,
    turns: 1,
  });
  const worktree = events.find((event) => event.type === "task_start")?.workspace.folders[0] ?? "";
  await writeFiles(worktree, { "late.txt": "late\n" });
  await ask(chat, "/merge-task");
  expect([told("notice").at(-1), paths()]).toEqual([
    expect.stringContaining("has changed since"),
    ["a.txt", "late.txt"],
  ]);
  expect(existsSync(join(shop, "a.txt"))).toBe(false);

  await ask(chat, "/merge-task");
  await eventually(() => texts(chat).at(-1)).toBe("Merged into main");
  expect([existsSync(join(shop, "late.txt")), chat.state.changeReview]).toEqual([true, null]);
  await eventually(() => chat.state.task?.state).toBe("merged");
  await ask(chat, "/merge-task");
  expect(told("notice").at(-1)).toContain("not an open task");
});

test("a task that was left says that it is ready, is read without its worker, and is discarded only when confirmed", async () => {
  const { chat, link, model, worker, told } = await startWithTask();
  const { conversation } = chat.state;
  await chat.dispatch({ type: "new" });
  model.steps.push("Yes.");
  await link.request("send", { conversation, id: "second", text: "Is that all?" });
  await eventually(() => told("attention")).toEqual(["“A letter”: Ready."]);

  await show(chat, conversation);
  await worker.process.stop();
  await eventually(() => chat.state.workspace?.online).toBe(false);
  await ask(chat, "/diff");
  expect(chat.state.changeReview).toMatchObject({ files: [{ path: "a.txt" }] });
  expect(chat.state.changeReview?.task).toBeUndefined();
  await worker.restart();
  await eventually(() => chat.state.workspace?.online).toBe(true);

  await ask(chat, "/discard-task");
  expect([told("notice").at(-1), chat.state.task?.state]).toEqual([
    expect.stringContaining("Discard this task"),
    "ready",
  ]);
  link.disconnect();
  await ask(chat, "/discard-task --force");
  expect(told("notice").at(-1)).toContain("no link");
  await link.start();
  await eventually(() => chat.state.link.state).toBe("connected");
  await ask(chat, "/discard-task --force");
  await eventually(() => chat.state.task?.state).toBe("discarded");
});
