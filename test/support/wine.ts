/** A Windows 10 under Wine, with Node, PowerShell 7 and the Bash that Git for Windows is built on. */

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { copyFile, cp, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { vi } from "vitest";
import { defer, tempDir } from "./cleanup.ts";
import { dist, launch } from "./programs.ts";
import { toolsDir } from "./real-ollama.ts";
import { openTerminal } from "./terminal.ts";

const execute = promisify(execFile);
const root = fileURLToPath(new URL("../..", import.meta.url));

/** Go needs this function, which Wine 8 lacks. */
const processPrng = `
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }`;

/** Go knows a service by the session of its parent, which Wine gets wrong. Here, only the service says "serve". */
const knowsService = `package main
import ("os"; _ "unsafe")
//go:linkname interactive github.com/kardianos/service.interactive
var interactive bool
func init() { interactive = len(os.Args) < 2 || os.Args[1] != "serve" }`;

/** Stands in for a program of which it only matters whether it ran. It prints its own path, and fails. */
const standIn = `
#include <stdio.h>
#include <windows.h>
int main(void) { char path[MAX_PATH]; GetModuleFileNameA(NULL, path, MAX_PATH); printf("ran %s\\n", path); return 1; }`;

export interface WineOptions {
  /** A path of Linux. */
  cwd?: string;
  /** Whether Git for Windows is on PATH. */
  git?: boolean;
  env?: Record<string, string>;
}

export type Windows = Awaited<ReturnType<typeof startWindows>>;

/** It takes a while, so a file's tests share one. `cleanUp` shuts it down. */
export async function startWindows() {
  const home = await tempDir({ "prng.c": processPrng, "stand-in.c": standIn, "wine.go": knowsService });
  const overlay = { Replace: { [join(root, "cmd/myai-relay/wine.go")]: join(home, "wine.go") } };
  await writeFile(join(home, "overlay.json"), JSON.stringify(overlay));
  const onDriveC = (path: string) => join(home, "prefix/drive_c", path);
  const wineEnv = {
    WINEPREFIX: join(home, "prefix"),
    WINEDEBUG: "-all",
    WINEDLLOVERRIDES: "mshtml=;winemenubuilder.exe=",
    LC_ALL: "C.UTF-8",
    DISPLAY: "",
  };
  const inHome = { cwd: home, env: { ...process.env, ...wineEnv } };
  const build = execute(
    "go",
    ["build", "-overlay", join(home, "overlay.json"), "-o", join(home, "myai-relay.exe"), "./cmd/myai-relay"],
    {
      cwd: root,
      env: { ...process.env, GOOS: "windows", GOARCH: "amd64", CGO_ENABLED: "0" },
    },
  );
  // Without the override, a new prefix would offer to download Mono.
  const create = "WINEDLLOVERRIDES=$WINEDLLOVERRIDES\\;mscoree= wine winecfg -v win10 && wineserver --wait";
  await Promise.all([build, execute("sh", ["-c", create], inHome)]);

  const compile = (...args: string[]) => execute("x86_64-w64-mingw32-gcc", args, inHome);
  await compile("-shared", "prng.c", "-o", onDriveC("windows/system32/bcryptprimitives.dll"));
  await compile("stand-in.c", "-o", "stand-in.exe");
  const addStandIn = async (path: string) => {
    await mkdir(dirname(path), { recursive: true });
    await copyFile(join(home, "stand-in.exe"), path);
  };
  await cp(join(toolsDir, "windows-bash/Library"), onDriveC("Git"), { recursive: true });
  await mkdir(onDriveC("Git/tmp"), { recursive: true });
  await addStandIn(onDriveC("Git/cmd/git.exe"));
  // Where Windows keeps the launcher of WSL.
  await addStandIn(onDriveC("windows/system32/bash.exe"));
  await symlink(join(toolsDir, "windows-node"), onDriveC("Node"));
  await symlink(join(toolsDir, "windows-powershell/powershell"), onDriveC("PowerShell"));
  await copyFile(join(home, "myai-relay.exe"), onDriveC("myai-relay.exe"));
  await copyFile(dist("myai-agent"), onDriveC("myai-agent.cjs"));

  // Wine's own processes would hold open the output of the first program, and end between two.
  defer(() => execute("sh", ["-c", "wineserver --kill; wineserver --wait"], inHome));
  await execute(
    "sh",
    ["-c", "exec </dev/null >/dev/null 2>&1; wineserver --persistent; wine wineboot"],
    inHome,
  );

  const options = ({ cwd = onDriveC(""), git, env }: WineOptions) => ({
    cwd,
    env: { ...wineEnv, WINEPATH: `C:\\Node;C:\\PowerShell${git ? ";C:\\Git\\cmd" : ""}`, ...env },
  });

  /** Node cannot use a pipe of Linux, so the program's streams are files. */
  function start(argv: string[], how: WineOptions = {}) {
    const log = join(home, randomUUID());
    const script = 'log=$1; shift; exec wine "$@" </dev/null >"$log.out" 2>"$log.err"';
    const running = launch("sh", ["-c", script, "sh", log, ...argv], options(how));
    const read = (stream: string) => readFile(`${log}.${stream}`, "utf8").catch(() => "");
    const exited = running.exited.then(async ({ code }) => ({
      code,
      stdout: await read("out"),
      stderr: await read("err"),
    }));
    const printed = (pattern: RegExp) =>
      vi.waitFor(async () => {
        const text = (await read("out")) + (await read("err"));
        return pattern.exec(text) ?? Promise.reject(new Error(`${pattern} is not in: ${text}`));
      }, 60_000);
    return { exited, printed, stop: running.stop };
  }

  /** Gives the program a console. */
  const startInTerminal = (argv: string[], how: WineOptions = {}) =>
    openTerminal(["wine", ...argv], { columns: 120, ...options(how) });

  async function buildStandalone() {
    await execute("node", ["release/standalone.mjs", "--windows", onDriveC("myai-agent.exe")], { cwd: root });
    // Wine 8 lacks a function that Bun imports. It is only advice, so one that does nothing here takes its place.
    const program = await readFile(onDriveC("myai-agent.exe"));
    program.write("VirtualUnlock\0", program.indexOf("DiscardVirtualMemory\0"));
    await writeFile(onDriveC("myai-agent.exe"), program);
    return ["C:\\myai-agent.exe"];
  }

  /** A new folder of drive C, by its path in each system. Its name is an awkward one. */
  async function folder(files: Record<string, string> = {}) {
    const name = `Zoé [${randomUUID().slice(0, 8)}] & co`;
    await mkdir(onDriveC(name));
    for (const [file, text] of Object.entries(files)) {
      await mkdir(dirname(onDriveC(`${name}/${file}`)), { recursive: true });
      await writeFile(onDriveC(`${name}/${file}`), text);
    }
    return { linux: onDriveC(name), windows: `C:\\${name}` };
  }

  return {
    host: "C:\\myai-relay.exe",
    agent: ["C:\\Node\\node.exe", "C:\\myai-agent.cjs"],
    onDriveC,
    addStandIn,
    buildStandalone,
    start,
    startInTerminal,
    folder,
  };
}
