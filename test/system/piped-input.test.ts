// What myai-agent does with its standard input, and the language in which it speaks.

import { afterEach, expect, test } from "vitest";
import { dummyKey } from "../../client/workspace/testing/secrets.ts";
import { cleanUp } from "../support/cleanup.ts";
import { call } from "../support/model.ts";
import { dist, launch, startAll } from "../support/programs.ts";

afterEach(cleanUp);

async function start(...steps: Parameters<typeof startAll>[0]) {
  const { agent, model } = await startAll(steps, { "notes.txt": "from a file\n" });
  const script = (line: string, env?: Record<string, string>) => {
    const define = `agent() { '${dist("myai-agent")}' --state-dir '${agent.stateDir}' "$@"; }`;
    return launch("sh", ["-c", `${define}; ${line}`], { cwd: agent.workspace, env });
  };
  return { agent, model, script, lastMessage: () => model.requests.at(-1)?.messages.at(-1)?.content };
}

test("text from a pipe, a file or a parent program is attached to the prompt", async () => {
  const { agent, script, lastMessage } = await start("One.", "Two.", "Three.");

  expect(await script(`printf '+été\\n' | agent "Review this"`).exited).toMatchObject({
    code: 0,
    stderr: "",
  });
  expect(lastMessage()).toMatch(/(?=.*Review this)(?=.*stdin\.txt.*\+été)/s);
  await script(`agent "And this" < notes.txt`).exited;
  expect(lastMessage()).toContain("from a file");
  const child = agent.start("And this");
  child.child.stdin.end("from a parent");
  await child.exited;
  expect(lastMessage()).toContain("from a parent");
});

test("a pipe that stays open and silent is given up with a note, unless --stdin is given", async () => {
  const { model, script, lastMessage } = await start("One.", "Two.");
  const patient = script(`cat | agent --stdin "Wait for it"`);
  const impatient = script(`cat | { agent "Go on"; echo "ended with $?"; }`);

  await impatient.printed(/ended with 0/);
  impatient.child.stdin.end();
  expect(impatient.stderr).toMatch(/Nothing came on standard input.*--stdin/);
  expect(model.requests).toHaveLength(1);
  patient.child.stdin.end("at last");
  expect((await patient.exited).code).toBe(0);
  expect(lastMessage()).toContain("at last");
});

test("a secret, or input without end, is refused and nothing is sent", async () => {
  const { model, script } = await start();

  const secret = await script(`printf '%s' "$KEY" | agent "Read this"`, { KEY: dummyKey }).exited;
  expect(secret).toMatchObject({ code: 1, stderr: expect.stringContaining("likely secret") });
  const endless = await script(`yes | agent "Read this"`).exited;
  expect(endless).toMatchObject({ code: 1, stderr: expect.stringContaining("limit of 25 MiB") });
  expect(model.requests).toEqual([]);
});

test("messages follow the locale", async () => {
  const { script } = await start(call("read_file", { path: "notes.txt" }), "Lu.");
  const french = (line: string) => script(`${line} </dev/null`, { LC_ALL: "fr_CA.UTF-8" }).exited;

  expect((await french("agent --help")).stdout).toMatch(/^Utilisation/);
  expect((await french("agent --alow x")).stderr).toContain("« --alow » est inconnue");
  expect((await french("agent --connect nothing")).stderr).toContain("chaîne de connexion");
  expect((await french("agent Lis")).stderr).toContain("notes.txt (terminé)");
  expect((await script("agent --help", { LC_ALL: "C", LANG: "fr_FR.UTF-8" }).exited).stdout).toMatch(
    /^Usage/,
  );
});
