// Imported only when a page is first read.

import { lookup } from "node:dns/promises";
import { runInNewContext } from "node:vm";
import { ToolError } from "../errors.ts";
import { mediaKind } from "../files/readable.ts";
import { isBinary } from "../files/text.ts";
import { maxConversionSeconds, maxRedirects } from "../limits.ts";
import { unlessAborted } from "../pace.ts";
import { holdsSecret } from "../secrets/content.ts";
import type { ToolContext } from "../tools/context.ts";
import { hostOf, isPrivate, literalAddresses } from "./addresses.ts";
import { htmlToMarkdown } from "./converter.ts";
import { download, type Reply } from "./download.ts";

/** All that reaches the network. */
export interface Network {
  resolve(name: string): Promise<string[]>;
  download: typeof download;
}

export const realNetwork: Network = {
  resolve: async (name) => (await lookup(name, { all: true })).map(({ address }) => address),
  download,
};

const maxQuotedChars = 500;
const clutter = ["head", "script", "style", "noscript", "template", "svg", "nav", "footer", "img", "iframe"];

/** Reads a page as Markdown. Every host on the way is judged before anything is sent to it. */
export async function readPage(context: ToolContext, first: URL, network = realNetwork): Promise<string> {
  const permitted = new Map<string, string[]>();
  let url = first;
  for (let hops = 0; hops <= maxRedirects; hops++) {
    if (!/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new ToolError("Only http:// and https:// addresses without a user or a password can be read.");
    const addresses = permitted.get(hostOf(url)) ?? (await permit(context, url, network));
    permitted.set(hostOf(url), addresses);
    const reply = await network.download(url, addresses, context.signal);
    if (reply.location === undefined) {
      const text = await textOf(context, url, reply);
      if (reply.status >= 300)
        throw new ToolError(`${url.href} answered ${reply.status}. ${text.slice(0, maxQuotedChars)}`.trim());
      return url === first ? text : `[Redirected to ${url.href}]\n${text}`;
    }
    if (!URL.canParse(reply.location, url.href))
      throw new ToolError(`${url.href} redirects to no valid address.`);
    url = new URL(reply.location, url);
  }
  throw new ToolError(`${first.href} redirects more than ${maxRedirects} times.`);
}

/** Returns the addresses that may be reached. A look-up can itself carry data out, so it waits for the first answer. */
async function permit({ policy, ask, signal }: ToolContext, url: URL, network: Network): Promise<string[]> {
  const literal = literalAddresses(url);
  const question = policy.web(hostOf(url), literal?.some(isPrivate) ?? false, holdsSecret(url.href));
  if (question) await ask(question, { path: url.href });
  if (literal) return literal;
  const addresses = await unlessAborted(network.resolve(url.hostname), signal).catch(() => []);
  if (addresses.length === 0) throw new ToolError(`The name ${url.hostname} was not found.`);
  const open = addresses.filter((address) => !isPrivate(address));
  if (open.length > 0) return open;
  const [address = ""] = addresses;
  const second = policy.web(hostOf(url, address), true);
  if (second) await ask(second, { path: `${url.href} (${address})` });
  return [address];
}

async function textOf(
  { host, signal }: ToolContext,
  url: URL,
  { contentType, body }: Reply,
): Promise<string> {
  const isPdf = /^application\/pdf/i.test(contentType) || mediaKind("", body) === "document";
  if (isPdf && host) return host.documentText("page.pdf", body, signal);
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1];
  const text = new TextDecoder(charset).decode(body);
  if (isBinary(Buffer.from(text)))
    throw new ToolError(`${url.href} is ${contentType || "binary"}, and not text.`);
  if (!/html/i.test(contentType)) return text;
  const convert = () => htmlToMarkdown(text, { origin: url.href, plugins: { filter: { exclude: clutter } } });
  try {
    // The conversion holds up the whole client, and a page chooses how hard it is.
    return runInNewContext("convert()", { convert }, { timeout: maxConversionSeconds * 1000 }).trim();
  } catch (error) {
    throw new ToolError(`${url.href} could not be turned into text (${(error as Error).message}).`);
  }
}
