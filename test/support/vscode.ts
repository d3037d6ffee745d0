/** Real VS Code (code-server) with the packaged extension, driven through Chromium as a user would. */

import { rm, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { Browser, BrowserContext, FrameLocator, Locator, Page } from "playwright-core";
import { defer, tempDir } from "./cleanup.ts";
import { actionMillis, launchChromium } from "./page.ts";
import { dist, launch } from "./programs.ts";
import { toolsDir } from "./real-ollama.ts";

const root = resolve(import.meta.dirname, "../..");
const prefix = join(toolsDir, "code-server");
// The bin/code-server wrapper would take whichever Node is on PATH.
const node = join(prefix, "bin/node");
const entry = join(prefix, "share/code-server/out/node/entry.js");
const startMillis = 180_000;

export type Settings = Record<string, unknown>;

const quietSettings: Settings = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.enabled": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "workbench.editor.useModal": "off",
  // A webview takes the focus some time after it is shown, which would close the palette.
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

/** `files` may hold other extensions, under extensions/. */
export async function startVsCode(files: Record<string, string> = {}) {
  const dir = await tempDir({ ...files, "data/User/settings.json": JSON.stringify(quietSettings) });
  const loopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const [url, browser] = await Promise.all([startServer(dir), launchChromium([loopbackOnly])]);
  defer(() => browser.close());
  const profile = await newProfile(browser);

  async function open(context: BrowserContext, path?: string): Promise<Window> {
    const kind = path?.endsWith(".code-workspace") ? "workspace" : "folder";
    const window = new Window(await context.newPage());
    await window.page.goto(`${url}?${new URLSearchParams(path ? { [kind]: path } : { ew: "true" })}`);
    await window.status.waitFor({ timeout: startMillis });
    // In a browser, VS Code now and then starts without the folders of a workspace file, and never looks again.
    const folder = window.page.locator(".explorer-folders-view").getByRole("treeitem").first();
    const hasFolders = (timeout: number) =>
      folder.waitFor({ timeout }).then(
        () => true,
        () => false,
      );
    for (let patience = 5000; kind === "workspace" && !(await hasFolders(patience)); patience *= 2) {
      await window.page.reload();
      await window.status.waitFor({ timeout: startMillis });
    }
    return window;
  }

  return {
    /** For the pages of other devices. */
    browser,
    /** The user's settings.json. */
    settingsFile: join(dir, "data/User/settings.json"),
    /** Opens a folder, a .code-workspace file or nothing. Windows share SecretStorage, as on a desktop. */
    openWindow: (path?: string) => open(profile, path),
    /** An unpaired window in French. Its language pack is empty, so VS Code's own texts stay English. */
    async openFrenchWindow(path: string): Promise<Window> {
      const extensions = [{ extensionIdentifier: { id: "test.empty-french" }, version: "1.0.0" }];
      const translations = { vscode: join(dir, "fr.json") };
      await writeFile(translations.vscode, JSON.stringify({ contents: {} }));
      await writeFile(
        join(dir, "data/languagepacks.json"),
        JSON.stringify({ fr: { hash: "empty", extensions, translations } }),
      );
      const launchSettings = join(dir, "data/User/argv.json");
      await writeFile(launchSettings, JSON.stringify({ locale: "fr" }));
      return open(await newProfile(browser), path).finally(() => rm(launchSettings));
    },
  };
}

async function newProfile(browser: Browser): Promise<BrowserContext> {
  const context = await browser.newContext({
    viewport: { width: 1280, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(actionMillis);
  return context;
}

export type VsCode = Awaited<ReturnType<typeof startVsCode>>;

/** Installs the VSIX, and resolves with the server's address. */
async function startServer(dir: string): Promise<string> {
  const xdg = ["CONFIG", "DATA", "CACHE"].map((name) => [`XDG_${name}_HOME`, join(dir, name)]);
  const env = { ...Object.fromEntries(xdg), EXTENSIONS_GALLERY: "{}" };
  const folders = ["--user-data-dir", join(dir, "data"), "--extensions-dir", join(dir, "extensions")];
  const start = (...args: string[]) => launch(node, [entry, ...folders, ...args], { env });
  const installed = await start("--install-extension", dist("myai-relay.vsix")).exited;
  if (installed.code !== 0) throw new Error(`The VSIX was not installed: ${installed.stderr}`);

  const off = ["telemetry", "update-check", "getting-started-override", "proxy"].map(
    (name) => `--disable-${name}`,
  );
  const server = start("--bind-addr", "127.0.0.1:0", "--auth", "none", ...off);
  // Unlike a kill, this also ends its extension hosts.
  defer(() => server.stop());
  return (await server.printed(/HTTP server listening on (\S+)\n/))[1] as string;
}

export class Window {
  readonly chat: FrameLocator;
  readonly composer: Locator;
  readonly status: Locator;
  readonly modal: Locator;
  readonly quickInput: Locator;
  readonly quickField: Locator;
  /** The text of the active editor. */
  readonly editor: Locator;
  private settingsRevision = 0;

  constructor(readonly page: Page) {
    this.chat = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
    this.composer = this.chat.locator("#composer");
    this.status = page.locator('[id="myai-relay.myai-relay.status"]');
    this.modal = page.locator(".monaco-dialog-box");
    this.quickInput = page.locator(".quick-input-widget");
    this.quickField = this.quickInput.locator(".quick-input-box input");
    this.editor = page.locator(".editor-group-container.active .editor-instance .view-lines");
  }

  /** Starts a command from the palette, by its whole title. The caller waits for its effect. */
  async run(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  /** Runs one of the extension's commands. */
  async command(title: string): Promise<void> {
    await this.run(`My_AI Relay: ${title}`);
  }

  /** Replaces the user's settings. An invisible mark in the title tells when they are in force. */
  async setSettings(settings: Settings): Promise<void> {
    const mark = "\u200b".repeat(++this.settingsRevision);
    const all = { ...quietSettings, ...settings, "window.title": `\${rootName}${mark}` };
    await this.run("Preferences: Open User Settings (JSON)");
    await this.editor.getByText("disableAIFeatures").waitFor();
    await this.editor.click();
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), JSON.stringify(all, null, 1));
    await this.press("Control+a", "Control+v");
    await this.page.locator(".tab.active.dirty").waitFor();
    await this.press("Control+s");
    await this.page.waitForFunction((end) => document.title.endsWith(end), mark);
    const tab = this.page.locator(".tab", { hasText: "settings.json" });
    await tab.and(this.page.locator(":not(.dirty)")).locator(".tab-actions a").click();
    await tab.waitFor({ state: "detached" });
  }

  /** Takes a path in the window's folder. VS Code looks a whole path up on disk, but a name in a stale list. */
  async openFile(path: string): Promise<void> {
    const name = basename(path);
    const folder = new URL(this.page.url()).searchParams.get("folder") ?? "";
    await this.quickOpen(join(folder, path), name);
    // The tab is active before the editor has left the file that it showed.
    const shown = `.editor-group-container.active .monaco-editor[data-uri$="/${encodeURIComponent(name)}"]`;
    await this.page.locator(`${shown} .view-lines`).click();
  }

  /** An editor that is left unsaved would ask a question when the next scenario closes it. */
  async revertFile(): Promise<void> {
    await this.run("File: Revert File");
    await this.page.locator(".tab.dirty").waitFor({ state: "detached" });
  }

  async closeEditors(): Promise<void> {
    const tab = this.page.locator(".tab").first();
    if (await tab.count()) await this.run("View: Close All Editors");
    await tab.waitFor({ state: "detached" });
  }

  /** Types into the open input box, and accepts. */
  async enter(text: string): Promise<void> {
    await setText(this.quickField, text);
    await this.quickField.press("Enter");
  }

  /** Clicks an entry of the open list. */
  async pick(label: string): Promise<void> {
    await this.quickInput
      .locator(".monaco-list-row")
      .filter({ has: this.page.getByText(label, { exact: true }) })
      .first()
      .click();
  }

  /** Answers VS Code's own file dialog, which first fills in a path of its choice. */
  async enterPath(path: string): Promise<void> {
    await this.quickInput.getByText("..", { exact: true }).waitFor();
    await this.enter(path);
  }

  /** A menu ignores the mouse just after it opens. */
  async chooseFromMenu(label: string): Promise<void> {
    await this.page.getByRole("menuitem", { name: label }).hover();
    await this.press("Enter");
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Hides the sidebar that holds the chat, as seen by the extension too. */
  async hideChat(): Promise<void> {
    const secondary = await this.page.locator(".part.auxiliarybar").isVisible();
    await this.run(`View: Toggle ${secondary ? "Secondary" : "Primary"} Side Bar Visibility`);
    await this.page.locator("iframe.webview.ready").waitFor({ state: "hidden" });
    // Once the extension has answered a command, it has heard of all that came before.
    await this.command("Connect");
    await this.notification("Already connected").waitFor();
    await this.clearNotifications();
  }

  async widenChat(): Promise<void> {
    const box = await this.page.locator(".part.auxiliarybar").boundingBox();
    if (!box) return;
    await this.page.mouse.move(box.x, box.y + 10);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x - 160, box.y + 10, { steps: 2 });
    await this.page.mouse.up();
  }

  /** Each conversation has a composer of its own, so text must wait for the new one. */
  async newChat(): Promise<void> {
    // A chat that is still loading would first show the old conversation, unmarked.
    if (!(await this.composer.count())) await this.command("Open chat");
    await this.composer.evaluate((old) => old.setAttribute("data-old", ""));
    await this.command("New chat");
    await this.chat.locator("#composer:not([data-old])").waitFor();
    await this.chat.getByText("How can I help?").waitFor();
  }

  async send(text: string): Promise<void> {
    await setText(this.composer, text);
    await this.composer.dispatchEvent("keydown", { key: "Enter" });
  }

  /** Waits until a finished answer holds `text` and its turn has ended. */
  async answered(text: string): Promise<void> {
    await this.chat.locator(".answer:has(.answer-foot)", { hasText: text }).waitFor();
    await this.chat.locator(".activity").waitFor({ state: "detached" });
  }

  /** The newest card of a tool that is in this state. */
  card(tool: string, status: string): Locator {
    return this.chat.locator(`.tool[data-tool="${tool}"][data-status="${status}"]`).last();
  }

  button(name: string): Locator {
    return this.chat.getByRole("button", { name, exact: true }).last();
  }

  /** Agrees to the preview of an undo or a redo. */
  async confirmRestore(): Promise<void> {
    await this.chat.locator("dialog.restore .primary").click();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** They cover the foot of the secondary sidebar. */
  async clearNotifications(): Promise<void> {
    const [shown] = await this.notification("").elementHandles();
    if (!shown) return;
    await this.run("Notifications: Clear All Notifications");
    await shown.waitForElementState("hidden");
  }

  /** Waits for the status bar item to say this: “Disconnected” is not “Connected”. */
  async shows(state: string | RegExp): Promise<void> {
    await this.status.filter({ hasText: typeof state === "string" ? `: ${state}` : state }).waitFor();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
    await this.status.waitFor({ timeout: startMillis });
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(root, "test/screenshots", `vscode-${name}.png`) });
  }

  /** No step depends on the focus, nor on the list keeping still between a mouse's press and its release. */
  private async quickOpen(query: string, label: string): Promise<void> {
    await this.modal.waitFor({ state: "hidden" });
    await this.quickInput.waitFor({ state: "hidden" });
    await this.page.locator(".command-center-center").dispatchEvent("click");
    await setText(this.quickField, query);
    await this.page.waitForFunction((wanted) => {
      const names = document.querySelectorAll<HTMLElement>(".quick-input-list .monaco-list-row .label-name");
      const entry = [...names].find((name) => name.textContent === wanted);
      entry?.click();
      return entry !== undefined;
    }, label);
  }
}

/**
 * Replaces a field's text in one step. `fill` focuses and then types, and VS Code moves the focus on timers of
 * its own after a view is shown, so the text could land in another field.
 */
export async function setText(field: Locator, text: string): Promise<void> {
  await field.waitFor();
  await field.evaluate((input: HTMLInputElement, value) => {
    input.value = value;
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }, text);
}
