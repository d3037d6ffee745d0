// A real worker, host and git, with a scripted model.

import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { chmod, readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { hasSandbox } from "../../client/workspace/testing/sandbox.ts";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { heldStep } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { dist, launch, makeAgent, startHost } from "../support/programs.ts";
import { startGateway } from "../support/telegram.ts";
import {
  commitFiles,
  type FollowedTask,
  followTask,
  git,
  makeRepository,
  startTask,
  startWorker,
  writeFiles,
} from "../support/worker.ts";

afterEach(cleanUp);

const auto = ["--mode", "auto"];
const writes = (path: string, content: string) => call("write_file", { path, content });
const runs = (command: string) => call("run_command", { command });
const failure = (code: string) => ({ problem: { code } });
const reaches = (task: FollowedTask, state: string) => eventually(task.state).toBe(state);

async function startHome(steps: Step[], args: string[], folder?: string) {
  const shop = folder ?? (await makeRepository({ "a.txt": "one\n", ".gitignore": "node_modules\n*.log\n" }));
  const model = await startModel(steps);
  const host = await startHost({ model });
  const [phone, laptop] = [makeLink("Phone"), await makeAgent()];
  await phone.pair(await host.pair());
  await laptop.run("--name", "laptop", "--connect", await host.pair());
  const worker = await startWorker(host, [...args, "--share", "Phone", "laptop", shop]);
  return { shop, model, host, phone, laptop, worker };
}

test("a task works on a branch of its own, and a merge brings it into a clean checkout", async () => {
  const steps = [writes("été 1.txt", "new\n"), "Done."];
  const { shop, model, host, phone, laptop } = await startHome(steps, [
    ...auto,
    "--allow",
    "run_command(true)",
    "--check",
    "true",
  ]);
  await writeFiles(shop, { "a.txt": "the user's own\n" });

  expect(await laptop.run("--on", "home:shop", "Écris l'été")).toMatchObject({ code: 0, stdout: "Done.\n" });
  const [{ id, task: listed }] = await phone.deliver("conversations.list", {});
  const branch = expect.stringMatching(/^myai\/ecris-l-ete-\w{6}$/);
  expect(listed).toMatchObject({ state: "ready", worker: "home", branch, check: { result: "passed" } });
  expect(git(shop, "show", `${listed.branch}:été 1.txt`)).toBe("new");
  expect(git(shop, "log", "-1", "--format=%s", listed.branch)).toBe("Écris l'été");
  expect(git(shop, "status", "--porcelain")).toBe("M a.txt");
  expect((await host.run("status")).stdout).toContain('Worker "home": serving shop, sent repositories');
  expect((await host.run("devices")).stdout).toMatch(/home +worker/);

  const task = followTask(phone, id);
  const { changes, into } = await task.act("diff");
  expect([into, changes.files]).toEqual([
    "main",
    [{ path: "été 1.txt", kind: "created", diff: expect.stringContaining("+new") }],
  ]);
  await expect(task.act("merge")).rejects.toMatchObject(failure("merge_dirty"));
  await commitFiles(shop, {});

  model.steps.push(writes("b.log", "ignored, but work"), writes("c.txt", "more\n"), "Again.");
  expect(await laptop.run("--continue", "More")).toMatchObject({ code: 0, stdout: "Again.\n" });
  await expect(task.act("merge", { confirm: changes.hash })).rejects.toMatchObject(failure("task_changed"));
  const merged = await task.act("merge", { confirm: (await task.act("diff")).changes.hash });
  expect(await task.act("merge")).toEqual(merged);
  expect(await task.state()).toBe("merged");
  expect(readdirSync(shop).sort()).toEqual([".git", ".gitignore", "a.txt", "c.txt", "été 1.txt"]);
  expect([git(shop, "status", "--porcelain"), git(shop, "branch", "--format=%(refname:short)")]).toEqual([
    "",
    "main",
  ]);
  const [kept, ...others] = readdirSync(dirname(task.root()));
  expect([readdirSync(join(dirname(task.root()), kept)), others]).toEqual([["b.log"], []]);
  expect((await task.act("diff")).changes.files).toHaveLength(2);
  await expect(task.say("And more")).rejects.toMatchObject(failure("task_closed"));
});

test("myai-agent merges its last task, and discards one only with --force", async () => {
  const steps = [writes("b.txt", "b"), "Done.", writes("c.txt", "c"), "Done."];
  const { shop, laptop } = await startHome(steps, auto);
  await laptop.run("--on", "home:shop", "Write b");
  expect(await laptop.run("/merge-task")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Merged into main"),
  });

  await laptop.run("--on", "home:shop", "Write c");
  expect(await laptop.run("/discard-task")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Nothing was discarded.* \/discard-task --force/),
  });
  expect(git(shop, "branch", "--list", "myai/*")).not.toBe("");
  expect(await laptop.run("/discard-task", "--force")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("The work was discarded"),
  });
  expect([git(shop, "branch", "--list", "myai/*"), readdirSync(shop).sort()]).toEqual([
    "",
    [".git", ".gitignore", "a.txt", "b.txt"],
  ]);
});

test("a conflict leaves both sides whole, and a discarded task can be brought back", async () => {
  const { shop, phone } = await startHome([writes("b.txt", "the task's\n"), "Done."], auto);
  const task = await startTask(phone, "Write");
  await reaches(task, "ready");
  await commitFiles(shop, { "b.txt": "the user's\n" });
  const refs = git(shop, "for-each-ref");
  await expect(task.act("merge")).rejects.toMatchObject({
    problem: { code: "merge_conflict", args: { paths: "b.txt" } },
  });
  expect([git(shop, "for-each-ref"), git(shop, "status", "--porcelain")]).toEqual([refs, ""]);
  expect(await readFile(join(task.root(), "b.txt"), "utf8")).toBe("the task's\n");

  const { commit } = await task.act("discard");
  expect([await task.state(), existsSync(task.root())]).toEqual(["discarded", false]);
  expect(git(shop, "for-each-ref", "--format=%(objectname)", "refs/myai/closed")).toBe(commit);
  await expect(task.act("merge")).rejects.toMatchObject(failure("task_closed"));
});

test.runIf(hasSandbox)(
  "a task resolves a conflict itself, and its diff leaves out what it merged",
  async () => {
    const { shop, model, phone } = await startHome([writes("b.txt", "the task's\n"), "Done."], auto);
    const task = await startTask(phone, "Write");
    await reaches(task, "ready");
    await commitFiles(shop, { "b.txt": "the user's\n", "c.txt": "c\n" });
    model.steps.push(
      runs("git -c user.name=T -c user.email=t@example.com merge main; echo both > b.txt"),
      "Done.",
    );
    await task.say("Merge main");
    await reaches(task, "ready");
    expect((await task.act("diff")).changes.files).toMatchObject([{ path: "b.txt", kind: "changed" }]);
    await task.act("merge");
    expect(await readFile(join(shop, "b.txt"), "utf8")).toBe("both\n");
  },
);

test("an approval waits through restarts of the worker and the host, and only a named device answers", async () => {
  const steps = [
    call("read_file", { path: "../../outside.txt" }),
    writes("b.txt", "b"),
    writes("b.txt", "b"),
    "Done.",
  ];
  const { shop, model, host, phone, laptop, worker } = await startHome(steps, []);
  const stranger = makeLink("Tablet");
  await stranger.pair(await host.pair());
  const { stdout, code } = await laptop.run("--on", "home:shop", "--detach", "Write");
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^[\w-]+\n$/)]);
  const task = followTask(phone, stdout.trim());
  await reaches(task, "needs_you");
  expect(model.results()).toEqual([expect.stringContaining("is outside the workspace")]);
  await expect(task.act("merge")).rejects.toMatchObject(failure("task_running"));
  expect(await stranger.deliver("workers.list", {})).toEqual([]);
  for (const refused of [
    followTask(stranger, task.conversation).act("diff"),
    followTask(stranger, task.conversation).say("Hi"),
  ])
    await expect(refused).rejects.toMatchObject(failure("worker_not_shared"));

  await worker.restart("SIGKILL");
  await eventually(() => task.feed.live).toMatchObject({
    workspaceOnline: true,
    calls: [{ approval: { path: "b.txt" } }],
  });
  const before = task.feed.live.calls[0].id;
  await host.restart({}, "SIGKILL");
  await task.allow(({ id }) => id !== before);
  await reaches(task, "ready");
  expect(git(shop, "show", `${await task.branch()}:b.txt`)).toBe("b");
});

test("a turn that ends while the worker is away is committed on its return", async () => {
  const last = heldStep({ text: "Done." });
  const { shop, model, host, phone, worker } = await startHome([writes("b.txt", "b"), last.step], auto);
  const task = await startTask(phone, "Write");
  await eventually(() => model.requests).toHaveLength(2);
  await worker.process.stop("SIGKILL");
  last.release();
  await reaches(task, "ready");
  await startWorker(host, ["--share", "Phone", shop], worker.stateDir);
  const branch = await task.branch();
  await eventually(() => git(shop, "diff", "--name-only", "main", branch)).toBe("b.txt");

  // Deleting the conversation takes the worktree, and leaves the work.
  await phone.deliver("conversations.delete", { id: task.conversation });
  await eventually(() => existsSync(task.root())).toBe(false);
  expect(git(shop, "show", `${branch}:b.txt`)).toBe("b");
});

test("the worker's own git runs no hook and no filter, and commits no new secret", async () => {
  const ran = join(await tempDir(), "ran");
  const script = `#!/bin/sh\necho "$0" >> '${ran}'\ncat\n`;
  const hooks = [
    "pre-commit",
    "post-commit",
    "post-checkout",
    "post-merge",
    "reference-transaction",
    "post-index-change",
  ];
  const files = ["filter.sh", ...hooks.map((name) => `hooks/${name}`)];
  const shop = await makeRepository({
    ".gitattributes": "*.txt filter=tidy\n",
    ...Object.fromEntries(files.map((name) => [name, script])),
  });
  for (const name of files) await chmod(join(shop, name), 0o755);
  await commitFiles(shop, {});
  git(shop, "config", "filter.tidy.clean", "./filter.sh");
  git(shop, "config", "filter.tidy.smudge", "./filter.sh");
  git(shop, "config", "core.hooksPath", "hooks");
  const last = heldStep({ text: "Done." });
  const { model, phone } = await startHome([writes("b.txt", "b"), last.step], auto, shop);
  const task = await startTask(phone, "Write");
  await eventually(() => [model.requests.length, task.root() !== ""]).toEqual([2, true]);
  await writeFiles(task.root(), { ".env": "PASSWORD=hunter2\n" });
  last.release();
  await reaches(task, "ready");
  await eventually(() => task.feed.events.at(-2)).toMatchObject({
    code: "task_left_out",
    args: { paths: ".env" },
  });
  await task.act("merge");
  expect([
    readdirSync(shop).includes(".env"),
    readFileSync(join(shop, "b.txt"), "utf8"),
    existsSync(ran),
  ]).toEqual([false, "b", false]);
});

test.runIf(hasSandbox)(
  "set-up runs once before the first command, confined, and without it the task says what is missing",
  async () => {
    const steps = [
      "Nothing.",
      runs("cat node_modules/count"),
      runs(
        "git branch --force other HEAD; git update-ref -d refs/heads/main; git commit --allow-empty -qm own",
      ),
      "Done.",
    ];
    const { shop, model, phone, worker } = await startHome(steps, auto);
    await writeFiles(shop, { "node_modules/count": "" });
    git(shop, "config", "user.name", "Tester");
    git(shop, "config", "user.email", "tester@example.com");
    const bare = await startTask(phone, "Look");
    await reaches(bare, "ready");
    await eventually(() => bare.feed.events[1]).toMatchObject({ missing: ["node_modules"] });
    expect(JSON.stringify(model.requests[0].messages)).toContain("lacks node_modules");

    const setUp = `mkdir -p node_modules; echo installed >> node_modules/count; touch '${shop}/escaped' 2>/dev/null; true`;
    await worker.restart("SIGTERM", [...auto, "--setup", setUp, "--share", "Phone", shop]);
    const task = await startTask(phone, "Run");
    await reaches(task, "ready");
    expect(model.results()[0]).toMatch(/^installed\n/);
    expect(await readFile(join(task.root(), "node_modules/count"), "utf8")).toBe("installed\n");
    expect(existsSync(join(shop, "escaped"))).toBe(false);
    // A task's commands can commit, and can move no branch of the user's.
    expect(git(shop, "log", "-1", "--format=%s", await task.branch())).toBe("own");
    expect(git(shop, "branch", "--list", "main", "other")).toBe("* main");
  },
);

test("a task follows its folder's uncommitted rules, and its branch follows an Undo", async () => {
  const steps = [call("read_file", { path: "a.txt" }), writes("b.txt", "b"), "Done."];
  const { shop, model, phone, laptop } = await startHome(steps, auto);
  const settings = JSON.stringify({ permissions: { deny: ["Read(a.txt)"] } });
  await writeFiles(shop, { ".claude/settings.local.json": settings });
  const task = await startTask(phone, "Write");
  await reaches(task, "ready");
  expect(model.results()).toEqual([expect.stringContaining("Refused"), "Created b.txt."]);
  const branch = await task.branch();
  expect(git(shop, "diff", "--name-only", "main", branch)).toBe("b.txt");
  expect((await laptop.run("--resume", task.conversation, "/undo")).code).toBe(0);
  expect(git(shop, "diff", "--name-only", "main", branch)).toBe("");

  await writeFiles(shop, { ".claude/settings.local.json": "<<<<<<< HEAD" });
  model.steps.push(call("read_file", { path: "a.txt" }), "Done.");
  await laptop.run("--resume", task.conversation, "Read");
  expect(model.results().at(-1)).toContain("cannot be read, so every tool is shut");
});

test("--check holds in a task and grants nothing, and --mode says what it cannot do", async () => {
  const steps = [writes("b.txt", "b"), "Done."];
  const args = ["--allow", "write_file,run_command(test *)", "--check", "true"];
  const { shop, model, phone, laptop, worker } = await startHome(steps, args);
  model.otherwise = "I cannot.";
  const failed = await laptop.run("--on", "home:shop", "--mode", "auto", "--check", "test -f c.txt", "Write");
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("not in auto mode") });
  const [{ id }] = await phone.deliver("conversations.list", {});
  const task = followTask(phone, id);
  expect(await task.listed()).toMatchObject({ state: "failed", ending: "check_failed" });

  model.steps.push(writes("c.txt", "c"), "Done.");
  await task.say("Try again");
  await eventually(task.listed).toMatchObject({ check: { command: "test -f c.txt", result: "passed" } });
  expect((await laptop.run("--check", "touch d.txt", "/continue")).stderr).toContain("only with a message");
  model.steps.push(writes("e.txt", "e"), "Done.");
  const running = laptop.run("--continue", "--check", "touch d.txt", "More");
  await task.allow(({ approval }) => approval.command === "touch d.txt");
  expect((await running).code).toBe(0);

  await worker.restart("SIGTERM", [...auto, "--share", "laptop", shop]);
  expect((await laptop.run("--on", "home:shop", "--mode", "ask", "Hi")).stderr).toContain("in auto mode");
  const quiet = await laptop.run("--on", "home:shop", "--mode", "auto", "Hi");
  expect(quiet).toMatchObject({ code: 0, stderr: expect.not.stringContaining("auto mode") });
});

test("an approved plan goes on in the worker's auto mode, unless ask was chosen before the plan", async () => {
  const { shop, model, phone, laptop, worker } = await startHome(
    ["The plan.", writes("b.txt", "b"), "Done."],
    auto,
  );
  await laptop.run("--on", "home:shop", "--mode", "plan", "Write");
  await worker.restart();
  expect(await laptop.run("--continue", "/approve")).toMatchObject({ code: 0, stdout: "Done.\n" });
  const [{ id }] = await phone.deliver("conversations.list", {});
  const task = followTask(phone, id);
  expect(git(shop, "show", `${await task.branch()}:b.txt`)).toBe("b");
  await eventually(() => task.feed.live.mode).toBe("auto");

  model.steps.push("Another plan.", writes("c.txt", "c"), "Done.");
  await phone.deliver("mode.set", { conversation: id, mode: "ask" });
  await laptop.run("--continue", "--mode", "plan", "Write more");
  const approving = laptop.run("--continue", "/approve");
  await task.allow(({ approval }) => approval.path === "c.txt");
  expect((await approving).code).toBe(0);
});

test("a folder that was served before may be missing, and its task goes on once the folder is back", async () => {
  const { shop, model, phone, worker } = await startHome(["Hello."], auto);
  const task = await startTask(phone, "Hi");
  await reaches(task, "ready");
  await worker.process.stop();
  renameSync(shop, `${shop} away`);
  const notes = await makeRepository({ "n.txt": "" }, "notes");
  const { process } = await worker.restart("SIGTERM", [...auto, "--share", "Phone", shop, notes]);
  expect(process.stdout).toMatch(/shop is missing.*is serving notes, sent/s);

  model.steps.push(writes("b.txt", "b"), "Done.");
  renameSync(`${shop} away`, shop);
  await process.printed(/shop is back/);
  await task.say("Write");
  await reaches(task, "ready");
  expect(git(shop, "show", `${await task.branch()}:b.txt`)).toBe("b");
});

test("a script is told of each thing that its task waits for", async () => {
  const questions = [{ question: "Which?", options: [{ label: "A" }, { label: "B" }] }];
  const { phone, laptop, worker } = await startHome(
    [writes("b.txt", "b"), call("ask_user", { questions })],
    [],
  );
  const running = laptop.start("--on", "home:shop", "Write");
  await running.printed(/waits for an approval/);
  const [{ id }] = await phone.deliver("conversations.list", {});
  await followTask(phone, id).allow(() => true);
  await running.printed(/has asked a question/);
  expect(running.stderr).not.toContain("not connected");
  await worker.process.stop();
  await running.printed(/The worker is not connected/);
});

test("a folder without git runs one task at a time, in place, and a discard undoes it", async () => {
  const notes = await tempDir({ "a.txt": "one\n" });
  const last = heldStep({ text: "Done." });
  const { model, phone } = await startHome([writes("b.txt", "b"), last.step], auto, notes);
  const task = await startTask(phone, "Write", basename(notes));
  await eventually(() => model.requests).toHaveLength(2);
  await expect(startTask(phone, "Another", basename(notes))).rejects.toMatchObject(failure("folder_busy"));
  last.release();
  await reaches(task, "ready");
  expect([await task.branch(), readdirSync(notes)]).toEqual(["", ["a.txt", "b.txt"]]);
  expect((await task.act("diff")).changes.files).toMatchObject([{ path: "b.txt" }]);
  await task.act("discard");
  expect([await task.state(), readdirSync(notes)]).toEqual(["discarded", ["a.txt"]]);
});

test("a task has the accepted rules and the index of its folder, which may be inside a repository", async () => {
  const settings = JSON.stringify({ permissions: { allow: ["Write"] } });
  const top = await makeRepository({
    "web/.claude/settings.json": settings,
    "web/vat.md": "The zebra rate is nine.\n",
  });
  const web = join(top, "web");
  const steps = [call("search_codebase", { query: "zebra rate" }), writes("b.txt", "b"), "Done."];
  const { model, phone, worker } = await startHome(steps, [], web);
  const atHome = (...args: string[]) =>
    launch(dist("myai-agent"), ["--state-dir", worker.stateDir, ...args], { cwd: web }).exited;
  await atHome(/\/trust [0-9a-f]+/.exec((await atHome("/trust")).stdout)[0]);
  await atHome("--attach", ".");

  const task = await startTask(phone, "Write", "web");
  await reaches(task, "ready");
  expect(model.results()).toEqual([expect.stringContaining("zebra rate is nine"), "Created b.txt."]);
  expect((await task.act("diff", { path: "b.txt" })).changes.files).toMatchObject([{ path: "b.txt" }]);
  expect(git(top, "diff", "--name-only", "main", await task.branch())).toBe("web/b.txt");
});

test("serve and --on name what is wrong", async () => {
  const { shop, host, laptop, worker } = await startHome([], []);
  const fresh = join(await tempDir(), "state");
  const serve = (stateDir: string, ...args: string[]) =>
    launch(dist("myai-agent"), ["--state-dir", stateDir, "serve", "--host-state-dir", host.stateDir, ...args])
      .exited;
  for (const [exited, reason] of [
    [serve(fresh, shop), "--share"],
    [serve(fresh, "--share", "Phone", "--mode", "auto", "nowhere"), "nowhere"],
    [
      serve(fresh, "--share", "Fone", shop),
      '"Fone" is neither a paired device nor a folder. The devices are: "Phone"',
    ],
    [serve(worker.stateDir, "--share", "Phone"), "Another worker is running"],
    [laptop.run("--on", "away:shop", "Hi"), 'No worker named "away" serves this device. These do: "home".'],
    [laptop.run("--on", "home:shed", "Hi"), "It serves: shop."],
    [laptop.run("--detach", "Hi"), "--detach goes with --on."],
  ] as const)
    expect(await exited).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
});

test.runIf(process.platform === "linux" && hasSandbox)(
  "service install pairs, and gives systemd a command that serves",
  async () => {
    const { shop, host, worker } = await startHome([], ["--check", "echo 100% $HOME"]);
    await worker.process.stop();
    const home = await tempDir({
      systemctl: '#!/bin/sh\necho "$@" >> "$HOME/calls"\n',
      loginctl: "#!/bin/sh\n",
    });
    for (const name of ["systemctl", "loginctl"]) await chmod(join(home, name), 0o755);
    const env = { HOME: home, PATH: `${home}:${process.env.PATH}` };
    // Root's service would go to /etc, so the program runs as an ordinary user.
    const asUser = ["--map-user=1000", "--map-group=1000", dist("myai-agent")];
    const service = (verb: string) =>
      launch("unshare", [...asUser, "service", verb, "--state-dir", worker.stateDir], { env }).exited;
    expect(await service("install")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("It starts at boot."),
    });

    const file = join(home, ".config/systemd/user/myai-agent.service");
    const quoted = /^ExecStart=(.*)$/m.exec(await readFile(file, "utf8"))[1].match(/"(\\.|[^"])*"/g);
    expect(quoted).toContain('"--check=echo 100%% $$HOME"');
    const [program, ...args] = quoted.map((word) => JSON.parse(word));
    await launch(program, args).printed(/is serving shop, sent repositories to "Phone", "laptop"/);
    expect((await host.json("status")).workers[0].folders[0].folder).toBe(shop);

    expect((await service("uninstall")).code).toBe(0);
    expect(existsSync(file)).toBe(false);
    expect(await readFile(join(home, "calls"), "utf8")).toMatch(
      /--user enable myai-agent.*--user restart .*--user disable --now/s,
    );
  },
);

test("Telegram starts a task through the same sharing, approves it, reads its diff and merges it", async () => {
  const { telegram, host } = await startGateway(
    [writes("b.txt", "from Telegram\n"), "Done."],
    "approvals = true",
  );
  const shop = await makeRepository({ "a.txt": "one\n" });
  await startWorker(host, ["--share", "Telegram", shop]);
  await telegram.write("/new shop");
  await telegram.write("Write");
  await telegram.read("home runs this task on the branch myai/write-");
  await telegram.press(await telegram.read("Allow this change?"), "Allow once");
  await telegram.read("Changed: b.txt");
  await telegram.write("/task");
  await telegram.press(await telegram.read("+from Telegram"), "Merge");
  await telegram.read("The task is merged.");
  expect(await readFile(join(shop, "b.txt"), "utf8")).toBe("from Telegram\n");
});
