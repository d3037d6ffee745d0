// myai-agent behind HTTPS_PROXY. The host is behind TLS on loopback, as it would be behind a tunnel.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, connect, type Server } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import { afterEach, expect, test } from "vitest";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { startModel } from "../support/model.ts";
import { dist, launch, makeAgent, startHost } from "../support/programs.ts";

afterEach(cleanUp);

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => void server.close());
  return `localhost:${(server.address() as AddressInfo).port}`;
}

function joinTo(client: Duplex, port: number): void {
  const server = connect(port, "127.0.0.1").on("error", () => client.destroy());
  client.on("error", () => server.destroy());
  client.pipe(server).pipe(client);
}

async function makeCertificate() {
  const folder = await tempDir();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test
    -addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem`;
  execFileSync("openssl", request.split(/\s+/), { cwd: folder, stdio: "pipe" });
  const path = join(folder, "cert.pem");
  return { path, cert: await readFile(path), key: await readFile(join(folder, "key.pem")) };
}

/** It wants the password "p@ss", and lists the addresses that it was asked for. */
async function startHttpProxy() {
  const asked: string[] = [];
  const server = createHttpServer().on("connect", ({ url = "", headers }, client) => {
    asked.push(url);
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) {
      client.on("error", () => {}).end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
      return;
    }
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    joinTo(client, Number(url.split(":")[1]));
  });
  return { asked, address: await listen(server) };
}

async function start() {
  const [certificate, proxy, model] = [await makeCertificate(), await startHttpProxy(), await startModel()];
  model.otherwise = "Hello.";
  const address = await listen(createTlsServer(certificate, (client) => joinTo(client, host.port)));
  const host = await startHost({ model, args: ["--advertise", `https://${address}`] });
  const agent = await makeAgent();
  const run = (settings: Record<string, string>, ...args: string[]) => {
    const env = {
      NODE_EXTRA_CA_CERTS: certificate.path,
      https_proxy: "",
      no_proxy: "",
      NO_PROXY: "",
      ...settings,
    };
    return launch(dist("myai-agent"), ["--state-dir", agent.stateDir, ...args], { cwd: agent.workspace, env })
      .exited;
  };
  return { certificate, proxy, host, address, agent, run, HTTPS_PROXY: `http://me:p%40ss@${proxy.address}` };
}

test("it pairs and talks through the proxy, with or without a scheme, unless NO_PROXY names the host", async () => {
  const { proxy, host, address, run, HTTPS_PROXY } = await start();
  expect((await run({ HTTPS_PROXY }, "--connect", await host.pair(), "hi")).stdout).toBe("Hello.\n");
  expect((await run({ HTTPS_PROXY: HTTPS_PROXY.replace("http://", "") }, "hi")).stdout).toBe("Hello.\n");
  expect(proxy.asked).toEqual([address, address]);

  expect((await run({ HTTPS_PROXY, NO_PROXY: "a.test, localhost" }, "hi")).stdout).toBe("Hello.\n");
  expect(proxy.asked).toHaveLength(2);
});

test("a proxy's refusal is named, and its password is not", async () => {
  const { proxy, host, run } = await start();
  const { code, stderr } = await run(
    { HTTPS_PROXY: `http://me:wrong@${proxy.address}` },
    "--connect",
    await host.pair(),
  );
  expect(stderr).toContain(`The proxy at ${proxy.address} answered 407: check HTTPS_PROXY and NO_PROXY.`);
  expect(stderr).not.toContain("wrong");
  expect(code).toBe(1);
});

test("the rendezvous is asked through the proxy too", async () => {
  const { certificate, proxy, host, agent, run, HTTPS_PROXY } = await start();
  await run({ HTTPS_PROXY }, "--connect", await host.pair());
  await host.process.stop();
  const topics: string[] = [];
  const rendezvous = await listen(
    createHttpsServer(certificate, ({ url = "" }, response) => {
      topics.push(url);
      response.end();
    }),
  );
  const path = join(agent.stateDir, "credentials.json");
  const stored = JSON.parse(await readFile(path, "utf8"));
  stored.pairing.rendezvous = `https://${rendezvous}/topic`;
  await writeFile(path, JSON.stringify(stored));

  expect((await run({ HTTPS_PROXY }, "hi")).stderr).toContain("cannot be reached");
  expect(topics).toEqual(["/topic/json?poll=1"]);
  expect(proxy.asked).toContain(rendezvous);
});
