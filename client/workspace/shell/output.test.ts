import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Spool } from "../files/spool.ts";
import { maxResultBytes } from "../limits.ts";
import { temporaryFolder } from "../testing/fixture.ts";
import { Output } from "./output.ts";
import { PlainText } from "./plain-text.ts";

function transcribe(chunks: string[]): string {
  let text = "";
  const plainText = new PlainText((kept) => {
    text += kept;
  });
  for (const chunk of chunks) plainText.write(chunk);
  plainText.flush();
  return text;
}

test.each([
  ["colours and links", "\x1b[1;31mred\x1b[0m \x1b]8;;http://x\x1b\\link\x1b]8;;\x07\r\n", "red link\n"],
  ["a progress bar", "a\n 10%\r 50%\r100%\nb", "a\n100%\nb"],
  ["a spinner", "wait |\b/\b-\x1b[2K\x1b[1Gdone", "done"],
  ["a redrawn block", "one 0\ntwo 0\n\x1b[2Aone 1\ntwo 1\n\x1b[2F\x1b[Jall done\n", "all done\n"],
  ["an escape that never ends", "a\tb\x07\x1b[3", "a\tb"],
  ["many lines", "line\n\n".repeat(200), "line\n\n".repeat(200)],
])("a transcript of %s is the same however it arrives", (_, raw, expected) => {
  expect(transcribe([raw])).toBe(expected);
  expect(transcribe([...raw])).toBe(expected);
});

test("no control character gets through", () => {
  const chunk = fc.string({ unit: fc.constantFrom(..."\x1b\x1b[[]\\;1mAJKH\r\n\b\x07\x9b a") });
  fc.assert(
    fc.property(fc.array(chunk), (chunks) => !/[^\P{Cc}\n\t]/u.test(transcribe(chunks))),
    { seed: 7, numRuns: 1000 },
  );
});

test("reads are bounded, cut no character and lose nothing", () => {
  const output = new Output(temporaryFolder());
  onTestFinished(() => output.close());
  const all = "é😀a".repeat(100_000);
  for (let at = 0; at < all.length; at += 4000) output.write(all.slice(at, at + 4000));
  let read = "";
  for (let next = output.next(); next.text !== ""; next = output.next()) {
    expect(Buffer.byteLength(next.text)).toBeLessThanOrEqual(maxResultBytes);
    read += next.text;
  }
  expect(read === all).toBe(true);
});

test("a spool keeps its last bytes as it wraps round", () => {
  const spool = new Spool(temporaryFolder(), 300_001);
  onTestFinished(() => spool.close());
  const all = Buffer.from(Array.from({ length: 1_500_000 }, (_, i) => i % 251));
  for (let at = 0; at < all.length; at += 70_000) spool.append(all.subarray(at, at + 70_000));
  expect(spool.start).toBeGreaterThan(0);
  expect(spool.read(spool.start, spool.end).equals(all.subarray(spool.start))).toBe(true);
});
