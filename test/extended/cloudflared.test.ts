// The real cloudflared, in a network that has only loopback, against the stand-in for Cloudflare in testdata/edge.go.

import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterEach, beforeAll, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { dist, launch } from "../support/programs.ts";
import { toolsDir } from "../support/real-ollama.ts";

const installed = (name: string) => join(toolsDir, "cloudflared", name);

beforeAll(async () => {
  const source = fileURLToPath(new URL("testdata/edge.go", import.meta.url));
  await promisify(execFile)("go", ["build", "-o", installed("edge"), source], {
    cwd: installed("source"),
    env: { ...process.env, CGO_ENABLED: "0" },
  });
});
afterEach(cleanUp);

interface Setting {
  edgeEnv?: Record<string, string>;
  /** Changes the flags that lead cloudflared to the stand-in. */
  redirect?: (flags: string) => string;
  config?: string;
}

async function start({ edgeEnv, redirect = (flags) => flags, config = "" }: Setting = {}) {
  const home = await tempDir({
    // The user's own configuration, which must have no effect.
    ".cloudflared/config.yml": "ingress:\n  - service: http_status:418\n",
    token: "not a token\n",
  });
  const [certificate, wrapper, log] = [join(home, "ca.pem"), join(home, "cloudflared"), join(home, "log")];
  const isolated = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
  const edge = launch("unshare", [...isolated, installed("edge"), certificate], { env: edgeEnv });
  const [, flags = ""] = await edge.printed(/flags: (.*)\n/);
  const beside = ["--target", String(edge.child.pid), "--user", "--net", "--preserve-credentials"];
  const env = {
    HOME: home,
    SSL_CERT_FILE: certificate,
    NODE_EXTRA_CA_CERTS: certificate,
    TUNNEL_NAME: "other",
  };
  const inside = (...argv: string[]) => launch("nsenter", [...beside, ...argv], { cwd: home, env });

  const script = `shift; echo $$ > '${home}/pid'; exec '${installed("cloudflared")}' tunnel ${redirect(flags)} --logfile '${log}' "$@"`;
  await writeFile(wrapper, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  await writeFile(
    join(home, "config.toml"),
    `rendezvous = "off"\nnotifications = "off"\n[tunnel.cloudflared]\npath = "${wrapper}"\n${config}`,
  );
  const relay = (...args: string[]) => inside(dist("myai-relay"), "--state-dir", home, ...args);
  const host = relay("--tunnels", "cloudflared", "--listen", "127.0.0.1:0");
  const get = async (url: string) =>
    (await inside("curl", "--silent", "--noproxy", "*", "--cacert", certificate, url).exited).stdout;
  return { home, host, relay, inside, get, read: (name: string) => readFile(join(home, name), "utf8") };
}

test("where UDP is dropped, the tunnel comes up, and carries the page and a device", async () => {
  const { home, host, relay, inside, get, read } = await start();
  const [, url = ""] = await host.printed(/cloudflared +(?:up +(\S+)|down.*)\n/);
  expect(url, host.stdout).toMatch(/^https:/);
  expect(await read("log")).not.toMatch(/Failed to dial/i);
  expect(await get(`${url}/router.html`)).toContain("<title>");

  const metrics = /Starting metrics server on (127\.0\.0\.1:\d+)/.exec(await read("log"))?.[1];
  expect(JSON.parse(await get(`http://${metrics}/ready`))).toMatchObject({ readyConnections: 1 });
  expect(url).toContain(JSON.parse(await get(`http://${metrics}/quicktunnel`)).hostname);

  const { link } = JSON.parse((await relay("pair", "--json").exited).stdout);
  expect(link).toContain(`${url}/router.html#`);
  const agent = (...args: string[]) =>
    inside(dist("myai-agent"), "--state-dir", join(home, "agent"), ...args).exited;
  expect(await agent("--connect", link)).toMatchObject({ code: 0 });
  // A device away from home has only the tunnel.
  const stored = JSON.parse(await read("agent/credentials.json"));
  stored.pairing.routes = [{ url, kind: "tunnel" }];
  await writeFile(join(home, "agent/credentials.json"), JSON.stringify(stored));
  expect(await agent("/list")).toMatchObject({ code: 0 });

  const pid = (await read("pid")).trim();
  await host.stop("SIGKILL");
  const status = () => readFile(`/proc/${pid}/status`, "utf8").catch(() => "zombie");
  await eventually(status).toContain("zombie");
});

test("Cloudflare's refusal to create a tunnel is recognised", async () => {
  const { host } = await start({ edgeEnv: { REFUSE: "1" } });
  expect((await host.printed(/cloudflared +down +(.*)\n/))[1]).toContain(
    "Cloudflare is refusing new tunnels",
  );
});

test.each(["--quick-service", "--edge"])(
  "with nothing at %s, Cloudflare is said to be out of reach",
  async (flag) => {
    const { host } = await start({
      redirect: (flags) => flags.replace(new RegExp(`(${flag} \\S+):\\d+`), "$1:1"),
    });
    expect((await host.printed(/cloudflared +down +(.*)\n/))[1]).toContain("Cannot reach Cloudflare");
  },
);

test("a named tunnel's flags are accepted, and a bad token is named", async () => {
  const { host } = await start({ config: 'url = "https://127.0.0.1:1"\ntoken_file = "token"\n' });
  expect((await host.printed(/cloudflared +(?:down|stopped) +(.*)\n/))[1]).toContain("token is not valid");
});
