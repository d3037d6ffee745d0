// What a turn asks of the user: approvals, and the model's questions.

import type { ApprovalView, Choice, ToolItem } from "../../chat/port.ts";
import { callSubject, revealHidden } from "../../chat/text.ts";
import { choiceKeys } from "../../cli/choice-keys.ts";
import { words } from "../../cli/words.ts";
import type { Question } from "../../link/protocol.gen.ts";
import type { ScreenContext } from "../context.ts";
import { renderApproval } from "../render/calls.ts";
import { revealLine } from "../render/code.ts";
import { clean, cleanLine, wrap } from "../style.ts";
import { terminalWords } from "../words.ts";
import { Menu, type Option, type Panel } from "./menu.ts";

const maxQuotedChars = 120;
/** The rows that a panel and the status take at most, under what is to be approved. */
const panelRows = 14;
/** The rows that they take beside a question and its options. */
const questionRows = 8;

/** What is to be approved stands above the panel, in the scrollback. */
export function approvalPanel(screen: ScreenContext, view: ApprovalView): Panel {
  const { call, hash, approval, choices, rules = [], conversation } = view;
  const { display } = screen;
  const decide = (choice: Choice, reason?: string) =>
    screen.post({ type: "decide", call, hash, choice, reason });
  const isHere = () => conversation === screen.state.conversation;
  // Blank lines could push the start of a command out of sight, and leave a harmless end beside the choices.
  const lines = renderApproval(approval, display.width).length;
  const start = revealHidden(callSubject(approval).replace(/\s+/g, " ").slice(0, maxQuotedChars));
  return new Menu(display, (menu) => ({
    title: words.asks[approval.reason],
    notes: [
      !isHere() && terminalWords.askedElsewhere,
      lines > Math.max(2, display.height - panelRows) && terminalWords.scrollUp(lines, start),
      approval.reason === "command" && choices.includes("auto") && words.sandbox.standing,
    ].filter((note) => note !== false),
    options: [
      ...choices.map((choice) => ({
        key: choiceKeys[choice],
        label: choice === "tool" ? terminalWords.allowTool : words.choices[choice],
        detail: choice === "rule" ? revealLine(rules.join(", ")) : undefined,
        run: () => decide(choice),
      })),
      {
        key: "r",
        label: words.refuseWithReason,
        run: () => menu.ask(words.reason, (reason) => decide("refuse", reason)),
      },
    ],
    cautious: true,
    escape: isHere() ? terminalWords.escapeStops : terminalWords.escapeRefuses,
    cancel: () => (isHere() ? screen.post({ type: "stop" }) : decide("refuse")),
  }));
}

export function questionPanel(screen: ScreenContext, { key: call, questions = [] }: ToolItem): Panel {
  const { width, height } = screen.display;
  // The top of a panel that is taller than the terminal is cut, so a long question is also printed.
  for (const question of questions) {
    const lines = wrap(clean(questionText(question)), width);
    if (lines.length > height - questionRows) screen.print(lines);
  }
  let answers: string[] = [];
  const picked = new Set<string>();
  const answer = (text: string) => {
    answers.push(text);
    picked.clear();
    if (answers.length < questions.length) return;
    screen.post({ type: "answer", call, answers });
    answers = [];
  };
  return new Menu(screen.display, (menu) => {
    const { question = "", options = [], multiple } = questions[answers.length] ?? {};
    const count = questions.length > 1 ? ` (${answers.length + 1}/${questions.length})` : "";
    const title = clean(question) + count;
    const choices = options.map(
      ({ label, description, preview }): Option => ({
        label: (multiple ? `${picked.has(label) ? "☑" : "☐"} ` : "") + cleanLine(label),
        detail: clean([description, preview].filter(Boolean).join("\n")),
        run: () => (multiple ? picked.delete(label) || picked.add(label) : answer(label)),
      }),
    );
    const own = () => menu.ask(title, (text) => answer([...picked, text].join(", ")));
    const done = { key: "y", label: words.answer, run: () => answer([...picked].join(", ")) };
    return {
      title,
      options: [
        ...choices,
        { key: "o", label: `${words.ownAnswer}…`, run: own },
        ...(picked.size > 0 ? [done] : []),
      ],
      escape: terminalWords.escapeStops,
      cancel: () => screen.post({ type: "stop" }),
    };
  });
}

function questionText({ question, options = [] }: Question): string {
  const lines = options.map(({ label, description, preview }, index) =>
    [`${index + 1}  ${label}`, description, preview].filter(Boolean).join("\n"),
  );
  return [question, ...lines].join("\n");
}
