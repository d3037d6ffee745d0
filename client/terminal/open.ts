import { homedir } from "node:os";
import { sep } from "node:path";
import { setImmediate as yieldToKeys } from "node:timers/promises";
import { interruption } from "../cli/interruption.ts";
import type { Options } from "../cli/options.ts";
import { words } from "../cli/words.ts";
import { Display } from "./display.ts";
import { Field } from "./field.ts";
import { bold, cleanLine, cyan, dim, dotted, wrap } from "./style.ts";
import { terminalWords } from "./words.ts";

/**
 * Runs the chat until the user leaves, or a signal ends it.
 * The prompt is drawn first, and takes keys while the rest of the program loads.
 */
export async function openChat(options: Options, picksConversation: boolean): Promise<void> {
  const display = new Display();
  const field = new Field(display);
  /** Whatever is more than a character waits for the chat, and so does all that follows it. */
  const early: (() => void)[] = [];
  display.content = {
    render: () => ["", ...field.render(words.placeholderMentions), `  ${dim(words.link.connecting)}`],
    key: (key) => {
      if (early.length === 0 && key >= " ") field.key(key);
      else early.push(() => display.content?.key(key));
    },
    paste: (text) => early.push(() => display.content?.paste(text)),
  };
  // Ctrl-C is a signal only while the user's editor has the terminal, and is then meant for the editor.
  const interrupted = interruption((signal) => signal === "SIGINT" && !display.active);
  interrupted.catch(() => {});
  display.print(heading(options.workspace, display.width));
  display.start();
  try {
    // Each part is loaded in a turn of its own, so that no key waits for all of them.
    for (const load of [() => import("../cli/connect.ts"), () => import("../workspace/open.ts")])
      await yieldToKeys().then<unknown>(load);
    await yieldToKeys();
    const [{ Session }, { Screen }] = await Promise.all([import("./session.ts"), import("./screen.ts")]);
    const session = await Session.open(options);
    try {
      const screen = new Screen(display, field, session);
      if (picksConversation) screen.pickConversation();
      for (const replay of early) replay();
      await Promise.race([screen.left, interrupted, session.start().then(() => screen.left)]).finally(() =>
        screen.close(),
      );
    } finally {
      display.stop();
      await session.close();
    }
  } finally {
    display.stop();
  }
}

function heading(folder: string, width: number): string[] {
  const home = homedir();
  const short = `${folder}${sep}`.startsWith(home + sep) ? `~${folder.slice(home.length)}` : folder;
  return [
    "",
    ...wrap(dotted(bold("My_AI Relay"), cleanLine(short)), width, `${cyan("◆")} `),
    ...wrap(dim(terminalWords.welcome), width, "  "),
  ];
}
