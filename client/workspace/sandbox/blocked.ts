// The kernel does not report what a sandbox refused, so this reads it from a command's complaints.
// It only explains: nothing is allowed or denied here.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Blocked, SandboxReport } from "../../link/protocol.gen.ts";
import { wordsIn } from "../access/command-line.ts";
import { expandHome, within } from "../files/paths.ts";
import { listeners } from "./listeners.ts";
import { isUnder, type View } from "./view.ts";

const cannotWrite =
  /[:\]] (read-only file system|device or resource busy|resource busy or locked|système de fichiers accessible en lecture seulement)/i;
/** Seatbelt has one error for all that it refuses. */
const notPermitted = /[:\]] operation not permitted/i;
const noRoute =
  /network is unreachable|could not resolve host|temporary failure in name resolution|\b(ENETUNREACH|EAI_AGAIN)\b/i;
const refusedPort = /refused|failed to connect|couldn't connect/i;
const cannotFind =
  /no such file|not found|cannot (find|open|access)|could not access|permission denied|aucun fichier/i;

const maxLineLength = 200;
const maxReadLineLength = 2000;

export interface Attempted {
  command: string;
  cwd: string;
  output: string;
  failed: boolean;
  /** A secret was withheld from the output. */
  withheld?: boolean;
}

export function findBlocked({ command, cwd, output, failed, withheld }: Attempted, view: View): Blocked[] {
  const found: Blocked[] = [];
  const pathsIn = (text: string) => wordsIn(text).map((word) => resolve(cwd, expandHome(word)));
  const isAbsent = (path: string) =>
    !isUnder([...view.readable, ...view.writable, ...view.links.keys(), "/dev", "/proc"], path) &&
    !view.writable.some((folder) => within(path, folder)) &&
    existsSync(path);
  const named = pathsIn(command);
  const lines = output.split("\n").map((line) => line.slice(0, maxReadLineLength));
  for (const line of lines) {
    const target = line.trim().slice(0, maxLineLength);
    if (cannotWrite.test(line) || (process.platform === "darwin" && notPermitted.test(line)))
      found.push({ kind: "write", target });
    else if (noRoute.test(line)) found.push({ kind: "network", target });
    else if (refusedPort.test(line)) found.push(...machinePorts(line));
    else if (cannotFind.test(line)) {
      // A path with spaces is whole only where the command quotes it.
      const paths = [...pathsIn(line), ...named.filter((path) => line.includes(basename(path)))];
      for (const path of paths.filter(isAbsent)) found.push({ kind: "read", target: path });
    }
  }
  const mentioned = [...named, ...(failed ? lines.flatMap(pathsIn) : [])];
  const hidden = view.hidden.filter((path) => mentioned.some((each) => within(path, each) !== undefined));
  for (const target of hidden) found.push({ kind: "read", target });
  // A hidden file that the command names says more.
  if (withheld && hidden.length === 0)
    found.push({ kind: "secret", target: command.slice(0, maxLineLength) });
  return found;
}

/** The ports in a line on which something listens outside the sandbox. */
function machinePorts(line: string): Blocked[] {
  const ports = [...line.matchAll(/(?::|port )(\d{2,5})\b/g)].map(([, port]) => Number(port));
  return listeners("self")
    .filter(({ port }) => ports.includes(port))
    .map(({ port }) => ({ kind: "network", target: `localhost:${port}` }));
}

const wording: Record<Blocked["kind"], string> = {
  read: "reading",
  secret: "secrets in the output of",
  write: "a write:",
  network: "the network:",
  runs_later: "a new file that would run something later, now renamed to",
};

/** For the model. */
export function describeBlocked({ blocked = [] }: SandboxReport, canAsk: boolean): string {
  if (blocked.length === 0) return "";
  const list = blocked.map(({ kind, target }) => `${wording[kind]} ${target}`).join("; ");
  const advice = canAsk
    ? 'run the command again with "unconfined: " before it, which asks the user'
    : "say so in your answer";
  return `The sandbox blocked ${list}. If the task needs that, ${advice}.`;
}
