// /diff, /undo, /redo, /rewind and /fetch on a terminal.

import { createInterface } from "node:readline/promises";
import {
  type ChangedFile,
  type ChangeReview,
  countChanges,
  type FetchedWork,
  needsConsent,
  type RestoreChoice,
  type RestorePreview,
} from "../chat/changes.ts";
import type { Chat } from "../chat/chat.ts";
import { revealHidden } from "../chat/text.ts";
import { whenListed } from "./list.ts";
import { resumeOption, spellCommand } from "./spell-command.ts";
import { cliWords, words } from "./words.ts";
import { write } from "./write.ts";

const maxNamedConversations = 3;

/** Prints the review, or the preview, that the last command opened. A preview is then answered. */
export async function settleChanges(chat: Chat, interactive: boolean, json: boolean): Promise<void> {
  const { changeReview, fetched } = chat.state;
  if (fetched) await offerToApply(chat, fetched, interactive, json ? process.stderr : process.stdout);
  if (changeReview) printReview(changeReview, json ? process.stderr : process.stdout);
  for (
    let preview = chat.state.restorePreview;
    preview;
    preview = interactive ? chat.state.restorePreview : null
  ) {
    printPreview(preview);
    const choice = interactive ? await askUser(preview) : decideUnattended(preview);
    if (!choice) throw new Error(cliWords.nothingRestored);
    await chat.dispatch({ type: "confirmRestore", ...choice });
  }
}

/** Call it before a command is sent. `named` says that the user chose the conversation. Returns whether the command is one of these. */
export async function prepareChanges(
  chat: Chat,
  command: string | undefined,
  named: boolean,
): Promise<boolean> {
  if (!["diff", "undo", "redo", "rewind"].includes(command ?? "")) return false;
  // This run has the conversation's lock, so a turn that still runs has lost its client, unless a worker runs it.
  if (command !== "diff" && !chat.state.task && chat.state.phase !== "idle") {
    await chat.dispatch({ type: "stop" });
    await chat.settled();
  }
  if (!named) await nameOtherRuns(chat);
  return true;
}

/** Only a user who says yes has the work applied. A script runs /apply. */
async function offerToApply(
  chat: Chat,
  work: FetchedWork,
  interactive: boolean,
  stream: NodeJS.WriteStream,
): Promise<void> {
  const { title, files, applicable, needingConsent } = work;
  if (files.length === 0) write(stream, `${cliWords.labelled(revealHidden(title), words.nothingToApply)}\n`);
  else printReview({ ...work, scope: {}, turns: [], restorable: false }, stream);
  if (applicable + needingConsent > 0) {
    const answers = [
      cliWords.answers.proceed,
      needingConsent > 0 && cliWords.answers.all,
      cliWords.answers.cancel,
    ];
    const answer = interactive
      ? await askLine(`${cliWords.askToApply} ${words.undoCoversApply}`, answers)
      : "";
    const consent = needingConsent > 0 && isAll(answer);
    if (consent || isYes(answer)) return chat.dispatch({ type: "applyTask", consent });
    write(process.stderr, `${cliWords.adviseApply(spellCommand(chat.state.conversation, "/apply"))}\n`);
  }
  await chat.dispatch({ type: "closeFetched" });
}

async function nameOtherRuns(chat: Chat): Promise<void> {
  await whenListed(chat);
  const { conversations, conversation } = chat.state;
  const own = conversations.find(({ id }) => id === conversation);
  const others = conversations.filter((other) => other !== own && other.workspaceId === own?.workspaceId);
  if (others.length === 0) return;
  const lines = others
    .slice(0, maxNamedConversations)
    .map(({ id, title }) => `  ${resumeOption(id)}  ${title || words.newChat}\n`);
  write(process.stderr, `${cliWords.actsOnLast(conversation)}\n${lines.join("")}`);
}

/** The diffs come last, so that the whole can be given to a patch program. */
function printReview(review: ChangeReview, stream: NodeJS.WriteStream): void {
  const { title, files, notes, scope, turns } = review;
  const summary = files.length > 0 ? words.changedFiles(countChanges(review)) : words.noChanges;
  const remark = ({ undone, permanent, obstacle }: ChangedFile) =>
    (undone && words.undone) || (permanent && words.permanent) || (obstacle && words.obstacles[obstacle]);
  const lines = [
    cliWords.labelled(title, summary),
    ...files.map((file) => fileLine(words.changeKinds[file.kind], file, remark(file))),
    ...turns.map(cliWords.fromTurn),
    ...notes,
  ];
  const diffs = files.filter(({ undone }) => !(undone && scope.all)).flatMap(({ diffs }) => diffs);
  write(stream, `${revealHidden(lines.join("\n"))}\n${diffs.length > 0 ? "\n" : ""}${diffs.join("")}`);
}

function printPreview({ title, files, notes, purpose, preset }: RestorePreview): void {
  const line = (file: ChangedFile) => {
    const stays = file.obstacle && !needsConsent(file);
    return fileLine(
      stays ? cliWords.leave : words.restoreKinds[file.kind],
      file,
      file.obstacle && words.obstacles[file.obstacle],
    );
  };
  const doubtful = files.filter(needsConsent);
  const heading = `${words.mayBeOthers}, ${preset.overwrite ? cliWords.othersIncluded : cliWords.othersLeft}`;
  const lines = [
    purpose === "retry" ? cliWords.retriedChanges : `${title}:`,
    ...files.filter((file) => !needsConsent(file)).map(line),
    ...(doubtful.length > 0 ? [heading, ...doubtful.map(line)] : []),
    ...notes,
  ];
  write(process.stderr, `${revealHidden(lines.join("\n"))}\n`);
}

function fileLine(label: string, { path, from }: ChangedFile, remark: string | undefined): string {
  return `  ${label.toLowerCase().padEnd(11)}${from ? `${from} → ` : ""}${path}${remark ? ` (${remark.toLowerCase()})` : ""}`;
}

/** With nobody to ask, it does only what the command said. */
function decideUnattended({ purpose, preset }: RestorePreview): RestoreChoice {
  if (purpose === "retry") write(process.stderr, `${cliWords.retriedChangesStay}\n`);
  return { files: purpose !== "retry", overwrite: false, conversation: true, ...preset };
}

async function askUser(preview: RestorePreview): Promise<RestoreChoice | undefined> {
  const { files, purpose, preset, direction } = preview;
  const offersAll = !preset.overwrite && files.some(needsConsent);
  const answers = [
    purpose === "retry" ? cliWords.answers.restore : cliWords.answers.proceed,
    offersAll && cliWords.answers.all,
    purpose === "retry" ? cliWords.answers.keep : cliWords.answers.cancel,
  ];
  const answer = await askLine(words.reversible[direction], answers);
  const all = offersAll && isAll(answer);
  if (all || isYes(answer))
    return { files: true, conversation: true, ...preset, overwrite: all || preset.overwrite === true };
  return purpose === "retry" ? { files: false, overwrite: false, conversation: true } : undefined;
}

const isYes = (answer: string) => /^y(es)?$/.test(answer);
const isAll = (answer: string) => /^a(ll)?$/.test(answer);

async function askLine(question: string, answers: (string | false)[]): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on("SIGINT", () => process.emit("SIGINT"));
  const ended = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const asked = terminal.question(`${question}\n${answers.filter(Boolean).join(", ")}> `);
  const answer = (await Promise.race([asked.catch(() => ""), ended])).trim().toLowerCase();
  terminal.close();
  return answer;
}
