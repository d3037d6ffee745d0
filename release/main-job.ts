/** Usage: main-job HOST AGENT. Pairs two installed programs, and has them search, read, edit, run and answer. */

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { cleanUp, tempDir } from "../test/support/cleanup.ts";
import { call, startModel } from "../test/support/model.ts";
import { launch } from "../test/support/programs.ts";

const [hostProgram, agentProgram] = process.argv.slice(2).map((path) => resolve(path));

async function output(command: string, args: string[]): Promise<string> {
  const { code, stdout, stderr } = await launch(command, args).exited;
  assert.equal(code, 0, stderr);
  return stdout;
}

try {
  const model = await startModel([
    call("grep", { pattern: "Hello" }),
    call("read_file", { path: "greet.js" }),
    call("edit_file", { path: "greet.js", old_string: "Hello", new_string: "Bonjour" }),
    call("run_command", { command: "node greet.js" }),
    "It says Bonjour now.",
  ]);
  const state = ["--state-dir", await tempDir()];
  const flags = ["--tunnels", "none", "--listen", "127.0.0.1:0", "--ollama", model.url];
  const port = (await launch(hostProgram, [...state, ...flags]).printed(/listening on \S+:(\d+)\./))[1];
  const page = await fetch(`http://127.0.0.1:${port}/router.html`);
  assert.match(await page.text(), /<script type="module"/);
  const extension = await fetch(`http://127.0.0.1:${port}/myai-relay.vsix`);
  assert.ok(Buffer.from(await extension.arrayBuffer()).includes("extension/package.json"));
  const { link } = JSON.parse(await output(hostProgram, ["pair", "--json", ...state]));

  const workspace = await tempDir({ "greet.js": "console.log('Hello');\n" });
  const [agent, ...script] = agentProgram.endsWith(".js") ? [process.execPath, agentProgram] : [agentProgram];
  const answer = await output(agent, [
    ...script,
    ...["--state-dir", await tempDir(), "--connect", link, "--workspace", workspace],
    ...["--allow", "edit_file,run_command(node greet.js)", "Greet in French"],
  ]);

  assert.equal(answer, "It says Bonjour now.\n");
  assert.equal(await readFile(join(workspace, "greet.js"), "utf8"), "console.log('Bonjour');\n");
  assert.match(model.results()[0], /greet\.js/);
  assert.match(model.results()[3], /Bonjour/);
  console.log("The main job works.");
} finally {
  await cleanUp();
}
