import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { approvalHash } from "./approval.ts";
import type { Approval } from "./protocol.gen.ts";

const file = new URL("../../relay/protocol/testdata/approval-hashes.json", import.meta.url);
const vectors: { call: string; approval: Approval; hash: string }[] = JSON.parse(readFileSync(file, "utf8"));

test.each(vectors)("$call hashes as it does in Go", ({ call, approval, hash }) => {
  expect(approvalHash(call, approval)).toBe(hash);
});
