// The Windows builds of the host and of myai-agent, under Wine. docs/windows.md says what Wine cannot show.

import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { pdfOf, pdfPageBytes } from "../support/large-inputs.ts";
import { call, type Model, type Step, startModel } from "../support/model.ts";
import { startWindows, type Windows, type WineOptions } from "../support/wine.ts";

let windows: Windows;
let model: Model;
let hostUrl: string;
const agentState = ["--state-dir", "C:\\agent"];
const host = (...args: string[]) => windows.start([windows.host, "--state-dir", "C:\\host", ...args]);

beforeAll(async () => {
  [windows, model] = await Promise.all([startWindows(), startModel()]);
  const running = host("--tunnels", "none", "--listen", "127.0.0.1:0", "--ollama", model.url);
  const [, address] = await running.printed(/listening on (\S+:\d+)\./);
  hostUrl = `http://${address}`;
  const { link } = JSON.parse((await host("pair", "--json").exited).stdout);
  const { linux: cwd } = await windows.folder();
  const paired = await windows.start([...windows.agent, ...agentState, "--connect", link], { cwd }).exited;
  expect(paired, paired.stderr).toMatchObject({ code: 0 });
});
afterAll(cleanUp);

const run = (command: string, more = {}) => call("run_command", { command, ...more });

async function project(files: Record<string, string>, options: WineOptions = {}) {
  const folder = await windows.folder(files);
  const start = (...args: string[]) =>
    windows.start([...windows.agent, ...agentState, ...args], { cwd: folder.linux, ...options });
  return {
    ...folder,
    start,
    has: (name: string) => existsSync(join(folder.linux, name)),
    read: (name: string) => readFileSync(join(folder.linux, name), "utf8"),
    /** Runs a turn in which the model makes these calls, and returns their results. */
    async turn(allow: string, ...calls: Step[]) {
      model.steps = [...calls, "Done."];
      const { code, stderr } = await start("--allow", allow, "Go").exited;
      expect(code, stderr).toBe(0);
      // Under Wine, the runtime of Bash warns that it does not know this Windows.
      return model.results().map((text) => text.replace(/Cygwin WARNING.*?problems\.html\s+/gs, ""));
    },
  };
}

/** Accepts a project's own files. */
async function accept(start: (prompt: string) => ReturnType<Windows["start"]>) {
  const answer = /\/trust [0-9a-f]+/.exec((await start("/trust").exited).stdout)?.[0] ?? "";
  expect((await start(answer).exited).code).toBe(0);
}

/** Starts a server, and leaves it behind with no parent. The server writes its port to a file. */
const orphan = {
  "server.js": `const server = require("net").createServer((socket) => socket.on("error", () => {}));
    server.listen(0, "127.0.0.1", () => { require("fs").writeFileSync("port", String(server.address().port)); process.send(1); });`,
  "orphan.js": `require("child_process").fork("server.js", { detached: true, stdio: "ignore" })
    .on("message", () => process.argv[2] === "stay" || process.exit());`,
};

const listens = (port: string) =>
  new Promise((resolve) => {
    const socket = connect(Number(port), "127.0.0.1", () => resolve(socket.destroy() && true));
    socket.on("error", () => resolve(false));
  });

test("the host serves its page, and lists the paired device", async () => {
  expect(await (await fetch(hostUrl)).text()).toContain("<title>");
  expect(JSON.stringify(JSON.parse((await host("devices", "--json").exited).stdout))).toContain("myai-agent");
});

test("files are found, edited with their line ends kept, and brought back by Undo", async () => {
  const shop = await project({
    "src/café.js": "let total = 1;\r\n",
    "old.txt": "old\r\n",
    ".env": "KEY=1\n",
  });
  const results = await shop.turn(
    "edit_file,write_file,run_command",
    call("grep", { pattern: "total" }),
    call("glob", { pattern: "**/*.js" }),
    call("read_file", { path: `${shop.windows}\\SRC\\café.js` }),
    call("edit_file", { path: "src\\café.js", old_string: "1;\n", new_string: "2;\nlet tax;\n" }),
    call("write_file", { path: "docs\\new.md", content: "New\n" }),
    run("Remove-Item old.txt"),
    ...[".ENV", ".env.", ".env::$DATA"].map((path) => call("read_file", { path })),
  );
  expect(results[0]).toMatch(/src\/café\.js.*let total/s);
  expect(results[1]).toContain("src/café.js");
  expect(results.join()).not.toContain("KEY=1");
  expect(shop.read("src/café.js")).toBe("let total = 2;\r\nlet tax;\r\n");
  expect([shop.has("docs/new.md"), shop.has("old.txt")]).toEqual([true, false]);

  expect((await shop.start("/diff").exited).stdout).toContain("3 files");
  expect((await shop.start("/undo").exited).code).toBe(0);
  expect([shop.read("src/café.js"), shop.read("old.txt")]).toEqual(["let total = 1;\r\n", "old\r\n"]);
  expect(shop.has("docs/new.md")).toBe(false);
  expect((await shop.start("/redo").exited).code).toBe(0);
  expect(shop.read("docs/new.md")).toContain("New");
});

test("an attached folder is searched on the host", async () => {
  const shop = await project({ "lib/tax.js": "export const vatRate = 0.2;\r\n" });
  model.steps = [call("search_codebase", { query: "vat rate" }), "Done."];
  expect((await shop.start("--attach", "lib", "Go").exited).code).toBe(0);
  expect(model.results()[0]).toMatch(/lib\/tax\.js.*vatRate/s);
});

test.each([
  ["interprets", 1],
  ["compiles", 50],
])("the host %s PDFium, and reads a PDF of %i pages", async (_, pages) => {
  const shop = await project({});
  writeFileSync(join(shop.linux, "report.pdf"), pdfOf(pages * pdfPageBytes));
  model.steps = ["Done."];
  const { code, stderr } = await shop.start("--attach", "report.pdf", "What does the cart add?").exited;
  expect(code, stderr).toBe(0);
  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("the cart adds each price once");
});

// Under Wine, Bash cannot fork, so it can start a program only in its own place.
describe.each([
  { shell: "PowerShell 7", options: { git: true, env: { SHELL: "pwsh" } }, exec: "", slash: "/" },
  { shell: "Git Bash", options: { git: true }, exec: "exec ", slash: "//" },
])("in $shell", ({ shell, options, exec, slash }) => {
  test("a command runs whole, in its folder, and its text and exit code arrive", async () => {
    const shop = await project({ "sub/here.js": "console.log(process.cwd())" }, options);
    const long = "x".repeat(90_000);
    const results = await shop.turn(
      "run_command",
      run(`echo 'one "é" \\\\ 日本'\necho two\n${exec}cmd.exe ${slash}c "echo déjà&exit 7"`),
      run(`${exec}node here.js`, { cwd: "sub" }),
      run(`# ${long}\necho end # remark`),
      run(`${exec}no-such-program`),
      run("echo 'é"),
    );
    expect(model.requests.at(-1)?.messages[0]?.content).toContain(`System: Windows. Shell: ${shell}.`);
    expect(results.slice(0, 3)).toEqual([
      'one "é" \\\\ 日本\ntwo\ndéjà\n[Exit code 7.]',
      `${shop.windows}\\sub\n[Exit code 0.]`,
      "end\n[Exit code 0.]",
    ]);
    expect(results[3]).toMatch(/no-such-program.*Exit code (1|127)\./s);
    expect(results[4]).toMatch(/(terminator|unexpected EOF).*Exit code [12]\./s);
  });

  test("a program in the workspace never passes for the one that a rule names", async () => {
    const planted = { "git.bat": "@echo planted", "git.ps1": "'planted'" };
    const shop = await project(planted, {
      ...options,
      env: { ...options.env, WINEPATH: ".;C:\\Node;C:\\PowerShell;C:\\Git\\cmd" },
    });
    await windows.addStandIn(join(shop.linux, "git.exe"));
    const search = `${exec}node -p process.env.NoDefaultCurrentDirectoryInExePath`;
    const rules = `run_command(${exec}git status),run_command(${search})`;
    const [status, inScripts] = await shop.turn(rules, run(`${exec}git status`), run(search));
    expect(inScripts).toBe("1\n[Exit code 0.]");
    expect(status).toBe("ran C:\\Git\\cmd\\git.exe\n[Exit code 1.]");
  });

  test("what a command leaves running ends with it, with its timeout, and with the client", async () => {
    const shop = await project(orphan, options);
    expect((await shop.turn("run_command", run(`${exec}node orphan.js`)))[0]).toContain(
      "left running were ended",
    );
    expect(await listens(shop.read("port"))).toBe(false);

    const other = await project(orphan, options);
    model.steps = [run(`${exec}node orphan.js stay`)];
    const agent = other.start("--allow", "run_command", "Go");
    await eventually(() => other.has("port") && listens(other.read("port"))).toBe(true);
    await agent.stop("SIGKILL");
    await eventually(() => listens(other.read("port"))).toBe(false);
    await other.start("/stop").exited;

    const [late] = await shop.turn(
      "run_command",
      run(`${exec}node -e 'setInterval(Date, 99)'`, { timeout_seconds: 1 }),
    );
    expect(late).toContain("Stopped after the timeout");
  });

  test("a background command takes input", async () => {
    const echo = 'process.stdin.on("data", (line) => { console.log("got " + line); process.exit(); })';
    const shop = await project({ "echo.js": echo }, options);
    const results = await shop.turn(
      "run_command,send_input",
      run(`${exec}node echo.js`, { background: true }),
      call("send_input", { id: "1", text: "été\n" }),
      call("read_output", { id: "1", wait_seconds: 60 }),
      call("read_output", { id: "1", wait_seconds: 60 }),
    );
    expect(results.join()).toContain("got été");
  });
});

test("a command in a network folder runs there", async () => {
  const shop = await project({ "here.js": "console.log(require('fs').readdirSync('.').join())" });
  const shares = windows.onDriveC("../dosdevices/unc/nas");
  mkdirSync(shares, { recursive: true });
  symlinkSync(shop.linux, join(shares, "shop"));
  model.steps = [run("node here.js"), "Done."];
  await shop.start("--workspace", "\\\\nas\\shop", "--allow", "run_command", "Go").exited;
  expect(model.results()).toEqual(["here.js\n[Exit code 0.]"]);
});

describe("a guard hook", () => {
  const command = '. "$CLAUDE_PROJECT_DIR/.claude/guard.sh"';
  const files = {
    ".claude/settings.json": JSON.stringify({
      hooks: { PreToolUse: [{ matcher: "Write", hooks: [{ type: "command", command }] }] },
    }),
    ".claude/guard.sh": 'read -r input\ncase "$input" in *secret*) echo "Pas ça." >&2; exit 2;; esac\n',
  };
  const write = (path: string) => call("write_file", { path, content: "x" });

  async function guarded(git: boolean) {
    const shop = await project(files, { git });
    await accept(shop.start);
    const results = await shop.turn("write_file", write("open.txt"), write("secret.txt"));
    return { results, written: ["open.txt", "secret.txt"].filter(shop.has) };
  }

  test("runs in Git Bash, though the launcher of WSL is on PATH", async () => {
    const { results, written } = await guarded(true);
    expect(written).toEqual(["open.txt"]);
    expect(results[1]).toContain("Pas ça.");
  });

  test("blocks the call where there is no Git Bash", async () => {
    const { results, written } = await guarded(false);
    expect(written).toEqual([]);
    expect(results[0]).toContain("install Git for Windows");
  });
});

describe.each(["script", "standalone program"])("myai-agent as a %s", (form) => {
  let agent: string[];
  beforeAll(async () => {
    agent = [...(form === "script" ? windows.agent : await windows.buildStandalone()), ...agentState];
  });

  test("searches, runs a command, and undoes it", async () => {
    const { linux: cwd } = await windows.folder({ "café.txt": "crème\r\n" });
    model.steps = [
      call("grep", { pattern: "crème" }),
      run("Remove-Item café.txt; 'parti à jamais'"),
      "Done.",
    ];
    const turn = await windows.start([...agent, "--allow", "run_command", "Go"], { cwd }).exited;
    expect(turn, turn.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining("Done.") });
    expect(model.results()).toEqual([
      expect.stringContaining("café.txt"),
      expect.stringContaining("parti à jamais"),
    ]);
    expect((await windows.start([...agent, "/undo"], { cwd }).exited).code).toBe(0);
    expect(readFileSync(join(cwd, "café.txt"), "utf8")).toBe("crème\r\n");
  });

  test("opens the chat in a console", async () => {
    model.steps = ["Hello from home."];
    const chat = await windows.startInTerminal(agent, { cwd: (await windows.folder()).linux });
    await chat.shows("Connected via");
    // Bun reads keys with a function that Wine 8 lacks.
    if (form === "script") {
      chat.type("Good day");
      await chat.answer("Good day", "\r");
      await chat.shows("Hello from home.");
    }
    await chat.stop();
  });

  test("calls a project's MCP server", async () => {
    const folder = await windows.folder({
      ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "node", args: ["server.mjs"] } } }),
      "server.mjs": readFileSync(
        new URL("../../client/workspace/testing/mcp-server.mjs", import.meta.url),
        "utf8",
      ),
    });
    await windows.addStandIn(join(folder.linux, "node.exe"));
    const start = (...args: string[]) => windows.start([...agent, ...args], { cwd: folder.linux });
    await accept(start);
    model.steps = [call("mcp__own__ping"), "Done."];
    await start("--allow", "mcp__own__ping", "Go").exited;
    expect(model.results()).toEqual([expect.stringContaining("pong")]);
  });

  test("is a worker, and runs a task in a folder without git", async () => {
    const [served, state] = [await windows.folder({ "a.txt": "one\r\n" }), await windows.folder()];
    const [device] = JSON.parse((await host("devices", "--json").exited).stdout);
    const name = `home-${form.replace(" ", "-")}`;
    const worker = windows.start([
      ...agent.slice(0, -agentState.length),
      ...["serve", "--state-dir", state.windows, "--host-state-dir", "C:\\host", "--name", name],
      ...["--share", device.id, "--allow", "run_command", served.windows],
    ]);
    await worker.printed(/is serving/);
    model.steps = [run("Set-Content -LiteralPath a.txt two"), "Done."];
    const on = `${name}:${basename(served.linux)}`;
    const task = await windows.start([...agent, "--on", on, "Go"], { cwd: (await windows.folder()).linux })
      .exited;
    expect(task, task.stderr).toMatchObject({ code: 0 });
    expect(model.results()).toEqual(["[Exit code 0.]"]);
    expect(readFileSync(join(served.linux, "a.txt"), "utf8")).toBe("two\r\n");
    await worker.stop("SIGKILL");
  });

  test("serves the endpoint", async () => {
    const endpoint = windows.start([...agent, "endpoint", "--listen", "127.0.0.1:0"]);
    const [, url] = await endpoint.printed(/listening on (http:\S+:\d+)/);
    expect(await (await fetch(`${url}/api/tags`)).text()).toContain("scripted:latest");
    await endpoint.stop("SIGKILL");
  });
});

test("the service installs with only a password, serves, and goes", async () => {
  const state = await windows.folder({
    "config.toml": `tunnels = ["none"]\nlisten = "127.0.0.1:0"\nollama = "${model.url}"\n`,
  });
  const relay = (...args: string[]) => [windows.host, "--state-dir", state.windows, ...args];
  const install = await windows.startInTerminal(relay("service", "install"));
  await install.shows("password");
  // A line that is typed before the console stops echoing is lost.
  const typing = setInterval(() => install.type("password\r"), 500);
  const { code, stdout } = await install.exited.finally(() => clearInterval(typing));
  expect(code, stdout).toBe(0);
  const status = async () => (await windows.start(relay("status")).exited).code;
  await eventually(status).toBe(0);
  expect((await windows.start(relay("service", "uninstall")).exited).stdout).toContain("is removed");
  await eventually(status).not.toBe(0);
});
