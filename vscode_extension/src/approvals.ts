import type { Chat } from "@myai-relay/client/chat/chat.ts";
import { revealHidden } from "@myai-relay/client/chat/text.ts";
import type { Approval } from "@myai-relay/client/link/protocol.gen.ts";
import { Queue } from "@myai-relay/client/workspace/pace.ts";
import type { ApprovalAnswer, PendingApproval } from "@myai-relay/client/workspace/types.ts";
import * as vscode from "vscode";
import type { LocalWorkspace } from "./local.ts";
import { notify } from "./notify.ts";
import type { ChatView } from "./view.ts";
import { chatWords, words } from "./words/words.ts";

/** A system dialog does not scroll. What exceeds this could not be read there, so it cannot be allowed there. */
const maxModalRows = 36;
const modalColumns = 70;

interface Button extends vscode.MessageItem {
  run(): unknown;
}

/** Raises a modal for an approval that the user would not see in the chat, and for all access outside the workspace. */
export function promptForApprovals(local: LocalWorkspace, chat: Chat, view: ChatView): vscode.Disposable {
  const seen = new WeakSet<PendingApproval>();
  const prompts = new Queue();
  // One call can ask twice, first to read a file and then to change it, so its ID does not tell what was shown.
  const waits = (pending: PendingApproval) => local.approvals.includes(pending);

  const showInChat = async ({ conversation }: PendingApproval) => {
    await chat.dispatch({ type: "open", conversation });
    await view.reveal();
  };
  const prompt = async (pending: PendingApproval) => {
    if (!waits(pending)) return;
    if (pending.approval.reason !== "outside") {
      if (view.visible) return;
      // An extension cannot close a modal, so one would outlast an answer from the phone.
      if (isHandedOver(local, pending.conversation)) return view.reveal();
    }
    const answer = (given: ApprovalAnswer) =>
      waits(pending) ? local.answer(pending.call, given) : notify("info", words.settled);
    await showModal(pending, answer, () => showInChat(pending));
  };

  return local.onDidChangeApprovals(() => {
    for (const pending of local.approvals) {
      if (!seen.has(pending)) void prompts.run(() => prompt(pending));
      seen.add(pending);
    }
  });
}

function isHandedOver(local: LocalWorkspace, id: string): boolean {
  const { handOvers = [], sharedWith = [] } = local.current?.server.sharing.value ?? {};
  return sharedWith.length > 0 || handOvers.some(({ conversation }) => conversation === id);
}

async function showModal(
  { approval, choices }: PendingApproval,
  answer: (answer: ApprovalAnswer) => unknown,
  showInChat: () => unknown,
): Promise<void> {
  const isConfinable = approval.reason === "command" && choices.includes("auto");
  const whole = describe(approval) + (isConfinable ? `\n\n${chatWords.sandbox.standing}` : "");
  const fits = rowsOf(whole) <= maxModalRows;
  const allowing = fits ? choices.filter((choice) => choice !== "rule") : [];
  const refuse: Button = {
    title: chatWords.choices.refuse,
    isCloseAffordance: true,
    run: () => answer({ choice: "refuse" }),
  };
  const refuseWithReason = async () => {
    const reason = await vscode.window.showInputBox({ prompt: chatWords.reason, ignoreFocusOut: true });
    answer({ choice: "refuse", reason: reason || undefined });
  };
  const buttons: Button[] = [
    // The first button takes the Enter of a user who was typing, so it allows nothing.
    { title: words.showInChat, run: showInChat },
    ...allowing.map((choice) => ({ title: chatWords.choices[choice], run: () => answer({ choice }) })),
    { title: chatWords.refuseWithReason, run: refuseWithReason },
    refuse,
  ];
  const detail = fits ? whole : `${heading(approval)}\n\n${words.tooLongForModal}`;
  const chosen = await vscode.window.showWarningMessage(
    chatWords.asks[approval.reason],
    { modal: true, detail },
    ...buttons,
  );
  await (chosen ?? refuse).run();
}

function heading({ tool, path = "", command }: Approval): string {
  const names: Record<string, string> = chatWords.tools;
  const folder = path && path !== "." ? `${chatWords.inFolder} ${path}` : "";
  return revealHidden(`My_AI Relay · ${names[tool] ?? tool} ${command === undefined ? path : folder}`);
}

function describe(approval: Approval): string {
  const hunks = approval.diff?.replace(/^--- .*\n\+\+\+ .*\n/, "");
  const parts = [approval.command, hunks].flatMap((part) => (part ? keepSpaces(revealHidden(part)) : []));
  return [heading(approval), ...parts].join("\n\n");
}

/** VS Code's own dialog collapses white space, and with it the indentation of what is to be approved. */
function keepSpaces(text: string): string {
  return text.replaceAll("\t", "    ").replace(/^ +| {2,}/gm, (spaces) => "\u00a0".repeat(spaces.length));
}

function rowsOf(text: string): number {
  return text
    .split("\n")
    .reduce((rows, line) => rows + Math.max(1, Math.ceil(line.length / modalColumns)), 0);
}
