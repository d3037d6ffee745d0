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
