import { type ChildProcess, spawn } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { userInfo } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import type { Writable } from "node:stream";
import { attempt } from "../errors.ts";
import { realPath, within } from "../files/paths.ts";
import { gitBash, type WindowsMachine, windowsInvocation, windowsShell } from "./windows-shells.ts";

export const screenColumns = 120;
export const screenRows = 30;

/** Every descendant of a command inherits this variable, by which it is found even after it has detached. */
export const markerVariable = "MYAI_COMMAND";

const windows = process.platform === "win32";

export interface Shell {
  path: string;
  /** What the model is told. */
  name: string;
  /** Its syntax is that of sh. */
  posix: boolean;
}

export interface Launch {
  shell: Shell;
  command: string;
  cwd: string;
  /** Takes input, and gets a terminal if the system has one to offer. */
  interactive: boolean;
  /** Confines the command. */
  wrapper?: Wrapper;
  /** Makes it a hook: its input is a pipe, its two output streams stay apart, and it gets these variables too. */
  hook?: NodeJS.ProcessEnv;
}

/** Starts a program inside the sandbox. */
export interface Wrapper {
  /** The whole environment. */
  environment: NodeJS.ProcessEnv;
  around(argv: string[], cwd: string): string[];
}

export function userShell(): Shell {
  if (windows) return windowsShell(thisMachine);
  const named = [process.env.SHELL, attempt(() => userInfo().shell)];
  const path =
    named.find((shell) => shell && !/(nologin|false)$/.test(shell) && isExecutable(shell)) ?? "/bin/sh";
  return unixShell(path);
}

/** Hooks are written for Bash, whatever the user's shell. Windows has none without Git. */
export function hookShell(): Shell | undefined {
  return windows ? gitBash(thisMachine) : unixShell(findProgram("bash") ?? "/bin/sh");
}

function unixShell(path: string): Shell {
  const name = basename(path);
  return { path, name, posix: /^(ba|da|a|z|m?k)?sh$/.test(name) };
}

const workspaceFolders = new Set<string>();

/** Commands can write to these real folders, so the client runs no program of its own from there. */
export function distrustFolders(folders: string[]): void {
  for (const folder of folders) workspaceFolders.add(folder);
}

const isTrusted = (program: string) =>
  [...workspaceFolders].every((folder) => !within(folder, program) && !within(folder, realPath(program)));

const mayRun = (program: string) => isExecutable(program) && isTrusted(program);

export const thisMachine: WindowsMachine = { env: process.env, findProgram, mayRun };

/**
 * Skips the entries of PATH that are relative or in a workspace, such as a venv's: a project fills those. The client
 * starts no program by its bare name, which Windows would look for in the current folder first.
 */
export function findProgram(name: string): string | undefined {
  return findWithEndings(name, [".exe"]);
}

/** As {@link findProgram}, with the endings that the file may have on Windows. */
export function findWithEndings(name: string, windowsEndings: string[]): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .flatMap((folder) => (windows ? windowsEndings : [""]).map((ending) => join(folder, name + ending)))
    .find(mayRun);
}

export function isExecutable(path: string): boolean {
  return (
    attempt(() => {
      accessSync(path, constants.X_OK);
      return true;
    }) ?? false
  );
}

/**
 * Leaves a watcher that ends the process group when descriptor 3 closes, which it does however the client dies.
 * A line on that descriptor dismisses the watcher.
 */
const supervise = '( (read _ <&3 || kill -s KILL 0) </dev/null >/dev/null 2>&1 & ); exec "$@" 3<&-';

interface Spawning {
  cwd: string;
  env: NodeJS.ProcessEnv;
  input: "pipe" | "ignore";
  errors: "joined" | "apart";
}

/** Starts a program in a process group of its own, which does not outlive the client. Not for Windows. */
export function spawnSupervised(argv: string[], { cwd, env, input, errors }: Spawning): ChildProcess {
  const joined = errors === "joined";
  return spawn("/bin/sh", ["-c", joined ? `${supervise} 2>&1` : supervise, "sh", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [input, "pipe", joined ? "ignore" : "pipe", "pipe"],
  });
}

/** Lets what a program has left running outlive the client. */
export function dismissWatcher(child: ChildProcess): void {
  (child.stdio[3] as Writable | undefined)?.on("error", () => {}).end("\n");
}

export interface Launched {
  child: ChildProcess;
  terminal: boolean;
  /** The command does not begin until it is given a line. */
  waits?: boolean;
}

/** Starts a command or a hook. */
export function launch(request: Launch, marker: string): Launched {
  const { shell, command, cwd, interactive, wrapper, hook } = request;
  const env = { ...(wrapper?.environment ?? environment()), ...hook, [markerVariable]: marker };
  const input = interactive || hook ? "pipe" : "ignore";
  if (windows) {
    const kind = hook ? "hook" : interactive ? "interactive" : "foreground";
    const invocation = windowsInvocation(shell, command, env, kind);
    const child = spawn(shell.path, invocation.args, {
      cwd,
      env: invocation.env,
      windowsHide: true,
      stdio: [invocation.waits ? "pipe" : input, "pipe", "pipe"],
    });
    return { child, terminal: false, waits: invocation.waits };
  }
  const plain = [shell.path, "-c", command];
  const inTerminal = interactive ? underTerminal(plain, shell) : undefined;
  const argv = inTerminal ?? plain;
  const child = spawnSupervised(wrapper?.around(argv, cwd) ?? argv, {
    cwd,
    env: inTerminal ? { ...env, TERM: "xterm-256color", SHELL: "/bin/sh" } : env,
    input,
    errors: hook ? "apart" : "joined",
  });
  return { child, terminal: inTerminal !== undefined };
}

export function quoteWord(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** The system's `script` program supplies a pseudo-terminal, so no native module is needed. */
function underTerminal(argv: string[], shell: Shell): string[] | undefined {
  const script = findProgram("script");
  if (!script) return undefined;
  const size = `stty cols ${screenColumns} rows ${screenRows}`;
  const line = `${size}; SHELL=${quoteWord(shell.path)} exec ${argv.map(quoteWord).join(" ")}`;
  if (process.platform === "linux") return [script, "-qefc", line, "/dev/null"];
  if (process.platform !== "darwin") return undefined;
  // This script refuses a socket as its input, which is what Node's pipes are.
  return ["/bin/bash", "-c", 'exec "$0" -q /dev/null /bin/sh -c "$1" < <(cat 2>/dev/null)', script, line];
}

/** Git takes the message that it has, and any other program is told that its editor failed. Git for Windows has these programs too. */
const withoutWaiting = {
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  ...(!windows && {
    PAGER: "cat",
    MANPAGER: "cat",
    GH_PAGER: "cat",
    AWS_PAGER: "",
    SYSTEMD_PAGER: "cat",
    EDITOR: "false",
    VISUAL: "false",
  }),
};

/** The user's environment without what is ours or the editor's, and with nothing that waits for a key. */
export function environment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(MYAI_|ELECTRON_RUN_AS_NODE$)/.test(name),
  );
  // A script such as npm.cmd would otherwise take a node.bat in the current folder for Node.
  const search = windows && { NoDefaultCurrentDirectoryInExePath: "1" };
  return { ...Object.fromEntries(inherited), ...withoutWaiting, ...search };
}
