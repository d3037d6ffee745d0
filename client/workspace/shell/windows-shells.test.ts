// test/extended/windows.test.ts runs the real shells. These are the choices that come before.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import {
  gitBash,
  onDriveLetter,
  type WindowsMachine,
  windowsInvocation,
  windowsShell,
} from "./windows-shells.ts";

function machine(onPath: string[], files: string[] = [], env: NodeJS.ProcessEnv = {}): WindowsMachine {
  return {
    env: { ProgramFiles: "C:\\Program Files", USERPROFILE: "C:\\Users\\Zoé", ...env },
    findProgram: (name) => onPath.find((path) => path.endsWith(`\\${name}.exe`)),
    mayRun: (path) => [...onPath, ...files].includes(path),
  };
}

const wslLauncher = "C:\\Windows\\System32\\bash.exe";

test.each([
  ["D:\\Git\\cmd\\git.exe", "D:\\Git"],
  ["D:\\Git\\mingw64\\bin\\git.exe", "D:\\Git"],
  ["C:\\Users\\Zoé\\scoop\\shims\\git.exe", "C:\\Users\\Zoé\\scoop\\apps\\git\\current"],
  ["", "C:\\Program Files\\Git"],
])("with git at %j, commands run in the Bash of %s", (git, root) => {
  const path = `${root}\\usr\\bin\\bash.exe`;
  expect(windowsShell(machine([wslLauncher, git], [path]))).toEqual({ path, name: "Git Bash", posix: true });
});

test("the launcher of WSL is no Bash, so commands run in the newest PowerShell", () => {
  expect(gitBash(machine([wslLauncher]))).toBeUndefined();
  expect(windowsShell(machine([wslLauncher]))).toEqual({
    path: "C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe",
    name: expect.stringContaining("5.1"),
    posix: false,
  });
  expect(windowsShell(machine([wslLauncher, "C:\\PS\\pwsh.exe"])).name).toBe("PowerShell 7");
});

test("SHELL can ask for PowerShell", () => {
  const both = machine(["C:\\PS\\pwsh.exe"], ["C:\\Program Files\\Git\\usr\\bin\\bash.exe"], {
    SHELL: "pwsh",
  });
  expect(windowsShell(both).name).toBe("PowerShell 7");
});

test("no entry of a command's PATH depends on its folder", () => {
  const inherited = { Path: '.;C:\\A;;bin;"C:\\B C";C:here' };
  const { env } = windowsInvocation(
    { path: "C:\\PS\\pwsh.exe", posix: false },
    "git status",
    inherited,
    "foreground",
  );
  expect(env.PATH).toBe("C:\\A;C:\\B C");
  expect(env).not.toHaveProperty("Path");
});

test.each([
  ["\\\\nas\\home\\zoé\\shop", "N:\\shop"],
  ["\\\\NAS\\home\\zoé", "N:\\"],
  ["\\\\nas\\home\\zoéline", "\\\\nas\\home\\zoéline"],
  ["C:\\shop", "C:\\shop"],
])("a command in %s runs in %s", async (folder, expected) => {
  const drives: Record<string, string> = { "D:\\": "D:\\", "N:\\": "\\\\nas\\home\\zoé" };
  const realPath = async (drive: string) => drives[drive] ?? Promise.reject(new Error("ENOENT"));
  expect(await onDriveLetter(folder, realPath)).toBe(expected);
});

test("the clients start no program by its bare name, which could be a file of the workspace", () => {
  const starts = '\\b(spawn|execFile)(Sync)?\\)?\\(\\s*("[^/"]*")?';
  const sources = ["client", "vscode_extension", ":!*.test.ts", ":!*/testing/*", ":!*.mjs"];
  const found = execFileSync("git", ["grep", "--untracked", "-oE", starts, "--", ...sources], {
    cwd: fileURLToPath(new URL("../../..", import.meta.url)),
    encoding: "utf8",
  }).split("\n");
  expect(found).toContain("client/workspace/shell/launch.ts:spawn(");
  expect(found.filter((line) => line.endsWith('"'))).toEqual([]);
});
