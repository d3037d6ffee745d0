// What a command that nobody saw may print. Every secret here is a dummy that the test made.
import { generateKeyPairSync } from "node:crypto";
import { rmSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Withholder, withheldMark } from "../shell/withholder.ts";
import { Fixture } from "../testing/fixture.ts";
import { commitAll } from "../testing/git.ts";
import { autoFixture, hasSandbox, useNoSandbox } from "../testing/sandbox.ts";
import { dummyKey, dummyKeyMaterial, dummyToken } from "../testing/secrets.ts";

const nothingKnown = { isClosed: (path: string) => path === "é/.env", printsClosedFile: false };

/** `cuts` are where the text arrives in pieces. With `reads`, each piece is read at once. */
function withhold(text: string, cuts: number[] = [], reads = false): string {
  let shown = "";
  const withholder = new Withholder(nothingKnown, (piece) => (shown += piece));
  const ends = [...cuts.map((cut) => cut % text.length).sort((a, b) => a - b), text.length];
  for (const [index, end] of ends.entries()) {
    withholder.write(text.slice(ends[index - 1] ?? 0, end));
    if (reads) withholder.flush();
  }
  withholder.flush();
  return shown;
}

const longKey = generateKeyPairSync("ec", { namedCurve: "P-256" })
  .privateKey.export({ type: "sec1", format: "pem" })
  .toString();
const diff = (path: string) =>
  `--- /dev/null\n+++ ${path}\n@@ -0,0 +1,2 @@\n+PIN=warning: a\n1234\n+zebra\nNext\n`;
const cuts = fc.array(fc.nat(), { maxLength: 8 });

test("ordinary output is unchanged, however it arrives and whenever it is read", () => {
  const text = [
    `const header = "-----BEGIN PRIVATE KEY-----";\ncommit ${"3fa9c1d2".repeat(5)}\n`,
    `--- PASS: TestÉté (0.00s)\n${diff("b/a.txt")}\n\npostgres://user:password@localhost/db\n`,
    `"integrity": "sha512-${"aB3/".repeat(22)}"\nghp_${"x".repeat(36)}\nGo on? `,
  ].join("");
  fc.assert(
    fc.property(cuts, fc.boolean(), (at, reads) => withhold(text, at, reads) === text),
    { seed: 17 },
  );
});

test("keys, tokens and the diffs of closed files are withheld, however they arrive", () => {
  const keys = [longKey.replace(/^(?=.)/gm, "HEAD:key:1:"), `${JSON.stringify({ key: longKey })}\n`];
  const text = `${keys.join("")}Bearer ${dummyToken}Tail, sent\n${diff('"b/\\303\\251/.env"')}Done`;
  const [header, footer] = ["-----BEGIN EC PRIVATE KEY-----", "-----END EC PRIVATE KEY-----"];
  const lines = [
    ...[header, withheldMark, withheldMark, withheldMark, footer].map((line) => `HEAD:key:1:${line}`),
    `{"key":"${header}\\${withheldMark}${footer}\\n"}`,
    `Bearer ${withheldMark}, sent`,
    `--- /dev/null\n+++ "b/\\303\\251/.env"\n${withheldMark}\nNext\nDone`,
  ];
  fc.assert(
    fc.property(cuts, (at) => void expect(withhold(text, at)).toBe(lines.join("\n"))),
    { seed: 17 },
  );
});

test("a token that is read while half printed is not completed", () => {
  expect(withhold(`${dummyToken}\n`, [10], true)).toBe(`${dummyToken.slice(0, 10)}${withheldMark}\n`);
});

const settings = "PORT=3000\r\nDB_PASSWORD=postgres\r\nSESSION_SECRET='dummy 4f9c'\r\nURL=db://me:pw@db/\r\n";

/** `old.env` is only in the history, and a rule denies `privé`. */
function committed(make: typeof autoFixture, allow: string[] = []): Fixture {
  const files = {
    ".env": settings,
    "old.env": "PIN=zebra\n",
    "privé/a b.txt": "zebra\n",
    deploy: dummyKey,
    "open.txt": "postgres on 3000\n",
  };
  const ws = make(files, { rules: { allow, deny: ["read_file(privé/**)"] } });
  commitAll(ws.root);
  rmSync(ws.path("old.env"));
  commitAll(ws.root);
  return ws;
}

const leaks = (text: string) =>
  ["=postgres", "4f9c'", ":pw@", "zebra", dummyKeyMaterial].filter((secret) => text.includes(secret));

describe.skipIf(!hasSandbox)("a confined command", () => {
  test("shows no committed secret in its result or its live output, and says so", async () => {
    const ws = committed(autoFixture);
    for (const command of [
      "git show HEAD:.env",
      "git show HEAD~:old.env",
      "git cat-file -p 'HEAD:privé/a b.txt'",
      "git log -p",
      "git log -p --graph --color",
      "git log -p --word-diff",
      "git grep -h '' HEAD -- .env deploy open.txt",
    ]) {
      let live = "";
      const onOutput = (text: string) => (live += text);
      const outcome = await ws.workspace.run(ws.order("run_command", { command }), { onOutput });
      expect([command, leaks(outcome.output), leaks(live)]).toEqual([command, [], []]);
      expect(live).toContain(withheldMark);
      const told = command.endsWith(":.env") || command.includes(" .env") ? "reading .env" : undefined;
      expect(outcome.output).toContain(`The sandbox blocked ${told ?? "secrets in the output of"}`);
      if (!told) expect(outcome.sandbox?.blocked).toContainEqual({ kind: "secret", target: command });
      if (/log|grep/.test(command)) expect(outcome.output).toContain("postgres on 3000");
    }
    expect((await ws.run("git show HEAD:open.txt")).output).toBe("postgres on 3000\n[Exit code 0.]");
  });

  test("prints ordinary text unchanged, whatever the settings hold", async () => {
    const lines = ["API_KEY=", "DB_PASS=x", "AUTH_HOST=localhost:3000", "TOKEN_MODEL=qwen3-8b"];
    const printed = "x API_KEY=1 DB_PASS=xy on localhost:3000 with qwen3-8b\n";
    const ws = autoFixture({ ".env": lines.join("\n"), printed });
    expect((await ws.run("cat printed")).output).toBe(`${printed}[Exit code 0.]`);
  });

  test("withholds a password of a file that PowerShell saved as UTF-16", async () => {
    const ws = autoFixture({
      ".env": Buffer.from("\ufeffDB_PASS=dummy4567\r\n", "utf16le"),
      printed: "a dummy4567 b\n",
    });
    expect((await ws.run("cat printed")).output).toContain(`a ${withheldMark} b\n`);
  });

  test("runs beside a very long password, and withholds it", async () => {
    const value = "dummy4".repeat(8000);
    const ws = autoFixture({ ".env": `STORE_KEY=${value}\n${settings}`, printed: `a ${value} b\n` });
    expect((await ws.run("cat printed")).output).toContain(`a ${withheldMark} b\n`);
  });

  test("shows none in the background, on its screen or to a search", async () => {
    const ws = committed(autoFixture);
    const id = await ws.start("git log -p");
    await ws.workspace.terminals.find("chat", id).ended;
    const output = await ws.output("read_output", { id });
    expect([leaks(output), output.includes("postgres on 3000")]).toEqual([[], true]);
    expect(await ws.output("read_output", { id, pattern: "zebra" })).toContain("No line matches");
  });

  test.each([
    "git log -p >&2; exit 2",
    `printf '{"decision": "block", "reason": "%s"}' "$(git show HEAD:.env | grep -o 'DB_[A-Z]*=[a-z]*')"`,
  ])("shows none as the hook %s, whose refusal still holds", async (command) => {
    const ws = committed(autoFixture);
    const hooks = { PreToolUse: [{ matcher: "Write", hooks: [{ type: "command", command }] }] };
    ws.write({ ".claude/settings.json": JSON.stringify({ hooks }) });
    const { project } = ws.workspace;
    await project.reload();
    await project.accept(project.state.value.awaiting?.hash ?? "");
    const { status, output } = await ws.call("write_file", { path: "a", content: "" });
    expect([status, leaks(output), output.includes(withheldMark)]).toEqual(["refused", [], true]);
  });

  test("shows what a rule opens, and a command that the user allowed once shows everything", async () => {
    const ws = committed(autoFixture, ["read_file(.env)"]);
    expect((await ws.run("git show HEAD:.env")).output).toContain("=postgres");
    ws.user = () => ({ choice: "once" });
    expect(await ws.output("run_command", { command: "git log -p", unconfined: true })).toContain("zebra");
  });
});

test.runIf(process.platform === "linux")(
  "without a sandbox, a command that a rule allows shows none either",
  async () => {
    useNoSandbox();
    const ws = committed((files, options) => new Fixture(files, options), ["run_command(git log *)"]);
    const { output } = await ws.run("git log -p");
    expect([leaks(output), output.includes("postgres on 3000")]).toEqual([[], true]);
  },
);
