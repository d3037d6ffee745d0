import { bytesToHex, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { afterEach, describe, expect, test, vi } from "vitest";
import vectors from "../../e2ee/testdata/vectors.json";
import { fromBase64Url } from "./bytes.ts";
import { Channel } from "./channel.ts";
import { Connection } from "./connection.ts";
import { nodePlatform } from "./node.ts";
import { maxHostMessageBytes } from "./protocol.gen.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

async function browserCiphers(withWebCrypto) {
  vi.resetModules();
  if (!withWebCrypto) vi.stubGlobal("crypto", { getRandomValues: crypto.getRandomValues.bind(crypto) });
  return (await import("./browser.ts")).browserPlatform;
}

/** A channel with the vectors' keys, on a socket that the test plays. */
function openChannel(platform) {
  vi.spyOn(crypto, "getRandomValues").mockImplementationOnce((bytes) => {
    bytes.set(hexToBytes(vectors.deviceEphemeral));
    return bytes;
  });
  const wire = { sent: [], events: undefined, destroyed: false };
  const openSocket = (url, _subprotocol, events) => {
    wire.sent.push(bytesToHex(fromBase64Url(new URL(url).searchParams.get("i"))));
    wire.events = events;
    return {
      send: (frame) => wire.sent.push(bytesToHex(frame)),
      destroy: () => Object.assign(wire, { destroyed: true }),
    };
  };
  const keys = { secretKey: hexToBytes(vectors.deviceSecret), hostKey: hexToBytes(vectors.hostPublic) };
  const channel = new Channel({ ...platform, openSocket }, { url: "http://host", kind: "direct" }, keys);
  return { channel, wire };
}

describe.each([
  ["Node", async () => nodePlatform],
  ["WebCrypto", () => browserCiphers(true)],
  ["a page without WebCrypto", () => browserCiphers(false)],
])("the Go host's vectors, on %s", (_, platform) => {
  test.each(vectors.cases)("$name", async ({ frames, messages, fails }) => {
    const { channel, wire } = openChannel(await platform());
    const received = [];
    channel.listener = {
      heard() {},
      closed() {},
      message: (bytes) => received.push(new TextDecoder().decode(bytes)),
    };
    for (const frame of frames) wire.events.frame(hexToBytes(frame));

    const handshakeFailed = await channel.opened.then(
      () => false,
      () => true,
    );
    await expect.poll(() => [received, wire.destroyed]).toEqual([messages, fails !== ""]);
    expect(handshakeFailed).toBe(fails === "handshake");
  });

  test("what the device sends", async () => {
    const { channel, wire } = openChannel(await platform());
    wire.events.frame(hexToBytes(vectors.cases[0].frames[0]));
    await channel.opened;
    channel.send(utf8ToBytes(vectors.sent));
    await expect.poll(() => wire.sent).toEqual([vectors.initiation, vectors.sentFrame]);
  });
});

test.each([
  [4001, "99", "update_client"],
  [4001, "1", "update_host"],
  [4002, "", "wrong_host"],
  [1006, "", "unreachable"],
])("close code %i %s means %s", async (code, reason, problem) => {
  const { channel, wire } = openChannel(nodePlatform);
  wire.events.close(code, reason);
  await expect(channel.opened).rejects.toMatchObject({ problem: { code: problem } });
});

test.each([
  ["large", 65_000],
  ["tiny", 1],
])("a message whose %s frames never end closes the channel at the limit", async (_, frameBytes) => {
  const frame = new Uint8Array(1 + frameBytes).fill(1);
  // Encryption is left out after the handshake, as it would only make this slow.
  const { channel, wire } = openChannel({ ...nodePlatform, aead: () => ({ open: () => frame }) });
  wire.events.frame(hexToBytes(vectors.cases[0].frames[0]));
  await channel.opened;
  const allowed = Math.floor(maxHostMessageBytes / Math.max(frameBytes, 256));
  let heard = 0;
  const closed = new Promise((resolve) => {
    channel.listener = { heard: () => heard++, message() {}, closed: resolve };
  });
  for (let sent = 0; sent <= allowed; sent++) wire.events.frame(frame);
  await closed;
  expect(heard).toBe(allowed);
});

test("a connection on a channel that has just closed is closed, and its requests fail", async () => {
  const { channel, wire } = openChannel(nodePlatform);
  wire.events.frame(hexToBytes(vectors.cases[0].frames[0]));
  await channel.opened;
  channel.close();
  const connection = new Connection(channel, { push() {}, delta() {} });
  await expect(connection.request("hello", { name: "a" })).rejects.toMatchObject({
    problem: { code: "dropped" },
  });
  await connection.closed;
});
