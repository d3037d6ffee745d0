import { once } from "node:events";
import { get as getPlain, type IncomingMessage } from "node:http";
import { get as getSecure } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { pipeline, type Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { errorCode, ToolError } from "../errors.ts";
import { maxPageBytes, maxPageSeconds, mebibyte } from "../limits.ts";

export interface Reply {
  status: number;
  /** Where a redirect leads. */
  location?: string;
  contentType: string;
  body: Buffer;
}

const unpackers = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

const headers = {
  accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5",
  "accept-encoding": [...unpackers.keys()].join(", "),
  "user-agent": "myai-relay",
};

/** Makes one GET request, to the given addresses only: a second look-up could give others than those that were judged. */
export async function download(url: URL, addresses: string[], signal: AbortSignal): Promise<Reply> {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const lookup: LookupFunction = (_, { all }, done) =>
    setImmediate(() => (all ? done(null, found) : done(null, found[0]?.address ?? "", found[0]?.family)));
  const timeout = AbortSignal.timeout(maxPageSeconds * 1000);
  const options = { headers, lookup, agent: false, signal: AbortSignal.any([signal, timeout]) };
  const request = (url.protocol === "https:" ? getSecure : getPlain)(url, options).on("error", () => {});
  try {
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const { statusCode: status = 0, headers: said } = response;
    const location = status >= 300 && status < 400 ? said.location : undefined;
    const unpack = unpackers.get(said["content-encoding"]?.toLowerCase() ?? "");
    const body = location
      ? Buffer.alloc(0)
      : await readAll(unpack ? pipeline(response, unpack(), () => {}) : response);
    return { status, location, contentType: said["content-type"] ?? "", body };
  } catch (error) {
    if (error instanceof ToolError) throw error;
    if (timeout.aborted) throw new ToolError(`${url.host} did not send the page within ${maxPageSeconds} s.`);
    throw new ToolError(`${url.host} could not be read (${errorCode(error) ?? (error as Error).message}).`);
  } finally {
    request.destroy();
  }
}

async function readAll(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > maxPageBytes)
      throw new ToolError(`The page is over the limit of ${maxPageBytes / mebibyte} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
