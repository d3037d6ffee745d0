import { expect, test } from "vitest";
import { exportMarkdown } from "./export.ts";
import type { Item } from "./port.ts";
import { en } from "./words/words.ts";

test("a tool's output cannot break out of its fence, nor a title out of its file name", () => {
  const items: Item[] = [
    { kind: "user", key: "1", seq: 2, text: "Read it", attachments: [], plan: false },
    {
      kind: "tool",
      key: "2",
      name: "read_file",
      args: { path: "a.md" },
      status: "ok",
      output: "```\nx\n```\n",
    },
    { kind: "answer", key: "3", text: "It says", thinking: "", streaming: false, cut: "length" },
  ];
  const { name, markdown } = exportMarkdown("../Été: a/b", items, en);
  expect(name).toBe("Été-a-b.md");
  expect(markdown.split("\n\n").slice(1)).toEqual([
    "## You",
    "Read it",
    "## Assistant",
    "**read_file** (Done)",
    "```\na.md\n```",
    "````\n```\nx\n```\n````",
    "It says",
    "*Cut short*\n",
  ]);
});

test("an answer stands under its own heading, whatever came between it and the question", () => {
  const items: Item[] = [
    { kind: "user", key: "1", seq: 2, text: "Why?", attachments: [], plan: false },
    { kind: "model", key: "2", model: "large" },
    { kind: "answer", key: "3", text: "Because.", thinking: "", streaming: false },
  ];
  expect(exportMarkdown("Title", items, en).markdown).toBe(
    "# Title\n\n## You\n\nWhy?\n\n## Assistant\n\nBecause.\n",
  );
});

test("the check's result stands beside the answer", () => {
  const check = { command: "npm test", result: "failed" } as const;
  const end: Item = { kind: "end", key: "1", turn: 2, reason: "answered", plan: false, files: [], check };
  expect(exportMarkdown("Title", [end], en).markdown).toContain("**Check failed**\n\n```\nnpm test\n```");
});
