import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createContext, Script } from "node:vm";
import type { Target } from "../../access/boundary.ts";
import { attempt, errorCode } from "../../errors.ts";
import type { EncodingSetting } from "../../files/editorconfig.ts";
import { readableText } from "../../files/readable.ts";
import { count } from "../../files/text.ts";
import { maxEditBytes, maxMatches, maxProjectFiles, mebibyte } from "../../limits.ts";
import { Pace } from "../../pace.ts";
import { filesIn } from "../shared/listing.ts";
import { excerpt, type Match, PatternError, type Query, type Search } from "./search.ts";

interface Text {
  path: string;
  text: string;
}

const batchCharacters = 200_000;
const maxBatchMillis = 1000;

/** Searches without ripgrep. */
export class BuiltInSearch implements Search {
  readonly notes: string[] = [];
  private readonly expression: RegExp;
  /** Only a script's timeout can interrupt a regular expression that backtracks without end. */
  private readonly script = new Script("job()");
  private readonly scope = createContext({});

  constructor(
    private readonly query: Query,
    private readonly signal: AbortSignal,
    private readonly editor?: EncodingSetting,
  ) {
    this.expression = translate(query.pattern, query.case_insensitive ?? false);
  }

  async *inFiles(root: Target, wanted: (path: string) => boolean): AsyncIterable<Match> {
    const isFile = statSync(root.real).isFile();
    const { files, truncated } = isFile
      ? { files: [""], truncated: false }
      : await filesIn(root, { signal: this.signal });
    if (truncated) this.notes.push(`Only the first ${maxProjectFiles} files were searched.`);
    const pace = new Pace(this.signal);
    const batch: Text[] = [];
    let characters = 0;
    let tooLarge = 0;
    for (const file of files) {
      if (pace.due) await pace.rest();
      const path = join(root.real, file);
      if (!wanted(path)) continue;
      const fits = (attempt(() => statSync(path).size) ?? 0) <= maxEditBytes;
      const bytes = fits ? attempt(() => readFileSync(path)) : undefined;
      if (!fits) tooLarge++;
      const text = bytes && readableText(path, bytes, this.editor)?.text;
      if (!text) continue;
      batch.push({ path, text });
      characters += text.length;
      if (characters < batchCharacters) continue;
      characters = 0;
      yield* this.search(batch.splice(0));
    }
    yield* this.search(batch);
    if (tooLarge > 0) {
      this.notes.push(
        `Without ripgrep, ${count(tooLarge, "file")} over ${maxEditBytes / mebibyte} MiB could not be searched.`,
      );
    }
  }

  async *inText(path: string, text: string): AsyncIterable<Match> {
    yield* this.search([{ path, text }]);
  }

  private search(texts: Text[]): Match[] {
    this.scope.job = () => texts.flatMap((text) => this.matchesIn(text));
    try {
      return this.script.runInContext(this.scope, { timeout: maxBatchMillis });
    } catch (error) {
      throw errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? cannotHandle("it takes too long") : error;
    }
  }

  private matchesIn({ path, text }: Text): Match[] {
    const lines = text.split(/\r?\n/);
    if (lines.at(-1) === "") lines.pop();
    const context = this.query.context ?? 0;
    const matches: Match[] = [];
    let found = 0;
    let nearUntil = -1;
    for (let index = 0; index < lines.length && found <= maxMatches; index++) {
      const column = lines[index]?.search(this.expression) ?? -1;
      if (column < 0 && index > nearUntil) continue;
      if (column >= 0) {
        found++;
        nearUntil = index + context;
      }
      for (let at = Math.max(index - context, matches.at(-1)?.line ?? 0); at <= index; at++) {
        const near = at < index || column < 0;
        matches.push({ path, line: at + 1, text: excerpt(lines[at] ?? "", near ? 0 : column), near });
      }
    }
    return matches;
  }
}

/** JavaScript's strict Unicode syntax rejects what it would otherwise misread, such as `[[:alpha:]]`. */
function translate(pattern: string, ignoreCase: boolean): RegExp {
  const body = pattern.replace(/^\(\?i\)/, "");
  const source = body.replace(/\\(.)/gs, (escaped, character: string) =>
    /[ !"#%&',:;=@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escaped,
  );
  try {
    return new RegExp(source, ignoreCase || body !== pattern ? "iu" : "u");
  } catch (error) {
    throw cannotHandle((error as Error).message.replace(/^.*: /s, "").toLowerCase());
  }
}

function cannotHandle(why: string): PatternError {
  return new PatternError(
    `ripgrep is not installed, and the built-in search cannot handle this pattern: ${why}. Use a simpler one, in JavaScript's syntax.`,
  );
}
