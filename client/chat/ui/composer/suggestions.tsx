import { useEffect, useRef, useState } from "preact/hooks";
import type { CommandInfo } from "../../port.ts";
import { type Mentions, mentionQuery, type Suggestion, suggest } from "../../suggestions.ts";
import { Icon } from "../common/icons.tsx";
import { useScreen } from "../context.ts";

/** What can complete `before`, the text up to the caret: commands after a first `/`, files after `@`. */
export function useSuggestions(before: string, commands: CommandInfo[]): Suggestion[] {
  const { words, can, post, subscribe } = useScreen();
  const query = can.mentions ? mentionQuery(before) : undefined;
  const [found, setFound] = useState<Mentions>();
  useEffect(() => {
    if (query === undefined) return setFound(undefined);
    const unsubscribe = subscribe(
      (update) => update.type === "mentions" && update.query === query && setFound(update),
    );
    post({ type: "mention", query });
    return unsubscribe;
  }, [query, post, subscribe]);
  return suggest(before, commands, found, words);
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
