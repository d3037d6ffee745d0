// Input past each limit in the docs, given to the real host and myai-agent while their memory and CPU time are capped.
// A program that took such input in, and only then refused it, would die here without a word.
//
// Those that need a terminal, a phone or Telegram are tested beside their code, as are the pool of unpaired
// connections, the number of checkpoints and the model's budgets. Those of minutes, and the caps on all
// checkpoints and on embedded chunks, would take too long here.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { linkSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { afterEach, describe, expect, test } from "vitest";
import { Channel } from "../../client/link/channel.ts";
import { parseInvite } from "../../client/link/invite.ts";
import { nodePlatform } from "../../client/link/node.ts";
import { hook, settings } from "../../client/workspace/testing/project.ts";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { block, docxOf, paragraph } from "../support/docx.ts";
import { makeLink } from "../support/link.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { dist, launch, makeAgent, startHost } from "../support/programs.ts";

afterEach(cleanUp);

const [KiB, MiB, GiB] = [2 ** 10, 2 ** 20, 2 ** 30];
const window = 1 << 17;

/** The cap on data also counts what is reserved and never touched, such as the stacks of threads. */
const caps = (mebibytes = 384, cpuSeconds = 30) => [`--data=${mebibytes * MiB}`, `--cpu=${cpuSeconds}`];

type Files = Record<string, string | Uint8Array>;

function numbered(count: number, file: (number: number) => [string, string]): Files {
  return Object.fromEntries(Array.from({ length: count }, (_, number) => file(number)));
}

function* forever(text: string) {
  for (;;) yield text;
}

async function start(files: Files = {}, hostCaps = caps()) {
  const model = await startModel([], { window });
  const host = await startHost({ model, config: `window = ${window}\nstep_limit = 12` });
  execFileSync("prlimit", [`--pid=${host.process.child.pid}`, ...hostCaps]);
  const { stateDir, workspace } = await makeAgent(files);
  const link = await host.pair();
  const begin = (...args: string[]) =>
    launch("prlimit", [...caps(), dist("myai-agent"), "--state-dir", stateDir, "--connect", link, ...args], {
      cwd: workspace,
    });
  const run = (...args: string[]) => begin(...args).exited;
  return {
    model,
    host,
    workspace,
    begin,
    run,
    /** Makes a file longer, with zeros that take no room on the disk. */
    grow: (name: string, bytes: number) => truncateSync(join(workspace, name), bytes),
    /** Has the model make some calls, and returns what it is told. */
    async results(...steps: Step[]) {
      model.steps.push(...steps, "Done.");
      expect(await run("--allow", "edit_file,write_file,run_command", "Go")).toMatchObject({ code: 0 });
      return model.results();
    },
    /** The run fails with one line, and the host lives on. */
    async expectRefusal(running: ReturnType<typeof run>, words: string) {
      // myai-agent would wait for a host that has died.
      const ended = await Promise.race([running, host.process.exited]);
      expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
      expect(ended.stderr.trimEnd()).not.toContain("\n");
      expect((await host.run("status")).code).toBe(0);
    },
  };
}

const relay = async (...args: string[]) =>
  launch("prlimit", [...caps(), dist("myai-relay"), "--state-dir", await tempDir(), ...args]);

const containing = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

describe.runIf(process.platform === "linux")("past the limit", () => {
  test("of a message, of the model's room, of a reply and of a turn's steps", async () => {
    const { begin, run, model, expectRefusal } = await start();
    const piped = (input: Iterable<string>) => {
      const running = begin("-");
      Readable.from(input).pipe(running.child.stdin.on("error", () => {}));
      return running.exited;
    };
    await expectRefusal(piped(["é".repeat(MiB / 2), "x"]), "larger than the limit of 1 MiB");
    await expectRefusal(piped(forever("y\n".repeat(KiB))), "larger than the limit of 1 MiB");
    await expectRefusal(piped(["word ".repeat(MiB / 5)]), "scripted:latest has room for");
    expect(model.requests).toEqual([]);

    model.steps.push({ text: forever(`${"word ".repeat(KiB)}\n`), gapMillis: 1 });
    const cut = await run("Go");
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining("reached its length limit") });
    expect(cut.stdout.length).toBeLessThan(MiB + 8 * KiB);

    model.otherwise = () => call("glob", { pattern: `${model.requests.length}.*` });
    expect(await run("Go")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('paused after 12 steps. To go on, run "myai-agent /continue".'),
    });
  });

  test("of an attachment, and of a file in an attached folder", async () => {
    const files = {
      "just.txt": "",
      "huge.pdf": "",
      "src/a.txt": "a",
      "src/just.txt": "",
      "src/huge.txt": "",
    };
    const { run, grow, workspace, expectRefusal } = await start(files);
    grow("just.txt", 25 * MiB + 1);
    grow("src/just.txt", 2 * MiB + 1);
    for (const name of ["huge.pdf", "src/huge.txt"]) grow(name, 8 * GiB);
    for (const name of ["just.txt", "huge.pdf"])
      await expectRefusal(
        run("--attach", name),
        `${name} is left out of @codebase: it is larger than the limit of 25 MiB`,
      );

    const searching = await relay("search", join(workspace, "src"), "a");
    for (const { code, stderr } of [await run("--attach", "src"), await searching.exited]) {
      expect(stderr).toMatch(/huge.txt .*larger than the limit of 2 MiB.*\n.*just.txt .*limit of 2 MiB/);
      expect(code).toBe(0);
    }
  });

  test("of a DOCX", async () => {
    const [markup, text] = ["<w:p/>".repeat(MiB / 4), paragraph("word ".repeat(MiB / 5))];
    const { run, expectRefusal } = await start({
      "fine.txt": "a",
      "gigabytes.docx": docxOf(markup, 2500),
      "liar.docx": docxOf(markup, 400, KiB),
      "just.docx": docxOf(markup, 43),
      "wordy.docx": docxOf(text, 33),
      "one-run.docx": docxOf(paragraph("word ".repeat(12 * MiB))),
    });
    for (const [name, words] of Object.entries({
      "gigabytes.docx": "unpacks to more than the limit of 64 MiB",
      "just.docx": "unpacks to more than the limit of 64 MiB",
      "liar.docx": "is damaged",
      "wordy.docx": "holds more than the limit of 32 MiB of text",
      "one-run.docx": "holds more than the limit of 32 MiB of text",
    })) {
      await expectRefusal(run("--attach", name), `${name} ${words}`);
    }
    // None stayed attached, to be sent and refused again.
    expect(await run("--attach", "fine.txt")).toEqual({ code: 0, stdout: "", stderr: "" });
  });

  test("of a PDF's memory", { timeout: 180_000 }, async () => {
    const drawing = block(Buffer.from("BT /F 9 Tf (word) Tj ET\n".repeat(MiB / 16)));
    const packed = Buffer.concat([Buffer.from([0x78, 0x9c]), ...Array(1000).fill(drawing)]);
    const pdf = `%PDF-1.4
      1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
      2 0 obj << /Type /Pages /Count 1 /Kids [3 0 R] >> endobj
      3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R >> endobj
      4 0 obj << /Filter /FlateDecode /Length ${packed.length} >> stream\n${packed.toString("latin1")}\nendstream endobj
      trailer << /Root 1 0 R >>`;
    const { run, expectRefusal } = await start({ "a.pdf": Buffer.from(pdf, "latin1") }, caps(1024, 90));
    await expectRefusal(
      run("--attach", "a.pdf"),
      "a.pdf is damaged, or needs more than the limits of 256 MiB",
    );
  });

  test("of attachments in a project and on a message", async () => {
    const files = numbered(1001, (number) => [`${number}.txt`, "a"]);
    const { run, host, expectRefusal } = await start(files);
    const flags = Object.keys(files).flatMap((name) => ["--attach", name]);
    await expectRefusal(run(...flags), "more than the limit of 1000 attachments");

    const link = makeLink("Phone");
    await link.pair(await host.pair());
    const attachments = Array(101).fill({ name: "a.txt", text: "a" });
    const message = { conversation: "attachments", id: "1", start: {}, text: "Read" };
    await expect(link.request("send", { ...message, attachments })).rejects.toThrow(
      "limit of 100 attachments",
    );
    await expect(link.request("send", { ...message, text: "x".repeat(MiB + 1) })).rejects.toThrow(
      "limit of 1 MiB",
    );
    await expect(link.request("send", { ...message, text: "x".repeat(8 * MiB) })).rejects.toThrow(
      "limit of 8 MiB",
    );
  });

  test("of files in a project", { timeout: 180_000 }, async () => {
    const { run, results, workspace, expectRefusal } = await start();
    // Hard links are several times quicker to make and remove than files.
    for (let number = 0; number <= 200_000; number++) {
      const folder = join(workspace, `${Math.floor(number / 1000)}`);
      if (number % 1000 > 0) linkSync(`${folder}/0`, `${folder}/${number % 1000}`);
      else writeFileSync(`${mkdirSync(folder, { recursive: true })}/0`, "");
    }
    await expectRefusal(run("--attach", "."), "more than the limit of 200000 files");
    await expectRefusal(
      (await relay("search", workspace, "a")).exited,
      "more than the limit of 200000 files",
    );
    expect(await results(call("glob", { pattern: "*.ts" }))).toEqual(
      containing("Only the first 200000 files"),
    );
  });

  test("of a handshake", async () => {
    const { host } = await start();
    const { routes, hostKey } = parseInvite(await host.pair());
    const closes = async (hello?: Buffer) => {
      const channel = new Channel(nodePlatform, routes[0], { hostKey, secretKey: randomBytes(32) });
      await channel.opened;
      return new Promise((resolve) => {
        channel.listener = {
          heard() {},
          message: () => resolve("answered"),
          closed: () => resolve("closed"),
        };
        if (hello) channel.send(hello);
      });
    };
    const helloOf = (bytes: number) =>
      Buffer.from('{"id":1,"method":"hello","data":{"name":"a"}}'.padEnd(bytes));
    const endings = await Promise.all([closes(helloOf(512)), closes(helloOf(513)), closes()]);
    expect(endings).toEqual(["answered", "closed", "closed"]);
  });

  test("of a URL in the settings, and of a query", async () => {
    const address = "http://127.0.0.1/".padEnd(121, "a");
    const serving = await relay("--tunnels", "none", "--listen", "127.0.0.1:0", "--advertise", address);
    expect(await serving.exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("limit of 120 characters"),
    });

    const searching = await relay(
      "search",
      await tempDir({ "a.txt": "first", "b.txt": "middle", "c.txt": "last" }),
    );
    const filler = " x".repeat(4 * KiB);
    searching.child.stdin.end(`first${filler} middle${filler} last\n`);
    const hits: { path: string }[] = JSON.parse((await searching.exited).stdout);
    expect(hits.map(({ path }) => path).sort()).toEqual(["a.txt", "c.txt"]);

    const flooded = await relay("search", await tempDir());
    Readable.from(forever(filler)).pipe(flooded.child.stdin.on("error", () => {}));
    expect(await flooded.exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("limit of 16 MiB"),
    });
  });

  test("of what one call reads, lists or finds", async () => {
    const { results, grow, model } = await start({
      "AGENTS.md": "Be brief.\n".repeat(4 * KiB),
      "lines.txt": "a\n".repeat(2001),
      "line.txt": "b".repeat(32 * KiB + 1),
      "huge.log": "c\n".repeat(MiB),
      ...numbered(201, (number) => [`many/${number}`, number <= 100 ? "needle\n" : ""]),
    });
    for (const name of ["AGENTS.md", "huge.log"]) grow(name, 8 * GiB);
    expect(
      await results(
        ...["lines.txt", "line.txt", "huge.log"].map((path) => call("read_file", { path })),
        call("list_dir", { path: "many" }),
        call("glob", { pattern: "many/*" }),
        call("grep", { pattern: "needle", path: "many" }),
        call("grep", { pattern: "b", path: "line.txt" }),
      ),
    ).toEqual(
      containing(
        "Lines 1-2000 of 2001. For more, use offset 2001.",
        "Line 1 is cut at 32 KiB",
        "For more, use offset 2001.",
        "200 of 201 shown",
        "200 of 201 shown",
        "Cut at 100 matches",
        `:${"b".repeat(300)} [line cut]`,
      ),
    );
    expect(model.requests[0]?.messages[0]?.content).toContain("Read them in AGENTS.md");
  });

  test("of an edit", async () => {
    const { results, grow } = await start({
      "just.txt": "a",
      "huge.txt": "a",
      "small.txt": "a\n".repeat(MiB / 2),
    });
    grow("just.txt", 8 * MiB + 1);
    grow("huge.txt", 8 * GiB);
    const edit = (path: string, text = "b") =>
      call("edit_file", { path, old_string: "a", new_string: text, replace_all: true });
    expect(await results(edit("just.txt"), edit("huge.txt"), edit("small.txt", "b".repeat(KiB)))).toEqual(
      containing("just.txt is over 8 MiB", "huge.txt is over 8 MiB", "limit of 8 MiB"),
    );
  });

  test("of a command's length, time, output and copies, and of background commands", async () => {
    const { results, run, grow } = await start({ "large.bin": "" });
    grow("large.bin", 64 * MiB + 1);
    const command = (text: string, more = {}) => call("run_command", { command: text, ...more });
    expect(
      await results(
        command("#".repeat(100 * KiB + 1)),
        command("sleep 60", { timeout_seconds: 1 }),
        command(`yes ${"y".repeat(200)} | head -c ${400 * MiB}`),
        ({ messages }) => call("read_output", { id: /id "(\w+)"/.exec(messages.at(-1)?.content ?? "")?.[1] }),
        command("rm large.bin"),
      ),
    ).toEqual(
      containing(
        "limit of 100 KiB",
        "timeout of 1 s",
        "bytes are left out here",
        "too old to keep",
        "Exit code 0",
      ),
    );
    expect((await run("/undo")).stderr).toMatch(/large.bin/);

    const servers = Array.from({ length: 9 }, (_, number) =>
      command(`sleep 6${number}`, { background: true }),
    );
    expect((await results(...servers)).at(-1)).toContain(
      "8 background commands are running, which is the limit",
    );
  });

  const commands = (count: number, text: string) =>
    numbered(count, (n) => [`.claude/commands/${n}.md`, text]);
  const starting = (command: string) => settings({ hooks: { SessionStart: hook(command) } });

  test.each<[string, Files, string?]>([
    ["first 500 files and folders", commands(501, "Go.")],
    ["limit of 256 KiB", commands(1, "a".repeat(256 * KiB + 1))],
    ["limit of 256 KiB", commands(1, ""), ".claude/commands/0.md"],
    ["limit of 32 KiB", commands(1, `---\ndescription: ${"a".repeat(32 * KiB)}\n---\nGo.`)],
    ["limit of 4 MiB in all", commands(17, "a".repeat(256 * KiB))],
    ["more than 100 scripts", { ...starting("sh s/*"), ...numbered(101, (n) => [`s/${n}`, ""]) }],
    ["more than 100 folders", { ...starting("cd s/*"), ...numbered(101, (n) => [`s/${n}/a`, ""]) }],
    ["limit of 32 MiB", { ...starting("sh a.sh"), "a.sh": "" }, "a.sh"],
    ["1 more, from here on, are not listed", commands(201, "---\nmodel: a\n---\nGo.")],
  ])("of a project's files: %s", async (words, files, huge) => {
    const { run, grow } = await start(files);
    if (huge) grow(huge, 8 * GiB);
    expect(await run("/trust")).toMatchObject({ code: 0, stdout: expect.stringContaining(words) });
  });

  test("of a hook's time and output", async () => {
    const hooks = { PreToolUse: [...hook("sleep 60", "LS", { timeout: 1 }), ...hook("yes", "Glob")] };
    const { run, results } = await start(settings({ hooks }));
    await run(/\/trust [0-9a-f]+/.exec((await run("/trust")).stdout)?.[0] ?? "");
    expect(await results(call("list_dir"), call("glob", { pattern: "*" }))).toEqual(
      containing("timed out after 1 s", "printed more than 1 MiB"),
    );
  });
});
