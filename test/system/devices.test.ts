// Guests, revocation and transfers, through the host's subcommands and myai-agent.

import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { makeLink } from "../support/link.ts";
import { startModel } from "../support/model.ts";
import { makeAgent, startHost } from "../support/programs.ts";

afterEach(cleanUp);

test("a laptop hears of a guest, is revoked with its inviter, and gets its conversation back", async () => {
  const host = await startHost({ model: await startModel(["One.", "Two.", "Three."]) });
  const phone = makeLink("this host");
  await phone.pair(await host.pair());
  const agent = await makeAgent();
  await agent.run("--connect", (await phone.request("invite", {})).link, "first");
  expect((await host.run("devices")).stdout).toMatch(/myai-agent.*"this host" \(ID \w+\)/);

  const guest = await makeAgent();
  const invitation = await host.run("pair", "--guest");
  expect((await guest.run("--connect", invitation.stdout.trim(), "hello")).stdout).toBe("Two.\n");
  expect((await agent.run("--continue", "/help")).stderr).toContain(
    "was paired, a guest, invited by the host",
  );
  expect((await agent.run("--continue", "/help")).stderr).not.toContain("was paired");

  const [{ id }] = await host.json("devices");
  expect((await host.run("devices", "revoke", id)).stdout).toMatch(
    /^Revoked "this host".*\nRevoked "myai-agent.*\n$/,
  );
  const { stderr } = await agent.run("--connect", await host.pair(), "--continue", "again");
  const [, from = "", to = ""] = /devices transfer (\w+) (\w+)/.exec(stderr) ?? [];
  expect((await host.run("devices", "transfer")).stdout).toContain(from);
  expect((await host.run("devices", "transfer", from, to)).stdout).toContain("Conversations moved: 1.");
  expect((await agent.run("--continue", "again")).stdout).toBe("Three.\n");
});
