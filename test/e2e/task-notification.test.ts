// A real worker, host and ntfy server.

import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, startModel } from "../support/model.ts";
import { readTopic, startNtfy } from "../support/ntfy.ts";
import { startHost } from "../support/programs.ts";
import { makeRepository, startTask, startWorker } from "../support/worker.ts";

afterEach(cleanUp);

test("the phone is notified when a task waits for an approval", async () => {
  const model = await startModel([call("write_file", { path: "b.txt", content: "b" })]);
  const host = await startHost({ model, config: `notifications = "${await startNtfy()}"` });
  const phone = makeLink("Phone");
  await phone.pair(await host.pair());
  const { url } = await phone.deliver("notifications.set", { on: true });
  await startWorker(host, ["--share", "Phone", await makeRepository({ "a.txt": "one\n" })]);
  const task = await startTask(phone, "Write");
  await eventually(() => readTopic(url)).toEqual(["The agent is waiting for your answer."]);
  expect(await task.state()).toBe("needs_you");
});
