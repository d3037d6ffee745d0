// AGENTS.md, CLAUDE.md and their like, with the files that they import.

import { dirname, join, resolve } from "node:path";
import type { Boundary, Target } from "./access/boundary.ts";
import type { Policy } from "./access/policy.ts";
import { inHeavyFolder } from "./codebase/inspect.ts";
import { attempt } from "./errors.ts";
import { statFile } from "./files/documents.ts";
import type { EncodingSetting } from "./files/editorconfig.ts";
import { whyInexact } from "./files/encoding.ts";
import { expandHome } from "./files/paths.ts";
import { readableText, readStart } from "./files/readable.ts";
import { firstBytes } from "./files/text.ts";
import { maxImportDepth, maxImports, maxInstructionBytes } from "./limits.ts";
import { userFile } from "./user-files.ts";

/** Enough for more than the limit in any encoding, so that the character at which reading stops is never kept. */
const maxReadBytes = 4 * maxInstructionBytes;

const userNames = [".agents/AGENTS.md", ".claude/CLAUDE.md"];
const folderNames = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/** Code, in which nothing is an import, or else `@path` at the start of a word. A backslash keeps a space in the path. */
const codeOrImport =
  /^ *(```|~~~)[\s\S]*?(?:^ *\1|$(?![\s\S]))|`[^`\n]*`|(?<=^|[\s(])@((?:\\ |[^\s`])*[^\s`.,;:!?)])/gm;

/** What every conversation is told: the user's own instructions, and then those at the top of the first folder. */
export function readInstructions(
  boundary: Boundary,
  policy: Policy,
  editor?: EncodingSetting,
): string | undefined {
  const reader = new Reader(boundary, policy, editor);
  const texts = [reader.files(userNames.map(userFile), true), reader.folder(boundary.folders[0])];
  return texts.filter(Boolean).join("\n\n") || undefined;
}

/** The instructions of each other folder above a file, outermost first. A dependency's own do not count. */
export function instructionsAbove(
  file: Target,
  boundary: Boundary,
  policy: Policy,
  editor?: EncodingSetting,
): string[] {
  if (!file.folder || inHeavyFolder(file.name)) return [];
  const reader = new Reader(boundary, policy, editor);
  const parts = file.name.split("/");
  const folders = parts.map((_, depth) => join(file.folder as string, ...parts.slice(0, depth)));
  return folders
    .filter((folder) => folder !== boundary.folders[0] && !folder.endsWith(".claude"))
    .flatMap((folder) => {
      const text = reader.folder(folder);
      return text
        ? `[The project's instructions for the files in ${boundary.locate(folder).shown}/:]\n${text}`
        : [];
    });
}

/** Reads each file once, within one limit for all, and only if read_file would not have to ask. */
class Reader {
  private readonly seen = new Set<string>();
  /** A copy of a file takes none of the room. */
  private readonly texts = new Set<string>();
  private room = maxInstructionBytes;
  private imports = 0;

  constructor(
    private readonly boundary: Boundary,
    private readonly policy: Policy,
    private readonly editor?: EncodingSetting,
  ) {}

  folder(folder: string): string {
    return this.files(
      folderNames.map((name) => join(folder, name)),
      false,
    );
  }

  /** The user's `own` files, and what they import, may lie outside the workspace. */
  files(paths: string[], own: boolean): string {
    const targets = paths.flatMap((path) => this.find(path) ?? []);
    // One is often a link to another, or a copy of it.
    const closed = targets.filter((target) => !this.mayName(target, own)).map(({ real }) => real);
    const texts = targets
      .filter(({ real }) => !closed.includes(real))
      .map((target) => this.read(target, own, 0));
    return [...new Set(texts)].filter(Boolean).join("\n\n");
  }

  private find(path: string): Target | undefined {
    const target = attempt(() => this.boundary.resolve(path));
    return target && attempt(() => statFile(target)) ? target : undefined;
  }

  private mayName(target: Target, own: boolean): boolean {
    return own ? this.policy.mayNameAnywhere(target) : this.policy.mayName(target);
  }

  private read(target: Target, own: boolean, depth: number): string {
    const { real, shown: name } = target;
    const bytes = this.seen.has(real) ? undefined : attempt(() => readStart(real, maxReadBytes));
    this.seen.add(real);
    if (!bytes) return "";
    if (this.policy.guardsContent(target))
      return `[${name} was not loaded: it holds a secret. Tell the user.]`;
    const readable = readableText(real, bytes, this.editor);
    if (!readable) return `[${name} was not loaded: it is not UTF-8 text. Tell the user.]`;
    const whole = readable.text.replace(/\r\n?/g, "\n").trim();
    // The same imports name other files from another folder.
    const identity = `${whole.includes("@") ? dirname(real) : ""}\0${whole}`;
    if (this.texts.has(identity)) return "";
    this.texts.add(identity);
    const text = firstBytes(whole, this.room);
    this.room -= Buffer.byteLength(text);
    const notes = [
      text.length < whole.length && `[Cut. The rest is in ${name}.]`,
      !readable.exact &&
        text.includes("\uFFFD") &&
        `[${name} ${whyInexact(readable)}, so \uFFFD stands for what could not be read. Tell the user.]`,
    ];
    // The model can write a file of the workspace, so such a file never imports with the user's rights.
    const expanded = this.withImports(text, dirname(real), own && !target.folder, depth);
    return [expanded, ...notes].filter(Boolean).join("\n");
  }

  /** An import on a line of its own gives way to the file's text. Within a sentence it stays, and the text comes last. */
  private withImports(text: string, folder: string, own: boolean, depth: number): string {
    const later: string[] = [];
    const expanded = text.replace(codeOrImport, (whole, _fence, path: string | undefined, at: number) => {
      if (path === undefined) return whole;
      const target = this.find(resolve(folder, expandHome(path.replaceAll("\\ ", " "))));
      if (!target) return whole; // It may be a person's handle, or a package.
      const imported =
        depth === maxImportDepth || ++this.imports > maxImports
          ? `[${path} was not loaded: at most ${maxImports} imports are followed, at most ${maxImportDepth} deep.]`
          : this.mayName(target, own)
            ? this.read(target, own, depth + 1)
            : `[${path} was not loaded: reading it needs the user's approval.]`;
      if ((text[at - 1] ?? "\n") === "\n" && /^ *(\n|$)/.test(text.slice(at + whole.length))) return imported;
      if (imported) later.push(`[${path}:]\n${imported}`);
      return whole;
    });
    return [expanded.trim(), ...later].join("\n\n");
  }
}
