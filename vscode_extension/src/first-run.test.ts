import { hostname } from "node:os";
import { readSeed } from "@myai-relay/client/workspace/seed.ts";
import { temporaryFolder } from "@myai-relay/client/workspace/testing/fixture.ts";
import { expect, test } from "vitest";
import type * as vscode from "vscode";
import { seedState } from "./first-run.ts";

async function activate(stateDir: string, secret: Promise<unknown>, keys: string[] = []) {
  const context = {
    globalStorageUri: { fsPath: stateDir },
    globalState: { keys: () => keys },
    workspaceState: { keys: () => [] },
  };
  await seedState(context as unknown as vscode.ExtensionContext, secret);
  return readSeed(stateDir);
}

test("a new installation stores a random seed, which pairing does not change", async () => {
  const stateDir = temporaryFolder();
  const seed = await activate(stateDir, Promise.resolve(undefined));
  expect(seed).toMatch(/^[\da-f-]{36}$/);
  expect(await activate(stateDir, Promise.resolve("pairing"), ["key"])).toBe(seed);
});

test("an installation that may have run before keeps its IDs", async () => {
  expect(await activate(temporaryFolder(), Promise.resolve("pairing"))).toBe(hostname());
  expect(await activate(temporaryFolder(), Promise.reject(new Error("Locked")))).toBe(hostname());
  expect(await activate(temporaryFolder(), Promise.resolve(undefined), ["key"])).toBe(hostname());
});
