import { dummyKey } from "@myai-relay/client/workspace/testing/secrets.ts";
import { expect, test, vi } from "vitest";
import { window } from "vscode";
import { attachFiles } from "./attachments.ts";

vi.mock("vscode", () => ({
  env: { language: "en" },
  FileType: { File: 1 },
  window: { showWarningMessage: vi.fn() },
  workspace: {
    textDocuments: [],
    fs: {
      stat: async () => ({ size: 1, type: 1 }),
      readFile: async (name: string) => Buffer.from(name === "deploy_key" ? dummyKey : "plain"),
    },
  },
}));
vi.mock("./files.ts", () => ({ toolPath: String }));
vi.mock("./editor.ts", () => ({}));

test("a secret is attached only if the user says so, and other files never ask", async () => {
  const ask = vi.mocked(window.showWarningMessage);
  const attach = async (...names) => (await attachFiles(names)).map(({ name }) => name);
  expect(await attach("a.txt")).toEqual(["a.txt"]);
  expect(ask).not.toHaveBeenCalled();
  expect(await attach("deploy_key", "a.txt", ".env")).toEqual(["a.txt"]);
  expect(ask.mock.lastCall?.[1].detail).toContain("deploy_key\n.env\n");
  ask.mockImplementation(async (_question, _options, button) => button);
  expect(await attach("deploy_key")).toEqual(["deploy_key"]);
});
