import { wordsFor } from "@myai-relay/client/chat/words/words.ts";
import type { Language } from "@myai-relay/client/link/problems.ts";
import * as vscode from "vscode";
import { en } from "./en.ts";
import { fr } from "./fr.ts";

export const language: Language = vscode.env.language.startsWith("fr") ? "fr" : "en";
export const words = { en, fr }[language];
/** Dialogs and the status bar say what the chat says in the chat's own words. */
export const chatWords = wordsFor(language);
