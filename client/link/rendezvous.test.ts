import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { nodePlatform } from "./node.ts";
import { lookUpRoutes, type RouteRecord } from "./rendezvous.ts";

interface Sealed {
  message: string;
  record: RouteRecord;
}

/** Records that the host's code sealed. */
const vector: { deviceSecret: string; hostKey: string; records: [Sealed, Sealed] } = JSON.parse(
  readFileSync(new URL("../../relay/rendezvous/testdata/vector.json", import.meta.url), "utf8"),
);
const [older, newer] = vector.records;
const deviceSecret = Buffer.from(vector.deviceSecret, "base64");
const hostKey = Buffer.from(vector.hostKey, "base64");

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/topic`;
}

function asLines(messages: string[]): string {
  return messages.map((message) => `${JSON.stringify({ event: "message", message })}\n`).join("");
}

function holding(...messages: string[]): Promise<string> {
  return serve((_, response) => response.end(asLines(messages)));
}

function lookUp(url: string, newerThan = 0, signal = new AbortController().signal) {
  return lookUpRoutes(url, nodePlatform.x25519(deviceSecret, hostKey), newerThan, signal);
}

test("the newest record wins, even if an old one is posted again after it", async () => {
  expect(await lookUp(await holding(older.message, newer.message, older.message))).toEqual(newer.record);
});

test("a record that is no newer than what the device knows is ignored", async () => {
  expect(await lookUp(await holding(older.message, newer.message), newer.record.at)).toBeUndefined();
});

test("another device cannot read the record", async () => {
  const url = await holding(newer.message);
  const otherSecret = nodePlatform.x25519(new Uint8Array(32).fill(3), hostKey);
  expect(await lookUpRoutes(url, otherSecret, 0, new AbortController().signal)).toBeUndefined();
});

test("junk and altered records are passed over", async () => {
  let body = "";
  const url = await serve((_, response) => response.end(body));
  const property = fc.asyncProperty(fc.string(), fc.nat(newer.message.length - 1), async (junk, at) => {
    const altered = [...newer.message];
    altered[at] = altered[at] === "A" ? "B" : "A";
    body = `${junk}\nnull\n${asLines([junk, older.message, altered.join("")])}`;
    expect(await lookUp(url)).toEqual(older.record);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a server that never stops sending is read only so far", async () => {
  const url = await serve((_, response) => {
    response.write(asLines([newer.message]));
    const send = () => response.write("x".repeat(1 << 17));
    response.on("drain", send);
    send();
  });
  expect(await lookUp(url)).toEqual(newer.record);
});

test("a failed or cancelled lookup finds nothing", async () => {
  expect(await lookUp(await serve((request) => request.destroy()))).toBeUndefined();
  const caller = new AbortController();
  expect(await lookUp(await serve(() => caller.abort()), 0, caller.signal)).toBeUndefined();
});
