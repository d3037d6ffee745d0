import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";
import { pairedLink, patiently, tunnelUp } from "../support/tunnelled.ts";

afterEach(cleanUp);

async function startBehindCloudflared() {
  const path = join(import.meta.dirname, "../support/cloudflared.mjs");
  const host = await startHost({
    model: await startModel(),
    tunnels: "cloudflared",
    config: `rendezvous = "off"\nnotifications = "off"\n[tunnel]\nprobe_seconds = 1\ncloudflared.path = ${JSON.stringify(path)}\n`,
  });
  const url = await tunnelUp(host);
  const pid = Number(await readFile(join(host.stateDir, "tunnels/cloudflared.yml.pid"), "utf8"));
  return { host, url, pid };
}

test("a tunnel whose name has died is restarted, and everyone learns the new name", async () => {
  const { host, url, pid } = await startBehindCloudflared();
  expect(await host.pair()).toContain(`${url}/router.html#`);
  expect((await fetch(`${url}/router.html`)).status).toBe(200);
  const link = await pairedLink(host);
  const announced: string[][] = [];
  link.on("routes", ({ routes }) => announced.push(routes.map((route) => route.url)));

  process.kill(pid, "SIGUSR2");

  const [, next] = await host.process.printed(/down +The tunnel's address does not reach.* up +(\S+)\n/s);
  expect(await host.pair()).toContain(`${next}/router.html#`);
  expect((await host.json("status")).tunnels).toMatchObject([{ state: "up", url: next }]);
  await vi.waitFor(() => expect(announced).toEqual([[host.url], [host.url, next]]), patiently);
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test.each(["SIGTERM", "SIGKILL"] as const)(
  "cloudflared does not outlive a host ended by %s",
  async (signal) => {
    const { host, url } = await startBehindCloudflared();

    const { code } = await host.process.stop(signal);

    expect(code).toBe(signal === "SIGTERM" ? 0 : null);
    // A survivor would accept the connection, and then find no host behind it.
    const refused = { cause: { code: "ECONNREFUSED" } };
    await vi.waitFor(() => expect(fetch(url)).rejects.toMatchObject(refused), patiently);
  },
);
