// The console's panels for the disk and for the extension.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer } from "../support/cleanup.ts";
import { startModel } from "../support/model.ts";
import { desktop, launchChromium, PhonePage } from "../support/page.ts";
import { dist, makeAgent, startHostBehindProxies } from "../support/programs.ts";

afterEach(cleanUp);

test("the console hands out the extension, and deletes the conversation that takes most room", async () => {
  const model = await startModel([[...Array(9000).keys()].join(" "), "Short."]);
  const { host, proxies } = await startHostBehindProxies({ model });
  const agent = await makeAgent({ "a.txt": "text" });
  await agent.run("--connect", await host.pair(), "--attach", ".", "A long answer");
  await agent.run("A short answer");
  const browser = await launchChromium();
  defer(() => browser.close());
  execFileSync(dist("myai-relay"), ["console", "--state-dir", host.stateDir], { env: { PATH: "" } });
  const admin = await PhonePage.pair(
    browser,
    pathToFileURL(join(host.stateDir, "console.html")).href,
    desktop,
  );

  const extension = readFileSync(dist("myai-relay.vsix"));
  const link = `${proxies[0].url}/myai-relay.vsix`;
  await admin.waitForText(link);
  await admin.waitForText(createHash("sha256").update(extension).digest("hex"));
  expect(extension.equals(Buffer.from(await (await fetch(link)).arrayBuffer()))).toBe(true);
  const saving = admin.page.waitForEvent("download");
  await admin.page.getByRole("link", { name: "Save a copy" }).click();
  expect(extension.equals(readFileSync(await (await saving).path()))).toBe(true);

  const disk = admin.page.getByRole("region", { name: "Disk space" });
  await disk.getByText("Indexed projects").waitFor();
  expect(await disk.locator("strong").allInnerTexts()).toEqual(["A long answer", "A short answer"]);
  expect(await admin.accessibilityFaults()).toEqual([]);
  const remove = disk.getByRole("button", { name: "Delete" }).first();
  await remove.click();
  await admin.screenshot("page-1440-upkeep");
  await remove.click();
  await disk.getByText("A long answer").waitFor({ state: "detached" });
  expect(await disk.locator("strong").allInnerTexts()).toEqual(["A short answer"]);
});
