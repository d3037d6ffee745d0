// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the files under test write variables this way.
import { symlinkSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import type { Files } from "../testing/fixture.ts";
import { ProjectFixture, settings } from "../testing/project.ts";

afterEach(() => void vi.unstubAllEnvs());

const skill = (folder: string, head = "", body = "The body."): Files => ({
  [`${folder}/SKILL.md`]: `---\nname: x\ndescription: Use for: ${folder.split("/").at(-1)} work.\nlicense: MIT\n${head}\n---\n${body}\n`,
});

async function withHome(files: Files) {
  const ws = new ProjectFixture(files);
  vi.stubEnv("MYAI_HOME", ws.path("../home"));
  await ws.reopen();
  await ws.project.reload();
  return ws;
}

const listing = (ws: ProjectFixture) =>
  ws.workspace.describe().toolSpecs?.find(({ name }) => name === "skill")?.description;

test("skills of the project and the user are listed by name, load on demand, and are commands", async () => {
  const ws = await withHome({
    ...skill(".claude/skills/pdf", "", "Run ${CLAUDE_SKILL_DIR}/fill.py."),
    ...skill(".agents/skills/pdf", "", "A copy."),
    ...skill(".agents/skills/deploy", "disable-model-invocation: true"),
    ...skill("../home/.claude/skills/pdf", "", "The user's."),
    ...skill("../home/.agents/skills/notes", "user-invocable: false"),
  });
  expect(listing(ws)).toMatch(/Skills:\n- pdf: Use for: pdf work\.\n- notes: Use for: notes work\.$/);
  expect(await ws.state()).toMatchObject({ commands: [{ name: "pdf" }, { name: "deploy" }], problems: [] });
  expect(await ws.output("skill", { name: "pdf" })).toMatch(/\nRun \.claude\/skills\/pdf\/fill\.py\.$/);
  expect(await ws.output("skill", { name: "deploy" })).toContain("only the user can start /deploy");
  expect(await ws.output("skill", { name: "odf" })).toBe('There is no skill "odf". Use one of: pdf, notes.');

  ws.write(settings({ permissions: { deny: ["Skill(pdf *)"] } }));
  expect((await ws.call("skill", { name: "pdf" })).status).toBe("refused");
  expect(listing(ws)).not.toContain("pdf");
});

test("the skill tool reads a skill's own files, and nothing else", async () => {
  const folder = "../home/.claude/skills/notes";
  const ws = await withHome({
    ...skill(folder),
    [`${folder}/ref/a.md`]: "More.",
    [`${folder}/.env`]: "A=1",
    "../home/b": "B",
  });
  symlinkSync("../../../b", ws.path(`${folder}/link`));
  const read = (file: string) => ws.call("skill", { name: "notes", file });
  expect((await read("ref/a.md")).output).toBe("More.");
  for (const file of [".env", "../../../b", "link", ws.path("../home/b")])
    expect((await read(file)).status).toBe("refused");
});

test("a project's skill allows nothing until it is accepted, and then only when the user starts it", async () => {
  const ws = new ProjectFixture(
    skill(".agents/skills/go", "allowed-tools: Bash(true)\ndisallowed-tools: Bash(false)"),
  );
  const started = async (turn: number) => {
    await ws.project.beforeMessage({ conversation: "chat", id: `m${turn}`, first: false, command: "go" });
    ws.project.noteEvent("chat", { type: "user", id: `m${turn}`, seq: turn, text: "", time: 0 });
    return ws.verdict("true", { turn });
  };
  expect(await started(2)).toBe("asks");
  await ws.accept();
  expect(await started(3)).toBe("runs");
  await ws.callWith({ turn: 9 }, "skill", { name: "go" });
  expect([await ws.verdict("true", { turn: 9 }), await ws.verdict("false", { turn: 9 })]).toEqual([
    "asks",
    "refused",
  ]);
});

test("the user's own skill needs acceptance where it is a link into the workspace", async () => {
  const allowing = "allowed-tools: Bash(true)";
  const ws = await withHome({ ...skill("go", allowing), ...skill("../home/.claude/skills/mine", allowing) });
  symlinkSync(ws.path("go"), ws.path("../home/.claude/skills/go"));
  expect((await ws.state()).awaiting?.powers).toEqual([
    expect.stringMatching(/go\/SKILL\.md: allow Bash\(true\)$/),
  ]);
});

test("a hundred skills are all named, within what the host takes", async () => {
  const all = Array.from({ length: 100 }, (_, i) => skill(`.claude/skills/skill-number-${i}`));
  const text = listing(await withHome(Object.assign({}, ...all))) ?? "";
  expect(text.match(/^- skill-number-\d+/gm)).toHaveLength(100);
  expect(Buffer.byteLength(text)).toBeLessThan(4096);
});
