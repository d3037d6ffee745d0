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
// Unconfined, so that the sandbox's own look at the workspace is not counted.
const rules = { allow: ["unconfined(rm *)"] };
const workspace = new Workspace({ folders: [root], stateDir: join(top, "state"), rules, unattended: true });
try {
  console.log(`${files} files. Targets: the first command under 2 s, and the next under 0.5 s.`);
  const modules = readdirSync(join(root, "package0")).slice(0, 4);
  for (const [index, module] of modules.entries()) {
    const args = { command: `rm -r package0/${module}` };
    await measure(`command ${index + 1}`, async () => {
      const outcome = await workspace.run({
        conversation: "bench",
        id: module,
        turn: 2,
        name: "run_command",
        args,
      });
      if (!outcome.changes?.length) throw new Error(`The command changed nothing: ${outcome.output}`);
    });
  }
  await measure("undo", async () => {
    const request = { conversation: "bench", turns: [2], action: "undo" as const };
    const { hash } = (await workspace.changes(request)).changes;
    const { changes } = await workspace.changes({ ...request, confirm: hash });
    if (!changes.done || changes.files.some(({ obstacle }) => obstacle)) throw new Error("The undo failed.");
  });
} finally {
  await workspace.close();
  rmSync(top, { recursive: true, force: true });
}
