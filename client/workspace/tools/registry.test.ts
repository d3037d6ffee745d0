import { expect, test } from "vitest";
import { allTools, tools } from "./registry.ts";
import { specOf } from "./tool.ts";

// Only a workspace that has servers or skills is offered their two tools.
test("the tools stay terse, since every request pays for them", () => {
  const sent = tools
    .filter(({ name }) => name !== "mcp" && name !== "skill")
    .map(specOf)
    .map(({ readOnly, ...spec }) => ({ type: "function", function: spec }));
  expect(JSON.stringify(sent).length).toBeLessThan(3200);
});

test("no name stands for two tools", () => {
  const names = allTools.flatMap(({ name, claudeNames = [] }) => [name, ...claudeNames]);
  expect(names).toEqual([...new Set(names)]);
});
