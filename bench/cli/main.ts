/** Each feature of the two command lines, from launch to exit: on a usual input, on ten times that, and from afar. */

import { mkdir, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { docxOf, paragraph } from "../../test/support/docx.ts";
import { pdfOf, prose, writeConversation, writeProject } from "../../test/support/large-inputs.ts";
import { makeLink } from "../../test/support/link.ts";
import { call } from "../../test/support/model.ts";
import { type Figures, type Stage, setStage } from "./stage.ts";

const MiB = 1 << 20;
const columns = [
  { title: "Usual", scale: 1, roundTripMillis: 0 },
  { title: "Ten times", scale: 10, roundTripMillis: 0 },
  { title: "Usual, 150 ms round trip", scale: 1, roundTripMillis: 150 },
];

type Rows = AsyncGenerator<[name: string, figures: Figures]>;

/** Of three runs, unless the first takes so long that chance matters little. */
async function median(run: () => Promise<Figures>): Promise<Figures> {
  const first = await run();
  if (first.millis > 1000) return first;
  const runs = [first, await run(), await run()];
  return runs.sort((a, b) => a.millis - b.millis)[1] as Figures;
}

async function* prompts({ agent }: Stage, scale: number): Rows {
  yield ["One line", await median(() => agent(["hi"]))];
  const input = prose((MiB / 10) * scale);
  yield ["A prompt of 0.1 / 1 MiB", await median(() => agent(["-"], { input }))];
  const steps = [{ text: Array.from({ length: 2000 * scale }, (_, index) => ` w${index}`) }];
  yield ["An answer of 2,000 / 20,000 tokens", await median(() => agent(["hi"], { steps }))];
  const reads = Array.from({ length: 20 * scale }, (_, step) => call("glob", { pattern: `${step}.ts` }));
  yield ["20 / 200 steps, with --json", await agent(["--json", "hi"], { steps: reads })];
  yield ["/debate", await median(() => agent(["/debate Tabs or spaces?"]))];
}

async function* conversation({ agent, host, model, stateDir }: Stage, scale: number): Rows {
  await agent(["hi"]);
  await writeConversation(host, model, "Long", 1000 * scale);
  const link = makeLink("Reader");
  await link.pair(await host.pair());
  const [long] = await link.request("conversations.list", {});
  const [last = ""] = await readdir(join(stateDir, "conversations"));
  await writeFile(join(stateDir, "conversations", last), long?.id ?? "");
  yield ["--continue on 1,000 / 10,000 messages", await median(() => agent(["--continue", "hi"]))];
  for (const command of ["/retry", "/export"]) yield [command, await median(() => agent([command]))];
  yield ["/compact", await agent(["/compact"])];
}

async function fill(workspace: string, scale: number): Promise<void> {
  writeProject(workspace, 20_000 * scale - 10);
  // What changed in the last two seconds is read again on each run.
  await sleep(2000);
}

async function* tools({ agent, workspace }: Stage, scale: number): Rows {
  await fill(workspace, scale);
  const using = (name: string, args: Record<string, unknown>) => () =>
    agent(["--allow", "edit_file,run_command", "hi"], { steps: [call(name, args)] });
  const path = "package0/module0/userProfile0.ts";
  yield ["Launch in 20,000 / 200,000 files", await median(() => agent(["hi"]))];
  yield ["grep", await median(using("grep", { pattern: "value1999 " }))];
  yield ["glob", await median(using("glob", { pattern: "*1999.ts" }))];
  yield ["edit_file", await using("edit_file", { path, old_string: "1", new_string: "2" })()];
  yield [
    "A command, with its checkpoint",
    await using("run_command", { command: "rm -r package0/module0" })(),
  ];
  yield ["/undo", await agent(["/undo"])];
  const five = Array.from({ length: 5 }, (_, step) => call("run_command", { command: `touch ${step}` }));
  yield ["Five commands", await agent(["--allow", "run_command", "hi"], { steps: five })];
  await mkdir(join(workspace, ".claude"));
  await writeFile(join(workspace, ".claude/settings.json"), '{"permissions": {"deny": ["Read(*.key)"]}}');
  await symlink(path, join(workspace, "a.key"));
  yield ["glob, under a deny rule", await median(using("glob", { pattern: "*1999.ts" }))];
}

async function* codebase({ agent, relay, workspace }: Stage, scale: number): Rows {
  await fill(workspace, scale);
  const question = "Where is value1999 set?";
  yield ["--attach 20,000 / 200,000 files, and ask", await agent(["--attach", ".", question])];
  yield ["The next question", await median(() => agent([question]))];
  await rm(join(workspace, "package0/module0"), { recursive: true });
  yield ["A question after a change", await agent([question])];
  yield ["myai-relay search, the first time", await relay(["search", ".", question])];
  yield ["myai-relay search, again", await median(() => relay(["search", ".", question]))];
}

async function* documents({ agent, workspace }: Stage, scale: number): Rows {
  const paragraphs = prose(MiB / 10).replace(/.*\n?/g, (line) => paragraph(line.trim()));
  const files = {
    "The host's first PDF, of one page": ["first.pdf", pdfOf(MiB / 10)],
    "--attach a PDF of 2.5 / 25 MiB": ["report.pdf", pdfOf(2.5 * MiB * scale)],
    "--attach a DOCX with 2.5 / 25 MiB of text": ["report.docx", docxOf(paragraphs, 25 * scale)],
    "--attach a log of 2.5 / 25 MiB": ["report.log", prose(2.5 * MiB * scale)],
  } as const;
  for (const [title, [name, content]] of Object.entries(files)) {
    await writeFile(join(workspace, name), content);
    yield [title, await agent(["--attach", name, "What does the cart add?"])];
    await rm(join(workspace, name));
    await agent(["hi"]);
  }
  const folder = await tempDir(Object.fromEntries(Object.values(files)));
  for (const path of ["report.pdf", "report.docx", "report.log"]) {
    const steps = [call("read_file", { path, offset: 30_000 * scale })];
    yield [`read_file on ${path}`, await median(() => agent(["--workspace", folder, "hi"], { steps }))];
  }
}

async function* project({ agent, workspace }: Stage, scale: number): Rows {
  yield ["/init-pipeline", await agent(["/init-pipeline"])];
  for (let number = 0; number < 48 * scale; number++) {
    const text = `---\ndescription: Command ${number}.\nallowed-tools: Bash(make *)\n---\n${prose(4096)}`;
    await writeFile(join(workspace, `.claude/commands/c${number}.md`), text);
  }
  yield ["/trust with 50 / 500 definitions", await median(() => agent(["/trust"]))];
  const steps = [call("task", { agent: "reviewer", prompt: "Review." }), call("list_dir")];
  yield ["A project's command that starts an agent", await median(() => agent(["/c0"], { steps }))];
}

async function* subcommands({ relay, host, model }: Stage, scale: number): Rows {
  for (let number = 0; number < 10 * scale; number++)
    await makeLink(`Device ${number}`).pair(await host.pair());
  for (const name of ["version", "status", "pair", "devices"])
    yield [`myai-relay ${name}, with 10 / 100 devices`, await median(() => relay([name]))];
  yield ["myai-relay doctor", await median(() => relay(["doctor", "--ollama", model.url]))];
  const [{ id }] = await host.json("devices");
  yield ["myai-relay devices revoke", await relay(["devices", "revoke", id])];
}

const sections = { prompts, conversation, tools, codebase, documents, project, subcommands };

function describe({ millis, programMemory, hostMemory }: Figures): string {
  const memory = [programMemory, hostMemory].map((kibibytes) => Math.round(kibibytes / 1024)).join(" + ");
  return `${(millis / 1000).toFixed(2)} s, ${memory} MiB`;
}

const print = (name: string, cells: string[]) =>
  console.log(name.padEnd(46), ...cells.map((cell) => cell.padEnd(26)));

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !(name in sections));
if (unknown)
  throw new Error(`There is no section ${unknown}: name some of ${Object.keys(sections).join(", ")}.`);
print(
  "Time, and peak memory of the program + the host",
  columns.map(({ title }) => title),
);
for (const [name, section] of Object.entries(sections)) {
  if (chosen.length > 0 && !chosen.includes(name)) continue;
  const rows = new Map<string, string[]>();
  for (const { scale, roundTripMillis } of columns) {
    // The subcommands reach the host on loopback, wherever its devices are.
    if (section === subcommands && roundTripMillis) continue;
    try {
      const stage = await setStage(section === prompts ? 1 << 21 : 8192, roundTripMillis);
      for await (const [row, figures] of section(stage, scale))
        rows.set(row, [...(rows.get(row) ?? []), describe(figures)]);
    } finally {
      await cleanUp();
    }
  }
  for (const [row, cells] of rows) print(row, cells);
}
process.exit();
