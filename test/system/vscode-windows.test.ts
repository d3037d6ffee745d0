// Desktop VS Code tells each window when another changes a secret. code-server does not, so a stand-in does here.
import { afterEach, expect, test, vi } from "vitest";
import type { SecretStorage } from "vscode";
import { Emitter } from "../../client/link/emitter.ts";
import { Connection } from "../../vscode_extension/src/connection.ts";
import { cleanUp, defer } from "../support/cleanup.ts";
import { startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

vi.mock("vscode", () => ({
  env: { language: "en" },
  Disposable: {
    from: (...all: { dispose(): void }[]) => ({ dispose: () => all.map((one) => one.dispose()) }),
  },
  workspace: {
    getConfiguration: () => ({ get: () => 10 }),
    onDidChangeConfiguration: () => ({ dispose() {} }),
  },
}));

afterEach(cleanUp);

async function twoWindows(): Promise<Connection[]> {
  const changes = new Emitter();
  let stored: string | undefined;
  const secrets = {
    get: async () => stored,
    async store(_: string, text: string) {
      stored = text;
      changes.emit();
    },
    onDidChange: (listener: () => void) => ({ dispose: changes.on(listener) }),
  } as SecretStorage;
  const windows = [new Connection(secrets), new Connection(secrets)];
  for (const window of windows) {
    defer(() => window.dispose());
    await window.start();
  }
  return windows;
}

test("a window follows another's pairing, change of host and Forget", async () => {
  const model = await startModel();
  const [first, second] = await twoWindows();
  const state = () => expect.poll(() => second.link.state, { timeout: 20_000 });

  for (const host of [await startHost({ model }), await startHost({ model })]) {
    await first.link.pair(await host.pair());
    await state().toMatchObject({ kind: "connected", route: { url: host.url } });
    const devices: { name: string }[] = await host.json("devices");
    expect(devices.filter(({ name }) => name.startsWith("VS Code"))).toHaveLength(1);
  }

  await second.link.forget();
  await expect.poll(() => first.link.state, { timeout: 20_000 }).toEqual({ kind: "unpaired" });
});

test("a window that has lost the host finds it once another is given its new address", async () => {
  const host = await startHost({ model: await startModel() });
  const [first, second] = await twoWindows();
  const state = () => expect.poll(() => second.link.state, { timeout: 20_000 });
  await first.link.pair(await host.pair());
  await state().toMatchObject({ kind: "connected" });

  const moved = await host.restart({ port: 0 });
  await state().toMatchObject({ kind: "offline" });
  await first.link.pair(await moved.pair());
  await state().toMatchObject({ kind: "connected", route: { url: moved.url } });
});
