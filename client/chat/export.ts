import { sides } from "./debates.ts";
import type { DebateItem, Item } from "./port.ts";
import { callSubject } from "./text.ts";
import type { Words } from "./words/words.ts";

/** Writes a conversation as Markdown, and names the file after its title. */
export function exportMarkdown(title: string, items: readonly Item[], words: Words) {
  const name =
    title
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim()
      .slice(0, 60)
      .replaceAll(" ", "-") || "chat";
  const parts = [`# ${title}`];
  let assistantSpeaks = false;
  for (const item of items) {
    const written = nested(item, sections(item, words));
    if (item.kind === "user" || item.kind === "debate") assistantSpeaks = false;
    else if (!assistantSpeaks && written.some(Boolean)) {
      parts.push(`## ${words.assistant}`);
      assistantSpeaks = true;
    }
    parts.push(...written);
  }
  return { name: `${name}.md`, markdown: document(parts) };
}

/** A debate as a document of its own. */
export function debateMarkdown(debate: DebateItem, words: Words): string {
  const [title, ...rest] = debate.text.trim().split("\n");
  return document([`# ${title}`, rest.join("\n").trim(), ...debateSections(debate, words)]);
}

function document(parts: string[]): string {
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

/** An agent's work is quoted, under its task. */
function nested(item: Item, parts: string[]): string[] {
  if (!("task" in item && item.task)) return parts;
  return parts.filter(Boolean).map((part) => part.replace(/^/gm, "> "));
}

function debateSections(debate: DebateItem, words: Words): string[] {
  if (debate.noSides) return [`*${words.noSides}*`];
  return sides.flatMap((name) => {
    const { model, text, cut, error } = debate[name];
    const note = error ?? (text ? cut && words.cuts[cut] : words.notArgued);
    return [`## ${words.sides[name]}${model && ` (${model})`}`, text, note ? `*${note}*` : ""];
  });
}

function sections(item: Item, words: Words): string[] {
  switch (item.kind) {
    case "user":
      return [`## ${words.you}`, item.text, item.attachments.map(({ name }) => `- ${name}`).join("\n")];
    case "answer":
      return [item.text, item.cut ? `*${words.cuts[item.cut]}*` : ""];
    case "tool": {
      const diffs = (item.changes ?? []).map(({ diff }) => fenced(diff, "diff"));
      const title = `**${item.name}** (${words.statuses[item.status]})`;
      return [title, fenced(callSubject(item.args)), ...diffs, fenced(item.output)];
    }
    case "debate":
      return debateSections(item, words);
    case "sources":
      return [item.sources.map(({ path, start, end }) => `- ${path}:${start}-${end}`).join("\n")];
    case "end": {
      const { withdrawn, check, reason, error } = item;
      if (withdrawn) return [];
      return [
        ...(check ? [`**${words.checks[check.result]}**`, fenced(check.command)] : []),
        ...(reason === "answered" ? [] : [`*${error ?? words.endings[reason]}*`]),
      ];
    }
    default:
      return [];
  }
}

/** The fence is longer than any run of backticks in the text. */
function fenced(text: string | undefined, language = ""): string {
  if (!text) return "";
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}
