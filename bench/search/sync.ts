// Times @codebase as an editor meets it, through the real host and a scripted model.
import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { Codebase } from "../../client/workspace/codebase/codebase.ts";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { openEditor } from "../../test/support/editor.ts";
import { startModel } from "../../test/support/model.ts";
import { type Host, startHost } from "../../test/support/programs.ts";

const rounds = 15;
const manyFiles = 100_000;
/** The hashes of files that changed more recently are not cached. */
const settleMillis = 2100;

async function time(job: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await job();
  return performance.now() - began;
}

async function median(job: (round: number) => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) times.push(await time(() => job(round)));
  return times.sort((a, b) => a - b)[rounds >> 1] ?? 0;
}

function report(what: string, millis: number, target = ""): void {
  console.log(`${what.padEnd(58)}${millis.toFixed(0).padStart(7)} ms  ${target && `(target ${target})`}`);
}

/** Reports how long a job took, and for how long at most it held the event loop. */
async function reportWithStall(what: string, job: () => Promise<unknown>): Promise<void> {
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  report(what, await time(job));
  stalls.disable();
  report("  longest stall of the editor meanwhile", stalls.max / 1e6, "100");
}

async function goSources(host: Host): Promise<void> {
  const folder = await tempDir();
  const source = join(execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim(), "src");
  cpSync(source, folder, { recursive: true, filter: (path) => basename(path) !== "testdata" });
  await sleep(settleMillis);
  const { codebase, workspace, link, stateDir, retrieve } = await openEditor(host, folder);
  await reportWithStall("Attach Go's src, up to the first answer", async () => {
    console.log(`${(await codebase.attach(".")).files} files`);
    await retrieve("parse a URL");
  });
  const unchanged = await median(async () => {
    const reopened = new Codebase(workspace, link, stateDir);
    await reopened.settled();
    reopened.close();
  });
  report("Sync it unchanged, as a new window does", unchanged, "300");
  const saved = await median(async (round) => {
    const [file, word] = [join(folder, "net/http/server.go"), `zanzibar${round}x`];
    appendFileSync(file, `// ${word}\n`);
    codebase.changed(file);
    await codebase.settled();
    if (!(await retrieve(word))[0]?.text.includes(word)) throw new Error("The saved file was not found.");
  });
  report("From the watcher to an answered question on a saved file", saved, "100");
  if (process.platform === "linux") {
    const status = readFileSync(`/proc/${host.process.child.pid}/status`, "utf8");
    console.log(
      `Host memory: ${status
        .match(/Vm(HWM|RSS).*/g)
        ?.join(", ")
        .replace(/\s+/g, " ")}`,
    );
  }
}

async function largeProject(host: Host): Promise<void> {
  const folder = await tempDir();
  for (let number = 0; number < manyFiles; number++) {
    const parent = join(folder, `package${number % 40}`, `module${number % 2000}`);
    if (number < 2000) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `userProfile${number}.ts`), `export const value${number} = 1;\n`);
  }
  const { codebase } = await openEditor(host, folder);
  await reportWithStall(`Open the @ menu for the first time, on ${manyFiles} files`, () =>
    codebase.mentions(""),
  );
  report(
    "A keystroke in it",
    await median((round) => codebase.mentions("usrprof12345.ts".slice(0, round + 1))),
  );
  await reportWithStall("Attach them all", () => codebase.attach("."));
}

try {
  const model = await startModel();
  model.otherwise = "Done.";
  const host = await startHost({ model });
  await goSources(host);
  await largeProject(host);
} finally {
  await cleanUp();
}
