/** Real VS Code (code-server) with the packaged extension, driven through Chromium as a user would. */

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { type Browser, type FrameLocator, type Locator, type Page } from "playwright-core";
import { launchChromium } from "./page.ts";

const root = resolve(import.meta.dirname, "../..");
const prefix = join(process.env.MYAI_TOOLS ?? join(homedir(), ".cache", "myai-relay-tools"), "code-server");
// The bin/code-server wrapper would take whichever Node is on PATH.
const node = join(prefix, "bin/node");
const entry = join(prefix, "share/code-server/out/node/entry.js");
const startMillis = 90_000;
const actionMillis = 30_000;

export type Settings = Record<string, unknown>;

const quietSettings: Settings = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.enabled": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

export interface VsCode {
  /** The user's settings.json. */
  settingsFile: string;
  /** Replaces the user's settings. */
  setSettings(settings: Settings): Promise<void>;
  /** Opens a folder, a .code-workspace file or nothing. Windows share SecretStorage, as on a desktop. */
  openWindow(path?: string): Promise<Window>;
  /** For the pages of other devices. */
  browser: Browser;
  stop(): Promise<void>;
}

export async function startVsCode(): Promise<VsCode> {
  const dir = await mkdtemp(join(tmpdir(), "myai-vscode-"));
  const settingsFile = join(dir, "data/User/settings.json");
  const setSettings = (settings: Settings) =>
    writeFile(settingsFile, JSON.stringify({ ...quietSettings, ...settings }));
  await mkdir(join(dir, "data/User"), { recursive: true });
  await setSettings({});
  const [server, browser] = await Promise.all([
    startServer(dir),
    launchChromium(),
  ]);
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(actionMillis);
  return {
    settingsFile,
    setSettings,
    browser,
    async openWindow(path) {
      const kind = path?.endsWith(".code-workspace") ? "workspace" : "folder";
      const window = new Window(await context.newPage());
      await window.page.goto(
        `${server.url}?${new URLSearchParams(path ? { [kind]: path } : { ew: "true" })}`,
      );
      await window.status.waitFor({ timeout: startMillis });
      return window;
    },
    async stop() {
      await browser.close();
      await server.stop();
      await rm(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

async function startServer(dir: string): Promise<{ url: string; stop(): Promise<void> }> {
  const xdg = Object.fromEntries(
    ["CONFIG", "DATA", "CACHE"].map((name) => [`XDG_${name}_HOME`, join(dir, name)]),
  );
  const env = { ...process.env, ...xdg, EXTENSIONS_GALLERY: "{}" };
  const program = [entry, "--user-data-dir", join(dir, "data"), "--extensions-dir", join(dir, "extensions")];
  await promisify(execFile)(node, [...program, "--install-extension", join(root, "dist/myai-relay.vsix")], {
    env,
  });

  const off = ["telemetry", "update-check", "getting-started-override", "proxy"].map(
    (name) => `--disable-${name}`,
  );
  const args = [...program, "--bind-addr", "127.0.0.1:0", "--auth", "none", ...off];
  // In a process group of its own, so that stopping it ends its extension hosts too.
  const server = spawn(node, args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  const url = await new Promise<string>((resolve, reject) => {
    let log = "";
    server.stdout.on("data", (chunk) => {
      log += chunk;
      const address = /HTTP server listening on (\S+)\n/.exec(log)?.[1];
      if (address) resolve(address);
    });
    exited.then(() => reject(new Error(`code-server ended: ${log}`)), reject);
  });
  async function stop(): Promise<void> {
    process.kill(-(server.pid as number), "SIGKILL");
    await exited;
  }
  return { url, stop };
}

export class Window {
  readonly chat: FrameLocator;
  readonly composer: Locator;
  readonly status: Locator;
  readonly modal: Locator;
  readonly quickInput: Locator;
  /** The text of the active editor. */
  readonly editor: Locator;

  constructor(readonly page: Page) {
    this.chat = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
    this.composer = this.chat.locator("#composer");
    this.status = page.locator('[id="myai-relay.myai-relay.status"]');
    this.modal = page.locator(".monaco-dialog-box");
    this.quickInput = page.locator(".quick-input-widget");
    this.editor = page.locator(".editor-group-container.active .editor-instance .view-lines");
  }

  /** Runs a command from the palette, by its whole title. */
  async run(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  /** Runs one of the extension's commands. */
  async command(title: string): Promise<void> {
    await this.run(`My_AI Relay: ${title}`);
  }

  async openFile(name: string): Promise<void> {
    await this.quickOpen(name, name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
    await this.editor.click();
  }

  /** Types into the open input box, and accepts. */
  async enter(text: string): Promise<void> {
    await this.quickInput.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Clicks an entry of the open list. */
  async pick(label: string): Promise<void> {
    await this.quickInput
      .locator(".monaco-list-row")
      .filter({ has: this.page.getByText(label, { exact: true }) })
      .first()
      .click();
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.chat.locator("form.composer button[type=submit]").click();
  }

  /** The newest card of a tool that is in this state. */
  card(tool: string, status: string): Locator {
    return this.chat.locator(`.tool[data-tool="${tool}"][data-status="${status}"]`).last();
  }

  button(name: string): Locator {
    return this.chat.getByRole("button", { name, exact: true }).last();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** Waits for the status bar item to say this. */
  async shows(state: string | RegExp): Promise<void> {
    await this.status.filter({ hasText: state }).waitFor();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.run("Developer: Reload Window")]);
    await this.status.waitFor({ timeout: startMillis });
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(root, "test/screenshots", `vscode-${name}.png`) });
  }

  /** A webview that takes the focus late closes the list, so this may need another go. */
  private async quickOpen(query: string, label: string): Promise<void> {
    const row = this.quickInput
      .locator(".monaco-list-row")
      .filter({ has: this.page.getByText(label, { exact: true }) });
    for (let attempt = 1; ; attempt++) {
      try {
        await this.page.locator(".command-center-center").click({ timeout: 5000 });
        await this.quickInput.locator(".quick-input-box input").fill(query, { timeout: 5000 });
        return await row.first().click({ timeout: 5000 });
      } catch (error) {
        if (attempt === 4) throw error;
        await this.page.keyboard.press("Escape");
      }
    }
  }
}
