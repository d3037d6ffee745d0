import { expect, test } from "vitest";
import { expandCommand, listCommands } from "./commands.ts";
import { View } from "./view.ts";
import { en } from "./words/words.ts";

const expand = (text: string, local = true) =>
  expandCommand(text, { ...new View().state, commands: listCommands(en, local) }, en);

test.each(["hello", "/etc/hosts is wrong", "// a comment", "/* block */", "see /compact", "/main.go fails"])(
  "%j is a message",
  (text) => expect(expand(text)).toBeUndefined(),
);

test("a command takes the rest of the text as its argument", () => {
  expect(expand(" /compact\r\n")).toEqual([{ type: "compact" }]);
  expect(expand("/undo --force my notes/é.txt")).toEqual([
    { type: "undo", path: "my notes/é.txt", overwrite: true },
  ]);
  expect(expand("/redo a.txt --turn 2")).toEqual([
    { type: "redo", number: 2, path: "a.txt", overwrite: false },
  ]);
  expect(expand("/plan split it\nin two")).toEqual([{ type: "plan", text: "split it\nin two" }]);
});

test("an unknown command is left to the project, and one that needs a workspace is named", () => {
  expect(expand("/constructor")).toBeUndefined();
  expect(() => expand("/trust", false)).toThrow("There is no command /trust");
});
