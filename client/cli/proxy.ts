// Loaded only where the environment names a proxy.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { Readable } from "node:stream";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";
import { nodePlatform, openSocket } from "../link/node.ts";
import type { Platform } from "../link/platform.ts";
import { attempt } from "../workspace/errors.ts";
import { cliWords } from "./words.ts";

/** Reaches HTTPS addresses as HTTPS_PROXY and NO_PROXY say. Plain HTTP is for the local network, and goes direct. */
export class Proxied {
  /** One sentence on the part that the proxy played, for when the host cannot be reached. */
  advice = "";

  readonly platform: Platform = {
    ...nodePlatform,
    openSocket: (url, subprotocol, events) =>
      openSocket(url, subprotocol, events, this.agentFor(url.replace(/^ws/, "http"))),
    fetch: (url, options) => this.fetch(url, options),
  };

  /** Node's own fetch takes no agent. */
  private async fetch(url: string, options: RequestInit): Promise<Response> {
    const agent = this.agentFor(url);
    if (!agent) return fetch(url, options);
    const request = get(url, { agent, signal: options.signal ?? undefined }).on("error", () => {});
    const [response] = (await once(request, "response")) as [IncomingMessage];
    return new Response(Readable.toWeb(response) as ReadableStream);
  }

  private agentFor(url: string): HttpsProxyAgent<string> | undefined {
    const named = url.startsWith("https:") ? getProxyForUrl(url) : "";
    if (!named) return undefined;
    // Where the setting has no scheme the library adds https://, but curl and Go take it for http://.
    const address = Object.values(process.env).includes(named) ? named : named.replace(/^https/, "http");
    const proxy = /^https?:/.test(address) ? attempt(() => new URL(address)) : undefined;
    if (!proxy) {
      this.advice = cliWords.proxyPassedOver;
      return undefined;
    }
    // The address may hold a password, so only its host is shown.
    this.advice ||= cliWords.proxyUsed(proxy.host);
    const agent = new HttpsProxyAgent<string>(proxy);
    agent.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      if (statusCode !== 200) this.advice = cliWords.proxyAnswered(proxy.host, statusCode);
    });
    return agent;
  }
}
