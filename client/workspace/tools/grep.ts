import { statSync } from "node:fs";
import { basename } from "node:path";
import type { Target } from "../access/boundary.ts";
import { attempt, ToolError } from "../errors.ts";
import { within } from "../files/paths.ts";
import { maxMatches, maxSearchMillis } from "../limits.ts";
import { holdsSecret } from "../secrets/content.ts";
import type { Outcome } from "../types.ts";
import { isIgnored, isIgnoredFolder } from "../walk.ts";
import type { ToolContext } from "./context.ts";
import { BuiltInSearch } from "./search/built-in.ts";
import { RipgrepSearch } from "./search/ripgrep.ts";
import { asText, type Match, numbered, PatternError, type Query, type Search } from "./search/search.ts";
import { globMatcher, searchedFolders, takeWithin } from "./shared/listing.ts";
import { notFound } from "./shared/near-paths.ts";
import { defineTool } from "./tool.ts";

const maxContextLines = 20;
const maxNamedSecrets = 3;

export const grep = defineTool({
  name: "grep",
  description: "Search file contents by regex",
  parameters: {
    pattern: { type: "string", required: true },
    path: { type: "string", path: "existing" },
    glob: { type: "string" },
    case_insensitive: { type: "boolean" },
    context: { type: "integer" },
  },
  access: "read",
  readOnly: true,
  claudeNames: ["Grep"],

  async run(context, args) {
    if (args.pattern === "") throw new ToolError("pattern is empty. To list files, use glob.");
    const roots = await searchedFolders(context, args.path ?? "");
    const query = { ...args, context: Math.min(Math.max(args.context ?? 0, 0), maxContextLines) };
    const deadline = AbortSignal.timeout(maxSearchMillis);
    const asWritten = await collect(context, query, roots, deadline).catch((error) => {
      if (error instanceof PatternError) return error;
      throw error;
    });
    const isBad = asWritten instanceof PatternError;
    // Models search for code as it is written, such as iter_text( or rows[0].
    if (isBad || (asWritten.matches.length === 0 && /[([{*+?$]/.test(args.pattern) && !deadline.aborted)) {
      const { matches, notes } = await collect(
        context,
        { ...query, pattern: asText(args.pattern) },
        roots,
        deadline,
      );
      if (matches.length > 0)
        return describe(context, matches, ["The pattern was taken as plain text.", ...notes]);
    }
    if (isBad) throw new ToolError(`${asWritten.message}\nAs plain text, the pattern has no matches.`);
    return describe(context, asWritten.matches, asWritten.notes);
  },
});

/** Gives one match more than is shown, if there are as many. */
async function collect(context: ToolContext, query: Query, roots: Target[], deadline: AbortSignal) {
  const signal = AbortSignal.any([context.signal, deadline]);
  const search = context.ripgrep
    ? new RipgrepSearch(context.ripgrep, query, signal, context.editor)
    : new BuiltInSearch(query, signal, context.editor);
  const matches: Match[] = [];
  const judged = new Map<string, boolean>();
  let found = 0;
  try {
    for await (const match of findAll(context, search, roots, query.glob)) {
      if (isWithheld(context, roots, match, judged)) continue;
      matches.push(match);
      if (!match.near && ++found > maxMatches) break;
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  context.signal.throwIfAborted();
  if (deadline.aborted) search.notes.push(`Stopped after ${maxSearchMillis / 1000} s. Give a narrower path.`);
  return { matches, notes: [...search.notes, ...secretsNote(context, roots, query.glob)] };
}

/** Only a file with a match is judged by its content. A file that the call named has been permitted already. */
function isWithheld(
  { boundary, policy }: ToolContext,
  roots: Target[],
  { path, text }: Match,
  judged: Map<string, boolean>,
) {
  const target = boundary.locate(path);
  if (!judged.has(path)) judged.set(path, policy.guardsContent(target));
  if (judged.get(path)) return !roots.some(({ real }) => real === path);
  // Of a very large file, only the start was judged.
  return holdsSecret(text) && policy.guardsContent(target, text);
}

/** Names the secrets whether they match or not, since a run of patterns could otherwise spell one out. */
function secretsNote(context: ToolContext, roots: Target[], glob: string | undefined): string[] {
  const { boundary, policy } = context;
  const filters = roots.map((root) => fileFilter(context, root, glob));
  const names = boundary.secrets
    .found()
    .filter((path) => !roots.some(({ real }) => real === path) && filters.some((wanted) => wanted(path)))
    .map((path) => boundary.locate(path))
    .filter((target) => policy.guardsContent(target))
    .map(({ shown }) => shown)
    .sort();
  if (names.length === 0) return [];
  const others = names.length > maxNamedSecrets ? ` and ${names.length - maxNamedSecrets} more` : "";
  return [`Left out for holding a secret: ${names.slice(0, maxNamedSecrets).join(", ")}${others}.`];
}

async function* findAll(context: ToolContext, search: Search, roots: Target[], glob: string | undefined) {
  const { editor } = context;
  const unsaved = editor?.unsavedFiles() ?? [];
  for (const root of roots) {
    const stats = attempt(() => statSync(root.real));
    if (!stats?.isFile() && !stats?.isDirectory())
      throw stats
        ? new ToolError(`${root.shown} is not a file or a folder.`)
        : await notFound(context, root, "Leave out path to search everywhere.");
    const wanted = fileFilter(context, root, glob);
    for (const path of unsaved.filter(wanted)) {
      const { folder, name } = context.boundary.locate(path);
      const ignored =
        path !== root.real && folder && isIgnored(folder, name) && !isIgnoredFolder(folder, root.name);
      if (!ignored) yield* search.inText(path, editor?.unsavedText(path) ?? "");
    }
    const wantedOnDisk = (path: string) => wanted(path) && !unsaved.includes(path);
    for await (const match of search.inFiles(root, wantedOnDisk)) if (wantedOnDisk(match.path)) yield match;
  }
}

/** A file that the call named has been permitted already. */
function fileFilter({ boundary, policy }: ToolContext, root: Target, glob: string | undefined) {
  const matches = glob ? globMatcher(glob) : () => true;
  return (path: string): boolean => {
    const below = within(root.real, path);
    if (below === undefined) return false;
    if (below === "") return matches(basename(path)) || matches(root.name);
    const target = boundary.locate(path);
    return (matches(below) || matches(target.name)) && !policy.hides(target, "grep");
  };
}

function describe({ boundary }: ToolContext, matches: Match[], notes: string[]): Outcome {
  const hits = (list: Match[]) => list.filter(({ near }) => !near).length;
  const sorted = (hits(matches) > maxMatches ? matches.slice(0, -1) : matches).toSorted((a, b) =>
    a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1,
  );
  const lines = takeWithin(
    sorted.map((match) => `${boundary.locate(match.path).shown}${match.near ? "-" : ":"}${numbered(match)}`),
  );
  const shown = hits(sorted.slice(0, lines.length));
  if (lines.some((line) => line.includes("\uFFFD")))
    notes.push("\uFFFD stands for bytes that are not valid in the file's encoding.");
  if (matches.length === 0) notes.unshift("No matches.");
  if (shown < hits(matches))
    notes.unshift(`Cut at ${shown} matches. Narrow the pattern, path or glob for the rest.`);
  const output = [...lines, ...(notes.length > 0 ? [`[${notes.join(" ")}]`] : [])].join("\n");
  // A rule can open a secret to a search of its folder.
  const secret = [...new Set(matches.map(({ path }) => path))].some((path) =>
    boundary.isSecret(boundary.locate(path)),
  );
  return { status: "ok", output, ...(secret && { secret }) };
}
