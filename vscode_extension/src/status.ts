import type { Chat } from "@myai-relay/client/chat/chat.ts";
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

/** The status bar item: the link's state, or what the chat is doing or waiting for. */
export function showStatus(chat: Chat): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  item.name = name;
  item.command = "myaiRelay.openChat";
  const draw = () => {
    const { link, phase, model } = chat.state;
    const { icon, label, urgent } = summarise(chat.state);
    const route = link.via && `${link.host} · ${chatWords.connectedVia(link.via)}`;
    item.text = `$(${icon}) My_AI: ${label}`;
    item.tooltip = [name, route, link.error, model, chatWords.phases[phase]].filter(Boolean).join("\n");
    item.accessibilityInformation = { label: `${name}: ${label}`, role: "button" };
    item.backgroundColor = urgent ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  };
  draw();
  item.show();
  return vscode.Disposable.from(item, { dispose: chat.subscribe(({ type }) => type === "state" && draw()) });
}

function summarise({ link, phase, approvals }: ChatState): { icon: string; label: string; urgent?: boolean } {
  if (link.state !== "connected") {
    return {
      icon: linkIcons[link.state],
      label: chatWords.link[link.state],
      urgent: link.error !== undefined,
    };
  }
  if (approvals.length > 0) return { icon: "shield", label: chatWords.statuses.approval, urgent: true };
  if (phase === "workspace_away") return { icon: "watch", label: chatWords.phases[phase] };
  if (phase !== "idle") return { icon: "loading~spin", label: chatWords.running };
  return { icon: linkIcons.connected, label: chatWords.link.connected };
}
