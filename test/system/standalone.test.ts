// The myai-agent that needs no Node. `MYAI_AGENT=standalone` runs the other system tests against it too.

import { once } from "node:events";
import { copyFileSync, existsSync, linkSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { call, startModel } from "../support/model.ts";
import { dist, launch, startAll, startHost } from "../support/programs.ts";

afterEach(cleanUp);

test("it searches, edits, checks syntax and undoes by itself, and no file of the project configures it", async () => {
  const model = await startModel([
    // Only ripgrep knows this way to name a group.
    call("grep", { pattern: "(?P<word>total)" }),
    call("edit_file", { path: "cart.py", old_string: "total = 1", new_string: "total = sum(1" }),
    call("run_command", { command: 'echo "[$FROM_PROJECT]"' }),
    "Done.",
  ]);
  const host = await startHost({ model });
  const original = "total = 1\nprint(total)\n";
  const workspace = await tempDir({
    "cart.py": original,
    ".env": "FROM_PROJECT=env\n",
    ".env.local": "FROM_PROJECT=local\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("node:fs").writeFileSync("preloaded", "");\n',
    "tsconfig.json": "{ broken",
    "package.json": "{ broken",
  });
  const [bin, stateDir] = [await tempDir(), await tempDir()];
  linkSync(join(workspace, "cart.py"), join(bin, "twin.py"));
  copyFileSync(dist("myai-agent-standalone"), join(bin, "myai-agent"));
  symlinkSync("/bin/sh", join(bin, "sh"));
  const run = (...args: string[]) =>
    launch(join(bin, "myai-agent"), ["--state-dir", stateDir, ...args], {
      cwd: workspace,
      env: { PATH: bin },
    }).exited;

  const pairing = ["--connect", await host.pair(), "--allow", "edit_file,run_command"];
  expect(await run(...pairing, "Go")).toMatchObject({ code: 0, stdout: "Done.\n" });
  const [found, edited, printed] = model.results();
  expect(found).toContain("print(total)");
  expect(edited).toMatch(/syntax/i);
  expect(printed).toContain("[]");
  expect(existsSync(join(workspace, "preloaded"))).toBe(false);
  expect(readFileSync(join(bin, "twin.py"), "utf8")).toBe("total = sum(1\nprint(total)\n");

  expect(await run("/undo")).toMatchObject({ code: 0 });
  expect(readFileSync(join(bin, "twin.py"), "utf8")).toBe(original);
});

test("plain HTTP goes direct, whatever HTTP_PROXY says", async () => {
  const server = createServer((_, response) => response.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => void server.close());
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { host, agent } = await startAll([]);
  await host.process.stop();
  const path = join(agent.stateDir, "credentials.json");
  const stored = JSON.parse(readFileSync(path, "utf8"));
  stored.pairing.rendezvous = `${address}/topic`;
  writeFileSync(path, JSON.stringify(stored));

  const env = { HTTP_PROXY: address, http_proxy: address, NO_PROXY: "", no_proxy: "" };
  launch(dist("myai-agent-standalone"), ["--state-dir", agent.stateDir, "Hi"], { cwd: agent.workspace, env });
  // A request to a proxy would give the whole address.
  expect((await once(server, "request"))[0].url).toBe("/topic/json?poll=1");
});
