import { expect, test } from "vitest";
import { callShape } from "./call-shape.ts";

const plain = { usesShell: false, slow: false, asksUser: false };

test.each([
  [{ path: "a.txt", content: "x" }, { path: "a.txt" }],
  [{ command: "ls" }, { command: "ls", usesShell: true, slow: true }],
  [{ id: "1", text: "y\n" }, { usesShell: true }],
  [{ id: "1", wait_seconds: 5 }, {}],
  [{ agent: "reviewer", prompt: "Look" }, { slow: true }],
  [{ questions: [] }, { asksUser: true }],
  [{ path: 1, command: ["ls"] }, {}],
  [null, {}],
])("a call is known by its arguments: %j", (args, shape) =>
  expect(callShape(args)).toEqual({ ...plain, ...shape }),
);
