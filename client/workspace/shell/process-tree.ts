import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { attempt } from "../errors.ts";
import { mebibyte } from "../limits.ts";
import { markerVariable, thisMachine } from "./launch.ts";
import { WindowsJobs } from "./windows-jobs.ts";
import { powerShell, systemProgram } from "./windows-shells.ts";

interface Process {
  pid: number;
  parent: number;
  group: number;
  marked: boolean;
}

const graceMillis = 400;
const pollMillis = 5;
const run = promisify(execFile);

let windowsJobs: WindowsJobs | undefined;

/** On Windows, a command's processes can be told only if this came before its start. */
export async function prepareWindowsJobs(): Promise<void> {
  windowsJobs ??= new WindowsJobs(powerShell(thisMachine).path);
  await windowsJobs.ready;
}

/** All that a command started: its process group, whatever carries its marker, and their descendants. */
export class ProcessTree {
  private readonly startedAt: number;
  private readonly marker: string;

  constructor(
    private readonly root: number,
    marker: string,
    /** How many processes of the launcher's own outlive the command: the watcher, and a sandbox's first. */
    private readonly helpers = 1,
  ) {
    this.marker = `${markerVariable}=${marker}`;
    this.startedAt = linuxStatus(String(root))?.startedAt ?? 0;
  }

  /** Makes sure that all that the root starts ends with it, and with the client. Only Windows needs telling. */
  async contain(): Promise<void> {
    await windowsJobs?.adopt(this.marker, this.root);
  }

  /** Asks the processes to end, and kills those that do not. Returns whether the root had left any behind. */
  async end(rootIsAlive: boolean): Promise<boolean> {
    if (process.platform === "win32") return this.endOnWindows(rootIsAlive);
    const members = await this.members();
    // The helpers need no time to wind up.
    if (!rootIsAlive && members.length <= this.helpers) {
      signal([-this.root, ...members], "SIGKILL");
      return false;
    }
    signal([-this.root, ...members], "SIGTERM");
    const deadline = performance.now() + graceMillis;
    let left = members;
    while (left.length > 0 && performance.now() < deadline) {
      await setTimeout(pollMillis);
      left = await this.members(left);
    }
    if (left.length > 0) signal([-this.root, ...left], "SIGKILL");
    return !rootIsAlive;
  }

  private async endOnWindows(rootIsAlive: boolean): Promise<boolean> {
    const others = await windowsJobs?.end(this.marker);
    if (others === undefined && rootIsAlive) {
      const args = ["/pid", String(this.root), "/t", "/f"];
      await run(systemProgram(process.env, "taskkill.exe"), args, { windowsHide: true }).catch(() =>
        signal([this.root], "SIGKILL"),
      );
    }
    return !rootIsAlive && Boolean(others);
  }

  /** `known` were members a moment ago, though their parents may have gone since. */
  async members(known: number[] = []): Promise<number[]> {
    const all = process.platform === "linux" ? this.listFromProc() : await this.listFromPs();
    const seeds = all.filter(
      ({ pid, group, marked }) => group === this.root || marked || known.includes(pid),
    );
    const members = new Set(seeds.map(({ pid }) => pid));
    for (const member of members) for (const { pid, parent } of all) if (parent === member) members.add(pid);
    return [...members];
  }

  private listFromProc(): Process[] {
    return (attempt(() => readdirSync("/proc")) ?? []).flatMap((name) => {
      const status = /^\d/.test(name) ? linuxStatus(name) : undefined;
      if (!status || status.zombie || status.startedAt < this.startedAt) return [];
      const marked = attempt(() => readFileSync(`/proc/${name}/environ`).includes(this.marker)) ?? false;
      return { pid: Number(name), parent: status.parent, group: status.group, marked };
    });
  }

  private async listFromPs(): Promise<Process[]> {
    const listing = run("/bin/ps", ["-xEww", "-o", "pid=,ppid=,pgid=,command="], {
      maxBuffer: 64 * mebibyte,
    });
    const { stdout } = await listing.catch(() => ({ stdout: "" }));
    return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)/gm)].map(([, pid, parent, group, rest]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      marked: rest?.includes(this.marker) ?? false,
    }));
  }
}

/** See proc_pid_stat(5). The program's name, in parentheses, may itself hold any character. */
function linuxStatus(pid: string) {
  const text = attempt(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = text?.slice(text.lastIndexOf(")") + 2).split(" ");
  if (!fields) return undefined;
  return {
    zombie: fields[0] === "Z",
    parent: Number(fields[1]),
    group: Number(fields[2]),
    startedAt: Number(fields[19]),
  };
}

function signal(pids: number[], name: NodeJS.Signals): void {
  for (const pid of pids) attempt(() => process.kill(pid, name));
}
