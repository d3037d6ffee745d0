import { expect, test, vi } from "vitest";
import type * as vscode from "vscode";
import { moveToSecondarySidebar, offerSecondarySidebar } from "./layout.ts";

const editor = vi.hoisted(() => ({
  env: { language: "en", uriScheme: "" },
  commands: { executeCommand: vi.fn() },
  window: { showInformationMessage: vi.fn(async () => undefined) },
  workspace: { getConfiguration: () => ({ get: () => true }) },
}));
vi.mock("vscode", () => editor);

test.each([
  ["vscode", 1],
  ["cursor", 0],
])("in %s, the secondary sidebar is offered %i times", async (scheme, times) => {
  editor.env.uriScheme = scheme;
  editor.window.showInformationMessage.mockClear();
  const stored = new Map<string, unknown>();
  const state = {
    get: stored.get.bind(stored),
    update: stored.set.bind(stored),
  } as unknown as vscode.Memento;
  for (const _launch of [1, 2]) await offerSecondarySidebar(state);
  expect(editor.window.showInformationMessage).toHaveBeenCalledTimes(times);
});

test("the list of places is opened, and nothing is picked for the user", async () => {
  await moveToSecondarySidebar();
  expect(editor.commands.executeCommand.mock.calls).toEqual([
    ["workbench.action.moveFocusedView", "myaiRelay.chat"],
  ]);
});
