import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { x25519 } from "@noble/curves/ed25519.js";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { expect, test } from "vitest";
import { nodePlatform } from "./node.ts";
import { CipherState, Handshake } from "./noise.ts";

const protocolName = "Noise_IK_25519_AESGCM_SHA256";

/** In the format of the Noise wiki. */
interface Vector {
  init_prologue: string;
  init_static: string;
  init_remote_static: string;
  init_ephemeral: string;
  messages: { payload: string; ciphertext: string }[];
}

async function expectToPass(vectors: Vector[]): Promise<void> {
  expect(vectors).not.toHaveLength(0);
  for (const vector of vectors) {
    const [initiation, response, ...transport] = vector.messages;
    const keys = [vector.init_prologue, vector.init_static, vector.init_remote_static, vector.init_ephemeral];
    const handshake = new Handshake(nodePlatform.x25519, ...keys.map(hexToBytes));
    expect(bytesToHex(handshake.write(hexToBytes(initiation.payload)))).toBe(initiation.ciphertext);
    const { sendKey, receiveKey } = handshake.read(hexToBytes(response.ciphertext));
    const ciphers = [sendKey, receiveKey].map((key) => new CipherState(nodePlatform.aead(key)));
    for (const [index, { payload, ciphertext }] of transport.entries())
      expect(bytesToHex(await ciphers[index % 2].seal(hexToBytes(payload)))).toBe(ciphertext);
  }
}

test("the vectors that the Go module flynn/noise publishes", async () => {
  const { Dir } = JSON.parse(
    execFileSync("go", ["mod", "download", "-json", "github.com/flynn/noise"], { encoding: "utf8" }),
  );
  const blocks = readFileSync(join(Dir, "vectors.txt"), "utf8").split("\n\n");
  const vectors = blocks
    .filter((block) => block.startsWith(`handshake=${protocolName}\n`))
    .map((block) => Object.fromEntries(block.split("\n").map((line) => line.split("="))))
    .map((field) => ({
      init_prologue: field.prologue ?? "",
      init_static: field.init_static,
      init_remote_static: bytesToHex(x25519.getPublicKey(hexToBytes(field.resp_static))),
      init_ephemeral: field.gen_init_ephemeral,
      messages: [0, 1, 2, 3].map((n) => ({
        payload: field[`msg_${n}_payload`],
        ciphertext: field[`msg_${n}_ciphertext`],
      })),
    }));
  await expectToPass(vectors);
});

test.runIf(process.env.NOISE_VECTORS)("the vectors of the file that NOISE_VECTORS names", async () => {
  const { vectors } = JSON.parse(readFileSync(process.env.NOISE_VECTORS, "utf8"));
  await expectToPass(vectors.filter(({ protocol_name }) => protocol_name === protocolName));
});
