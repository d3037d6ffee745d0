import { afterEach, expect, test } from "vitest";
import { version } from "../../client/package.json";
import extension from "../../vscode_extension/package.json";
import { cleanUp } from "../support/cleanup.ts";
import { dist, launch } from "../support/programs.ts";

afterEach(cleanUp);

const printedVersion = async (program: string, flag: string) =>
  (await launch(dist(program), [flag]).exited).stdout.split(/\s/)[1];

test("the host, myai-agent and the extension have one version", async () => {
  expect(await printedVersion("myai-relay", "version")).toBe(version);
  expect(await printedVersion("myai-agent", "--version")).toBe(version);
  expect(extension.version).toBe(version);
});
