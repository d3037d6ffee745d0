import { statSync } from "node:fs";
import { tempDir } from "../../test/support/cleanup.ts";
import { dist } from "../../test/support/programs.ts";
import type { Window } from "../../test/support/vscode.ts";
import { median, row, setStage, settle } from "./stage.ts";

const runs = 5;

/** Each run opens a window, and so starts an extension host. */
export async function start(paired: boolean): Promise<void> {
  const stage = await setStage();
  const folder = await tempDir({ "a.txt": "a\n" });
  const first = await stage.code.openWindow(folder);
  if (paired) await stage.connect(first);
  await first.page.context().addInitScript(noteMilestones);
  await settle(first);
  await first.page.close();

  const results: Record<string, number>[] = [];
  for (let run = 0; run < runs; run++) {
    const window = await stage.code.openWindow(folder);
    await window.shows(paired ? "Connected" : "Not paired");
    await settle(window);
    const sidebar = await openSidebar(window);
    await window.run("View: Show Explorer");
    results.push({
      ...(await activation(window)),
      "From the window's first draw to the link's state in the status bar": await untilStatus(window),
      "From a click on the activity bar to a usable chat": sidebar,
    });
    await window.page.close();
  }
  row(paired ? "Starting, paired" : "Starting, unpaired", "median", "worst");
  for (const name of Object.keys(results[0] ?? {})) {
    const times = results.map((result) => result[name] as number);
    row(`  ${name}`, median(times), Math.max(...times));
  }
}

export function size(): void {
  row("The VSIX (target: 2,000 kB)", `${Math.round(statSync(dist("myai-relay.vsix")).size / 1000)} kB`);
}

/** Runs in every frame. Playwright's own waits poll too seldom to time these. */
function noteMilestones(): void {
  const reached = {
    workbench: () => document.querySelector(".statusbar"),
    status: () =>
      /Connected|Not paired/.test(document.querySelector('[id^="myai-relay."]')?.textContent ?? ""),
    chat: () => document.querySelector('.unpaired, .conversation:has([data-link="connected"]) #composer'),
  };
  const timer = setInterval(() => {
    const [name] = Object.entries(reached).find(([name, test]) => !(`${name}At` in self) && test()) ?? [];
    if (name) Reflect.set(self, `${name}At`, Date.now());
    if (name && name !== "workbench") clearInterval(timer);
  }, 10);
}

function untilStatus(window: Window): Promise<number> {
  return window.page.evaluate(() => Reflect.get(self, "statusAt") - Reflect.get(self, "workbenchAt"));
}

async function openSidebar(window: Window): Promise<number> {
  await window.page.locator(".activitybar").getByRole("tab", { name: "My_AI Relay" }).hover();
  await window.page.mouse.down();
  const clickedAt = Date.now();
  await window.page.mouse.up();
  await settle(window);
  const chat = window.chat.locator(".chat");
  return (await chat.evaluate(() => Reflect.get(self, "chatAt"))) - clickedAt;
}

/** VS Code's own figures. Its list of running extensions shows the sum of the first two. */
async function activation(window: Window): Promise<Record<string, number>> {
  await window.run("Developer: Startup Performance");
  await window.editor.getByText("System").first().click();
  await window.page.evaluate(() => navigator.clipboard.writeText(""));
  await window.press("Control+a", "Control+c");
  const report = await window.page.evaluate(async () => {
    let text = "";
    while (!text) text = await navigator.clipboard.readText();
    return text;
  });
  await window.press("Control+w");
  const figures = /^\| myai-relay\.myai-relay +\| \w+ +\| (\d+) +\| (\d+) +\| (\d+)/m.exec(report);
  if (!figures) throw new Error(`VS Code's report does not list the extension:\n${report.slice(0, 4000)}`);
  const [load = 0, call = 0, finish = 0] = figures.slice(1).map(Number);
  return {
    "Activation, as VS Code reports it (target: 100 ms)": load + call,
    "  loading the code": load,
    "  the call of activate": call,
    "  until that has resolved": finish,
  };
}
