// The ways to install, each outside the checkout, and real programs of an older version.
// The git URL gives the last commit, so these tests do not see uncommitted changes.

import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { hasCode } from "@myai-relay/client/link/problems.ts";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { makeLink } from "../support/link.ts";
import { startModel } from "../support/model.ts";
import { dist, launch, makeAgent, startHost } from "../support/programs.ts";

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const tools = process.env.MYAI_TOOLS ?? join(homedir(), ".cache/myai-relay-tools");
const env = { PATH: [join(tools, "goreleaser/bin"), process.env.PATH].join(delimiter) };
/** The last commit that spoke version 2 of the protocol. */
const olderCommit = "ac0ab66";
const crossCompilingMillis = 3_600_000;

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await launch(command, args, { cwd, env }).exited;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

async function clone(): Promise<string> {
  const folder = await tempDir();
  await run(folder, "git", "clone", "--quiet", pathToFileURL(checkout).href, ".");
  return folder;
}

let source: string;
beforeAll(async () => {
  source = await clone();
});
afterAll(cleanUp);

test("from a git URL, `make install` gives programs that do the main job", async () => {
  const prefix = join(await tempDir(), "mes programmes é");
  await run(source, "make", "install", `PREFIX=${prefix}`);
  const job = join(prefix, "main-job.mjs");
  const entryPoints = [join(checkout, "release/main-job.ts")];
  await build({ entryPoints, outfile: job, bundle: true, platform: "node", format: "esm" });
  expect(await run(prefix, process.execPath, job, "bin/myai-relay", "bin/myai-agent")).toContain("works");
});

test("each archive holds the three products, and this system's does the main job", {
  timeout: crossCompilingMillis,
}, async () => {
  await run(source, "make", "dist");
  const release = join(source, "dist/release");
  const archives = (await run(release, "ls")).split("\n").filter((name) => /\.(zip|tar\.gz)$/.test(name));
  expect(archives).toHaveLength(6);
  for (const archive of archives) {
    const [lister, flag, suffix] = archive.endsWith(".zip") ? ["unzip", "-Z1", ".exe"] : ["tar", "-tzf", ""];
    expect((await run(release, lister, flag, archive)).split("\n")).toEqual(
      expect.arrayContaining([`myai-relay${suffix}`, `myai-agent${suffix}`, "myai-relay.vsix"]),
    );
  }
  expect(await run(source, "release/smoke")).toContain("works");
});

test("a program that meets an older one says which of the two to update", async () => {
  const older = await clone();
  await run(older, "git", "checkout", "--quiet", olderCommit);
  await run(older, "make", "host", "agent");
  const model = await startModel();
  const says = (words: string) => ({ code: 1, stderr: expect.stringContaining(words) });

  const state = ["--state-dir", await tempDir()];
  const flags = ["--tunnels", "none", "--listen", "127.0.0.1:0", "--ollama", model.url];
  await launch(join(older, "dist/myai-relay"), [...state, ...flags]).printed(/listening/);
  const { link } = JSON.parse(await run(older, "dist/myai-relay", "pair", "--json", ...state));
  expect(await (await makeAgent()).run("--connect", link)).toMatchObject(
    says("update myai-relay on the host"),
  );
  // The extension shows the words of its link.
  await expect(makeLink("VS Code").pair(link)).rejects.toSatisfy((error) => hasCode(error, "update_host"));
  expect(await launch(dist("myai-relay"), ["status", ...state]).exited).toMatchObject(
    says("running host is older"),
  );

  const host = await startHost({ model });
  const olderAgent = ["--state-dir", await tempDir(), "--connect", await host.pair()];
  expect(
    await launch(join(older, "dist/myai-agent"), olderAgent, { cwd: await tempDir() }).exited,
  ).toMatchObject(says("update the extension or myai-agent"));
});
