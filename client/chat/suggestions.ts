// What a composer offers while the user types, on any screen.

import type { ChatState, CommandInfo, MentionEntry } from "./port.ts";
import type { Words } from "./words/words.ts";

export interface Suggestion {
  label: string;
  detail?: string;
  icon?: "file" | "folder" | "plus";
  /** What the text before the caret becomes. */
  text: string;
  /** The folder that choosing it attaches. A file is only named: the host reads it for that message alone. */
  attach?: string;
  /** It is a whole command, which Enter runs. */
  complete?: boolean;
}

/** The controller's answer to a `mention` action. */
export interface Mentions {
  query: string;
  entries: MentionEntry[];
}

/** Spaces may stand in the folders of a mention, since choosing a folder puts them there. */
const mention = /(?<=^|\s)@((?:[^\n@]{0,500}\/)?[^\s@]{0,200})$/;
const maxMentionChars = 702;

/** What follows the `@` that is being typed, if one is. `before` is the text up to the caret. */
export function mentionQuery(before: string): string | undefined {
  return mention.exec(before.slice(-maxMentionChars))?.[1];
}

/** What can complete `before`: commands after a first `/`, and the files that were `found` after `@`. */
export function suggest(
  before: string,
  commands: CommandInfo[],
  found: Mentions | undefined,
  words: Words,
): Suggestion[] {
  if (/^\/\S*$/.test(before)) {
    const typed = before.slice(1);
    // Enter runs the first, which must be the command that was typed in full.
    return commands
      .filter(({ name }) => name.startsWith(typed))
      .sort((a, b) => Number(b.name === typed) - Number(a.name === typed))
      .map(({ name, hint, description }) => ({
        label: hint ? `/${name} ${hint}` : `/${name}`,
        detail: description,
        text: `/${name} `,
        complete: !hint || before === `/${name}`,
      }));
  }
  const query = mentionQuery(before);
  if (query === undefined || !found?.entries.length) return [];
  const stem = before.slice(0, -query.length - 1);
  const entries = found.entries.map(({ path, folder }): Suggestion => {
    const cut = path.lastIndexOf("/") + 1;
    const names = { label: path.slice(cut), detail: path.slice(0, cut) };
    return folder
      ? { ...names, icon: "folder", text: `${stem}@${path}/` }
      : { ...names, icon: "file", text: `${stem}@${path} ` };
  });
  if (found.query !== "" && !found.query.endsWith("/")) return entries;
  const folder = found.query.slice(0, -1);
  const whole = folder ? { text: `${stem}${folder} `, attach: folder } : { text: stem, attach: "." };
  return [{ label: words.attachFolder, detail: folder, icon: "plus", ...whole }, ...entries];
}

/** What an empty composer says. */
export function placeholder({ phase, mode, debate, can }: ChatState, words: Words): string {
  if (debate) return words.placeholderDebate;
  if (phase !== "idle") return words.placeholderSteer;
  if (mode === "plan") return words.placeholderPlan;
  return can.mentions ? words.placeholderMentions : words.placeholder;
}
