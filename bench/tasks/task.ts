/** What a task is, and how its files are put together. docs/task-suite.md describes the method. */

import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";

/** This folder. The path also holds for the bundle, which lies as deep. */
export const SUITE_DIR = fileURLToPath(new URL("../../bench/tasks", import.meta.url));

export type Files = Record<string, string>;
export type SetName = "tuning" | "held-out";
export type Language = "python" | "javascript" | "go";

/** Replaces every occurrence of a text, writes a whole file, or with `null` deletes a file. */
export type Edit = [path: string, from: string, to: string] | [path: string, content: string | null];

export interface Task {
  name: string;
  kind:
    | "question"
    | "named file"
    | "unnamed file"
    | "new file"
    | "deletion"
    | "across files"
    | "failing test"
    | "public bug";
  language: Language;
  prompt: string;
  /** A folder beside the set's tasks.ts. */
  project?: string;
  /** In place of a project: the QuixBugs program to mend. */
  quixBugs?: string;
  /** What is done to the project before the agent sees it. */
  setup?: Edit[];
  /** The reference solution. An agent may change the files that it changes. */
  solution?: Edit[];
  /** Other files in which a right solution could lie. */
  mayChange?: string[];
  /** The body of a test that the agent never sees. */
  hidden?: string;
  /** A text that no file may hold afterwards. */
  gone?: string;
  /** For a question: what the answer must match, and an answer that does. */
  answer?: { pattern: RegExp; example: string };
}

/** A task with the files that the agent starts from. */
export interface LoadedTask extends Task {
  set: SetName;
  files: Files;
}

export function loadTask(task: Task, set: SetName): LoadedTask {
  if (!task.project) throw new Error(`${task.name} has no project.`);
  return {
    ...task,
    set,
    files: applyEdits(readFiles(join(SUITE_DIR, "testdata", set, task.project)), task.setup),
  };
}

export function applyEdits(files: Files, edits: Edit[] = []): Files {
  const edited = { ...files };
  for (const [path, text, replacement] of edits) {
    if (text === null) delete edited[path];
    else if (replacement === undefined) edited[path] = text;
    else if (edited[path]?.includes(text)) edited[path] = edited[path].split(text).join(replacement);
    else throw new Error(`${path} does not hold the text that an edit replaces.`);
  }
  return edited;
}

/** What git, Python and Aider leave in a project for their own use. */
const HOUSEKEEPING = /(^|\/)(\.git\/|__pycache__\/|\.pytest_cache\/|\.aider)/;

export function readFiles(dir: string): Files {
  return Object.fromEntries(
    readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(dir, join(entry.parentPath, entry.name)))
      .filter((path) => !HOUSEKEEPING.test(path))
      .sort()
      .map((path) => [path, readFileSync(join(dir, path), "utf8")]),
  );
}
