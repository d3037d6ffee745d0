/** For tests in which a tunnel is the only way to the host. */

import { join } from "node:path";
import { fileSlot } from "@myai-relay/client/cli/state.ts";
import { Link } from "@myai-relay/client/link/link.ts";
import { nodePlatform } from "@myai-relay/client/link/node.ts";
import { vi } from "vitest";
import { defer, tempDir } from "./cleanup.ts";
import type { Host } from "./programs.ts";
import { unusedPort } from "./sshd.ts";

export const patiently = { timeout: 40_000, interval: 100 };

/** Flags that leave the host no direct address that works. */
export async function withoutDirectRoute(): Promise<string[]> {
  return ["--advertise", `http://127.0.0.1:${await unusedPort()}`];
}

/** Resolves with the address of the host's first tunnel, once that is up. */
export async function tunnelUp(host: Host): Promise<string> {
  return (await host.process.printed(/ up +(http\S+)\n/))[1];
}

export async function pairedLink(host: Host): Promise<Link> {
  const credentials = fileSlot(join(await tempDir(), "credentials.json"));
  const link = new Link({ platform: nodePlatform, credentials, deviceName: "phone" });
  defer(() => link.disconnect());
  await link.pair(await host.pair());
  return link;
}

/** Resolves with the host's welcome once the link is connected through `url`. */
export function connectedThrough(link: Link, url: string) {
  return vi.waitFor(() => {
    const { state } = link;
    if (state.kind === "connected" && state.route.url === url) return state.welcome;
    throw new Error(`The link is not connected through ${url}: ${JSON.stringify(state)}`);
  }, patiently);
}
