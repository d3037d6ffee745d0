// Small models escape their text twice, so that a backslash and an n arrive in place of each line break.
import { ToolError } from "../../errors.ts";
import { syntaxErrors } from "../../syntax/check.ts";

/** A string in quotes, or an escape outside one. An apostrophe within a word begins no string. */
const pieces = /"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`|(?:(?<!\w)|(?<=\b[rbfu]{1,2}))'(?:\\.|[^'\\])*'|\\./gs;
/** What lines of text have, and paths or expressions such as C:\new\name lack: a blank line, indentation, a last break. */
const looksLikeLines = /\\n(?:\\n|\\t| {2}|$)/;

export const escapesRemark = " Each \\n outside a string became a line break.";

/** The text with real line breaks, if it is one line that has escaped ones outside its strings. */
export function withRealLines(given: string): string | undefined {
  const text = given.replace(/\n$/, "");
  if (text.includes("\n") || !text.includes("\\n")) return undefined;
  const ending = text === given || text.endsWith("\\n") ? "" : "\n";
  // With every quote escaped too, the whole text is the inside of a JSON string.
  if (/^(?:\\["\\nrt]|[^"\\\p{Cc}])*$/u.test(text) && text.includes('\\"')) {
    const decoded: string = JSON.parse(`"${text}"`);
    return decoded.includes("\n") ? decoded + ending : undefined;
  }
  const escapes: Record<string, string> = { "\\n": "\n", "\\t": "\t", "\\r": "\r" };
  const mended = text.replace(pieces, (piece) => escapes[piece] ?? piece);
  return mended.includes("\n") ? mended + ending : undefined;
}

/**
 * Returns the text that the model meant, which is most often the given one. `fileWith` makes the file
 * that a text would lead to, so that a parser can say which reading is sound. Throws if both are doubtful.
 */
export async function meantText(
  path: string,
  given: string,
  fileWith = (text: string) => text,
): Promise<string> {
  const mended = withRealLines(given);
  if (mended === undefined) return given;
  const parses = async (text: string) => (await syntaxErrors(path, fileWith(text)))?.length === 0;
  const [givenParses, mendedParses] = [await parses(given), await parses(mended)];
  if (givenParses === mendedParses ? !looksLikeLines.test(given.trimEnd()) : givenParses) return given;
  // What was taken for a string may be the lines between two stray quotes.
  if (mended.split("\n").some((line) => /\\n(?:\\t| {2})/.test(line))) {
    throw new ToolError(
      "Nothing was written: the text is one line, with a backslash and an n in place of each line break. Send it again with real line breaks.",
    );
  }
  return mended;
}
