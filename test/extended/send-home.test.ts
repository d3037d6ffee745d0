// Real VS Code sends a task home and is killed. The phone page approves a step and reads the diff. VS Code returns and applies it.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { attempt } from "../../client/workspace/errors.ts";
import { cleanUp } from "../support/cleanup.ts";
import { heldStep } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { call, startModel } from "../support/model.ts";
import { PhonePage } from "../support/page.ts";
import { startHost } from "../support/programs.ts";
import { startVsCode } from "../support/vscode.ts";
import { git, makeRepository, startWorker, writeFiles } from "../support/worker.ts";

afterAll(cleanUp);

/** The processes that descend from one, which this test started. */
function descendantsOf(pid: number): number[] {
  const threads = attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const listed = threads.map(
    (id) => attempt(() => readFileSync(`/proc/${pid}/task/${id}/children`, "utf8")) ?? "",
  );
  const children = listed.join(" ").split(" ").filter(Boolean).map(Number);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

test("a task goes home in mid-turn, outlasts VS Code, and comes back", async () => {
  const project = await makeRepository({
    "prices.txt": "apple 1\npear 2\nplum 3\nfig 4\nlime 5\n",
    ".env": "KEY=1\n",
  });
  await writeFiles(project, { "todo.txt": "raise the price of limes\n" });
  const prices = () => readFileSync(join(project, "prices.txt"), "utf8");
  const [atDesk, atHome] = [heldStep("Never said."), heldStep(call("read_file", { path: "todo.txt" }))];
  const edit = call("edit_file", { path: "prices.txt", old_string: "lime 5", new_string: "lime 6" });
  const model = await startModel([atDesk.step, atHome.step, edit, "Limes now cost 6."]);
  const host = await startHost({ model });
  const code = await startVsCode();
  let window = await code.openWindow(project);
  await window.command("Connect");
  await window.enter(await host.pair());
  await window.shows("Connected");
  const phone = await PhonePage.pair(code.browser, await host.pair());
  const devices = (await host.json("devices")).filter(({ admin }) => !admin).map(({ id }) => id);
  await startWorker(host, ["--share", ...devices]);

  await window.clearNotifications();
  await window.newChat();
  await window.send("Do what todo.txt says");
  await eventually(() => model.requests).toHaveLength(1);
  await window.button("Continue at home").click();
  await window.chat.getByText("is now a task on home").waitFor();
  await window.chat.getByText("Not sent, as secrets: .env.").waitFor();
  await window.screenshot("sent-home");

  const isExtensionHost = (pid: number) =>
    attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"))?.includes("extensionHost");
  const extensionHosts = descendantsOf(process.pid).filter(isExtensionHost);
  expect(extensionHosts).toHaveLength(1);
  process.kill(extensionHosts[0], "SIGKILL");
  await window.page.close();
  await eventually(
    async () => (await host.json("devices")).find(({ name }) => name.startsWith("VS Code")).online,
  ).toBeFalsy();

  atHome.release();
  await phone.openConversation("Do what todo.txt says");
  await phone.card("edit_file", "approval").waitFor();
  expect(model.requests.at(-1)?.messages.at(-1)?.content).toContain("raise the price of limes");
  await phone.button("Allow once").click();
  await phone.waitForAnswer("Limes now cost 6.");
  await phone.page.locator(".task-bar button").click();
  await phone.page.locator("dialog.change-review", { hasText: "lime 6" }).waitFor();
  await phone.screenshot("task-from-vscode");

  await writeFiles(project, { "prices.txt": prices().replace("apple 1", "apple 9") });
  window = await code.openWindow(project);
  await window.shows("Connected");
  await window.command("Open chat");
  await window.button("Bring back").click();
  await window.chat.getByText("both changes fit").waitFor();
  await window.page.locator(".tab", { hasText: "Work on the branch myai/" }).waitFor();
  await window.screenshot("bring-back");
  expect(prices()).toContain("lime 5");
  await window.button("Apply").click();
  await window.chat.getByText("Applied the task’s changes to 1 file.").waitFor();
  await window.screenshot("applied");
  expect(prices()).toBe("apple 9\npear 2\nplum 3\nfig 4\nlime 6\n");
  expect(git(project, "show", `${git(project, "branch", "--list", "myai/*")}:.env`)).toBe("KEY=1");

  await window.command("Undo the last turn’s changes");
  await window.confirmRestore();
  await eventually(prices).toBe("apple 9\npear 2\nplum 3\nfig 4\nlime 5\n");
  expect(phone.problems).toEqual([]);
});
