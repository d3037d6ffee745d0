// A real laptop, host and worker, with a scripted model.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { dummyToken } from "../../client/workspace/testing/secrets.ts";
import { cleanUp } from "../support/cleanup.ts";
import { approvalOn, ask, heldStep, pairPhone } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { makeLink } from "../support/link.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { dist, makeAgent, startHost } from "../support/programs.ts";
import { keys, openTerminal } from "../support/terminal.ts";
import { commitFiles, git, makeRepository, startWorker, writeFiles } from "../support/worker.ts";

afterEach(cleanUp);

const writes = (path: string, content: string) => call("write_file", { path, content });
const edits = (path: string, from: string, to: string) =>
  call("edit_file", { path, old_string: from, new_string: to });
const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");

async function startAgent(steps: Step[], folders: string[] = []) {
  const model = await startModel(steps);
  const host = await startHost({ model });
  const agent = await makeAgent();
  git(agent.workspace, "init", "--quiet");
  await commitFiles(agent.workspace, { "a.txt": "one\n", ".env": `TOKEN=${dummyToken}\n` });
  await agent.run("--name", "laptop", "--connect", await host.pair());
  const worker = await startWorker(host, ["--mode", "auto", "--share", "laptop", ...folders]);
  return { model, host, agent, worker, folder: agent.workspace };
}

async function startChat(steps: Step[]) {
  const model = await startModel(steps);
  const host = await startHost({ model });
  const laptop = await startLaptop(await host.pair(), { "a.txt": "one\n" });
  git(laptop.folder, "init", "--quiet");
  await commitFiles(laptop.folder, {});
  const phone = await pairPhone(host);
  const worker = await startWorker(host, ["--mode", "auto", "--share", "Laptop", "Phone"]);
  const told = () => laptop.notices.map(({ text }) => text).join("\n");
  return { model, host, laptop, chat: laptop.chat, phone, worker, told };
}

test("--on sends the repository, /fetch changes no file, and /undo takes /apply back", async () => {
  const { agent, folder, host, model } = await startAgent([
    call("read_file", { path: "draft.txt" }),
    edits("a.txt", "one", "two"),
    "Done.",
  ]);
  await writeFiles(folder, {
    "draft.txt": "an uncommitted draft\n",
    "unread.txt": "never read by the model\n",
  });
  const sent = await agent.run("--on", "home", "Count on");
  expect(sent).toMatchObject({
    code: 0,
    stdout: "Done.\n",
    stderr: expect.stringContaining("Not sent, as secrets: .env."),
  });
  expect(model.requests[1].messages.at(-1).content).toContain("an uncommitted draft");
  expect(
    readdirSync(host.stateDir, { recursive: true }).filter((name) => /pack|upload.+/.test(name)),
  ).toEqual([]);

  const fetched = await agent.run("/fetch");
  expect(fetched).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("-one\n+two\n"),
    stderr: expect.stringContaining("/apply"),
  });
  const branch = git(folder, "branch", "--list", "myai/*");
  expect([git(folder, "show", `${branch}:a.txt`), read(folder, "a.txt")]).toEqual(["two", "one\n"]);

  for (const [command, content] of [
    ["/apply", "two\n"],
    ["/undo", "one\n"],
    ["/redo", "two\n"],
    ["/undo", "one\n"],
    ["/apply", "two\n"],
  ]) {
    expect(await agent.run(command), command).toMatchObject({ code: 0 });
    expect(read(folder, "a.txt"), command).toBe(content);
  }
  expect((await agent.run("/fetch")).stdout).toContain("already have all");
  expect((await agent.run("--continue", "More")).stderr).toContain("This task was merged");
});

test("--continue --on moves a conversation, and a refusal leaves it on the laptop", async () => {
  const { agent, folder, model } = await startAgent([writes("here.txt", "laptop\n"), "First."]);
  await agent.run("--mode", "auto", "Begin");
  expect(await agent.run("/fetch")).toMatchObject({ code: 1, stderr: expect.stringContaining("not a task") });
  await writeFiles(folder, { ".gitattributes": "a.txt filter=lfs" });
  expect(await agent.run("--continue", "--on", "home", "Go on")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a.txt is stored with Git LFS"),
  });
  expect(model.requests).toHaveLength(2);

  await writeFiles(folder, { ".gitattributes": "" });
  model.steps.push(edits("here.txt", "laptop", "home"), "Second.");
  expect(await agent.run("--continue", "--on", "home", "Go on")).toMatchObject({
    code: 0,
    stdout: "Second.\n",
  });
  await writeFiles(folder, { "here.txt": "mine\n" });
  await agent.run("/fetch");
  expect(await agent.run("/apply")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("conflict markers"),
  });
  expect(read(folder, "here.txt")).toMatch(/^<{7} yours\nmine\n={7}\nhome\n>{7} myai\//);
});

test("/fetch brings a task of a served folder into another clone, while the task still works", async () => {
  const shop = await makeRepository({ "b.txt": "one\n" });
  const held = heldStep("Done.");
  const { agent, model } = await startAgent([edits("b.txt", "one", "two"), held.step], [shop]);
  git(agent.workspace, "clone", "--quiet", shop, "clone");
  const inClone = ["--workspace", join(agent.workspace, "clone")];
  await agent.run(...inClone, "--on", "home:shop", "--detach", "Count on");
  await eventually(() => model.requests).toHaveLength(2);
  expect(await agent.run(...inClone, "/fetch")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/still working[\s\S]*\+two/),
  });
  const branches = (folder: string) => git(folder, "for-each-ref", "refs/heads/myai");
  expect(branches(inClone[1])).toBe(branches(shop));
  held.release();
});

test("/fetch gives no file of a served folder that its rules deny", async () => {
  const rules = JSON.stringify({ permissions: { deny: ["Read(./pay.csv)"] } });
  const shop = await makeRepository({ ".claude/settings.json": rules, "pay.csv": "salaries" });
  const { agent, folder } = await startAgent(["Done."], [shop]);
  await agent.run("--on", "home:shop", "Hello");
  expect(await agent.run("/fetch")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("holds pay.csv"),
  });
  expect(git(folder, "cat-file", "--batch-all-objects", "--batch")).not.toContain("salaries");
});

test("a turn whose client was killed goes on at home, and the terminal chat brings it back", async () => {
  const held = heldStep("Never said.");
  const { agent, folder, model } = await startAgent([held.step, edits("a.txt", "one", "two"), "Done."]);
  const first = agent.start("Count on");
  await eventually(() => model.requests).toHaveLength(1);
  await eventually(() => readdirSync(join(agent.stateDir, "conversations"))).toEqual([
    expect.stringMatching(/^\w+$/),
  ]);
  await first.stop("SIGKILL");
  expect(await agent.run("--continue", "--on", "home")).toMatchObject({ code: 0, stdout: "Done.\n" });

  const terminal = await openTerminal([dist("myai-agent"), "--state-dir", agent.stateDir, "--continue"], {
    cwd: folder,
  });
  await terminal.answer("Bring back", "/fetch");
  await terminal.answer("/fetch", keys.enter);
  await terminal.shows("Apply this work to your files?");
  expect(read(folder, "a.txt")).toBe("one\n");
  terminal.type("y");
  await terminal.shows("Applied the task’s changes to 1 file.");
  expect(read(folder, "a.txt")).toBe("two\n");
});

test("a turn that waits for an approval moves, and ends at home after the laptop has gone", async () => {
  const { model, laptop, chat, phone, told } = await startChat([
    writes("here.txt", "laptop\n"),
    writes("asked.txt", "x\n"),
  ]);
  await chat.dispatch({ type: "send", text: "Do it all" });
  const { call: first } = await approvalOn(chat);
  laptop.workspace.approvals.answer(first, { choice: "once" });
  await eventually(() => chat.state.approvals[0]?.approval.path).toBe("asked.txt");
  const held = heldStep(edits("here.txt", "laptop", "home"));
  model.steps.push(held.step, "Done.");
  await chat.dispatch({ type: "sendHome" });
  expect(told()).toContain("is now a task on home");

  laptop.link.disconnect();
  held.release();
  await eventually(() => phone.chat.state.conversations[0]?.task?.state).toBe("ready");
  const back = (await laptop.reload()).chat;
  await eventually(() => back.state.task?.state).toBe("ready");
  await eventually(() => back.state.loading).toBe(false);
  await back.dispatch({ type: "bringBack" });
  expect(back.state.fetched).toMatchObject({ files: [{ path: "here.txt", kind: "changed" }], applicable: 1 });
  await back.dispatch({ type: "applyTask" });
  expect([read(laptop.folder, "here.txt"), readdirSync(laptop.folder).includes("asked.txt")]).toEqual([
    "home\n",
    false,
  ]);
  await eventually(() => back.state.task?.state).toBe("merged");

  // The laptop still has the checkpoint of what the turn did before it moved.
  for (const scope of [{}, { number: 1 }]) {
    await back.dispatch({ type: "undo", ...scope });
    await back.dispatch({ type: "confirmRestore", files: true, overwrite: false, conversation: false });
  }
  expect(git(laptop.folder, "status", "--porcelain")).toBe("");
});

test("a new chat goes home with its first message, and a task that has done more since the fetch stays open", async () => {
  const { model, laptop, chat, worker, told } = await startChat([
    edits("a.txt", "typed later", "two"),
    "Done.",
  ]);
  await chat.dispatch({ type: "send", text: "/home nowhere" });
  expect(told()).toContain("The workers are: home");
  await chat.dispatch({ type: "send", text: "/home" });
  await writeFiles(laptop.folder, { "a.txt": "typed later\n" });
  await ask(chat, "Count on");
  expect(chat.state.draft).toBe("");
  await chat.dispatch({ type: "bringBack" });
  model.steps.push(writes("more.txt", "more\n"), "Again.");
  await ask(chat, "More");
  await chat.dispatch({ type: "applyTask" });
  expect(read(laptop.folder, "a.txt")).toBe("two\n");
  expect((await laptop.link.request("conversations.list", {}))[0].task?.state).toBe("ready");

  await worker.process.stop();
  await chat.dispatch({ type: "new" });
  await chat.dispatch({ type: "sendHome" });
  expect(laptop.notices.at(-1)?.text).toMatch(/not connected|No worker/);
});

test("a conversation that plans still only plans at home", async () => {
  const held = heldStep("Never said.");
  const { model, chat, laptop } = await startChat([held.step, writes("planned.txt", "x"), "The plan."]);
  await chat.dispatch({ type: "send", text: "/plan Think it over" });
  await eventually(() => model.requests).toHaveLength(1);
  await chat.dispatch({ type: "sendHome" });
  await eventually(() => chat.state.task?.state).toBe("needs_you");
  await chat.dispatch({ type: "bringBack" });
  expect([chat.state.fetched?.files, laptop.notices.filter(({ level }) => level === "error")]).toEqual([
    [],
    [],
  ]);
});

test.each(["home", "home:shop"])("the terminal chat's --mode plan holds with --on %s", async (on) => {
  const shop = await makeRepository({ "a.txt": "one\n" });
  const { agent, folder, model } = await startAgent([writes("b.txt", "b"), "The plan."], [shop]);
  const command = [dist("myai-agent"), "--state-dir", agent.stateDir, "--mode", "plan", "--on", on];
  const terminal = await openTerminal(command, { cwd: folder });
  await terminal.answer("Connected", "Think");
  await terminal.shows("Think");
  // The chat keeps a message in its field until it has found the worker.
  await eventually(() => {
    if (model.requests.length === 0) terminal.type(keys.enter);
    return model.requests[1]?.messages.at(-1)?.content;
  }).toContain("this is plan mode");
});

test("a device that the worker does not serve can neither send nor fetch", async () => {
  const { host, chat, laptop } = await startChat(["Done."]);
  await chat.dispatch({ type: "sendHome" });
  await ask(chat, "Hello");
  const [{ inbox }] = await laptop.link.request("workers.list", {});
  const other = makeLink("Other");
  await other.pair(await host.pair());
  const pack = { inbox, repository: "repository", commit: "1".repeat(40), checksum: "", size: 1, offset: 0 };
  await expect(other.request("pack.send", pack)).rejects.toMatchObject({ problem: { code: "not_shared" } });
  const { conversation } = chat.state;
  await expect(other.request("pack.fetch", { conversation })).rejects.toMatchObject({
    problem: { code: "worker_not_shared" },
  });
  await expect(laptop.link.request("pack.fetch", { conversation, commit: "--all" })).rejects.toThrow(
    /malformed/,
  );
});
