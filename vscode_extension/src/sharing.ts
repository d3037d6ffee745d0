import type { Link } from "@myai-relay/client/link/link.ts";
import type { Device } from "@myai-relay/client/link/protocol.gen.ts";
import * as vscode from "vscode";
import { diskFolders } from "./files.ts";
import { entriesByFolder, isFirstFolder, valuesForFirstFolder } from "./folder-settings.ts";
import type { LocalWorkspace } from "./local.ts";
import { notify } from "./notify.ts";
import { asList, onSettingChange, settings } from "./settings.ts";
import { chatWords, words } from "./words/words.ts";

const setting = "sharedWorkspaces";
const pinsKey = "sharedDevices";

/**
 * Shares the workspace with the devices that the user's settings name. Any device can take any name, so a name
 * is pinned to the device that it first meant, until it leaves the setting.
 */
export class Sharing implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  private reported = "";

  constructor(
    private readonly link: Link,
    private readonly local: LocalWorkspace,
    private readonly state: vscode.Memento,
  ) {
    const apply = () => this.apply();
    this.subscriptions = vscode.Disposable.from(onSettingChange(apply, setting), local.onDidChange(apply), {
      dispose: link.onState(({ kind }) => kind === "connected" && apply()),
    });
    this.sharePinned();
  }

  async choose(): Promise<void> {
    const devices = await this.otherDevices();
    if (devices.length === 0) return notify("info", words.noDevices);
    const shared = [...this.pins().values()];
    const items = devices.map(({ id, name, online, lastSeen }) => ({
      id,
      label: name,
      description: online
        ? chatWords.online
        : chatWords.lastSeen(new Date(lastSeen).toLocaleString(vscode.env.language)),
      picked: shared.includes(id),
    }));
    const options = { title: words.shareTitle, placeHolder: words.shareHint, canPickMany: true } as const;
    const chosen = await vscode.window.showQuickPick(items, options);
    if (!chosen) return;
    const hasNamesake = ({ id, label }: (typeof items)[number]) =>
      chosen.some((other) => other.label === label && other.id !== id);
    const pins = new Map(chosen.map((item) => [hasNamesake(item) ? item.id : item.label, item.id]));
    const names = pins.size > 0 ? [...pins.keys()] : undefined;
    const others = entriesByFolder(setting).filter(([folder]) => !isFirstFolder(folder));
    const value = { ...Object.fromEntries(others), [diskFolders()[0] as string]: names };
    await this.state.update(pinsKey, [...pins]);
    await settings().update(setting, value, vscode.ConfigurationTarget.Global);
    this.sharePinned();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Taking a share back needs no link. Looking a new name up does. */
  private async apply(): Promise<void> {
    this.sharePinned();
    if (wantedNames().length === 0) return;
    const devices = await this.otherDevices().catch(() => undefined);
    if (!devices) return;
    const pins = this.pins();
    for (const wanted of wantedNames().filter((name) => !pins.has(name))) {
      const [device, namesake] = devices.filter(({ id, name }) => wanted === name || wanted === id);
      if (device && !namesake) pins.set(wanted, device.id);
    }
    await this.state.update(pinsKey, [...pins]);
    this.sharePinned();
    const unknown = wantedNames().filter((name) => !devices.some(({ id }) => id === pins.get(name)));
    this.reportUnknown(unknown.join(", "));
  }

  private reportUnknown(names: string): void {
    if (names && names !== this.reported)
      notify("error", words.unknownDevices(names), { label: words.chooseDevices, run: () => this.choose() });
    this.reported = names;
  }

  private sharePinned(): void {
    const pins = this.pins();
    void this.state.update(pinsKey, pins.size > 0 ? [...pins] : undefined);
    this.local.current?.server.shareWith([...pins.values()]);
  }

  /** Device IDs, by the names that are in the setting now. */
  private pins(): Map<string, string> {
    const names = wantedNames();
    return new Map(this.state.get<[string, string][]>(pinsKey, []).filter(([name]) => names.includes(name)));
  }

  private async otherDevices(): Promise<Device[]> {
    const devices = await this.link.request("devices.list", {});
    const { state } = this.link;
    return devices.filter(
      ({ id, admin, guest }) =>
        !admin && !guest && state.kind === "connected" && id !== state.welcome.device.id,
    );
  }
}

function wantedNames(): string[] {
  return valuesForFirstFolder(setting).flatMap(asList);
}
