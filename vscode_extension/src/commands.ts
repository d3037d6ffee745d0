import type { Chat } from "@myai-relay/client/chat/chat.ts";
import type { Action } from "@myai-relay/client/chat/port.ts";
import { WordedError } from "@myai-relay/client/chat/worded-error.ts";
import type { OpenWorkspace } from "@myai-relay/client/workspace/open.ts";
import * as vscode from "vscode";
import { attachActiveFile, attachFiles, attachSelection } from "./attachments.ts";
import { attachFolders, reindex } from "./codebase.ts";
import type { InlineCompletion } from "./completion.ts";
import type { Connection } from "./connection.ts";
import type { ApprovalDiffs } from "./diffs.ts";
import type { EndpointSwitch } from "./endpoint.ts";
import { moveToSecondarySidebar } from "./layout.ts";
import type { LocalWorkspace } from "./local.ts";
import { forgetSavedRules } from "./rules.ts";
import { openSettings } from "./settings.ts";
import type { Sharing } from "./sharing.ts";
import type { ChatView } from "./view.ts";
import { words } from "./words/words.ts";

interface Parts {
  chat: Chat;
  view: ChatView;
  connection: Connection;
  local: LocalWorkspace;
  diffs: ApprovalDiffs;
  sharing: Sharing;
  endpoint: EndpointSwitch;
  completion: InlineCompletion;
}

/** `resources` are what a menu was opened on. The palette passes none. */
export type Command = (resources?: vscode.Uri[]) => unknown;

export function resourcesOf(clicked: unknown, selected: unknown): vscode.Uri[] | undefined {
  if (Array.isArray(selected) && selected.length > 0) return selected;
  return clicked instanceof vscode.Uri ? [clicked] : undefined;
}

/** By their names in the manifest. */
export function commands({
  chat,
  view,
  connection,
  local,
  diffs,
  sharing,
  endpoint,
  completion,
}: Parts): Record<string, Command> {
  const inChat = async (actions: Action[]) => {
    if (actions.length > 0) await view.focus();
    for (const action of actions) await chat.dispatch(action);
  };
  const withTools =
    (run: (tools: OpenWorkspace, resources?: vscode.Uri[]) => unknown): Command =>
    (resources) => {
      if (!local.current)
        throw new WordedError(vscode.workspace.isTrusted ? words.noFolder : words.untrusted);
      return run(local.current, resources);
    };

  return {
    connect: () => connection.connect(),
    pair: () => connection.pair(),
    disconnect: () => local.leaveHost(() => connection.link.disconnect()),
    forget: async () => (await connection.confirmForget()) && local.leaveHost(() => connection.link.forget()),
    openChat: () => view.focus(),
    newChat: () => inChat([{ type: "new" }]),
    moveToSecondarySidebar,
    sendSelection: () => inChat(attachSelection()),
    sendActiveFile: async () => inChat(await attachActiveFile()),
    attachFile: async (files) => inChat(await attachFiles(files)),
    toggleAutoAttach: async () => {
      await chat.dispatch({ type: "toggleAutoAttach" });
      vscode.window.setStatusBarMessage(
        chat.state.autoAttach ? words.autoAttachOn : words.autoAttachOff,
        4000,
      );
    },
    attachFolder: withTools(({ codebase }, folders) => attachFolders(codebase, folders)),
    reindex: withTools(({ codebase }) => reindex(codebase)),
    togglePlan: withTools(() =>
      inChat([{ type: "setMode", mode: chat.state.mode === "plan" ? "ask" : "plan" }]),
    ),
    stop: () => chat.dispatch({ type: "stop" }),
    undo: withTools(() => inChat([{ type: "undo" }])),
    redo: withTools(() => inChat([{ type: "redo" }])),
    reviewChanges: withTools(() => inChat([{ type: "reviewChanges" }])),
    export: () => chat.dispatch({ type: "export" }),
    initPipeline: withTools(() => inChat([{ type: "initPipeline" }])),
    pairPhone: () => inChat([{ type: "openPhone", handOver: false }]),
    continueOnPhone: () => inChat([{ type: "openPhone", handOver: true }]),
    continueAtHome: withTools(() => inChat([{ type: "sendHome" }])),
    bringBack: withTools(() => inChat([{ type: "bringBack" }])),
    shareWorkspace: withTools(() => sharing.choose()),
    forgetRules: withTools(({ workspace }) => forgetSavedRules(workspace)),
    toggleEndpoint: () => endpoint.toggle(),
    toggleCompletion: () => completion.toggle(),
    openSettings: () => openSettings(),
    allowDiff: (sides) => diffs.answer({ choice: "once" }, sides?.[0]),
    refuseDiff: (sides) => diffs.answer({ choice: "refuse" }, sides?.[0]),
  };
}
