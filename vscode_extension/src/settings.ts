import * as vscode from "vscode";

export const section = "myaiRelay";
/** The entry of SecretStorage that holds the pairing. */
export const secretName = "credentials";
const maxSeconds = 600;

export function settings(scope?: vscode.ConfigurationScope): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration(section, scope);
}

/** Without a name, it hears of a change to any of the extension's settings. */
export function onSettingChange(listener: () => unknown, name?: string): vscode.Disposable {
  const watched = name ? `${section}.${name}` : section;
  return vscode.workspace.onDidChangeConfiguration(
    (event) => event.affectsConfiguration(watched) && listener(),
  );
}

/** Flips one of the user's switches, and returns its new state. */
export async function toggleSetting(name: string): Promise<boolean> {
  const isOn = settings().get(name) !== true;
  await settings().update(name, isOn, vscode.ConfigurationTarget.Global);
  return isOn;
}

export function openSettings(name = ""): Thenable<unknown> {
  return vscode.commands.executeCommand("workbench.action.openSettings", `${section}.${name}`);
}

/** VS Code underlines a value of the wrong type, but still passes it on. A lone text counts as a list of one. */
export function asList(value: unknown): string[] {
  return [value ?? []].flat().map(String);
}

/** A setting in seconds, as milliseconds. A value that no timer can serve gives way to the default. */
export function durationSetting(name: string): number {
  const seconds = Number(settings().get(name));
  const usable = seconds >= 1 && seconds <= maxSeconds;
  return 1000 * (usable ? seconds : Number(settings().inspect(name)?.defaultValue));
}
