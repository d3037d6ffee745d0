/** What the VS Code scenarios share: a scripted model, a host behind sshd and a proxy, and one window on a project. */

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe } from "vitest";
import { cleanUp, defer, tempDir } from "../../support/cleanup.ts";
import { type Model, type Step, startModel } from "../../support/model.ts";
import { type Host, startHost } from "../../support/programs.ts";
import { type FaultProxy, startProxy } from "../../support/proxy.ts";
import { type Sshd, startSshd } from "../../support/sshd.ts";
import { type Settings, startVsCode, type VsCode, Window } from "../../support/vscode.ts";

export { eventually } from "../../support/eventually.ts";

export let model: Model;
export let host: Host;
export let sshd: Sshd;
/** The host's direct address. */
export let proxy: FaultProxy;
export let code: VsCode;
export let window: Window;
export let project: string;

let customised = false;
let answers = 0;

beforeAll(async () => {
  project = join(await tempDir(), "my shop");
  await mkdir(project);
  model = await startModel([], { models: ["scripted:latest", "second:latest"] });
  proxy = await startProxy();
  sshd = await startSshd();
  defer(sshd.stop);
  host = await startHost({
    model,
    config: sshd.config,
    args: ["--advertise", proxy.url, "--model", "scripted:latest"],
  });
  proxy.target = host.port;
  code = await startVsCode();
  window = await code.openWindow(project);
});

afterEach(async ({ task }) => {
  if (task.result?.state !== "fail") return;
  const name = `failed-${task.name.replace(/\W+/g, "-").slice(0, 40)}`;
  const pages = code.browser.contexts().flatMap((context) => context.pages());
  for (const [index, page] of pages.entries()) await new Window(page).screenshot(`${name}-${index}`);
  // Leaves the next scenario a fair start.
  if (await window.quickField.isVisible()) await window.quickField.press("Escape");
  await window.press("Escape", "Escape");
  await window.command("Stop");
});

afterAll(cleanUp);

/** Groups scenarios that each start connected, in a new chat, with the default settings. */
export function scenarios(name: string, define: () => void): void {
  describe(name, () => {
    beforeEach(async () => {
      proxy.arrivals = "pass";
      if (customised) await setSettings({});
      if ((await window.status.innerText()).includes("Not paired")) await pair();
      await window.closeEditors();
      await window.clearNotifications();
      await window.newChat();
      await window.shows("Connected");
    });
    define();
  });
}

export async function pair(): Promise<void> {
  await window.command("Connect");
  await window.enter(await host.pair());
  await window.shows("Connected");
}

export function via(url: string) {
  return window.chat.getByText(`Connected via ${new URL(url).host}`);
}

/** Puts the link on the route that the proxy can disturb. The routes race, so the tunnel may win a round. */
export async function connectDirectly(): Promise<void> {
  while (!(await via(proxy.url).isVisible())) {
    await window.command("Disconnect");
    await window.chat.locator("[data-link=disconnected]").waitFor();
    await window.command("Connect");
    await via(proxy.url).or(via(sshd.url)).waitFor();
  }
}

/** Takes the host down, and returns the function that brings it back. */
export async function stopHost(): Promise<() => Promise<void>> {
  await host.process.stop();
  return async () => {
    host = await host.restart();
  };
}

export async function setSettings(settings: Settings): Promise<void> {
  customised = Object.keys(settings).length > 0;
  await window.setSettings(settings);
}

export async function write(name: string, content: string | Uint8Array): Promise<void> {
  await mkdir(dirname(join(project, name)), { recursive: true });
  await writeFile(join(project, name), content);
}

export function read(name: string): Promise<string> {
  return readFile(join(project, name), "utf8");
}

/** Has the model take these steps and then answer. Returns the wait for the end of that turn. */
export function script(...steps: Step[]): (where?: Window) => Promise<void> {
  const answer = `That was answer number ${++answers}.`;
  model.steps = [...steps, answer];
  return (where = window) => where.answered(answer);
}

/** Sends a message whose turn needs nothing from the user, and waits for its end. */
export async function ask(text: string, ...steps: Step[]): Promise<void> {
  const answered = script(...steps);
  await window.send(text);
  await answered();
}

/** All that the model has been sent since its last answer to the user. */
export function lastPrompt(): string {
  const messages = model.requests.at(-1)?.messages ?? [];
  const start = messages.findLastIndex(({ role, tool_calls }) => role === "assistant" && !tool_calls?.length);
  return messages
    .slice(Math.max(start, 0) + 1)
    .map(({ content }) => content)
    .join("\n");
}
