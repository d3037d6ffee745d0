import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { docxOf, paragraph } from "../support/docx.ts";
import { call } from "../support/model.ts";
import { startAll } from "../support/programs.ts";

afterEach(cleanUp);

const sample = (name: string) =>
  readFileSync(new URL(`../../codebase/attachment/testdata/${name}`, import.meta.url));
const picture = Buffer.from("\x89PNG\r\n\x1a\n pixels", "latin1");
const read = (path: string, more = {}) => call("read_file", { path, ...more });

test("read_file reads documents through the host, which keeps none, and names what it cannot read", async () => {
  const files = {
    "mon été.docx": sample("report.docx"),
    "long.docx": docxOf(["one", "two", "three"].map(paragraph).join("")),
    "locked.docx": sample("locked.docx"),
    "plot.png": picture,
  };
  const steps = [
    read("mon été.docx"),
    read("long.docx", { offset: 2, limit: 1 }),
    read("locked.docx"),
    read("plot.png"),
  ];
  const { agent, model, host } = await startAll([...steps, "Done."], files);

  expect((await agent.run("Go")).code).toBe(0);

  expect(model.results()).toEqual([
    expect.stringContaining("# Rapport d’été\n"),
    "two\n[Lines 2-2 of 3. For more, use offset 3.]",
    expect.stringContaining("locked.docx is encrypted"),
    expect.stringContaining("plot.png is a picture, and you cannot see pictures"),
  ]);
  expect(readdirSync(join(host.stateDir, "uploads"))).toEqual([]);
});

test("a model with vision sees a picture that it reads, in later turns too", async () => {
  const { agent, model } = await startAll(
    [read("plot"), "A plot.", "Blue."],
    { plot: picture },
    { capabilities: ["completion", "tools", "vision"] },
  );

  await agent.run("Go");
  await agent.run("--continue", "Its colour?");

  const [, first = [], second = []] = model.requests.map(({ messages }) => messages);
  expect(first.at(-1)).toMatchObject({ role: "user", images: [picture.toString("base64")] });
  expect(second.slice(0, first.length)).toEqual(first);
});

test("a prompt in UTF-16 is read, and one in no known encoding is refused", async () => {
  const { agent, model } = await startAll(["Oui."]);
  const send = (bytes: Buffer) => {
    const running = agent.start("-");
    running.child.stdin.end(bytes);
    return running.exited;
  };

  expect(await send(Buffer.from("Un café ?", "latin1"))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not UTF-8"),
  });
  await send(Buffer.from("\uFEFFUn café ?", "utf16le"));

  expect(model.requests.map(({ messages }) => messages.at(-1)?.content)).toEqual(["Un café ?"]);
});
