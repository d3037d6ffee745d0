// What clients that were ahead of a backup see and do once it is restored.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { ask, heldStep, pairPhone, show, texts } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, startModel } from "../support/model.ts";
import { type Host, startAll, startHost } from "../support/programs.ts";
import { makeRepository, startTask, startWorker } from "../support/worker.ts";

afterEach(cleanUp);

/** Returns what restores the backup. */
async function backUp(host: Host) {
  const file = join(await tempDir(), "relay.zip");
  expect(await host.run("backup", file)).toMatchObject({ code: 0 });
  return async () => expect(await host.run("restore", file)).toMatchObject({ code: 0 });
}

test("an open chat shows the restored conversation, even one that has grown again, and so does a search", async () => {
  const host = await startHost({ model: await startModel(["One.", "Zebra.", "Giraffe."]) });
  const [phone, away] = [await pairPhone(host), await pairPhone(host)];
  await ask(phone.chat, "First");
  const restore = await backUp(host);
  await ask(phone.chat, "Lost");
  await show(away.chat, phone.chat.state.conversation);
  const found = (query: string) => phone.link.deliver("conversations.search", { query });
  expect(JSON.stringify(await found("zebra"))).toContain("Zebra");
  away.link.disconnect();

  await restore();
  await eventually(() => texts(phone.chat)).toEqual(["First", "One."]);
  await ask(phone.chat, "Second");
  await away.link.start();
  await eventually(() => texts(away.chat)).toEqual(["First", "One.", "Second", "Giraffe."]);
  expect(JSON.stringify(await found("zebra"))).not.toContain("Zebra");
  expect(JSON.stringify(await found("giraffe"))).toContain("Giraffe");
});

test("Undo of a turn leaves the work of the lost turn that had its number", async () => {
  const write = (path: string) => [call("write_file", { path, content: path }), "Done."];
  const { host, agent } = await startAll(["Hello.", ...write("lost.txt"), ...write("new.txt")]);
  const goOn = () => agent.run("--continue", "--allow", "write_file", "Go on");
  await agent.run("Hi");
  const restore = await backUp(host);
  await goOn();
  await restore();
  await goOn();

  expect(await agent.run("/undo")).toMatchObject({ code: 0 });
  expect(() => readFileSync(join(agent.workspace, "new.txt"))).toThrow("ENOENT");
  expect(readFileSync(join(agent.workspace, "lost.txt"), "utf8")).toBe("lost.txt");
});

test("a checkpoint stays with its own turn, whichever backup is restored", async () => {
  const write = (path: string) => [call("write_file", { path, content: path }), "Done."];
  const neverStarts = [call("run_command", { command: "true", cwd: "missing" }), "Done."];
  const steps = ["Hello.", ...write("first.txt"), ...neverStarts, ...write("third.txt")];
  const { host, agent } = await startAll(steps);
  const goOn = () => agent.run("--continue", "--allow", "write_file,run_command", "Go on");
  const files = () => readdirSync(agent.workspace).filter((name) => name.endsWith(".txt"));
  await agent.run("Hi");
  const restoreEarlier = await backUp(host);
  await goOn();
  const restoreLater = await backUp(host);

  await restoreEarlier();
  await goOn();
  expect((await agent.run("/diff")).stdout).not.toContain("first.txt");
  expect(await agent.run("/undo")).toMatchObject({ code: 1 });
  await restoreEarlier();
  await goOn();
  expect(files()).toEqual(["first.txt", "third.txt"]);

  await restoreLater();
  expect(await agent.run("/undo")).toMatchObject({ code: 0 });
  expect(files()).toEqual(["third.txt"]);
  expect(await agent.run("/redo")).toMatchObject({ code: 0 });
  expect(files()).toEqual(["first.txt", "third.txt"]);
});

test.each([
  ["before its conversation", "no longer has this turn"],
  ["before its turn", "no longer has this turn"],
  ["during its turn", "The host stopped during this turn"],
])("a run fails when a backup from %s is restored", async (when, words) => {
  const { model, host, agent } = await startAll(["Hello.", heldStep("Never.").step]);
  let restore = await backUp(host);
  await agent.run("Hi");
  if (when === "before its turn") restore = await backUp(host);
  const running = agent.start("--json", "--continue", "Go on");
  await running.printed(/"type":"user"/);
  await eventually(() => model.requests).toHaveLength(2);
  if (when === "during its turn") restore = await backUp(host);
  await restore();
  expect(await running.exited).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
});

test("a task that a restore removed can be merged once a later backup is restored", async () => {
  const model = await startModel([call("write_file", { path: "b.txt", content: "new" }), "Done."]);
  const host = await startHost({ model });
  const phone = makeLink("Phone");
  await phone.pair(await host.pair());
  const shop = await makeRepository({ "a.txt": "one\n" });
  await startWorker(host, ["--share", "Phone", "--allow", "write_file", shop]);
  const restoreEarlier = await backUp(host);
  const task = await startTask(phone, "Write b.txt");
  await eventually(task.state).toBe("ready");
  await eventually(task.root).not.toBe("");
  const restoreLater = await backUp(host);

  await restoreEarlier();
  await eventually(() => existsSync(task.root())).toBe(false);
  await restoreLater();
  await eventually(() => task.act("diff").catch(String)).toHaveProperty("changes");
  await task.act("merge");
  expect(readFileSync(join(shop, "b.txt"), "utf8")).toBe("new");
});
