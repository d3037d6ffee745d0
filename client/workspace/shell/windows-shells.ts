// Finds the shells of Windows, and says how each is given a command. cmd.exe is not among them: it stops at a
// command's first line, runs programs from the current folder, and refuses a network folder.
import { win32 } from "node:path";

export interface WindowsShell {
  path: string;
  /** What the model is told. */
  name: string;
  posix: boolean;
}

/** The parts of a machine that decide which shells it has. */
export interface WindowsMachine {
  env: NodeJS.ProcessEnv;
  /** Looks on PATH. */
  findProgram(name: string): string | undefined;
  /** The file exists, and no workspace holds it. */
  mayRun(path: string): boolean;
}

const { basename, isAbsolute, join, resolve } = win32;

/** Never the bash.exe on PATH, which is often the launcher of WSL, where no path of Windows means anything. */
export function gitBash({ env, findProgram, mayRun }: WindowsMachine): WindowsShell | undefined {
  const git = findProgram("git");
  const under = (folder: string | undefined, rest: string) => (folder ? [join(folder, rest)] : []);
  const path = [
    // Git is in cmd or bin, or in a folder such as mingw64\bin.
    ...under(git, "..\\.."),
    ...under(git, "..\\..\\.."),
    ...under(env.ProgramFiles, "Git"),
    ...under(env.LOCALAPPDATA, "Programs\\Git"),
    ...under(env.USERPROFILE, "scoop\\apps\\git\\current"),
  ]
    .map((root) => join(root, "usr\\bin\\bash.exe"))
    .find(mayRun);
  return path ? { path, name: "Git Bash", posix: true } : undefined;
}

/** Every Windows has version 5.1. The model must know which it is, since 5.1 has no `&&`. */
export function powerShell({ env, findProgram }: WindowsMachine): WindowsShell {
  const path = findProgram("pwsh");
  if (path) return { path, name: "PowerShell 7", posix: false };
  return {
    path: systemProgram(env, "WindowsPowerShell\\v1.0\\powershell.exe"),
    name: "Windows PowerShell 5.1 (join commands with ; and not &&)",
    posix: false,
  };
}

/** Git Bash comes first, because models write it better and rules can read more of its lines. */
export function windowsShell(machine: WindowsMachine): WindowsShell {
  const wantsPowerShell = /^(pwsh|powershell)(\.exe)?$/i.test(basename(machine.env.SHELL ?? ""));
  return (wantsPowerShell ? undefined : gitBash(machine)) ?? powerShell(machine);
}

export function systemProgram(env: NodeJS.ProcessEnv, name: string): string {
  return join(env.SystemRoot ?? "C:\\Windows", "System32", name);
}

/**
 * A command travels in variables, since a command line is short and each shell unquotes it in its own way. One
 * variable holds 32,767 units of UTF-16, so a long command takes several.
 */
function inVariables(command: string): Record<string, string> {
  const pieces = command.match(/.{1,16000}/gsu) ?? [" "];
  return Object.fromEntries(pieces.map((piece, i) => [`MYAI_SCRIPT_${i}`, piece]));
}

const bashPreludes = {
  foreground: "read -r _; exec </dev/null 2>&1; ",
  interactive: "read -r _; exec 2>&1; ",
  hook: "",
};

const bashScript = (variables: string[]) =>
  `set -- "$${variables.join("$")}"; unset ${variables.join(" ")}; eval "set --; $1"`;

/** By itself, PowerShell turns every failure into exit code 1. To 5.1, a program's redirected warning is one too. */
const powerShellEpilogue = `

if (!$?) { $Host.SetShouldExit($(if ($LASTEXITCODE) { $LASTEXITCODE } else { [int]($Error[0].FullyQualifiedErrorId -notlike 'NativeCommandError*') })) }`;

/** Version 5.1 does not start in a folder whose name holds brackets, so the folder is set again. */
const powerShellScript = (variables: string[]) =>
  [
    "$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)",
    "$ProgressPreference = 'SilentlyContinue'",
    "Set-Location -LiteralPath ([Environment]::CurrentDirectory) -ErrorAction Stop",
    `$myaiScript = $env:${variables.join(" + $env:")}`,
    `$env:${variables.join(" = $env:")} = $null`,
    "& ([ScriptBlock]::Create($myaiScript))",
  ].join("; ");

/** RemoteSigned is PowerShell 7's default. Under that of 5.1, `npm` does not start. */
export const powerShellOptions = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "RemoteSigned"];

export interface Invocation {
  args: string[];
  env: NodeJS.ProcessEnv;
  /** The shell waits for a line of input, which tells it that its job and its console are ready. */
  waits: boolean;
}

/** How a shell runs a command. PowerShell needs no waiting: it is slow to start, and sets up its console itself. */
export function windowsInvocation(
  shell: Pick<WindowsShell, "path" | "posix">,
  command: string,
  inherited: NodeJS.ProcessEnv,
  kind: "foreground" | "interactive" | "hook",
): Invocation {
  const script = inVariables(shell.posix ? command : command + powerShellEpilogue);
  const variables = Object.keys(script);
  const env: NodeJS.ProcessEnv = { ...withoutCurrentFolder(inherited), ...script };
  // Python writes to a pipe in the ANSI code page, whatever the console's is.
  env.PYTHONIOENCODING ??= "utf-8";
  if (!shell.posix) {
    return { args: [...powerShellOptions, "-Command", powerShellScript(variables)], env, waits: false };
  }
  const gitFolders = ["mingw64\\bin", "usr\\bin", "cmd"].map((name) =>
    resolve(shell.path, "..\\..\\..", name),
  );
  env.PATH = [...gitFolders, env.PATH].join(";");
  env.MSYSTEM ??= "MINGW64";
  env.LANG ??= "C.UTF-8";
  return { args: ["-c", bashPreludes[kind] + bashScript(variables)], env, waits: kind !== "hook" };
}

/** Keeps a bare name from meaning a file of the current folder. */
function withoutCurrentFolder(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const entries = Object.entries(inherited);
  const isPath = ([name]: [string, unknown]) => name.toUpperCase() === "PATH";
  const folders = (entries.find(isPath)?.[1] ?? "").replaceAll('"', "").split(";");
  return {
    ...Object.fromEntries(entries.filter((entry) => !isPath(entry))),
    PATH: folders.filter((folder) => isAbsolute(folder)).join(";"),
  };
}

/**
 * The real path of a folder on a mapped drive is a network path, in which a script such as npm.cmd would run in
 * C:\Windows instead. This gives such a folder its drive letter back.
 */
export async function onDriveLetter(
  folder: string,
  realPath: (path: string) => Promise<string>,
): Promise<string> {
  if (!folder.startsWith("\\\\")) return folder;
  const mappings = [..."DEFGHIJKLMNOPQRSTUVWXYZ"].map(async (letter) => {
    const share = join(await realPath(`${letter}:\\`), "\\");
    if (!join(folder, "\\").toLowerCase().startsWith(share.toLowerCase())) throw new Error("another drive");
    return `${letter}:\\${folder.slice(share.length)}`;
  });
  return Promise.any(mappings).catch(() => folder);
}
