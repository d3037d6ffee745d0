import { hexToBytes } from "@noble/hashes/utils.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { hostPublic, inviteSecret, link } from "../../e2ee/testdata/vectors.json";
import { parseInvite } from "./invite.ts";
import { ProblemError } from "./problems.ts";

const seeded = { seed: 1, numRuns: 300 };
const payloadStart = link.indexOf("#d=") + 3;
const invite = {
  hostKey: hexToBytes(hostPublic),
  secret: hexToBytes(inviteSecret),
  routes: [
    { url: "http://192.168.1.20:8765", kind: "direct" },
    { url: "https://one-two.example.com", kind: "tunnel" },
    { url: "https://ab-203-0-113-7.example.net", kind: "revealing" },
  ],
};

function outcome(text) {
  try {
    return parseInvite(text);
  } catch (error) {
    expect(error).toBeInstanceOf(ProblemError);
    return error.problem.code;
  }
}

test.each([
  link,
  `{"link": "${link}"}`,
  `Paste this:\r\n${link}\r\n\r\nIt admits one device.`,
  `${link}&console`,
])("reads the Go host's string from %j", (pasted) => expect(parseInvite(pasted)).toEqual(invite));

test("spaces, quotes and line breaks anywhere do no harm", () => {
  const noise = fc.constantFrom(
    " ",
    "\n",
    "\r\n",
    "\t",
    '"',
    "'",
    "`",
    "“",
    "»",
    "\u00a0",
    "\u200b",
    "\ufeff",
    "\n> ",
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(link.length), noise)), (insertions) => {
      const pieces = [...link, ""];
      for (const [at, text] of insertions) pieces[at] = text + pieces[at];
      expect(parseInvite(pieces.join(""))).toEqual(invite);
    }),
    seeded,
  );
});

test("a string cut anywhere says so", () => {
  for (let length = 0; length < link.length; length++) {
    expect(outcome(link.slice(0, length))).toBe(length < payloadStart ? "not_a_link" : "link_cut_short");
  }
});

test("a changed character never yields another invitation", () => {
  for (let at = payloadStart; at < link.length; at++) {
    const changed = link.slice(0, at) + (link[at] === "B" ? "C" : "B") + link.slice(at + 1);
    expect(["link_damaged", "link_cut_short", invite]).toContainEqual(outcome(changed));
  }
});

test("any other text is refused by name", () => {
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: "binary" }), fc.base64String({ maxLength: 400 })), (text) => {
      expect(outcome(`#d=${text}`)).toMatch(/^link_/);
    }),
    seeded,
  );
});
