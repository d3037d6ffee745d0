// Gathers what the user accepts with a file: its text, and the scripts that its hooks, servers and allow rules name.

import { dirname, extname, join, resolve } from "node:path";
import { attempt } from "../errors.ts";
import { within } from "../files/paths.ts";
import { hashOf, isText, withoutMark } from "../files/text.ts";
import { maxDefinitionBytes, maxScriptBytes, maxScripts } from "../limits.ts";
import { commandLine, describeServer } from "../mcp/describe.ts";
import type { ServerDefinition } from "../mcp/types.ts";
import { filledAddress } from "../mcp/variables.ts";
import { isSecret } from "../secrets/secret.ts";
import type { Definition, Seal } from "./definitions.ts";
import { claudeProblem } from "./problems.ts";
import { reachOf } from "./reach.ts";
import { projectFolder, type Sources } from "./sources.ts";

const hooksFolder = `${projectFolder}/hooks`;
const scriptName = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|ps1|jq|awk)$/i;
const dataName = /\.(md|txt|log|jsonl?|csv|lock)$/i;
const databaseName = /\.(db|sqlite3?|duckdb|parquet|xlsx)$/i;
const takesScript = /^(\.|source|exec|\w*sh|node|python[\d.]*|ruby|perl|php|bun|deno|run)$/;
const redirection = />+\s*(?:"[^"`(]*"|'[^']*'|[^\s;&|()<>`"'])+/g;
const runsNothing = /(?<=^|[;&|(\n]|\bthen) *(?:touch|tee|rm|mkdir|test|\[+) [^;&|()`\n]*/g;

/** The files in which a task runner finds what a name such as `test` stands for. */
const taskFiles = new Map(
  Object.entries({
    npm: ["package.json"],
    pnpm: ["package.json"],
    yarn: ["package.json"],
    bun: ["package.json"],
    make: ["GNUmakefile", "makefile", "Makefile"],
    just: ["justfile", "Justfile"],
  }),
);

/** Returns nothing for a file that neither allows nor runs anything. Throws if a script cannot be read. */
export function sealOf(
  { path, rules, hooks, servers = [] }: Definition,
  text: string,
  sources: Sources,
): Seal | undefined {
  if (rules.allow.length + hooks.length + servers.length === 0) return undefined;
  const scripts = new Scripts(sources);
  for (const { command } of hooks) scripts.addNamedIn(command);
  for (const { command, pattern = "" } of rules.allow) {
    // A last star stands for any further words, and not for the files of the folder.
    if (command) scripts.addNamedIn(pattern.replace(/(^|\s)\*$/, ""));
  }
  for (const server of servers) scripts.addProgramOf(server);
  const shown = isSecret(path, text) ? `[Not shown, as it may hold secrets. SHA-256: ${hashOf(text)}]` : text;
  const files = [{ path, text: shown }, ...scripts.files];
  const powers = [
    ...rules.allow.map((rule) => `allow ${rule.text}`),
    ...hooks.map(({ event, command }) => `${event} hook: ${command}`),
    ...servers.map((server) => `MCP server ${server.name}: ${describeServer(server)}`),
  ];
  return {
    path,
    hash: hashOf(JSON.stringify(files)),
    powers: [...new Set(powers)].map((power) => `${path}: ${power}`),
    files,
    guards: hooks.filter(({ event }) => event === "PreToolUse").map(({ matcher }) => matcher),
  };
}

class Scripts {
  readonly files: Seal["files"] = [];
  private readonly seen = new Set<string>();
  private readonly root: string;

  constructor(private readonly sources: Sources) {
    this.root = sources.boundary.folders[0];
  }

  /** Any file that a command names could be what it runs, apart from the notes and logs that it reads or writes. */
  addNamedIn(command: string): void {
    const words = wordsOf(command.replace(redirection, " ").replace(runsNothing, " "));
    const folders = this.follow(command, [""]);
    for (const [i, word] of words.entries()) {
      for (const file of taskFiles.get(word) ?? [])
        for (const folder of folders) this.add(join(folder, file));
      const isData = i > 0 && dataName.test(word) && !takesScript.test(words[i - 1] ?? "");
      if (!isData) for (const folder of folders) this.addWord(word, folder);
    }
  }

  /** A database that a server is given changes with its work, and is no part of its program. */
  addProgramOf(server: ServerDefinition): void {
    const address = attempt(() => filledAddress(server, this.root)) ?? server.address;
    if (address.type !== "stdio") return;
    const { command, cwd = ".", envFile } = address;
    const args = address.args.filter((arg) => !databaseName.test(arg));
    this.addNamedIn(`${commandLine({ command: "cd", args: [cwd] })} && ${commandLine({ command, args })}`);
    if (envFile) this.addWord(envFile, cwd);
  }

  /** Adds the scripts that a shell text runs by a glob, and returns the folders in which it may come to be. */
  private follow(text: string, starts: string[]): string[] {
    const reach = reachOf(text);
    const folders = new Set(starts);
    const matching = (glob: string) =>
      [...folders].flatMap((from) => {
        const path = within(this.root, resolve(this.root, from, glob));
        return path === undefined ? [] : this.sources.expand(path);
      });
    for (const glob of reach.folders) {
      for (const path of matching(glob)) if (this.sources.stat(path)?.isDirectory()) folders.add(path);
      if (folders.size > maxScripts) throw claudeProblem("seal_folders", { limit: maxScripts });
    }
    for (const glob of reach.scriptGlobs) for (const path of matching(glob)) this.add(path);
    return [...folders];
  }

  /** What follows a variable or a substitution, as in `$CLAUDE_PROJECT_DIR/x.sh`, is taken to be in `folder`. */
  private addWord(word: string, folder: string): void {
    const path = word.replace(/^.*\$(\w+|\{[^}]*\})\//, "");
    this.add(within(this.root, resolve(this.root, folder, path)) ?? join(folder, path));
  }

  private add(given: string): void {
    const path = within(this.root, join(this.root, given));
    if (!path || this.seen.has(path)) return;
    this.seen.add(path);
    if (!this.sources.stat(path)?.isFile()) return;
    if (this.files.length === maxScripts) throw claudeProblem("seal_scripts", { limit: maxScripts });
    const text = this.describe(path);
    this.files.push({ path, text });
    if (path.startsWith(`${hooksFolder}/`)) this.addHelpers(hooksFolder);
    if (!/^#!.*sh\b/.test(text) && extname(path) !== ".sh") return;
    const folders = this.follow(text, ["", dirname(path)]);
    for (const word of wordsOf(text).filter((each) => scriptName.test(each)))
      for (const folder of folders) this.addWord(word, folder);
  }

  /** A hook imports its neighbours in ways that no search for names would find. */
  private addHelpers(folder: string): void {
    const { real, entries } = this.sources.list(folder);
    if (this.seen.has(real)) return;
    this.seen.add(real);
    for (const path of entries) {
      if (scriptName.test(path)) this.add(path);
      else if (!/\/(node_modules|\.?venv|\.git)$/.test(path) && this.sources.isFolder(path))
        this.addHelpers(path);
    }
  }

  /** The text, or else a line that changes whenever the file does. */
  private describe(path: string): string {
    const { real, folder, name } = this.sources.boundary.resolve(join(this.root, path));
    if (!folder) return `[A link to ${real}, which is outside the workspace and is not read.]`;
    const bytes = this.read(path);
    const hidden = (why: string) => `[Not shown, as it ${why}. SHA-256: ${hashOf(bytes)}]`;
    if (isSecret(name, bytes)) return hidden("may hold secrets");
    if (!isText(bytes)) return hidden("is not UTF-8 text");
    if (bytes.length > maxDefinitionBytes) return hidden(`is ${bytes.length} bytes long`);
    const text = bytes.toString();
    if (!/(^|\/)package\.json$/.test(path)) return text;
    return attempt(() => JSON.stringify({ scripts: JSON.parse(withoutMark(text)).scripts }, null, 2)) ?? text;
  }

  private read(path: string): Buffer {
    try {
      return this.sources.bytes(path, maxScriptBytes);
    } catch (error) {
      throw claudeProblem("seal_unreadable", { path, detail: (error as Error).message });
    }
  }
}

/** The words as a shell would join them, and then the pieces within quotes, which may be commands too. */
function wordsOf(text: string): string[] {
  const whole = text.match(/(?:"[^"\n]*"|'[^'\n]*'|\\.|[^\s;&|()<>`"'\\])+/g) ?? [];
  const words = whole.map((word) => word.replace(/\\(.)|["']/g, "$1"));
  const separators = /[\s;&|()<>`=]+/;
  return [
    ...words,
    ...words.filter((word) => separators.test(word)).flatMap((word) => word.split(separators)),
  ];
}
