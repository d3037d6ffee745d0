import type { Workspace } from "@myai-relay/client/workspace/workspace.ts";
import { expect, test, vi } from "vitest";
import { forgetSavedRules } from "./rules.ts";

const user = vi.hoisted(() => ({ ticks: [] as string[] }));

/** A list in which the user ticks some boxes and presses Enter. */
vi.mock("vscode", () => ({
  env: { language: "en" },
  window: {
    createQuickPick() {
      let accept = () => {};
      return {
        selectedItems: user.ticks.map((label) => ({ label })),
        onDidAccept(listener: () => void) {
          accept = listener;
        },
        onDidHide() {},
        show: () => accept(),
        dispose() {},
      };
    },
  },
}));

test.each([
  [[], ["first"]],
  [["second"], ["second"]],
])("Enter with %j ticked removes the rules %j", async (ticks, removed) => {
  user.ticks = ticks;
  const forgetRule = vi.fn();
  await forgetSavedRules({ savedRules: () => ["first", "second"], forgetRule } as unknown as Workspace);
  expect(forgetRule.mock.calls.flat()).toEqual(removed);
});
