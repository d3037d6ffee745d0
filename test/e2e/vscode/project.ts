import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { everything } from "../../../client/workspace/testing/mcp.ts";
import { call, type Reply, type Step } from "../../support/model.ts";
import { ask, model, project, read, scenarios, script, setSettings, window, write } from "./stage.ts";

const create = (path: string) => call("write_file", { path, content: "written\n" });
const run = (command: string) => call("run_command", { command });
const review = () => window.chat.locator(".banner").getByRole("button", { name: "Review" });
const filesIn = async (folder: string) => (await readdir(join(project, folder), { recursive: true })).sort();

/** The lead hands the work to an agent, which takes these steps and reports. */
function delegate(agent: string, ...steps: Reply[]): Step[] {
  return [call("task", { agent, prompt: "Do your part." }), ...steps, `The ${agent} is done.`];
}

async function accept(): Promise<void> {
  await review().click();
  await window.screenshot("review");
  await window.chat.locator("dialog.review").getByRole("button", { name: "Accept" }).click();
  await review().waitFor({ state: "detached" });
}

scenarios("a project's own files", () => {
  afterEach(() => rm(join(project, ".claude"), { recursive: true, force: true }));

  test("a fresh clone's hooks and rules do nothing until they are accepted", async () => {
    const hooks = {
      PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "sh .claude/note.sh" }] }],
    };
    await write(".claude/note.sh", "touch clone/hooked\n");
    await write("clone/README", "");
    await write(
      ".claude/settings.json",
      JSON.stringify({ permissions: { allow: ["Bash(touch *)"] }, hooks }),
    );
    await review().waitFor();

    const answered = script(run("touch clone/ran"));
    await window.send("Run it");
    await window.button("Refuse").click();
    await answered();
    expect(await filesIn("clone")).toEqual(["README"]);

    await accept();
    await ask("Run it now", run("touch clone/ran"));
    expect(await filesIn("clone")).toEqual(["README", "hooked", "ran"]);

    await write(".claude/note.sh", "touch clone/changed\n");
    await review().waitFor();
  });

  test("a project's MCP server is accepted, and its call is approved as shown", async () => {
    await write(".mcp.json", JSON.stringify({ mcpServers: { everything } }, null, 2));
    await accept();

    const message = "A first line.\nA second line.";
    const answered = script(call("mcp", { tool: "mcp__everything__echo", arguments: { message } }));
    await window.send("Echo it");
    await window.chat.locator(".approval", { hasText: /mcp__everything__echo\s+message:/ }).waitFor();
    await window.screenshot("mcp-approval");
    await window.button("Allow once").click();
    await answered();

    expect(model.results()).toEqual([`Echo: ${message}`]);
    await rm(join(project, ".mcp.json"));
  });

  test("/pipeline runs all six roles, and each keeps to its limits", async () => {
    await setSettings({ "myaiRelay.permissions.allow": ["write_file", "run_command(echo *)"] });
    await write(".claude/commands/qa.md", "Our own check.\n");
    await window.command("Set up the agent pipeline");
    await window.chat.getByText(/^Wrote \d+ files/).waitFor();
    await accept();
    expect(await read(".claude/commands/qa.md")).toBe("Our own check.\n");

    const answered = script(
      ...delegate("architect", create("app/by-architect.js"), run("echo architect")),
      ...delegate("test-writer", create("app/by-test-writer.js"), create("app/sum.test.js")),
      ...delegate("developer", create("app/sum.js")),
      ...delegate("qa-e2e", create("app/by-qa.js"), run("echo all green")),
      ...delegate("reviewer", call("read_file", { path: "app/sum.js" }), create("app/by-reviewer.js")),
      ...delegate("documenter", create("app/by-documenter.js"), create("app/sum.md")),
    );
    await window.send("/pipeline add a sum function");
    await answered();

    expect(await filesIn("app")).toEqual(["sum.js", "sum.md", "sum.test.js"]);
    const roles = ["architect", "test-writer", "developer", "qa-e2e", "reviewer", "documenter"];
    expect(model.results()).toEqual(roles.map((role) => expect.stringContaining(`The ${role} is done.`)));
    const tasks = window.chat.locator('.tool[data-tool="task"][data-status="ok"]');
    expect(await tasks.count()).toBe(roles.length);
    await tasks.nth(1).getByRole("button").first().click();
    await window.screenshot("pipeline");
    await window.chat.getByText("3 files created").waitFor();
  });
});
