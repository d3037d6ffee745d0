// Counts the tokens that MCP servers add to the prompt, with SmolLM3's tokenizer and chat template.
// With --try, SmolLM3 is also given requests that need an MCP tool, which takes some minutes.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cleanUp } from "../../test/support/cleanup.ts";
import { call } from "../../test/support/model.ts";
import { makeAgent, startAll, startHost } from "../../test/support/programs.ts";
import { query, startServer } from "../tasks/server.ts";

const reference = (name: string, argument: string) => ({
  command: process.execPath,
  args: [join(process.cwd(), `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), argument],
});
// biome-ignore lint/suspicious/noTemplateCurlyInString: the client fills it in.
const files = reference("filesystem", "${workspaceFolder}");
const mcpServers = { everything: reference("everything", "stdio"), files, documents: files, notes: files };
const listServers = (stateDir: string) =>
  writeFile(join(stateDir, "mcp.json"), JSON.stringify({ mcpServers }));

const requests = [
  "Use the everything MCP server to get the sum of 1234 and 4321.",
  "Use the everything MCP server to echo the message hello.",
];

async function countTokens(server: string): Promise<void> {
  const { agent, model } = await startAll(["Hello.", call("mcp"), "Hello."]);
  await agent.run("Hello");
  await listServers(agent.stateDir);
  await agent.run("Hello");
  const [without = [], withServers = []] = model.requests.map(({ tools }) => tools);
  const count = async (tools: typeof without) => {
    const { prompt } = await query<{ prompt: string }>(`${server}/apply-template`, {
      messages: model.requests[0]?.messages,
      tools,
    });
    return (await query<{ tokens: number[] }>(`${server}/tokenize`, { content: prompt })).tokens.length;
  };
  const base = await count(without);
  const offered = new Set(model.results()[0]?.match(/mcp__[\w-]+/g)).size;
  console.log(`The prompt without servers: ${base} tokens`);
  console.log(
    `Of those, web_fetch: ${base - (await count(without.filter((tool) => tool.function.name !== "web_fetch")))}`,
  );
  console.log(
    `Added by ${Object.keys(mcpServers).length} servers with ${offered} tools: ${(await count(withServers)) - base}`,
  );
}

async function tryRequests(server: string): Promise<void> {
  const host = await startHost({ args: ["--openai", `${server}/v1`] });
  const agent = await makeAgent({ "README.md": "# Shop\n" });
  await listServers(agent.stateDir);
  await agent.run("--connect", await host.pair());
  for (const request of requests) {
    console.log(`\n> ${request}`);
    const { child, exited } = agent.start("--allow", "mcp__everything", request);
    for (const stream of [child.stdout, child.stderr]) stream.pipe(process.stdout, { end: false });
    await exited;
  }
}

try {
  const server = await startServer("smollm3", "2");
  await countTokens(server);
  if (process.argv.includes("--try")) await tryRequests(server);
} finally {
  await cleanUp();
}
