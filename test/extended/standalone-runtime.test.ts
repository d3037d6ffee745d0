// The standalone myai-agent runs on Bun, whose fs, net and child_process are not quite Node's.
// So the unit tests of the tools, the sandbox, Undo and the link run on that runtime too.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { launch } from "../support/programs.ts";

afterEach(cleanUp);

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const bun = `node_modules/@oven/bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}/bin/bun`;
/** The standalone program carries ripgrep, so it does not use the search that stands in for ripgrep. */
const notBuiltInSearch = "^(?!.*(grep, built in|the built-in search))";

test("the workspace and the link pass their unit tests on Bun", { timeout: 900_000 }, async () => {
  // The tests change HOME as they go, which Bun reads only once.
  const folder = await tempDir({ "home.cjs": 'require("node:os").homedir = () => process.env.HOME;' });
  const vitest = [
    "node_modules/vitest/vitest.mjs",
    "run",
    "--project=unit",
    "--maxWorkers=2",
    "--testTimeout=120000",
  ];
  const { code, stdout, stderr } = await launch(
    join(checkout, bun),
    [...vitest, "-t", notBuiltInSearch, "client/workspace", "client/link", "client/cli"],
    { cwd: checkout, env: { BUN_OPTIONS: `--preload=${join(folder, "home.cjs")}`, NO_COLOR: "1" } },
  ).exited;
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/Tests +\d{3,} passed/);
});
