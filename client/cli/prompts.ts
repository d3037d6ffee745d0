import { createInterface } from "node:readline/promises";
import { setImmediate } from "node:timers/promises";
import type { Chat } from "../chat/chat.ts";
import type { Action, ApprovalView, ToolItem } from "../chat/port.ts";
import { revealHidden } from "../chat/text.ts";
import { pause } from "../link/emitter.ts";
import type { Question } from "../link/protocol.gen.ts";
import { choiceKeys } from "./choice-keys.ts";
import type { Printer } from "./printer.ts";
import { cliWords, words } from "./words.ts";

/** Keys that arrive this soon were typed before the question was there to be read. */
const typeAheadMillis = 50;

/** Asks the person at the terminal for approvals and answers, one at a time. */
export class Prompts {
  private asking?: { call: string; abort: AbortController };
  private readonly answered = new Set<string>();

  constructor(
    private readonly chat: Chat,
    private readonly printer: Printer,
  ) {}

  /** Call it after each change of the chat's state or of a tool card. */
  refresh(): void {
    const approvals = this.chat.state.approvals.filter(
      ({ choices, answered }) => choices.length > 0 && !answered,
    );
    const question = this.chat.items.findLast(
      (item): item is ToolItem => item.kind === "tool" && !!item.questions,
    );
    const open = [...approvals.map(({ call }) => call), question?.key];
    if (this.asking) {
      if (!open.includes(this.asking.call)) this.asking.abort.abort();
      return;
    }
    const approval = approvals.find(({ call, hash }) => !this.answered.has(call + hash));
    if (approval) void this.ask(approval.call, approval.hash, (read) => this.approve(approval, read));
    else if (question && !this.answered.has(question.key))
      void this.ask(question.key, "", (read) => this.interview(question, read));
  }

  private async ask(call: string, hash: string, dialogue: (read: Read) => Promise<Action>): Promise<void> {
    const abort = new AbortController();
    this.asking = { call, abort };
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    terminal.on("SIGINT", () => process.emit("SIGINT"));
    const endOfInput = () => {
      // Newer versions of Node reject the question on Ctrl-D. It is not asked again.
      this.answered.add(call + hash);
      abort.abort();
      process.emit("SIGINT");
    };
    terminal.on("close", endOfInput);
    try {
      await pause(typeAheadMillis, abort.signal);
      // On a busy machine the timer can fire before the waiting keys were read.
      await setImmediate();
      terminal.write(null, { ctrl: true, name: "u" });
      const action = await dialogue((prompt) => terminal.question(prompt, { signal: abort.signal }));
      this.answered.add(call + hash);
      void this.chat.dispatch(action);
    } catch (error) {
      if (!abort.signal.aborted) throw error;
    } finally {
      terminal.off("close", endOfInput).close();
      this.asking = undefined;
    }
    this.refresh();
  }

  private async approve({ call, hash, approval, choices, rules }: ApprovalView, read: Read): Promise<Action> {
    const { tool, path, command, diff, reason } = approval;
    const heading = [tool, command !== undefined && path ? `${words.inFolder} ${path}` : path]
      .filter(Boolean)
      .join(" ");
    const shown = [heading, command, diff?.replaceAll("\r\n", "\n").trimEnd()].filter(Boolean).join("\n");
    this.printer.note(`\n${revealHidden(shown)}\n\n${words.asks[reason]}`);
    for (const choice of choices) {
      const detail = choice === "rule" ? ` ${revealHidden(rules?.join(", ") ?? "")}` : "";
      this.printer.note(
        `  ${choiceKeys[choice]}  ${words.choices[choice]}${choice === "refuse" ? ` ${cliWords.reasonMayFollow}` : detail}`,
      );
    }
    if (reason === "command" && choices.includes("auto")) this.printer.note(words.sandbox.standing);
    for (;;) {
      const [, word = "", rest] = /^\s*(\S*)\s*(.*)$/.exec(await read("> ")) ?? [];
      const key = word.toLowerCase().replace(/^(y)es$|^(n)o,?$/, "$1$2");
      const choice = choices.find((candidate) => choiceKeys[candidate] === key);
      if (choice === "refuse" || (choice && !rest))
        return { type: "decide", call, hash, choice, reason: rest || undefined };
    }
  }

  private async interview({ key, questions = [] }: ToolItem, read: Read): Promise<Action> {
    const answers: string[] = [];
    for (const question of questions) answers.push(await this.answer(question, read));
    return { type: "answer", call: key, answers };
  }

  private async answer({ question, options = [], multiple }: Question, read: Read): Promise<string> {
    this.printer.note(`\n${question}`);
    for (const [index, { label, description, preview }] of options.entries()) {
      this.printer.note(`  ${index + 1}  ${label}${description ? `: ${description}` : ""}`);
      if (preview) this.printer.note(preview.replace(/^/gm, "       "));
    }
    const prompt = options.length === 0 ? "> " : `${multiple ? cliWords.pickSeveral : cliWords.pickOne}> `;
    let typed = "";
    while (!typed) typed = (await read(prompt)).trim();
    const labels = typed.split(/[\s,]+/).map((number) => options[Number(number) - 1]?.label);
    return labels.includes(undefined) || (labels.length > 1 && !multiple) ? typed : labels.join(", ");
  }
}

type Read = (prompt: string) => Promise<string>;
