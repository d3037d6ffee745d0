// Each folder of test/testdata was written by a released version, and is never changed. Its keys guard nothing.

import { readdirSync } from "node:fs";
import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Feed } from "@myai-relay/client/link/feed.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const testdata = fileURLToPath(new URL("../testdata", import.meta.url));

test.each(readdirSync(testdata))("%s opens whole, and its conversations go on", async (format) => {
  const read = (name: string) => readFile(join(testdata, format, name), "utf8");
  const expected = JSON.parse(await read("expected.json"));
  const stateDir = await tempDir();
  await cp(join(testdata, format, "host"), stateDir, { recursive: true });
  const model = await startModel(["Oui."], { capabilities: ["completion", "tools", "vision"] });
  const host = await startHost({ model, stateDir });
  const [laptop, phone, revoked] = await Promise.all(
    ["laptop", "phone", "revoked"].map(async (name) => {
      const link = makeLink(name, (await read(`${name}.json`)).replaceAll(expected.address, host.url));
      await link.start();
      return link;
    }),
  );

  await eventually(() => revoked.state.kind).toBe("refused");
  expect(await host.json("devices")).toMatchObject(expected.devices);
  expect(await laptop.deliver("codebase.get", { workspace: expected.workspace })).toMatchObject(
    expected.project,
  );
  expect(await phone.deliver("conversations.list", {})).toMatchObject(expected.conversations);
  for (const [id, events] of Object.entries(expected.events)) {
    const feed = new Feed(phone, id, { update() {}, delta() {}, deleted() {} });
    await eventually(() => feed.events).toMatchObject(events);
  }

  expect(await phone.deliver("pairings.unseen", {})).toMatchObject(expected.unseenPairings ?? []);

  const { id } = expected.conversations.find(({ title }) => title === "Postgres or SQLite?");
  expect(await phone.deliver("conversations.search", { query: "carre rouge" })).toMatchObject({
    hits: [{ conversation: id, excerpt: "Un carré rouge." }],
  });
  await phone.deliver("send", { conversation: id, id: "next", text: "Sûr ?" });
  await eventually(() => model.requests).toHaveLength(1);
  expect(model.requests[0].messages.slice(-3)).toMatchObject([
    { images: [expect.stringMatching(/^iVBOR/)] },
    { content: "Un carré rouge." },
    { content: "Sûr ?" },
  ]);
});
