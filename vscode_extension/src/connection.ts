import { hostname } from "node:os";
import { WordedError } from "@myai-relay/client/chat/worded-error.ts";
import { Credentials, type Slot } from "@myai-relay/client/link/credentials.ts";
import { Link } from "@myai-relay/client/link/link.ts";
import { wakeOnSystemChanges } from "@myai-relay/client/link/network.ts";
import { nodePlatform } from "@myai-relay/client/link/node.ts";
import * as vscode from "vscode";
import { describeError, notify, withoutLinks } from "./notify.ts";
import { durationSetting, onSettingChange, secretName, settings } from "./settings.ts";
import { chatWords, words } from "./words/words.ts";

/** The window's link. All windows are one device: they share the pairing in SecretStorage. */
export class Connection {
  readonly link: Link;
  private readonly credentials: Credentials;
  private readonly subscriptions: vscode.Disposable;
  private writtenHere?: string;
  private deviceKey?: string;

  constructor(private readonly secrets: vscode.SecretStorage) {
    const slot: Slot = {
      read: async () => secrets.get(secretName),
      write: async (text) => {
        this.writtenHere = text;
        await secrets.store(secretName, text);
      },
    };
    this.credentials = new Credentials(slot);
    this.link = new Link({
      platform: nodePlatform,
      credentials: slot,
      deviceName: `VS Code (${hostname()})`,
    });
    this.applySettings();
    this.subscriptions = vscode.Disposable.from(
      onSettingChange(() => this.applySettings()),
      secrets.onDidChange(() => this.followOtherWindows()),
      { dispose: wakeOnSystemChanges(this.link) },
    );
  }

  async start(): Promise<void> {
    try {
      await this.link.start();
      this.deviceKey = (await this.credentials.load())?.secretKey;
    } catch (error) {
      this.link.disconnect();
      notify("error", words.secretsUnreadable(describeError(error)));
    }
  }

  /** Does whatever brings the link up from where it stands. */
  async connect(): Promise<void> {
    const { state } = this.link;
    if (state.kind === "unpaired" || state.kind === "refused") await this.pair();
    else if (state.kind === "disconnected") await this.start();
    else if (state.kind !== "connected") this.link.wake();
    else
      notify("info", words.alreadyConnected(state.welcome.host), {
        label: words.pairAnotherHost,
        run: () => this.pair(),
      });
  }

  /** Asks for a connection string. The box stays open on a failure, with its cause. */
  async pair(): Promise<void> {
    const box = vscode.window.createInputBox();
    let closed = false;
    box.title = chatWords.pairTitle;
    box.prompt = words.pairPrompt;
    box.placeholder = "https://…/router.html#d=…";
    box.ignoreFocusOut = true;
    box.onDidChangeValue(() => {
      box.validationMessage = undefined;
    });
    box.onDidAccept(async () => {
      if (box.busy) return;
      box.busy = true;
      try {
        await this.link.pair(box.value);
        box.hide();
      } catch (error) {
        if (closed) return notify("error", describeError(error));
        box.validationMessage = withoutLinks(describeError(error));
        box.busy = false;
      }
    });
    box.show();
    await new Promise<void>((resolve) => box.onDidHide(resolve));
    closed = true;
    box.dispose();
  }

  async confirmForget(): Promise<boolean> {
    if (this.link.state.kind === "unpaired") throw new WordedError(words.nothingToForget);
    const options = { modal: true, detail: words.forgetDetail };
    return (
      (await vscode.window.showWarningMessage(words.forgetQuestion, options, words.forget)) !== undefined
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.link.disconnect();
  }

  private applySettings(): void {
    this.link.settings = {
      heartbeatMillis: durationSetting("healthCheckIntervalSeconds"),
      requestTimeoutMillis: durationSetting("requestTimeoutSeconds"),
      autoReconnect: settings().get("autoReconnect") !== false,
    };
    // A check now, so that the next one follows the new interval.
    this.link.wake();
  }

  /** Another window may pair, forget, or learn the host's new addresses. */
  private async followOtherWindows(): Promise<void> {
    const elsewhere = (await this.secrets.get(secretName)) !== this.writtenHere;
    const deviceKey = (await this.credentials.load())?.secretKey;
    const changed = deviceKey !== this.deviceKey;
    this.deviceKey = deviceKey;
    if (!elsewhere) return;
    this.writtenHere = undefined;
    const searching = this.link.state.kind === "offline" || this.link.state.kind === "reconnecting";
    if (changed || searching) await this.start();
  }
}
