import { callShape } from "../chat/call-shape.ts";
import { describeExit } from "../chat/calls.ts";
import { countChanges } from "../chat/changes.ts";
import type { Chat } from "../chat/chat.ts";
import { sides } from "../chat/debates.ts";
import type { ChatUpdate, DebateItem, EndItem, Item, SideName, ToolItem } from "../chat/port.ts";
import { callSubject } from "../chat/text.ts";
import { todoLine, todosOf, todoTool } from "../chat/todos.ts";
import type { Phase } from "../link/protocol.gen.ts";
import { spellCommand } from "./spell-command.ts";
import { cliWords, words } from "./words.ts";
import { oneLine, write } from "./write.ts";

const maxSubjectChars = 120;
const maxNamedFiles = 20;
const agentIndent = "  ";
/** The phases that explain a long wait. */
const announcedPhases: Phase[] = ["queued", "retrying", "compacting"];

/** Shows a turn on a terminal: the answer on standard output, all else on standard error. */
export class Printer {
  /** The text printed so far of the answer that is being written. */
  private answer = { key: "", text: "" };
  private midLine = false;
  private readonly finished = new Set<string>();
  /** The sides of a debate that are being written. */
  private readonly arguing = new Set<string>();
  private linkWasLost = false;

  constructor(private readonly chat: Chat) {
    // An undo or a rewind puts the ends of earlier turns again.
    for (const { kind, key } of chat.items) if (kind === "end") this.finished.add(key);
  }

  show(update: ChatUpdate): void {
    if (update.type === "append") this.showPiece(update);
    else if (update.type === "put") this.showItem(update.item);
    else if (update.type === "remove" && update.keys.includes(this.answer.key)) this.endAnswer();
    else if (update.type === "state") this.showState(update.patch);
  }

  note(line: string): void {
    this.endLine();
    write(process.stderr, `${line}\n`);
  }

  endLine(): void {
    if (this.midLine) process.stdout.write("\n");
    this.midLine = false;
  }

  private showPiece({ key, field, text }: Extract<ChatUpdate, { type: "append" }>): void {
    const item = this.chat.items.findLast((other) => other.key === key);
    if (item?.kind === "answer" && field === "text" && !item.task) this.print(key, text);
    if (item?.kind === "debate" && (field === "for" || field === "against")) this.printSide(item, field);
  }

  private showDebate(debate: DebateItem): void {
    if (!debate.running) return;
    if (debate.noSides) this.note(words.noSides);
    for (const name of sides) {
      const key = `${debate.key} ${name}`;
      const { writing, cut } = debate[name];
      if (writing) this.arguing.add(key);
      if (!this.arguing.has(key)) continue;
      this.printSide(debate, name);
      if (!writing && this.arguing.delete(key) && cut) this.note(`[${words.cuts[cut]}]`);
    }
  }

  /** Prints what is new of a side. Its heading waits for its first words, which a question without sides never gets. */
  private printSide(debate: DebateItem, name: SideName): void {
    const { model, text } = debate[name];
    const key = `${debate.key} ${name}`;
    if (!text.trim()) return;
    const whole = `${name === "against" ? "\n" : ""}## ${words.sides[name]} (${model})\n\n${text.trim()}`;
    if (key !== this.answer.key || !whole.startsWith(this.answer.text)) this.endAnswer();
    this.print(key, whole.slice(this.answer.text.length));
  }

  private print(key: string, text: string): void {
    if (key !== this.answer.key) this.endAnswer();
    this.answer = { key, text: this.answer.text + text };
    if (!text) return;
    write(process.stdout, text);
    this.midLine = !text.endsWith("\n");
  }

  private endAnswer(): void {
    this.endLine();
    this.answer = { key: "", text: "" };
  }

  private showItem(item: Item): void {
    if (item.kind === "answer" && item.task) {
      if (!item.streaming && item.text.trim()) this.note(item.text.trim().replace(/^/gm, agentIndent));
    } else if (item.kind === "debate") {
      this.showDebate(item);
    } else if (item.kind === "answer") {
      // A finished message may lack the white space that its stream ended with.
      const restarted = item.streaming && !item.text.startsWith(this.answer.text);
      if (item.key !== this.answer.key || restarted) this.endAnswer();
      this.print(item.key, item.text.slice(this.answer.text.length));
    } else if (item.kind === "tool") {
      this.showCall(item);
    } else if (this.firstTime(item.key)) {
      const line = describeMark(item, this.chat.state.conversation);
      if (line) this.note(line);
    }
  }

  private showCall(item: ToolItem): void {
    const { key, name, args, status, output, task, sandbox } = item;
    const { slow, command } = callShape(args);
    // A slow call is shown when it begins, and not only when it ends.
    if (status === "queued" || (status === "running" && !slow)) return;
    if (!this.firstTime(`${key} ${status}`)) return;
    if (name === todoTool && status === "ok") {
      for (const todo of todosOf(args)) this.note(oneLine(todoLine(todo)));
      return;
    }
    const subject = oneLine(callSubject(args));
    const shown = subject.length > maxSubjectChars ? `${subject.slice(0, maxSubjectChars)}…` : subject;
    const ran = sandbox && command !== undefined && status !== "refused";
    const rights = ran
      ? `, ${words.sandbox[sandbox.confined ? "confined" : "unconfined"].toLowerCase()}`
      : "";
    const cause =
      status === "ok" || status === "running"
        ? ""
        : `: ${describeExit(item, words) ?? output.trim().split("\n", 1)[0]}`;
    this.note(
      `${task ? agentIndent : ""}[${name}] ${shown}${shown && " "}(${words.statuses[status].toLowerCase()}${rights}${cause})`,
    );
    if (sandbox?.missing) this.note(words.sandbox.missing[sandbox.missing]);
    for (const { kind, target } of sandbox?.blocked ?? [])
      this.note(`${words.sandbox.blocked[kind]} ${oneLine(target)}`);
  }

  private showState({ phase, link }: Partial<Chat["state"]>): void {
    if (phase && announcedPhases.includes(phase)) {
      const { phaseDetail } = this.chat.state;
      this.note(phaseDetail ? `${words.phases[phase]}: ${phaseDetail}` : `${words.phases[phase]}…`);
    }
    // The answer goes on where it stopped, so these must not add a line break to it.
    if (link?.state === "reconnecting" && !this.linkWasLost)
      write(process.stderr, `[${words.link.reconnecting}]\n`);
    if (link?.state === "connected" && this.linkWasLost)
      write(process.stderr, `[${words.connectedVia(link.via ?? "")}]\n`);
    if (link) this.linkWasLost = link.state === "reconnecting" || link.state === "offline";
  }

  private firstTime(key: string): boolean {
    return !this.finished.has(key) && Boolean(this.finished.add(key));
  }
}

function describeMark(item: Item, conversation: string): string | undefined {
  switch (item.kind) {
    case "sources":
      return `${words.sources}: ${item.sources.map(({ path, start, end }) => `${path}:${start}-${end}`).join(", ")}`;
    case "compaction":
      return words.compacted(String(item.tokensBefore), String(item.tokensAfter));
    case "undo":
      return words.undoMark(item);
    case "notice":
      return item.text;
    case "end":
      return describeEnd(item, conversation);
    default:
      return undefined;
  }
}

/** The facts of a turn come from the log, whatever the model said of them. */
function describeEnd({ files, unlisted, check, plan, reason }: EndItem, conversation: string): string {
  const paths = files.slice(0, maxNamedFiles).map(({ path }) => oneLine(path));
  return [
    files.length > 0 &&
      `${words.changedFiles(countChanges({ files, unlisted }))}: ${paths.join(", ")}${files.length > paths.length ? ", …" : ""}`,
    files.length > 0 && cliWords.toReview(spellCommand(conversation, "/diff")),
    check && `${words.checks[check.result]}: ${oneLine(check.command)}`,
    plan && reason === "answered" && cliWords.toApprove,
  ]
    .filter(Boolean)
    .join("\n");
}
