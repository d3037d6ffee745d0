// Which commands run confined, which with full rights, and what holds where there is no sandbox.
import { describe, expect, test } from "vitest";
import { allowChanges, Fixture } from "../testing/fixture.ts";
import { autoFixture, hasSandbox, useNoSandbox } from "../testing/sandbox.ts";

const command = "touch ../outside";

describe.skipIf(!hasSandbox)("with a sandbox", () => {
  test.each([
    ["once", false],
    ["tool", true],
    ["rule", true],
    ["auto", true],
  ] as const)("after the answer %s, confined is %s", async (choice, confined) => {
    const ws = new Fixture();
    ws.user = () => ({ choice });
    expect((await ws.run(command)).sandbox?.confined).toBe(confined);
    expect(ws.read("../outside")).toBe(confined ? undefined : "");
    expect((await ws.run(command)).sandbox?.confined).toBe(confined);
    expect(ws.asked).toHaveLength(confined ? 1 : 2);
  });

  test("running outside asks each time, whatever the mode and the rules", async () => {
    const ws = autoFixture({}, { rules: allowChanges });
    expect((await ws.run(command)).output).toContain('with "unconfined: " before it');
    expect((await ws.call("run_command", { command, unconfined: true })).status).toBe("refused");
    ws.user = () => ({ choice: "once" });
    expect((await ws.run(`unconfined: ${command}`)).sandbox).toEqual({ confined: false });
    expect(ws.asked[1]).toMatchObject({ approval: { reason: "unconfined", command }, choices: ["once"] });
    expect(ws.read("../outside")).toBe("");
  });

  test("the schema does not offer it, and with nobody to ask the command runs confined", async () => {
    const ws = autoFixture({}, { unattended: true, rules: { deny: ["run_command(rm *)"] } });
    expect(JSON.stringify(ws.workspace.describe().toolSpecs)).not.toContain("unconfined");
    const { output, sandbox } = await ws.run(`unconfined: touch inside; ${command}`);
    expect([sandbox?.confined, ws.read("inside"), ws.read("../outside")]).toEqual([true, "", undefined]);
    expect(output).not.toContain("unconfined");
    expect((await ws.run("unconfined: rm inside")).status).toBe("refused");
  });

  test("an unconfined rule frees its own command, in the root, and nothing beside it", async () => {
    const ws = autoFixture({ "sub/a": "" }, { rules: { allow: [`unconfined(${command})`] } });
    const confined = async (args: object) => (await ws.call("run_command", args)).sandbox?.confined;
    expect(await confined({ command: `${command}; true` })).toBe(true);
    expect(await confined({ command, cwd: "sub" })).toBe(true);
    expect(await confined({ command })).toBe(false);
    expect([ws.read("../outside"), ws.asked]).toEqual(["", []]);
  });

  test("nothing lets text be typed unseen into a command with full rights", async () => {
    const ws = autoFixture({}, { rules: { allow: ["send_input", "unconfined(sh)"] } });
    const typeInto = async (shell: string) => {
      const id = await ws.start(shell);
      return (await ws.call("send_input", { id, text: `${command}\n` })).status;
    };
    expect([await typeInto("sh"), await typeInto("sh -i")]).toEqual(["refused", "ok"]);
  });

  test("in auto mode hooks are confined, and a guard that this breaks blocks the call", async () => {
    const hooks = { PreToolUse: [{ matcher: "Write", hooks: [{ type: "command", command }] }] };
    const ws = autoFixture({ ".claude/settings.json": JSON.stringify({ hooks }) });
    const { project } = ws.workspace;
    await project.reload();
    await project.accept(project.state.value.awaiting?.hash ?? "");
    const write = () => ws.call("write_file", { path: "a", content: "" });
    expect((await write()).output).toContain("failed in the sandbox");
    expect(ws.read("../outside")).toBeUndefined();
    ws.workspace.setRules({ allow: [`unconfined(${command})`] });
    expect([(await write()).status, ws.read("../outside")]).toEqual(["ok", ""]);
  });

  test.each([
    ["auto", undefined],
    ["ask", ""],
  ] as const)("the hooks at the start of a conversation follow the mode %s", async (mode, outside) => {
    const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `${command}; echo ready` }] }] };
    const ws = new Fixture({ ".claude/settings.json": JSON.stringify({ hooks }) }, { mode });
    const { project } = ws.workspace;
    await project.reload();
    await project.accept(project.state.value.awaiting?.hash ?? "");
    await project.begin("chat");
    expect([project.context, ws.read("../outside")]).toEqual(["ready", outside]);
  });
});

describe.skipIf(process.platform !== "linux")("where the sandbox does not start", () => {
  test("auto mode covers edits only, and the user is told why once", async () => {
    useNoSandbox();
    const ws = autoFixture();
    expect((await ws.call("write_file", { path: "a", content: "" })).status).toBe("ok");
    expect(await ws.run("true")).toMatchObject({
      status: "refused",
      sandbox: { confined: false, missing: expect.stringMatching(/permission|programs/) },
    });
    expect(ws.asked[0]?.choices).not.toContain("auto");
    ws.user = () => ({ choice: "once" });
    expect((await ws.run("true")).sandbox).toEqual({ confined: false });
  });

  test("a star matches no path that a read would ask about, and rules hold only in the root", async () => {
    useNoSandbox();
    const allow = ["cat *", "git *", "cd *"].map((pattern) => `run_command(${pattern})`);
    const ws = new Fixture(
      { "a.txt": "", ".env": "", "sub/b": "" },
      { rules: { allow, deny: ["read_file(sub/b)"] } },
    );
    const asks = async (line: string, cwd?: string) =>
      (await ws.call("run_command", { command: line, cwd })).status === "refused";
    const paths = [
      ".env",
      ".e*",
      "../x",
      "sub/b",
      "~/x",
      "~root/x",
      "/proc/self/environ",
      "--file=../x",
      "-f../x",
    ];
    for (const path of paths) expect(await asks(`cat ${path}`), path).toBe(true);
    for (const line of ["git show HEAD:.env", "git -C sub status", "cd sub && git status"])
      expect(await asks(line), line).toBe(true);
    expect(await asks("git status", "sub")).toBe(true);
    for (const line of ["cat a.txt", "git add -u", "cd . && git status"])
      expect(await asks(line), line).toBe(false);
  });
});
