import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { Fixture } from "../testing/fixture.ts";
import { SecretCalls } from "./secret-calls.ts";

test("a stopped command that changed a secret is marked, and a refused read is not", () => {
  const ws = new Fixture({ ".env": "KEY=hunter2\n" });
  const secrets = new SecretCalls((path) => ws.workspace.resolve(path));
  const changes = [{ path: ".env", diff: "-KEY=hunter2" }];
  const stopped = secrets.mark(ws.order("run_command", { command: "x" }), {
    status: "cancelled",
    output: "",
    changes,
  });
  const refused = secrets.mark(ws.order("read_file", { path: ".env" }), { status: "refused", output: "No." });
  expect([stopped.secret, refused.secret]).toEqual([true, undefined]);
});

test("an MCP call is marked wherever its arguments name a secret", () => {
  const ws = new Fixture({ ".env": "KEY=hunter2\n", "a.txt": "a" });
  const secrets = new SecretCalls((path) => ws.workspace.resolve(path));
  const isMarked = (args: object) =>
    secrets.mark(ws.order("mcp__files__read", args), { status: "ok", output: "KEY=hunter2" }).secret;
  expect(isMarked({ paths: ["a.txt", ws.path(".env")] })).toBe(true);
  expect(isMarked({ source: { uri: pathToFileURL(ws.path(".env")).href } })).toBe(true);
  expect(isMarked({ paths: ["a.txt"], note: "x\0".repeat(5000) })).toBeUndefined();
});
