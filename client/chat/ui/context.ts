import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Action, Capabilities, ChatUpdate, Notice } from "../port.ts";
import type { Words } from "../words/words.ts";

/** What every part of the screen needs. It does not change while text streams. */
export interface Screen {
  words: Words;
  can: Capabilities;
  post(action: Action): void;
  subscribe(listener: (update: ChatUpdate) => void): () => void;
  notify(notice: Notice): void;
  focusComposer(always?: boolean): void;
}

export const ScreenContext = createContext<Screen | undefined>(undefined);

export function useScreen(): Screen {
  return useContext(ScreenContext) as Screen;
}
