import { describeError as describeIn } from "@myai-relay/client/chat/link-view.ts";
import * as vscode from "vscode";
import { language } from "./words/words.ts";

export interface Offer {
  label: string;
  run(): unknown;
}

/** Shows a notification without waiting for it. The text may quote the model, a file or another device. */
export function notify(level: "info" | "error", text: string, offer?: Offer): void {
  const show = level === "info" ? vscode.window.showInformationMessage : vscode.window.showErrorMessage;
  const shown = show(withoutLinks(text), ...(offer ? [offer.label] : []));
  void shown.then((chosen) => (chosen && offer ? reportingErrors(offer.run) : undefined));
}

/** Runs something that the user asked for, and says so if it fails. */
export async function reportingErrors(job: () => unknown): Promise<void> {
  try {
    await job();
  } catch (error) {
    notify("error", describeError(error));
  }
}

/** VS Code turns [label](command:…) in a message into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function describeError(error: unknown): string {
  return describeIn(error, language);
}
