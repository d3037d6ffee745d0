// Who gets in through Telegram, and what faults do. Telegram is a stand-in; the host is real.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startModel } from "../support/model.ts";
import { dist, launch, startHost } from "../support/programs.ts";
import { labels, owner, startGateway, startTelegram, type Telegram } from "../support/telegram.ts";

afterEach(cleanUp);

async function beginSetup(stateDir: string, token: string) {
  const setup = launch(dist("myai-relay"), ["telegram", "setup", "--state-dir", stateDir]);
  await setup.printed(/Telegram's servers can\s+read[\s\S]*Token: /);
  setup.child.stdin.end(`${token}\r\n`);
  return setup;
}

async function setUp(telegram: Telegram, stateDir: string, id: number) {
  const setup = await beginSetup(stateDir, telegram.token);
  const [, code] = await setup.printed(/\?start=(\w+)\n/);
  await telegram.write("a wrong code", { id: 666 });
  await telegram.write(`/start ${code}`, { id });
  await telegram.write(code, { id: 666 });
  return setup.exited;
}

test("set-up warns first, then allows the one user who sends the code", async () => {
  const telegram = await startTelegram();
  const stateDir = await tempDir({ "config.toml": `# mine\n[telegram]\napi_url = "${telegram.url}"\n` });
  const model = await startModel(["Hello."]);
  const off = await startHost({ model, stateDir });
  expect(await off.json("devices")).toEqual([]);
  expect((await telegram.state()).calls).toEqual([]);

  const { code, stdout } = await setUp(telegram, stateDir, owner);
  expect(code).toBe(0);
  expect(stdout).not.toContain(telegram.token);
  expect(await readFile(join(stateDir, "config.toml"), "utf8")).toBe(`# mine\n${telegram.config()}`);
  await telegram.read("You are on the allow-list");

  const host = await off.restart();
  await telegram.write("hi");
  await telegram.read("Hello.");
  expect(await telegram.texts()).toHaveLength(2);
  expect(await host.json("devices")).toMatchObject([{ name: "Telegram", restricted: true }]);
  expect((await host.run("telegram", "setup")).stderr).toContain("stop the host");
});

test("set-up changes nothing for a bad token, or for a code sent in a group", async () => {
  const telegram = await startTelegram();
  const config = `[telegram]\napi_url = "${telegram.url}"\n`;
  const stateDir = await tempDir({ "config.toml": config });

  const refused = await (await beginSetup(stateDir, "1:wrong_SECRET")).exited;
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("token was refused") });
  expect(refused.stdout + refused.stderr).not.toContain("SECRET");

  const setup = await beginSetup(stateDir, telegram.token);
  await telegram.write((await setup.printed(/\?start=(\w+)\n/))[1], { chat: -5 });
  expect(await setup.exited).toMatchObject({ code: 1, stderr: expect.stringContaining("private chat") });
  expect(await readFile(join(stateDir, "config.toml"), "utf8")).toBe(config);
});

test.each([
  ["allowed_users must list", (config: string) => config.replace(/allowed_users.*/, "")],
  ["token was refused", (config: string) => config.replace("4242:", "1:")],
])("the host runs on, and says: %s", async (cause, spoil) => {
  const telegram = await startTelegram();
  const host = await startHost({ model: await startModel(), config: spoil(telegram.config()) });
  await host.process.printed(new RegExp(`gateway is off.*${cause}`, "i"));
  expect((await host.run("status")).code).toBe(0);
  expect(host.process.stdout + host.process.stderr).not.toContain("SECRET");
});

test("a token without its quotes does not reach the error", async () => {
  const stateDir = await tempDir({ "config.toml": "[telegram]\ntoken = 4242:stand-in_SECRET\n" });
  const { stderr } = await launch(dist("myai-relay"), ["--tunnels", "none", "--state-dir", stateDir]).exited;
  expect(stderr).toContain("Line 2");
  expect(stderr).not.toContain("SECRET");
});

test("strangers and groups get no answer and no menu, by message or by button", async () => {
  const { telegram, model } = await startGateway();
  await telegram.write("/start");
  const welcome = await telegram.read("No session is open");
  expect(welcome.text.split("\n")).toHaveLength(2);
  expect(labels(welcome)).toEqual([["New", "Sessions", "Projects"]]);

  for (const sender of [{ id: 666 }, { id: 666, chat: owner }, { chat: -5 }]) {
    await telegram.write("/start", sender);
    await telegram.write("hi", sender);
    await telegram.press(welcome, "New", sender);
  }
  await telegram.write("/aide", { language: "fr-CA" });
  await telegram.read("/projets · Parcourir");

  const { menus, messages, calls } = await telegram.state();
  expect(messages).toHaveLength(2);
  expect(await telegram.alerts()).toEqual([]);
  expect(model.requests).toEqual([]);
  expect(Object.keys(menus).sort()).toEqual(["chat:7/", "chat:7/en", "chat:7/fr"]);
  expect(menus["chat:7/en"]?.join(" ")).toBe(
    "new sessions projects view status compact task stop end start help",
  );
  expect(menus["chat:7/fr"]?.join(" ")).toBe(
    "new sessions projets voir etat compacter tache stop fin start aide",
  );
  const cleared = calls.filter(({ method }) => method === "deleteMyCommands");
  expect(cleared.map(({ params }) => params.scope)).toContain('{"type":"default"}');
});

test("every French name works, and what is no command or no text says so", async () => {
  const { telegram } = await startGateway();
  for (const [text, answer] of [
    ["/projets", "No workspace is shared"],
    ["/voir", "No workspace is shared"],
    ["/etat", "Model: scripted:latest"],
    ["/compacter", "nothing to compact"],
    ["/fin", "No session is open"],
    ["/nonsense", "no such command"],
    [undefined, "Only text"],
  ] as const) {
    await telegram.write(text);
    await telegram.read(answer);
  }
});

test("a revoked gateway stays off until it is set up again, and then starts over", async () => {
  const { telegram, host, device } = await startGateway(["Old.", "New."]);
  await telegram.write("hi");
  await telegram.read("Old.");
  await host.run("devices", "revoke", device);
  await host.process.printed(/gateway is off.*revoked.*telegram setup/);
  const again = await host.restart({ config: undefined });
  await again.process.printed(/gateway is off.*revoked/);

  expect((await setUp(telegram, host.stateDir, 8)).code).toBe(0);
  await again.restart();
  await telegram.write("from the old user");
  await telegram.write("/sessions", { id: 8 });
  expect((await telegram.read("no session yet")).chat).toBe(8);
  expect(await telegram.texts()).toHaveLength(3);
});

test("messages keep their order through retry_after, errors and dropped connections", async () => {
  const { telegram, host } = await startGateway(["An answer."]);
  await telegram.fail({ method: "sendMessage", status: 429, retryAfter: 2 });
  await telegram.fail({ method: "sendMessage", status: 0 });
  await telegram.fail({ method: "sendRichMessage", status: 502, description: `/bot${telegram.token}/` });
  for (const text of ["/help", "/stop", "hi"]) await telegram.write(text);
  for (const text of ["/projects", "Nothing is running", "An answer."]) await telegram.read(text);
  expect(await telegram.texts()).toHaveLength(3);
  expect(host.process.stdout).toContain("Telegram cannot be reached");
  expect(host.process.stdout + host.process.stderr).not.toContain("SECRET");
});

test("each kind of 409 is explained, and outlasted", async () => {
  const { telegram, host } = await startGateway();
  const description = "Conflict: can't use getUpdates method while webhook is active";
  await eventually(async () => (await telegram.state()).menus["chat:7/fr"]).toBeDefined();
  await fetch(`${telegram.url}/bot${telegram.token}/getUpdates`);
  await host.process.printed(/Another program is reading.*409/);
  await telegram.fail({ method: "getUpdates", status: 409, description });
  await telegram.write("/stop");
  await host.process.printed(/has a webhook.*409/);
  await telegram.write("/help");
  await telegram.read("/projects");
});

test("an update is handled once across a kill, and an interrupted turn can be continued", async () => {
  const { telegram, host, model } = await startGateway([() => new Promise(() => {}), "Finished."]);
  await telegram.fail({ method: "getUpdates", status: 502, times: 3 });
  await telegram.write("/help");
  await telegram.write("a long job");
  await eventually(() => model.requests).toHaveLength(1);
  await telegram.read("/projects");

  await host.restart({}, "SIGKILL");
  await telegram.press(await telegram.read("The host stopped during this turn"), "Continue");
  await telegram.read("Finished.");
  expect(await telegram.texts()).toHaveLength(3);
  expect(model.requests[1]?.messages.filter(({ role }) => role === "user")).toHaveLength(1);
});
