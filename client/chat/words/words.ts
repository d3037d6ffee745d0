import type { Language } from "../../link/problems.ts";
import { en } from "./en.ts";
import { fr } from "./fr.ts";

export type Words = typeof en;

export function wordsFor(language: Language): Words {
  return language === "fr" ? fr : en;
}
