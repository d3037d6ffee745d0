import { useEffect, useRef, useState } from "preact/hooks";
import type { CommandInfo, MentionEntry } from "../../port.ts";
import { Icon, type IconName } from "../common/icons.tsx";
import { useScreen } from "../context.ts";

export interface Suggestion {
  label: string;
  detail?: string;
  icon?: IconName;
  /** What the text before the caret becomes. */
  text: string;
  /** The folder that choosing it attaches. A file is only named: the host reads it for that message alone. */
  attach?: string;
  /** It is a whole command, which Enter runs. */
  complete?: boolean;
}

/** Spaces may stand in the folders of a mention, since choosing a folder puts them there. */
const mention = /(?<=^|\s)@((?:[^\n@]{0,500}\/)?[^\s@]{0,200})$/;
const maxMentionChars = 702;

/** What can complete `before`, the text up to the caret: commands after a first `/`, files after `@`. */
export function useSuggestions(before: string, commands: CommandInfo[]): Suggestion[] {
  const { words, can, post, subscribe } = useScreen();
  const query = can.mentions ? mention.exec(before.slice(-maxMentionChars))?.[1] : undefined;
  const [found, setFound] = useState<{ query: string; entries: MentionEntry[] }>();
  useEffect(() => {
    if (query === undefined) return setFound(undefined);
    const unsubscribe = subscribe(
      (update) => update.type === "mentions" && update.query === query && setFound(update),
    );
    post({ type: "mention", query });
    return unsubscribe;
  }, [query, post, subscribe]);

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

export const suggestionId = (index: number) => `suggestion-${index}`;

interface ListProps {
  suggestions: Suggestion[];
  active: number;
  onChoose(suggestion: Suggestion): void;
}

/** The composer keeps the focus and the keys; this only shows. */
export function SuggestionList({ suggestions, active, onChoose }: ListProps) {
  const { words } = useScreen();
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <div
      class="suggestions"
      id="suggestions"
      role="listbox"
      aria-label={words.suggestions}
      tabIndex={0}
      ref={list}
    >
      {suggestions.map((suggestion, index) => (
        <button
          key={suggestion.text}
          id={suggestionId(index)}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onChoose(suggestion)}
        >
          {suggestion.icon && <Icon name={suggestion.icon} />}
          <span>{suggestion.label}</span>
          <span class="muted">{suggestion.detail}</span>
        </button>
      ))}
    </div>
  );
}
