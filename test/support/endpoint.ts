/** Runs `myai-agent endpoint`, and a model server that tells what reached it. */

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  request,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { defer } from "./cleanup.ts";
import type { Model } from "./model.ts";
import { dist, type Host, launch, makeAgent } from "./programs.ts";

export async function startEndpoint(host: Host, ...flags: string[]) {
  const agent = await makeAgent();
  const process = agent.start(
    "endpoint",
    "--listen",
    "127.0.0.1:0",
    "--connect",
    await host.pair(),
    ...flags,
  );
  const port = Number((await process.printed(/listening on http:\S+:(\d+)\n/))[1]);
  const url = `http://127.0.0.1:${port}`;

  /** Unlike fetch, it sends any Host, and the path as it is written. */
  async function open(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const sent = request({ host: "127.0.0.1", port, method, path, headers, agent: false }).on(
      "error",
      () => {},
    );
    sent.end(typeof body === "string" || body === undefined ? body : JSON.stringify(body));
    return (await once(sent, "response"))[0] as IncomingMessage;
  }
  async function ask(...args: Parameters<typeof open>) {
    const response = await open(...args);
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  return { agent, process, port, url, open, ask };
}

export interface Seen {
  line: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** Whether the host hung up before the answer was whole. */
  cancelled: boolean;
}

export type Handler = (response: ServerResponse, seen: Seen) => unknown;

/** Stands before a scripted model. A handler, by method and path, answers in the model's place. */
export async function startRecorder(model: Pick<Model, "url">) {
  const recorder = { url: "", seen: [] as Seen[], handlers: {} as Record<string, Handler> };
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming).catch(() => "");
    const seen = { line: `${method} ${url}`, headers, body: body.toString(), cancelled: false };
    recorder.seen.push(seen);
    response.on("close", () => {
      seen.cancelled = !response.writableEnded;
    });
    const handler = recorder.handlers[seen.line];
    if (handler) return handler(response, seen);
    const passed = request(`${model.url}${url}`, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers)),
    );
    passed.on("error", () => response.destroy()).end(body);
    response.on("close", () => passed.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  recorder.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return Object.assign(recorder, {
    sent: (line: string) => recorder.seen.filter((seen) => seen.line === line),
  });
}

/** The console's connection string. With no PATH, the command finds no browser to use it up. */
export async function consoleLink({ stateDir }: Host): Promise<string> {
  await launch(dist("myai-relay"), ["console", "--state-dir", stateDir], { env: { PATH: "" } }).exited;
  return /href="([^"&]+)/.exec(await readFile(join(stateDir, "console.html"), "utf8"))?.[1] ?? "";
}
