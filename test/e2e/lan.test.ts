// --lan, in a network namespace whose only adapter is loopback, with a private address added.

import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { dist, launch } from "../support/programs.ts";

afterEach(cleanUp);

test("--lan advertises the machine's private address, and a device pairs through it", async () => {
  const [hostState, agentState, workspace] = [await tempDir(), await tempDir(), await tempDir()];
  const serve = `ip link set lo up && ip address add 192.168.7.2/24 dev lo && exec "$1" --state-dir "$2" --tunnels none --lan`;
  const host = launch("unshare", [
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    serve,
    "sh",
    dist("myai-relay"),
    hostState,
  ]);
  await host.printed(/listening/);
  const namespace = ["--target", `${host.child.pid}`, "--user", "--net", "--preserve-credentials"];
  const inside = (program: string, ...args: string[]) =>
    launch("nsenter", [...namespace, dist(program), ...args], { cwd: workspace }).exited;

  const { link } = JSON.parse(
    (await inside("myai-relay", "pair", "--json", "--state-dir", hostState)).stdout,
  );
  expect(link).toMatch(/^http:\/\/192\.168\.7\.2:8765\/router\.html#d=/);
  expect(await inside("myai-agent", "--state-dir", agentState, "--connect", link)).toMatchObject({ code: 0 });
  await host.printed(/Paired "myai-agent/);
});
