import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { everything, filesystem } from "../../client/workspace/testing/mcp.ts";
import { startSite } from "../../client/workspace/testing/site.ts";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, startModel } from "../support/model.ts";
import { makeAgent, startAll, startHost } from "../support/programs.ts";
import { git, makeRepository, startTask, startWorker } from "../support/worker.ts";

afterEach(cleanUp);

test("myai-agent uses an accepted server and the user's own, keeps the prompt's start, and undoes the change", async () => {
  const steps = [
    call("mcp", { search: "sum" }),
    call("mcp", { tool: "mcp__everything__get-sum", arguments: { a: 17, b: 25 } }),
    call("mcp__everything__get-env"),
    () => call("mcp__files__write_file", { path: join(agent.workspace, "sum.txt"), content: "42" }),
    "Done.",
  ];
  const files = { ".mcp.json": JSON.stringify({ mcpServers: { everything } }), "sum.txt": "?" };
  const { agent, model } = await startAll(steps, files);
  const own = { files: { ...filesystem, args: [...filesystem.args, agent.workspace] } };
  await writeFile(join(agent.stateDir, "mcp.json"), JSON.stringify({ mcpServers: own }));

  const review = (await agent.run("/trust")).stdout;
  expect(review).toContain(".mcp.json: MCP server everything: ");
  await agent.run(/"myai-agent (\/trust \w+)"/.exec(review)?.[1] ?? "");
  const { code, stderr } = await agent.run("--allow", "mcp__everything__get-sum,mcp__files", "Go");

  expect(code).toBe(0);
  expect(stderr).toContain("[mcp__everything__get-sum] (done)");
  expect(model.results()).toEqual([
    expect.stringMatching(/^mcp__everything__get-sum: /),
    "The sum of 17 and 25 is 42.",
    expect.stringContaining("needs approval"),
    expect.stringContaining("Successfully wrote"),
  ]);
  const requests = model.requests.filter(({ messages }) =>
    messages.some(({ content }) => content.endsWith("Go")),
  );
  for (const [i, later] of requests.slice(1).entries()) {
    expect(later.tools).toEqual(requests[i]?.tools);
    expect(later.messages.slice(0, requests[i]?.messages.length)).toEqual(requests[i]?.messages);
  }
  expect(requests).toHaveLength(steps.length);
  await agent.run("--force", "/undo");
  expect(await readFile(join(agent.workspace, "sum.txt"), "utf8")).toBe("?");
});

test("a skill starts by its name, and the model reads a page and a subfolder's instructions", async () => {
  const site = await startSite((_, response) =>
    response.setHeader("content-type", "text/html").end("<h1>Hi</h1>"),
  );
  const { agent, model } = await startAll(
    [
      call("web_fetch", { url: site.url }),
      call("read_file", { path: "api/a" }),
      call("read_file", { path: "api/b" }),
      "Done.",
    ],
    {
      ".agents/skills/greet/SKILL.md": "---\ndescription: Greets.\n---\nGreet $ARGUMENTS.",
      "api/AGENTS.md": "Use tabs.",
      "api/a": "A",
      "api/b": "B",
    },
  );

  expect((await agent.run("--allow", `web_fetch(${site.host})`, "/greet Zoé")).code).toBe(0);

  expect(JSON.stringify(model.requests.at(-1)?.messages)).toContain("Greet Zoé.");
  expect(model.results()).toEqual(["# Hi", expect.stringMatching(/^A\n\n.*api\/:\]\nUse tabs\.$/), "B"]);
});

test("a worker's task uses the served folder's accepted server, with each approval from the phone", async () => {
  const mcpServers = { files: { ...filesystem, args: [...filesystem.args, "."] } };
  const shop = await makeRepository({ ".mcp.json": JSON.stringify({ mcpServers }) });
  const model = await startModel([call("mcp__files__write_file", { path: "b.txt", content: "b" }), "Done."]);
  const host = await startHost({ model });
  const [phone, home] = [makeLink("Phone"), await makeAgent()];
  await phone.pair(await host.pair());
  const worker = await startWorker(host, ["--mode", "auto", "--share", "Phone", shop]);
  const trust = (words: string) => home.run("--state-dir", worker.stateDir, "--workspace", shop, words);
  await trust(/"myai-agent (\/trust \w+)"/.exec((await trust("/trust")).stdout)?.[1] ?? "");

  const task = await startTask(phone, "Go");
  for (const reason of ["unconfined", "mcp"]) await task.allow(({ approval }) => approval.reason === reason);

  await eventually(task.state).toBe("ready");
  expect(git(shop, "show", `${await task.branch()}:b.txt`)).toBe("b");
});
