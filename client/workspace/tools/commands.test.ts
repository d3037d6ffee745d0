import { execFileSync } from "node:child_process";
import { afterEach, describe, expect, test, vi } from "vitest";
import { maxResultBytes } from "../limits.ts";
import { allowChanges, Fixture, isAlive, processesIn } from "../testing/fixture.ts";

afterEach(() => vi.unstubAllEnvs());

const allowed = () => new Fixture({ "sub/f": "" }, { rules: allowChanges });
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000 });

/** A child, one that ignores SIGTERM and one that leaves the process group, each noting its id. */
const family = `sleep 60 & echo $! > pids
(trap '' TERM; exec sleep 60) & echo $! >> pids
node -e 'const c = child_process.spawn("sleep", ["60"], { detached: true, stdio: "ignore" }); c.unref(); console.log(String(c.pid))' >> pids
echo ready`;

async function expectFamilyGone(ws: Fixture) {
  const pids = ws.read("pids")?.trim().split("\n") ?? [];
  expect(pids).toHaveLength(3);
  const left = () => (process.platform === "linux" ? processesIn(ws.root) : pids.filter(isAlive));
  await eventually(() => expect(left()).toEqual([]));
}

describe("a command", () => {
  test("gives both streams in order, and its exit code", async () => {
    const ws = allowed();
    expect(
      await ws.call("run_command", { command: "ls; echo b >&2; echo c; exit 3", cwd: "sub" }),
    ).toMatchObject({
      status: "error",
      output: "f\nb\nc\n[Exit code 3.]",
    });
    expect(await ws.run("cat")).toMatchObject({ status: "ok", output: "[Exit code 0.]" });
    expect(await ws.output("run_command", { command: "ls", cwd: "none" })).toBe("cwd none is not a folder.");
  });

  test("has the user's environment, without ours", async () => {
    vi.stubEnv("MYAI_CONNECT", "secret");
    vi.stubEnv("THEIRS", "kept");
    expect((await allowed().run('echo "$MYAI_CONNECT/$THEIRS"')).output).toBe("/kept\n[Exit code 0.]");
  });

  test("ends with all its processes on Stop", async () => {
    const [ws, stop] = [allowed(), new AbortController()];
    const options = { signal: stop.signal, onOutput: () => stop.abort() };
    const outcome = await ws.call("run_command", { command: `${family}; sleep 60` }, options);
    expect(outcome).toMatchObject({ status: "cancelled", output: "ready\n[Stopped by the user.]" });
    await expectFamilyGone(ws);
  });

  test.each(["run", "runUnconfined"] as const)("leaves no strays when it exits (%s)", async (run) => {
    const ws = allowed();
    expect((await ws[run](family)).output).toContain("left running were ended");
    await expectFamilyGone(ws);
  });

  test("times out", async () => {
    const outcome = await allowed().call("run_command", { command: "sleep 60", timeout_seconds: 1 });
    expect(outcome).toMatchObject({ status: "error", output: expect.stringContaining("timeout of 1 s") });
  });

  test("keeps both ends of a long output, and the rest can be read", async () => {
    const ws = allowed();
    const { output } = await ws.run("seq 1 100000");
    expect(Buffer.byteLength(output)).toBeLessThan(maxResultBytes);
    expect(output).toMatch(/\n99999\n100000\n\[Exit code 0.\]$/);
    let [, all, id] = /^(.*)\n\[\d+ bytes are left out.*id "(\d+)"/s.exec(output) ?? [];
    for (let more = true; more; ) {
      const [text, note] = (await ws.output("read_output", { id })).split("[");
      all += text;
      more = note.includes("Read again");
    }
    expect(all).toBe(execFileSync("seq", ["1", "100000"], { encoding: "utf8" }));
  });

  test("keeps a failure among many passes, and its output can be searched", async () => {
    const passes = (from: number) =>
      Array.from(
        { length: 200 },
        (_, i) => `=== RUN   Test${from + i}\n--- PASS: Test${from + i} (0.00s)\n`,
      ).join("");
    const failure = "    a_test.go:9: got f(1), want 2\n--- FAIL: TestSum (0.00s)\n";
    const ws = allowed();
    ws.write({ log: `${passes(0)}=== RUN   TestSum\n${failure}${passes(200)}FAIL\n` });
    expect((await ws.run("cat log; exit 1")).output).toBe(`[401 lines about tests that started or passed]
${failure}[400 lines about tests that started or passed]
FAIL
[Read the whole output with read_output, id "1", and a pattern if you want only some lines.]
[Exit code 1.]`);
    const search = (pattern: string) => ws.output("read_output", { id: "1", pattern });
    for (const pattern of ["WANT \\d", "f(1)", "got f("])
      expect(await search(pattern)).toMatch(/^399-.*\n402: {4}a_test.go:9.*\n405-[^\n]*\n\[Exit code 1.\]$/s);
    expect(await search("absent")).toBe("[Exit code 1. No line matches.]");
    expect(await search("PASS")).toContain("More lines match");
    expect(await ws.output("read_output", { id: "1" })).toMatch(/^=== RUN {3}Test0\n/);
  });

  test("numbers the matches of an output that is searched in pieces", async () => {
    const ws = allowed();
    await ws.run("seq 1 100000");
    expect(await ws.output("read_output", { id: "1", pattern: "^99990$" })).toContain("\n99990:99990\n");
  });

  test("does not wait for an editor", async () => {
    for (const name of ["EDITOR", "VISUAL", "GIT_EDITOR"]) vi.stubEnv(name, "sleep 60 #");
    const git = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false";
    const line = `git init -q && ${git} commit -qm first --allow-empty && ${git} commit -q --amend --allow-empty && git log --format=%s; $EDITOR f`;
    expect((await allowed().runUnconfined(line)).output).toBe("first\n[Exit code 1.]");
  });

  test("shows a progress bar's last frame once", async () => {
    const { output } = await allowed().run(
      "for i in 1 2 3; do printf '\\r\\033[K\\033[32m%s%%\\033[0m' $i; sleep 0.01; done",
    );
    expect(output).toBe("3%\n[Exit code 0.]");
  });
});

describe("a background command", () => {
  async function start(ws: Fixture, command: string) {
    const id = await ws.start(command);
    const read = (seconds = 20) => ws.output("read_output", { id, wait_seconds: seconds });
    return { id, read };
  }

  test("has a terminal, and typing into it asks", async () => {
    const ws = new Fixture({}, { rules: { allow: ["run_command"] } });
    const { id, read } = await start(
      ws,
      "test -t 0 && printf 'Name? ' && read name && echo \"hi $name\"; exit 4",
    );
    expect(await read()).toBe("Name? \n[Still running.]");
    expect(await read(0)).toBe("[Still running. No new output.]");
    expect((await ws.call("send_input", { id, text: "no\n" })).status).toBe("refused");
    ws.user = () => ({ choice: "once" });
    await ws.call("send_input", { id, text: "Zoé\n" });
    expect(ws.asked[1]?.approval).toMatchObject({ reason: "input", command: "Zoé\n" });
    await eventually(() => expect(ws.workspace.terminals.running.value).toEqual([]));
    expect(await read()).toBe("Zoé\nhi Zoé\n[Exit code 4.]");
  });

  test("shows what a person would see", async () => {
    const ws = allowed();
    const full = await start(
      ws,
      "printf '\\033[?1049h\\033[2;3Hmenu'; while :; do printf '\\033[2;3Hmenu'; sleep 0.05; done",
    );
    expect(await full.read()).toMatch(
      /^\[The screen, unchanged for [1-9]\d* s:\]\n\n {2}menu\n\[Still running. This is a full-screen/,
    );
    const redrawn = await start(ws, "seq 1 100; printf '\\033[1;1H> '; sleep 60");
    expect(await redrawn.read()).toMatch(
      /^1\n.*without earlier lines:\]\n>\n73\n.*100\n\[Still running.\]$/s,
    );
  });

  test("ends on Ctrl-C", async () => {
    const ws = allowed();
    const { id, read } = await start(ws, "echo up; sleep 60");
    await read();
    await ws.call("send_input", { id, text: "\u0003" });
    await eventually(() => expect(ws.workspace.terminals.running.value).toEqual([]));
  });

  test.each(["stop", "close"])("is listed, and ends on %s", async (how) => {
    const ws = allowed();
    const { id, read } = await start(ws, `${family}; sleep 60`);
    expect(await read()).toBe("ready\n[Still running.]");
    expect(ws.workspace.terminals.running.value).toMatchObject([{ id, conversation: "chat" }]);
    await (how === "stop" ? ws.workspace.terminals.stop(id) : ws.workspace.close());
    expect(ws.workspace.terminals.running.value).toEqual([]);
    await expectFamilyGone(ws);
  });

  test("belongs to its conversation", async () => {
    const ws = allowed();
    const { id } = await start(ws, "sleep 60");
    const { output } = await ws.workspace.run({ ...ws.order("read_output", { id }), conversation: "other" });
    expect(output).toContain("no command with the id");
  });
});
