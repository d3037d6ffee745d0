// Each feature has a table of its own, in English and in French. No two tables share a key.

import type { Language } from "../../link/problems.ts";
import * as approvals from "./approvals.ts";
import * as claudeFiles from "./claude-files.ts";
import * as commands from "./commands.ts";
import * as common from "./common.ts";
import * as composer from "./composer.ts";
import * as connection from "./connection.ts";
import * as conversations from "./conversations.ts";
import * as debate from "./debate.ts";
import * as home from "./home.ts";
import * as messages from "./messages.ts";
import * as mode from "./mode.ts";
import * as models from "./models.ts";
import * as phone from "./phone.ts";
import * as sandbox from "./sandbox.ts";
import * as tasks from "./tasks.ts";
import * as tools from "./tools.ts";
import * as undo from "./undo.ts";

export const tables = [
  approvals,
  claudeFiles,
  commands,
  common,
  composer,
  connection,
  conversations,
  debate,
  home,
  messages,
  mode,
  models,
  phone,
  sandbox,
  tasks,
  tools,
  undo,
] as const;

type Intersection<List> = List extends readonly [{ en: infer First }, ...infer Rest]
  ? First & Intersection<Rest>
  : unknown;

export type Words = Intersection<typeof tables>;

const merge = (language: Language): Words => Object.assign({}, ...tables.map((table) => table[language]));

export const en = merge("en");
const fr = merge("fr");

export function wordsFor(language: Language): Words {
  return language === "fr" ? fr : en;
}
