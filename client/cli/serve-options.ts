import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Device } from "../link/protocol.gen.ts";
import { maxServedFolders } from "../worker/limits.ts";
import { accessProblem } from "../workspace/access/problems.ts";
import { compileRules, splitRules } from "../workspace/access/rules.ts";
import { defaultStateDir } from "../workspace/access/state-folders.ts";
import { attempt } from "../workspace/errors.ts";
import { isFolder, realPath } from "../workspace/files/paths.ts";
import { allTools } from "../workspace/tools/registry.ts";
import { byIdOrName } from "./names.ts";
import { parseCheck, parseFlags, parseMode } from "./options.ts";
import { serveWords } from "./serve-words.ts";

const flags = {
  share: { type: "string", multiple: true },
  mode: { type: "string" },
  allow: { type: "string", multiple: true },
  check: { type: "string" },
  setup: { type: "string" },
  name: { type: "string" },
  connect: { type: "string" },
  "host-state-dir": { type: "string" },
  "state-dir": { type: "string" },
  help: { type: "boolean", short: "h" },
} as const;

export type ServeOptions = ReturnType<typeof parseServeOptions>;

/** Holds the arguments of the last "serve", for a "service install" that has none. */
export const lastServeFile = (stateDir: string) => join(stateDir, "last-serve.json");

/** A folder that was served the last time is no typing mistake. Its disk may not be mounted yet. */
function findFolder(word: string, stateDir: string): string | undefined {
  const path = attempt(() => realPath(resolve(word))) ?? resolve(word);
  const wasServed = () => JSON.parse(readFileSync(lastServeFile(stateDir), "utf8")).includes(path);
  return word && (isFolder(path) || attempt(wasServed)) ? path : undefined;
}

export function parseServeOptions(args: string[]) {
  const { values } = parseFlags(args, flags);
  const stateDir = resolve(values["state-dir"] ?? defaultStateDir("myai-agent"));
  const share = [...(values.share ?? [])];
  const folders = new Set<string>();
  let namesDevices = false;
  // After --share, each word names a device, up to the next option or the first folder.
  for (const token of parseArgs({ args, options: flags, allowPositionals: true, tokens: true }).tokens) {
    const folder = token.kind === "positional" && findFolder(token.value, stateDir);
    if (token.kind !== "positional") namesDevices = token.kind === "option" && token.name === "share";
    else if (folder) {
      namesDevices = false;
      folders.add(folder);
    } else if (namesDevices) share.push(token.value);
    else throw accessProblem("not_a_folder", { folder: token.value });
  }
  const names = [...folders].map((folder) => basename(folder));
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(serveWords.sameName(repeated));
  if (folders.size > maxServedFolders) throw new Error(serveWords.tooManyFolders(maxServedFolders));
  if (values.setup?.trim() === "") throw new Error(serveWords.emptySetUp);
  const allow = (values.allow ?? []).flatMap((rules) => splitRules(rules));
  compileRules({ allow }, allTools); // A service must not be installed with a rule that stops it.
  return {
    share,
    folders: [...folders],
    mode: parseMode(values.mode) ?? "ask",
    allow,
    check: parseCheck(values.check),
    setUp: values.setup?.trim(),
    name: values.name ?? hostname(),
    connect: values.connect,
    hostStateDir: resolve(values["host-state-dir"] ?? defaultStateDir("myai-relay")),
    stateDir,
    help: values.help === true,
  };
}

/** The arguments of "serve" that start this worker again from any folder. A device chooses its own name, so IDs name them. */
export function lastingArguments(options: ServeOptions, devices: Device[]): string[] {
  const { stateDir, mode, allow, check, setUp, folders } = options;
  return [
    `--state-dir=${stateDir}`,
    ...devices.map(({ id }) => `--share=${id}`),
    `--mode=${mode}`,
    ...allow.map((rule) => `--allow=${rule}`),
    ...(check ? [`--check=${check}`] : []),
    ...(setUp ? [`--setup=${setUp}`] : []),
    "--",
    ...folders,
  ];
}

/** The devices that --share names. An ID that is no longer paired only gets a warning, so that a service outlasts a lost phone. */
export function findDevices(named: string[], all: Device[], warn: (line: string) => void): Device[] {
  const paired = all.filter(({ admin }) => !admin);
  const found = named.flatMap((name) => {
    const matches = byIdOrName(paired, name, ({ id }) => id);
    if (matches[0]?.guest) throw new Error(serveWords.guest(name));
    if (matches.length > 0) return matches;
    const known = paired.filter(({ guest }) => !guest).map((device) => `"${device.name}" (${device.id})`);
    if (!/^[0-9a-f]{12}$/.test(name)) throw new Error(serveWords.noSuchDevice(name, known.join(", ")));
    warn(serveWords.deviceGone(name));
    return [];
  });
  return [...new Set(found)];
}
