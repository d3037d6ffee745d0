import { ToolError } from "../errors.ts";
import { firstBytes } from "../files/text.ts";
import { maxReadBytes } from "../limits.ts";
import { defineTool } from "./tool.ts";

const maxUrlLength = 2000;
const maxKeptPages = 4;

/** The last long pages, by conversation and address, so that reading on asks nothing and sends nothing. */
const longPages = new Map<string, string>();

export const webFetch = defineTool({
  name: "web_fetch",
  description: "Read a web page",
  parameters: {
    url: { type: "string", required: true },
    offset: { type: "integer" },
  },
  access: "web",
  readOnly: true,
  claudeNames: ["WebFetch"],
  listing: () => "",

  async run(context, { url: given, offset = 0 }) {
    const { conversation, readBytes } = context.order;
    if (!/^\s*https?:\/\//i.test(given) || !URL.canParse(given) || given.length > maxUrlLength)
      throw new ToolError(
        `url must start with https:// or http://, and have at most ${maxUrlLength} characters. For a file, use read_file.`,
      );
    const url = new URL(given);
    const key = `${conversation} ${url.href}`;
    const kept = offset > 0 ? longPages.get(key) : undefined;
    const text = kept ?? (await (await import("../web/page.ts")).readPage(context, url));
    // A model that takes the offset for a line's number starts at 1.
    const start = offset > 1 ? offset : 0;
    const part = firstBytes(
      text.slice(start, start + maxReadBytes),
      Math.min(readBytes || maxReadBytes, maxReadBytes),
    );
    const end = start + part.length;
    if (end >= text.length)
      return (
        part ||
        (start > 0 ? `[The page ends at ${text.length}.]` : "[The page has no text. It may need JavaScript.]")
      );
    longPages.delete(key);
    longPages.set(key, text);
    for (const old of [...longPages.keys()].slice(0, -maxKeptPages)) longPages.delete(old);
    return `${part}\n[Characters ${start} to ${end} of ${text.length}. For more, give offset: ${end}.]`;
  },
});
