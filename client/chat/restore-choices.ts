// How any screen lays out the preview of an Undo, a Redo or a Rewind.

import { needsConsent, type RestoreChoice, type RestorePreview } from "./changes.ts";
import type { Words } from "./words/words.ts";

export interface RestoreOption {
  label: string;
  choice: RestoreChoice;
  primary: boolean;
  /** It would restore files, but none is included. */
  disabled: boolean;
}

/** Sorts a preview's files, and lists the ways to go on. `overwrite` includes the doubtful files. */
export function restoreChoices(preview: RestorePreview, overwrite: boolean, words: Words) {
  const { files, unlisted, purpose, direction } = preview;
  const free = files.filter(({ obstacle }) => !obstacle);
  const doubtful = files.filter(needsConsent);
  const blocked = files.filter((file) => file.obstacle && !needsConsent(file));
  const included = { files: overwrite ? [...free, ...doubtful] : free, unlisted };
  const option = (label: string, files: boolean, conversation: boolean, primary = false): RestoreOption => ({
    label,
    choice: { files, overwrite, conversation },
    primary,
    disabled: files && included.files.length === 0,
  });
  const options = (): RestoreOption[] => {
    if (!purpose) return [option(words[direction], true, false, true)];
    if (purpose !== "rewind")
      return [option(words.restoreFirst, true, true, true), option(words.keepFiles, false, true)];
    const withFiles = [option(words.rewindBoth, true, true, true), option(words.rewindFiles, true, false)];
    return [...(files.length > 0 ? withFiles : []), option(words.rewindConversation, false, true)];
  };
  return { free, doubtful, blocked, included, options: options() };
}
