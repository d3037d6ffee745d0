import type { ChatState, LinkView } from "@myai-relay/client/chat/port.ts";
import * as vscode from "vscode";
import { chatWords } from "./words/words.ts";

const name = "My_AI Relay";

const linkIcons: Record<LinkView["state"], string> = {
  unpaired: "plug",
  disconnected: "debug-disconnect",
  connecting: "sync~spin",
  connected: "radio-tower",
  reconnecting: "sync~spin",
  offline: "warning",
};

type Shown = Pick<ChatState, "link" | "phase" | "model" | "approvals" | "asking">;

/** The status bar item: the link's state, or what the chat is doing or waiting for. */
export class Status implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);

  constructor() {
    this.item.name = name;
    this.item.command = "myaiRelay.openChat";
    this.showLink("connecting");
    this.item.show();
  }

  /** For a window whose chat has not loaded. */
  showLink(state: LinkView["state"]): void {
    this.show({ link: { state }, phase: "idle", model: "", approvals: [], asking: false });
  }

  show(state: Shown): void {
    const { item } = this;
    const { link, phase, model } = state;
    const { icon, label, urgent } = summarise(state);
    const route = link.via && `${link.host} · ${chatWords.connectedVia(link.via)}`;
    item.text = `$(${icon}) My_AI: ${label}`;
    item.tooltip = [name, route, link.error, model, chatWords.phases[phase]].filter(Boolean).join("\n");
    item.accessibilityInformation = { label: `${name}: ${label}`, role: "button" };
    item.backgroundColor = urgent ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  }

  dispose(): void {
    this.item.dispose();
  }
}

function summarise({ link, phase, approvals, asking }: Shown): {
  icon: string;
  label: string;
  urgent?: boolean;
} {
  if (link.state !== "connected") {
    return {
      icon: linkIcons[link.state],
      label: chatWords.link[link.state],
      urgent: link.error !== undefined,
    };
  }
  if (approvals.length > 0) return { icon: "shield", label: chatWords.statuses.approval, urgent: true };
  if (asking) return { icon: "question", label: chatWords.statuses.question, urgent: true };
  if (phase === "workspace_away") return { icon: "watch", label: chatWords.phases[phase] };
  if (phase !== "idle") return { icon: "loading~spin", label: chatWords.running };
  return { icon: linkIcons.connected, label: chatWords.link.connected };
}
