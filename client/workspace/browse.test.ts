import { expect, test } from "vitest";
import { browse } from "./browse.ts";
import { maxBrowsedBytes } from "./limits.ts";
import { Fixture } from "./testing/fixture.ts";

const files = {
  ".gitignore": "out/",
  ".env": "",
  ".git/config": "",
  "../outside/f": "",
  "out/f": "",
  "long.txt": "é".repeat(maxBrowsedBytes),
  "src/main/java/a/A.java": "\uFEFFclass A\r\n",
  "src/main/java/b/B.java": "",
};

test("shows folders, with chains merged, and bounded text", async () => {
  const { workspace } = new Fixture(files);
  expect((await browse(workspace, ".")).entries).toEqual(["src/main/java/", ".gitignore", "long.txt"]);
  expect((await browse(workspace, "src/main/java/")).entries).toEqual(["a/", "b/"]);
  expect(await browse(workspace, "src/main/java/a/A.java")).toEqual({
    folder: false,
    text: "class A\n",
    truncated: false,
  });
  expect(await browse(workspace, "long.txt")).toMatchObject({
    text: "é".repeat(maxBrowsedBytes / 2),
    truncated: true,
  });
});

test.each([".env", ".git", ".git/config", "out", "out/f", "..", "../outside/f", "none", "a\0"])(
  "refuses %j",
  async (path) => {
    const ws = new Fixture(files);
    await expect(browse(ws.workspace, path)).rejects.toThrow("not shown");
    expect(ws.asked).toEqual([]);
  },
);
