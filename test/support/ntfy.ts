/** A real ntfy server on loopback. */

import { join } from "node:path";
import { vi } from "vitest";
import { launch } from "./programs.ts";
import { toolsDir } from "./real-ollama.ts";
import { unusedPort } from "./sshd.ts";

export async function startNtfy(): Promise<string> {
  const address = `127.0.0.1:${await unusedPort()}`;
  // Tests poll faster than the default limit on requests allows.
  const flags = ["--listen-http", address, "--visitor-request-limit-burst", "10000"];
  launch(join(toolsDir, "ntfy/bin/ntfy"), ["serve", ...flags]);
  await vi.waitFor(() => fetch(`http://${address}/v1/health`), 30_000);
  return `http://${address}`;
}

/** Returns the texts that a topic holds, oldest first. */
export async function readTopic(topicUrl: string): Promise<string[]> {
  const lines = (await (await fetch(`${topicUrl}/json?poll=1`)).text()).split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line).message);
}
