import { createHash, generateKeyPairSync } from "node:crypto";

/** A real key that guards nothing. */
export const dummyKey = generateKeyPairSync("ed25519")
  .privateKey.export({ type: "pkcs8", format: "pem" })
  .toString();
export const dummyKeyMaterial = dummyKey.split("\n")[1] ?? "";
export const dummyToken = `ghp_${createHash("sha256").update("dummy").digest("hex").slice(0, 36)}`;
