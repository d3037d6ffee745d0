// Backups, a damaged database, a full disk and old indexes, through the real programs.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, expect, test } from "vitest";
import { holdsSecret } from "../../client/workspace/secrets/content.ts";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, startModel } from "../support/model.ts";
import { dist, type Host, launch, makeAgent, startAll, startHost } from "../support/programs.ts";

afterEach(cleanUp);

const relay = (stateDir: string, ...args: string[]) =>
  launch(dist("myai-relay"), [...args, "--state-dir", stateDir]).exited;
const failing = (words: string) => ({ code: 1, stderr: expect.stringContaining(words) });
const keptFolder = (stateDir: string, prefix: string) =>
  join(stateDir, readdirSync(stateDir).find((name) => name.startsWith(prefix)) ?? "none");

async function pairPhone(host: Host, name = "Phone") {
  const link = makeLink(name);
  await link.pair(await host.pair());
  const titles = async () => (await link.deliver("conversations.list", {})).map(({ title }) => title);
  return { link, titles };
}

test("a running host is backed up and restored, keeps what was replaced, and gives no right back", async () => {
  const { model, host, agent } = await startAll(["One.", "Two.", "Three."]);
  const [phone, stolen] = [await pairPhone(host), await pairPhone(host, "Stolen")];
  const unused = await host.pair();
  await agent.run("Before");
  const folder = join(await tempDir({ "mes sauvegardes é/other": "" }), "mes sauvegardes é");
  expect(await host.run("backup", folder)).toMatchObject({ code: 0 });
  const backup = keptFolder(folder, "myai-relay-");
  expect(statSync(backup).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder)).toHaveLength(2);

  await agent.run("After");
  const { id } = (await host.json("devices")).find(({ name }) => name === "Stolen");
  await host.run("devices", "revoke", id);
  expect(await host.run("restore", backup)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("running again"),
  });
  expect(await phone.titles()).toEqual(["Before"]);
  expect(stolen.link.state.kind).toBe("refused");
  expect(await host.json("devices")).not.toContainEqual(expect.objectContaining({ id }));
  await expect(makeLink("Late").pair(unused)).rejects.toThrow("does not know");

  expect(await host.run("restore", keptFolder(host.stateDir, "replaced-"))).toMatchObject({ code: 0 });
  expect(await phone.titles()).toEqual(["After", "Before"]);
  expect(await agent.run("--continue", "More")).toMatchObject({ code: 0, stdout: "Three.\n" });
  expect(model.requests[2]?.messages.at(-2)?.content).toBe("Two.");
});

test("a backup of an older format moves a host to another machine, with all that was stored", async () => {
  const fixture = fileURLToPath(new URL("../testdata/format-1", import.meta.url));
  const read = (name: string) => readFileSync(join(fixture, name), "utf8");
  const [old, backup] = [await tempDir({ "tunnels/ssh_key": "k", "cache/pdf/x": "" }), await tempDir()];
  await cp(join(fixture, "host"), old, { recursive: true });
  await relay(old, "backup", join(backup, "b.zip"));
  const stateDir = join(await tempDir(), "new");
  expect(await relay(stateDir, "restore", join(backup, "b.zip"))).toMatchObject({ code: 0 });

  const plainFiles = (readdirSync(old, { recursive: true }) as string[]).filter(
    (name) => statSync(join(old, name)).isFile() && !/\.db|\.segment|\.lock|^cache/.test(name),
  );
  expect(plainFiles).toContainEqual(expect.stringMatching(/^attachments/));
  for (const name of plainFiles) {
    expect(readFileSync(join(stateDir, name))).toEqual(readFileSync(join(old, name)));
    expect(statSync(join(stateDir, name)).mode & 0o777).toBe(0o600);
  }
  expect(existsSync(join(stateDir, "cache"))).toBe(false);
  const expected = JSON.parse(read("expected.json"));
  const host = await startHost({ model: await startModel(), stateDir });
  const laptop = makeLink("laptop", read("laptop.json").replaceAll(expected.address, host.url));
  await laptop.start();
  expect(await laptop.deliver("conversations.list", {})).toMatchObject(expected.conversations);
  expect(await laptop.deliver("codebase.get", { workspace: expected.workspace })).toMatchObject(
    expected.project,
  );
});

test("a bad backup, or a bad place for one, is named and changes nothing", async () => {
  const host = await startHost({ model: await startModel() });
  const folder = await tempDir({ "notes.txt": "mine" });
  const path = (name: string) => join(folder, name);
  await host.run("backup", path("good.zip"));
  const good = readFileSync(path("good.zip"));
  writeFileSync(path("cut.zip"), good.subarray(0, good.length / 2));
  writeFileSync(path("changed.zip"), Buffer.from(good).fill(7, 200, 220));
  writeFileSync(join(host.stateDir, "config.toml"), "model = =");
  await host.run("backup", path("typo.zip"));
  execFileSync("mkfifo", [path("pipe.zip")]);
  const refusals = [
    [["backup"], "where the backup goes"],
    [["backup", path("notes.txt")], "replaces nothing"],
    [["backup", path("none/b.zip")], "cannot be used"],
    [["backup", host.stateDir], "would be lost with it"],
    [["restore", path("none.zip")], "no such file"],
    [["restore", path("notes.txt")], "not a whole backup"],
    [["restore", path("cut.zip")], "not a whole backup"],
    [["restore", path("changed.zip")], "relay.db is damaged"],
    [["restore", path("pipe.zip")], "is a pipe"],
    [["restore", folder], "not a whole backup"],
    [["restore", path("typo.zip")], "line 1 of config.toml"],
  ] as const;
  for (const [args, words] of refusals) expect(await host.run(...args)).toMatchObject(failing(words));
  expect(await relay(path("none"), "backup", folder)).toMatchObject(failing("No host has run"));
  expect(readFileSync(path("notes.txt"), "utf8")).toBe("mine");
  expect(host.process.stdout).not.toContain("Paused");
  expect(readdirSync(host.stateDir).join()).not.toMatch(/replaced|staging/);
  rmSync(join(host.stateDir, "host.key"));
  expect(await host.run("backup", folder)).toMatchObject(failing("keys cannot be read"));
});

/** Stops the host, and puts zeros in each page of its database that holds one of some texts. */
async function losePages(host: Host, ...texts: string[]) {
  await host.process.stop();
  const path = join(host.stateDir, "relay.db");
  const database = readFileSync(path);
  for (let at = 0; at < database.length; at += 4096) {
    const page = database.subarray(at, at + 4096);
    if (texts.some((text) => page.includes(text))) page.fill(0);
  }
  writeFileSync(path, database);
  return database;
}

test("a damaged conversation is named everywhere, and goes on after a repair of the running host", async () => {
  const long = (word: string) => `${word} ${[...Array(700).keys()].join(" ")}`;
  const { model, host, agent } = await startAll([long("first"), long("second"), long("third"), "Fourth."]);
  for (const args of [["Begin"], ["--continue", "Next"], ["--continue", "Last"]]) await agent.run(...args);
  expect((await host.run("doctor")).stdout).toMatch(/ok +database/);
  const damaged = await losePages(host, '"type":"start"');
  const again = await host.restart();

  expect(await agent.run("--continue", "More")).toMatchObject(failing("myai-relay repair"));
  expect(await again.run("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/FAIL +database .*myai-relay repair/),
  });
  expect(await again.run("backup", await tempDir())).toMatchObject(failing("myai-relay repair"));
  const repair = await again.run("repair");
  expect(repair).toMatchObject({ code: 0, stdout: expect.stringContaining("missing from: Begin") });

  const original = readFileSync(join(keptFolder(host.stateDir, "damaged-"), "relay.db"));
  expect(original.length).toBe(damaged.length);
  expect((await again.run("doctor")).stdout).toMatch(/ok +database/);
  expect(await agent.run("--continue", "More")).toMatchObject({ code: 0, stdout: "Fourth.\n" });
  expect(model.requests[3]?.messages.at(-2)?.content).toBe(long("third"));
  expect(model.requests[3]?.tools?.length).toBeGreaterThan(5);
});

test("a database without its header stops the host with the way out, and loses nothing", async () => {
  const { host, agent } = await startAll(["One.", "Two."]);
  await agent.run("Begin");
  const damaged = await losePages(host, "SQLite format 3");
  await expect(host.restart()).rejects.toThrow(/database is damaged .*myai-relay repair/);
  expect((await host.run("repair")).stdout).toContain("Conversations: 1. Paired devices: 1.");
  expect(readFileSync(join(keptFolder(host.stateDir, "damaged-"), "relay.db")).equals(damaged)).toBe(true);
  await host.restart();
  expect(await agent.run("--continue", "More")).toMatchObject({ code: 0, stdout: "Two.\n" });
});

test("a backup in a workspace is a secret, whatever its name", async () => {
  const { host, agent } = await startAll([]);
  const backup = join(agent.workspace, "june.zip");
  await host.run("backup", backup);
  expect(holdsSecret(readFileSync(backup))).toBe(true);
});

test("an emptied database stops the host with the way out, and its journal is kept", async () => {
  const { host, agent } = await startAll(["One.", "Two."]);
  await agent.run("Begin");
  const backup = join(await tempDir(), "relay.zip");
  await host.run("backup", backup);
  await host.process.stop();
  writeFileSync(join(host.stateDir, "relay.db"), "");
  writeFileSync(join(host.stateDir, "relay.db-wal"), "the last changes");

  await expect(host.restart()).rejects.toThrow(/database is damaged \(it is empty.*myai-relay restore/);
  expect((await host.run("doctor")).stdout).toMatch(/FAIL +database .*it is empty/);
  expect(readFileSync(join(host.stateDir, "relay.db-wal"), "utf8")).toBe("the last changes");
  expect(await host.run("restore", backup)).toMatchObject({ code: 0 });
  await host.restart();
  expect(await agent.run("--continue", "More")).toMatchObject({ code: 0, stdout: "Two.\n" });
});

const ownMounts = ["--user", "--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...ownMounts, "mount", "-t", "tmpfs", "none", "/mnt"]).status === 0;

test.skipIf(!canMount)("on a full disk the host starts and deletes, and then says what to free", async () => {
  const mountPoint = await tempDir();
  const mount = 'mount -t tmpfs -o size=12m none "$0" && echo mounted && exec cat';
  const holder = launch("unshare", [...ownMounts, "sh", "-c", mount, mountPoint]);
  await holder.printed(/mounted/);
  const small = `/proc/${holder.child.pid}/root${mountPoint}`;
  const stateDir = join(mountPoint, "state");
  const inside = (...args: string[]) =>
    launch("nsenter", [
      ...[`--target=${holder.child.pid}`, "--user", "--mount", "--preserve-credentials"],
      ...[dist("myai-relay"), ...args, "--state-dir", stateDir],
    ]);
  const model = await startModel(["Hello."]);
  const serve = (port = "0") =>
    inside("--tunnels", "none", "--ollama", model.url, "--listen", `127.0.0.1:${port}`);
  const fill = (name: string) =>
    expect(() => writeFileSync(join(small, name), Buffer.alloc(12 << 20, 1))).toThrow("ENOSPC");

  const first = serve();
  const [, port] = await first.printed(/listening on \S+:(\d+)\./);
  const { link } = JSON.parse((await inside("pair", "--json").exited).stdout);
  const agent = await makeAgent();
  await agent.run("--connect", link, "Hi");
  const pairing = readFileSync(join(agent.stateDir, "credentials.json"), "utf8");
  await first.stop();

  fill("model");
  expect(await inside("backup", await tempDir()).exited).toMatchObject({ code: 0 });
  expect((await inside("doctor").exited).stdout).toMatch(/ok +database.*\nwarn +disk +Only 0 B is free/);
  const second = serve(port);
  await second.printed(/listening/);
  const laptop = makeLink("Laptop", pairing);
  await laptop.start();
  const [conversation] = await laptop.deliver("conversations.list", {});
  await laptop.deliver("conversations.delete", { id: conversation?.id ?? "" });
  expect(await laptop.deliver("conversations.list", {})).toEqual([]);
  await second.stop();

  fill("state/replaced-earlier");
  expect(await serve().exited).toMatchObject(failing(`${stateDir}/replaced-earlier (4.`));
});

test("the index of a workspace that nobody opens is pruned, and comes back with the workspace", async () => {
  const search = call("search_codebase", { query: "zebra stripes" });
  const { model, host, agent } = await startAll([search, "Found."], { "a.txt": "zebra stripes\n" });
  await agent.run("--attach", ".");
  const project = keptFolder(join(host.stateDir, "projects"), "");
  const restartAfter = (running: Host, days: number) => {
    const then = new Date(Date.now() - days * 86_400_000);
    utimesSync(join(project, "used"), then, then);
    return running.restart();
  };
  const recent = await restartAfter(host, 59);
  await recent.process.stop();
  expect(readdirSync(project)).toContain("contents");
  await restartAfter(recent, 61);
  await eventually(() => readdirSync(project)).toEqual(["project.json", "used"]);
  await agent.run("Where are the stripes?");
  expect(model.results()[0]).toContain("zebra stripes");
  expect(Date.now() - statSync(join(project, "used")).mtimeMs).toBeLessThan(86_400_000);
});
