import { expect, onTestFinished, test, vi } from "vitest";
import { syntaxErrors } from "./check.ts";

vi.mock("./code.ts", () => ({ checkCode: () => Promise.reject(new Error("No WebAssembly")) }));

test("a parser that fails is reported once, and gives no verdict", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  for (const path of ["a.py", "b.py"]) expect(await syntaxErrors(path, "def (")).toBeUndefined();
  expect(warn.mock.calls).toEqual([['The syntax of a .py file was not checked: "Error: No WebAssembly"']]);
});
