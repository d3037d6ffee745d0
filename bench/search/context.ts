// Measures what is brought in ahead of a request, with nothing attached, through the real host and a scripted model.
// Without an argument it times a project of 20,000 files. Each argument is instead a
// folder that `bench/search -keep` left, whose questions say whether the right file comes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { openEditor } from "../../test/support/editor.ts";
import { startModel } from "../../test/support/model.ts";
import { type Host, startHost } from "../../test/support/programs.ts";

const files = 20_000;
const rounds = 7;
const maxQuestions = 40;

const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1] ?? 0;

async function openFolder(host: Host, folder: string) {
  const { ask } = await openEditor(host, folder);
  return async (request: string) => {
    const events = await ask(request);
    const chunks = events.flatMap((event) => (event.type === "retrieval" ? event.chunks : []));
    const at = (type: string) => events.find((event) => event.type === type)?.at ?? 0;
    return { chunks, millis: at("assistant") - at("user") };
  };
}

async function timeLargeProject(host: Host): Promise<void> {
  const source = (n: number) =>
    `export function handle_${n}(request) {\n${`  const value = compute(request, "topic${n % 500}");\n`.repeat(50)}}\n`;
  const tree = Array.from({ length: files }, (_, n) => [`p${n % 30}/m${n % 1000}/file${n}.ts`, source(n)]);
  const bring = await openFolder(host, await tempDir(Object.fromEntries(tree)));
  console.log(
    `From the message to the model's reply, in ${files} files (target: 200 ms more than for "Thanks")`,
  );
  for (const request of [
    "Thanks",
    "Explain file77.ts",
    "Rename handle_77",
    "Where is a request's value computed?",
  ]) {
    const results = [];
    for (let round = 0; round < rounds; round++) results.push(await bring(request));
    const millis = String(median(results.map((result) => result.millis)));
    const brought = results.filter(({ chunks }) => chunks.length > 0).length;
    console.log(`${request.padEnd(40)}${millis.padStart(5)} ms, with code in ${brought} of ${rounds} rounds`);
  }
}

async function judge(host: Host, folder: string): Promise<void> {
  const bring = await openFolder(host, join(folder, "corpus"));
  const lines = readFileSync(join(folder, "questions.jsonl"), "utf8")
    .trim()
    .split("\n")
    .slice(0, maxQuestions);
  let right = 0;
  const sizes: number[] = [];
  for (const line of lines) {
    const question: { query: string; files: string[] } = JSON.parse(line);
    const { chunks } = await bring(question.query);
    if (chunks.some(({ path }) => question.files.includes(path))) right++;
    sizes.push(chunks.reduce((sum, { text }) => sum + text.length, 0));
  }
  console.log(
    `${folder}: a right file for ${right} of ${lines.length}, in a median of ${median(sizes)} characters`,
  );
}

try {
  const model = await startModel();
  model.otherwise = "Done.";
  const host = await startHost({ model });
  const folders = process.argv.slice(2);
  if (folders.length === 0) await timeLargeProject(host);
  for (const folder of folders) await judge(host, folder);
} finally {
  await cleanUp();
}
