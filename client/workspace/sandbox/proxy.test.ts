import { once } from "node:events";
import { createServer, get, type IncomingMessage } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { localServer } from "../testing/sandbox.ts";
import { HostProxy } from "./proxy.ts";

test("an allowed host is reached through the machine's own proxy, whose refusal is an error", async () => {
  const site = await localServer("package");
  const upstream = createServer().on("connect", ({ url }, client) => {
    if (url !== "packages.test:80") return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(connect(site.port, "127.0.0.1")).pipe(client);
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("http_proxy", `http://127.0.0.1:${(upstream.address() as AddressInfo).port}`);
  const proxy = new HostProxy(async () => true);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    proxy.close();
    upstream.close();
  });
  const port = await proxy.serve();
  const fetchThrough = async (path: string) => {
    const [reply] = await once(get({ host: "127.0.0.1", port, path, agent: false }), "response");
    return [(reply as IncomingMessage).statusCode, await text(reply)];
  };

  expect(await fetchThrough("http://packages.test/a")).toEqual([200, "package"]);
  expect(await fetchThrough("http://other.test/a")).toEqual([502, expect.stringContaining("proxy refused")]);
  expect(await fetchThrough("/no-host")).toEqual([502, expect.stringContaining("could not connect")]);
});
