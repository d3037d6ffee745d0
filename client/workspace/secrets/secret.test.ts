// Every secret here is a dummy, put together at run time so that this file holds none.
import { createHash, generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { dummyKey, dummyToken } from "../testing/secrets.ts";
import { holdsSecret } from "./content.ts";
import { hasSecretName } from "./names.ts";

const namesFile = new URL("../../../codebase/folder/testdata/secret-names.json", import.meta.url);
const names: Record<string, string[]> = JSON.parse(readFileSync(namesFile, "utf8"));
const noise = (length: number) => createHash("sha512").update("seed").digest("hex").slice(0, length);
const [header, ...body] = dummyKey.split("\n");
const locked = generateKeyPairSync("ec", { namedCurve: "P-256" })
  .privateKey.export({ type: "sec1", format: "pem", cipher: "aes-128-cbc", passphrase: "dummy" })
  .toString();

test("names are judged as the host judges them", () => {
  expect(names.secret?.filter((name) => !hasSecretName(name))).toEqual([]);
  expect(names.ordinary?.filter(hasSecretName)).toEqual([]);
});

const secrets = {
  "a PEM key": dummyKey,
  "a key with a passphrase": locked,
  "a key with a passphrase, in JSON": JSON.stringify(locked),
  "a key in JSON": JSON.stringify({ private_key: dummyKey }),
  "a key in YAML": `key: |\n${dummyKey.replace(/^/gm, "    ")}`,
  "a key in joined strings": dummyKey.replace(/^.*$/gm, '  "$&\\n" +'),
  "a key in base64": `tls.key: ${btoa(dummyKey)}`,
  "a GitHub token": `token = "${dummyToken}"`,
  "a token in a notebook's output": JSON.stringify(`Token:\n${dummyToken}`),
  "a token in git's settings": `\textraheader = AUTHORIZATION: basic ${noise(40)}`,
  "an AWS key": `aws_secret_access_key = ${noise(40)}`,
  "an OpenAI key": `Bearer sk-proj-${noise(100)}`,
  "a Slack token": `xoxb-1234567891-${noise(24)}`,
  "a database's address": `postgres://app:${noise(20)}@db.acme.io/shop`,
};

test.each(Object.entries(secrets))(
  "%s is found in any text around it, line ending and encoding",
  (_, secret) => {
    const encodings = [
      (text: string) => text,
      (text: string) => Buffer.from(`\ufeff${text}`),
      (text: string) => Buffer.from(text, "utf16le"),
      (text: string) => Buffer.from(`é${text}`, "latin1"),
      (text: string) => Buffer.from(`\ufeff${text}`, "utf16le"),
      (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    ];
    fc.assert(
      fc.property(
        fc.string(),
        fc.string(),
        fc.constantFrom("\n", "\r\n"),
        fc.constantFrom(...encodings),
        (before, after, ending, encode) =>
          holdsSecret(encode(`${before}\n${secret}\n${after}`.replaceAll("\n", ending))),
      ),
      { seed: 8, numRuns: 40 },
    );
  },
);

test.each([
  `const header = "${header}";`,
  `${header}\n...\n-----END PRIVATE KEY-----`,
  `-----BEGIN CERTIFICATE-----\n${body[0]}`,
  `ghp_${"x".repeat(36)}`,
  "AKIAIOSFODNN7EXAMPLE",
  `integrity sha512-${noise(86)}`,
  `task-${noise(48)}`,
  'password = os.environ["PASSWORD"]',
  "postgres://user:password@db.acme.io",
  `postgres://app:${noise(20)}@localhost:5432`,
  `https://app:${noise(20)}@api.example.com`,
])("ordinary text passes: %s", (text) => expect(holdsSecret(text)).toBe(false));

test("text that nearly matches throughout is judged to its end", () => {
  for (const unit of [`${header}${"Comment: a\n".repeat(100)}!`, "://a:", "sk-", "PRIVATE KEY-----\\n"])
    expect(holdsSecret(unit.repeat(200_000 / unit.length))).toBe(false);
});
