// The size and launch time of the two forms of myai-agent, and the time that backups and repairs take.

import { statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { dist, launch, startAll } from "../../test/support/programs.ts";

const launches = 21;
const megabytes = (path: string) => `${(statSync(path).size / 1e6).toFixed(1)} MB`;

async function seconds(command: string, args: string[], cwd?: string): Promise<number> {
  const began = performance.now();
  const running = launch(command, args, { cwd });
  running.child.stdin.end();
  const { code, stderr } = await running.exited;
  if (code !== 0 && args[0] !== "doctor") throw new Error(stderr);
  return (performance.now() - began) / 1000;
}

async function median(measure: () => Promise<number>): Promise<string> {
  const times: number[] = [];
  while (times.length < launches) times.push(await measure());
  return `${times.sort((a, b) => a - b)[launches >> 1]?.toFixed(3)} s`;
}

/** Copies the first conversation so many times. */
const multiply = (copies: number) => `
  CREATE TEMP TABLE first AS SELECT * FROM conversations ORDER BY updated_at LIMIT 1;
  INSERT INTO conversations (id, title, updated_at, creator, owner, workspace_id, workspace_name)
    SELECT hex(randomblob(8)), title, 0, creator, owner, workspace_id, workspace_name
    FROM first, generate_series(1, ${copies});
  INSERT OR IGNORE INTO events SELECT c.id, seq, json FROM conversations c, events
    WHERE c.updated_at = 0 AND conversation = (SELECT id FROM first);`;

try {
  const answer = Array.from({ length: 2500 }, (_, index) => (index * 7919).toString(36)).join(" ");
  const { model, host, agent } = await startAll([answer]);
  model.otherwise = "Hello.";
  await agent.run("The first conversation");
  for (const name of ["myai-agent", "myai-agent-standalone"]) {
    const timed = (argument: string) =>
      median(() => seconds(dist(name), ["--state-dir", agent.stateDir, argument], agent.workspace));
    console.log(
      `${name}: ${megabytes(dist(name))}, --version ${await timed("--version")}, a prompt ${await timed("Hi")}`,
    );
  }

  const database = join(host.stateDir, "relay.db");
  const timed = async (...args: string[]) =>
    `${args[0]} ${(await seconds(dist("myai-relay"), [...args, "--state-dir", host.stateDir])).toFixed(2)} s`;
  let total = 0;
  for (const conversations of [500, 5000]) {
    await seconds("sqlite3", [
      database,
      `${multiply(conversations - total)} PRAGMA wal_checkpoint(TRUNCATE)`,
    ]);
    total = conversations;
    const backup = join(await tempDir(), "backup.zip");
    const times = [await timed("doctor"), await timed("backup", backup), await timed("restore", backup)];
    const file = await open(database, "r+");
    await file.write(Buffer.alloc(4096), 0, 4096, 100 * 4096);
    await file.close();
    console.log(
      `${total} conversations, ${megabytes(database)}: ${[...times, await timed("repair")].join(", ")}`,
    );
  }
} finally {
  await cleanUp();
}
