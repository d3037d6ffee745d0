// What checkpoints add to a command in a very large project. It takes the number of files.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Workspace } from "../../client/workspace/workspace.ts";
import { writeProject } from "../../test/support/large-inputs.ts";

const files = Number(process.argv[2] ?? 200_000);
const top = mkdtempSync(join(tmpdir(), "myai-bench-"));
const root = join(top, "project");

async function measure(name: string, job: () => Promise<unknown>): Promise<void> {
  const [start, used] = [performance.now(), process.cpuUsage()];
  await job();
  const { user, system } = process.cpuUsage(used);
  const [seconds, cpu] = [(performance.now() - start) / 1e3, (user + system) / 1e6];
  console.log(
    `${name.padEnd(24)}${seconds.toFixed(2).padStart(6)} s, ${cpu.toFixed(2)} s of CPU on all threads`,
  );
}

writeProject(root, files);
// The project is at rest: writing it to disk would otherwise go on during the first command.
execFileSync("sync");
// What changed in the last two seconds may be read again.
await sleep(2000);
console.log(`${files} files. Targets: the first command under 2 s, and the next under 0.5 s.`);
try {
  await runCommands("Unconfined", "unconfined(rm *)");
  await sleep(2000);
  await runCommands("In the sandbox, which also looks for secrets", "run_command");
} finally {
  rmSync(top, { recursive: true, force: true });
}

/** Removes four folders, one with each command, and undoes that. Nothing is prepared ahead of the first command. */
async function runCommands(title: string, rule: string): Promise<void> {
  const stateDir = mkdtempSync(join(top, "state"));
  const workspace = new Workspace({ folders: [root], stateDir, rules: { allow: [rule] }, unattended: true });
  const order = { conversation: "bench", turn: 2, name: "run_command" };
  try {
    console.log(title);
    for (const [index, module] of readdirSync(join(root, "package0")).slice(0, 4).entries()) {
      await measure(`command ${index + 1}`, async () => {
        const args = { command: `rm -r package0/${module}` };
        const outcome = await workspace.run({ ...order, id: module, args });
        if (!outcome.changes?.length) throw new Error(`The command changed nothing: ${outcome.output}`);
        if (outcome.sandbox?.missing)
          console.log("No sandbox starts here, so the commands are not confined.");
      });
    }
    await measure("undo", async () => {
      const request = { conversation: "bench", turns: [2], action: "undo" as const };
      const { hash } = (await workspace.changes(request)).changes;
      const { changes } = await workspace.changes({ ...request, confirm: hash });
      if (!changes.done || changes.files.some(({ obstacle }) => obstacle))
        throw new Error("The undo failed.");
    });
  } finally {
    await workspace.close();
  }
}
