import { afterEach, expect, test, vi } from "vitest";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { readTopic, startNtfy } from "../support/ntfy.ts";
import { dist, launch, makeAgent, startHost } from "../support/programs.ts";
import { startSshd } from "../support/sshd.ts";
import {
  connectedThrough,
  pairedLink,
  patiently,
  tunnelUp,
  withoutDirectRoute,
} from "../support/tunnelled.ts";

afterEach(cleanUp);

/** A host that only a real sshd leads to, with a real ntfy for its rendezvous and notifications. */
async function startBehindSshd(steps: Step[] = []) {
  const [sshd, ntfy, model] = await Promise.all([startSshd(), startNtfy(), startModel(steps)]);
  defer(sshd.stop);
  const settings = `rendezvous = "${ntfy}"\nnotifications = "${ntfy}"\n`;
  const host = await startHost({ model, config: settings + sshd.config, args: await withoutDirectRoute() });
  await tunnelUp(host);

  /** Kills the host and starts it at a new address, which it returns. */
  async function reboot(): Promise<string> {
    const { config } = await sshd.anotherTunnel();
    return tunnelUp(await host.restart({ config: settings + config, port: 0 }, "SIGKILL"));
  }
  return { host, model, url: sshd.url, reboot };
}

test("after the host moves, paired devices find it unaided and a revoked one is told nothing", async () => {
  const { host, model, url, reboot } = await startBehindSshd(["Before.", "After."]);
  const agent = await makeAgent();
  expect(await agent.run("--connect", await host.pair(), "One")).toMatchObject({ stdout: "Before.\n" });
  const revoked = await connectedThrough(await pairedLink(host), url);
  const phone = await pairedLink(host);
  const { rendezvous = "" } = await connectedThrough(phone, url);
  await vi.waitFor(async () => expect(await readTopic(rendezvous)).toHaveLength(1), patiently);
  await host.run("devices", "revoke", revoked.device.id);
  const lastHeard = await readTopic(revoked.rendezvous ?? "");

  const newUrl = await reboot();

  await connectedThrough(phone, newUrl);
  expect(await agent.run("--continue", "Two")).toMatchObject({ code: 0, stdout: "After.\n" });
  expect(model.requests[1].messages.map((message) => message.content)).toContain("Before.");
  expect(await readTopic(revoked.rendezvous ?? "")).toEqual(lastHeard);
  for (const record of await readTopic(rendezvous)) {
    expect(Buffer.from(record, "base64url").toString("latin1")).not.toContain("127.0.0.1");
  }
});

test("an SSH tunnel does not serve the page", async () => {
  const { host, url } = await startBehindSshd();
  expect((await fetch(`${host.url}/router.html`)).status).toBe(200);
  expect((await fetch(`${url}/router.html`)).status).toBe(404);
  expect(await host.pair()).not.toContain(url);
});

test("a phone that asked is notified, without content, while the laptop is connected", async () => {
  const { host, url } = await startBehindSshd([call("run_command", { command: "echo private" })]);
  const phone = await pairedLink(host);
  await connectedThrough(phone, url);
  const { url: topic = "" } = await phone.request("notifications.set", { on: true });
  phone.disconnect();
  const agent = await makeAgent();
  await agent.run("--connect", await host.pair());

  // On a terminal, which script(1) provides, myai-agent waits for the approval.
  const command = `'${dist("myai-agent")}' --state-dir '${agent.stateDir}' Go`;
  launch("script", ["-qc", command, "/dev/null"], { cwd: agent.workspace });

  const notified = async () =>
    expect(await readTopic(topic)).toEqual(["The agent is waiting for your answer."]);
  await vi.waitFor(notified, patiently);
});

test("with no network, each default tunnel says why it is down and a loopback string works", async () => {
  const [state, agentState] = [await tempDir(), await tempDir()];
  const isolated = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin" };
  const host = launch("unshare", [...isolated, dist("myai-relay"), "--state-dir", state], { env });
  const beside = ["--target", String(host.child.pid), "--user", "--net", "--preserve-credentials"];
  const run = (program: string, ...args: string[]) =>
    launch("nsenter", [...beside, dist(program), ...args]).exited;

  await host.printed(/cloudflared +down +.*(cannot be downloaded|Cannot reach Cloudflare)/);
  await host.printed(/serveo +down +Cannot reach serveo\.net/);
  await host.printed(/localhost\.run +down +Cannot reach localhost\.run/);

  const { link } = JSON.parse((await run("myai-relay", "pair", "--json", "--state-dir", state)).stdout);
  expect(link).toContain("http://127.0.0.1:8765/router.html#");
  expect(await run("myai-agent", "--state-dir", agentState, "--connect", link)).toMatchObject({ code: 0 });
  expect(await host.stop()).toMatchObject({ code: 0 });
});
