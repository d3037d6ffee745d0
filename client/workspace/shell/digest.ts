// Shortens a command's long output so that its failures stay in view.
import { count } from "../files/text.ts";

/** What test runners print for a test that went well, or was only started or skipped. */
const pass = new RegExp(
  [
    /^=== (RUN|PAUSE|CONT|NAME) |^\s*--- (PASS|SKIP): |^PASS$|^ok\s|^\?\s.*\[no test files\]$/, // Go
    /^\S+::.* (PASSED|SKIPPED)\b|^PASSED |^\S+ \.+ +\[ *\d+%\]$/, // pytest
    / \.\.\. (ok|ignored)$/, // unittest, Cargo
    /^\s*[✓✔√] |^\s*PASS\s+\S+( \(.*\))?$/, // Jest, Vitest, Mocha
    /^\s*ok \d+\b|^\s*# Subtest: /, // TAP
    /^\[ +(RUN|OK) +\] |^\s*Passed \S+ \[.*\]$|^\S+ > .* PASSED$/, // GoogleTest, .NET, Gradle
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** The surest signs come first, so that a log full of the word “error” cannot crowd out a failed test. */
const failureSigns = [
  /\bFAIL(ED|URES?)?\b|^\s*(not ok|[✗✖✕×●]) |^E {2,}|^panic: |panicked at|^Traceback |AssertionError/,
  /(Error|Exception)\b|\b(error|ERROR|[Ff]atal|[Ff]ailed)\b/,
];

const linesBeforeFailure = 6;
const linesAfterFailure = 12;
const maxLineLength = 500;
/** What a mark for left-out lines may take. */
const markBytes = 60;

interface Line {
  text: string;
  /** How many lines about passing tests came just before it. */
  passesBefore: number;
}

/**
 * Leaves out the lines about passing tests. If the rest is over `maxBytes`, it keeps the end, then
 * the failures, then the start. Returns nothing for a text that needs neither, or has no failure to keep.
 */
export function digest(output: string, maxBytes: number): string | undefined {
  const { lines, passes } = withoutPasses(output.trimEnd().split("\n"));
  if (passes === 0 && Buffer.byteLength(output) <= maxBytes) return undefined;
  const failures = failureSigns.map((sign) => lines.flatMap(({ text }, at) => (sign.test(text) ? at : [])));
  if (passes === 0 && failures.every((found) => found.length === 0)) return undefined;

  const kept = new Set<number>();
  let bytes = 0;
  /** Keeps lines, in the given order, until the share of the room is used up. */
  const keep = (from: number, to: number, share: number) => {
    for (let at = from; at !== to && lines[at]; at += Math.sign(to - from)) {
      if (kept.has(at)) continue;
      const opensGap = !kept.has(at - 1) && !kept.has(at + 1);
      const size =
        Buffer.byteLength(lines[at]?.text ?? "") + 1 + (opensGap || lines[at]?.passesBefore ? markBytes : 0);
      if (bytes + size > share * maxBytes) return;
      bytes += size;
      kept.add(at);
    }
  };
  keep(lines.length - 1, -1, 0.25);
  for (const at of failures.flat()) {
    keep(at, at + linesAfterFailure, 0.9);
    keep(at, at - linesBeforeFailure, 0.9);
  }
  keep(0, lines.length, 0.95);
  return render(lines, kept);
}

/** The last entry is empty, and carries the passes at the end. */
function withoutPasses(texts: string[]): { lines: Line[]; passes: number } {
  const lines: Line[] = [];
  let passesBefore = 0;
  // In TAP, a result may be followed by its details between --- and three dots.
  let inDetails = false;
  for (const [at, whole] of texts.entries()) {
    const text =
      whole.length > maxLineLength
        ? `${whole.slice(0, maxLineLength).replace(/\p{Cs}$/u, "")} [line cut]`
        : whole;
    inDetails ||= text.trim() === "---" && /^\s*ok \d/.test(texts[at - 1] ?? "");
    if (inDetails || pass.test(text)) {
      passesBefore++;
    } else {
      lines.push({ text, passesBefore });
      passesBefore = 0;
    }
    inDetails &&= text.trim() !== "...";
  }
  const passes = texts.length - lines.length;
  return { lines: [...lines, { text: "", passesBefore }], passes };
}

function render(lines: Line[], kept: Set<number>): string {
  const shown: string[] = [];
  let passes = 0;
  let others = 0;
  for (const [at, { text, passesBefore }] of lines.entries()) {
    passes += passesBefore;
    if (!kept.has(at)) {
      others++;
      continue;
    }
    if (others > 0) shown.push(`[${count(others + passes, "line")} left out]`);
    else if (passes > 0) shown.push(`[${count(passes, "line")} about tests that started or passed]`);
    shown.push(text);
    passes = others = 0;
  }
  return shown.join("\n").trimEnd();
}
