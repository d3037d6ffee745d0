import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const pending: (() => unknown)[] = [];

/** Has `cleanUp` run this, latest first. */
export function defer(action: () => unknown) {
  pending.push(action);
}

/** Ends all that the support code started. Call it from `afterEach` or `afterAll`. */
export async function cleanUp() {
  for (const action of pending.splice(0).reverse()) await action();
}

export async function tempDir(files: Record<string, string | Uint8Array> = {}) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), "myai-test-")));
  defer(() => rm(dir, { recursive: true, force: true, maxRetries: 10 }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(dir, name)), { recursive: true });
    await writeFile(join(dir, name), content);
  }
  return dir;
}
