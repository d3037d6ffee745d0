import type { Language } from "../link/problems.ts";

/** The first of the POSIX variables that is set decides. Windows sets none, and has a language of its own. */
function localeName({ LC_ALL, LC_MESSAGES, LANG }: NodeJS.ProcessEnv): string {
  const named = LC_ALL || LC_MESSAGES || LANG;
  return named || (process.platform === "win32" ? new Intl.DateTimeFormat().resolvedOptions().locale : "");
}

/** The language of all that myai-agent says. */
export const language: Language = /^fr(?![a-z])/i.test(localeName(process.env)) ? "fr" : "en";
