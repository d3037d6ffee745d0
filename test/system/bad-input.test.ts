import { randomBytes } from "node:crypto";
import { stat, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { subprotocol } from "@myai-relay/client/link/channel.ts";
import { afterEach, describe, expect, test } from "vitest";
import WebSocket from "ws";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startModel } from "../support/model.ts";
import { dist, launch, makeAgent, startAll, startHost } from "../support/programs.ts";
import { unusedPort } from "../support/sshd.ts";

afterEach(cleanUp);

/** The program failed with one line that matches. */
function expectReason({ code, stderr }, reason: RegExp) {
  expect(stderr).toMatch(reason);
  expect(stderr.trimEnd().split("\n")).toHaveLength(1);
  expect(code).toBe(1);
}

describe("a connection string", () => {
  test("works when wrapped and quoted, again for its device, and for no other", async () => {
    const host = await startHost({ model: await startModel(["Hello."]) });
    const [agent, other, link] = [await makeAgent(), await makeAgent(), await host.pair()];

    expectReason(await agent.run("--connect", link.slice(0, -9), "hi"), /cut short: copy it again/);
    expectReason(await agent.run("hi"), /No host is paired yet/);
    expect(await agent.run("--connect", ` "${link.replace(/.{40}/g, "$&\r\n  ")}" `, "hi")).toMatchObject({
      code: 0,
      stdout: "Hello.\n",
    });
    expect((await agent.run("--connect", link)).code).toBe(0);
    expectReason(await other.run("--connect", link, "hi"), /Another device has already used/);
    expect(await host.json("devices")).toHaveLength(1);
    expect((await stat(join(agent.stateDir, "credentials.json"))).mode & 0o077).toBe(0);
  });

  test("is void once its device is revoked, until a new one invites it", async () => {
    const model = await startModel([() => new Promise(() => {}), "Welcome back."]);
    const host = await startHost({ model });
    const [agent, link] = [await makeAgent(), await host.pair()];
    const running = agent.start("--connect", link, "hi");
    await eventually(() => model.requests.length).toBe(1);

    const [{ id }] = await host.json("devices");
    expect((await host.run("devices", "revoke", id)).code).toBe(0);
    expectReason(await running.exited, /revoked/);
    expectReason(await agent.run("hi"), /revoked/);
    expectReason(await agent.run("--connect", link, "hi"), /revoked/);
    expectReason(await host.run("devices", "revoke", id), /No paired device has the ID/);
    expect((await agent.run("--connect", await host.pair(), "hi")).stdout).toBe("Welcome back.\n");
  });

  test("names a host that is gone, or is another, and leaves a good pairing alone", async () => {
    const { agent, model } = await startAll(["Still here."]);
    const gone = await startHost({ model });
    const link = await gone.pair();
    await gone.process.stop();

    expectReason(await agent.run("--connect", link, "hi"), /cannot be reached/);
    await startHost({ model, port: gone.port });
    expectReason(await agent.run("--connect", link, "hi"), /Another host answers/);
    expect((await agent.run("hi")).stdout).toBe("Still here.\n");
  });
});

test("myai-agent explains a prompt that looks like an option, and damaged credentials", async () => {
  const { agent } = await startAll(["Done."]);
  expectReason(await agent.run("- fix this"), /put "--" before a prompt/);
  expect((await agent.run("--", "- fix this")).stdout).toBe("Done.\n");

  await writeFile(join(agent.stateDir, "credentials.json"), '{"seed":"cut sho');
  expectReason(await agent.run("hi"), /credentials.json is damaged: delete it/);
});

describe("the host", () => {
  const serve = (stateDir: string, ...args: string[]) =>
    launch(dist("myai-relay"), ["--tunnels", "none", "--state-dir", stateDir, ...args]).exited;

  test("refuses a port or a state folder that is in use", async () => {
    const host = await startHost({ model: await startModel() });
    expectReason(
      await serve(await tempDir(), "--listen", `127.0.0.1:${host.port}`),
      /already in use.*--listen/,
    );
    expectReason(await serve(host.stateDir, "--listen", "127.0.0.1:0"), /already running.*--state-dir/);
    expect((await host.run("status")).code).toBe(0);
    expect((await stat(host.stateDir)).mode & 0o777).toBe(0o700);

    await host.process.stop("SIGKILL");
    expectReason(await host.run("status"), /No host is running/);
    expectReason(await host.run("pair"), /No host is running/);
  });

  test("that is suspended is not reported as absent", async () => {
    const host = await startHost({ model: await startModel() });
    expectReason(await host.run("devices", "revoke"), /Name one device by its ID/);
    host.process.child.kill("SIGSTOP");
    expectReason(await host.run("status"), /does not answer: resume it/);
  });

  test.each([
    ['model = "a"\nmodle = "b"', /Line 2 of .*config.toml sets "modle"/],
    ["\n\nlisten = 8765", /Line 3 of .*config.toml gives a setting the wrong kind of value/],
    ['model = "a', /Line 1 of .*config.toml cannot be read/],
    ['advertise = ["example.com"]', /"example.com" is not usable/],
  ])("names the fault in a config.toml of %j", async (config, reason) => {
    expectReason(await serve(await tempDir({ "config.toml": config })), reason);
  });

  test("reads a config.toml as Notepad saves it, under its flags", async () => {
    const model = await startModel([], { models: ["first:latest", "modèle:latest"] });
    const host = await startHost({
      model,
      config: '\ufeffmodel = "modèle:latest"\r\nollama = "http://127.0.0.1:1"\r\n',
    });
    expect(await host.json("status")).toMatchObject({ model: "modèle:latest", modelServer: model.url });
  });

  test("works with a model server that offers only chat, once the model is named", async () => {
    const host = await startHost({
      model: await startModel(["Hello."], { chatOnly: true }),
      args: ["--model", "scripted"],
    });
    const agent = await makeAgent();
    expect(await agent.run("--connect", await host.pair(), "hi")).toEqual({
      code: 0,
      stdout: "Hello.\n",
      stderr: "",
    });
  });

  test("says when Ollama is down or the model is missing", async () => {
    const down = await startHost({ model: { url: `http://127.0.0.1:${await unusedPort()}` } });
    const missing = await startHost({ model: await startModel(), args: ["--model", "absent"] });
    for (const [host, reason] of [
      [down, /Ollama.*ollama serve/],
      [missing, /ollama pull absent/],
    ] as const) {
      await host.process.printed(reason);
      const { code, stderr } = await (await makeAgent()).run("--connect", await host.pair(), "hi");
      expect(stderr.trimEnd().split("\n").at(-1)).toMatch(reason);
      expect(code).toBe(1);
    }
  });

  test("closes a socket that sends garbage, and nothing else", async () => {
    let answer = (_reply) => {};
    const { host, agent, model } = await startAll([() => new Promise((resolve) => (answer = resolve))]);
    const running = agent.start("hi");
    await eventually(() => model.requests.length).toBe(1);

    const raw = connect(host.port, "127.0.0.1").on("error", () => {});
    await new Promise((closed) => raw.end(randomBytes(100_000)).resume().on("close", closed));
    for (const garbage of [
      "text",
      Buffer.alloc(0),
      randomBytes(96),
      Buffer.alloc(96),
      randomBytes(1 << 20),
    ]) {
      const initiation = Buffer.from(garbage).subarray(0, 200).toString("base64url");
      const socket = new WebSocket(`ws://127.0.0.1:${host.port}/ws?i=${initiation}`, subprotocol);
      socket.on("error", () => {}).on("open", () => socket.send(garbage));
      await new Promise((closed) => socket.on("close", closed));
    }

    answer({ text: "Unharmed." });
    expect(await running.exited).toEqual({ code: 0, stdout: "Unharmed.\n", stderr: "" });
  });
});

test("myai-agent names a bad flag, folder, rule or prompt", async () => {
  const { agent } = await startAll([]);
  await writeFile(join(agent.workspace, "file"), "");
  expectReason(await agent.run("--alow", "grep", "hi"), /Unknown option '--alow'/);
  expectReason(await agent.run("--workspace", "nowhere", "hi"), /nowhere/);
  expectReason(await agent.run("--workspace", "file", "hi"), /file/);
  expectReason(await agent.run("--allow", "teleport", "hi"), /teleport/);
  expectReason(await agent.run("--continue", "hi"), /no earlier conversation/);
  expectReason(await agent.run("/teleport"), /no command \/teleport/);

  const tooLong = agent.start("-");
  tooLong.child.stdin.end("x".repeat((1 << 20) + 1));
  expectReason(await tooLong.exited, /limit of 1 MiB/);
});
