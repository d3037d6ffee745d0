// Who may use the endpoint. A web page can send to any loopback port, and can give a name of its own to 127.0.0.1.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { attempt } from "../workspace/errors.ts";
import { endpointProblem } from "./problems.ts";

/** Desktop programs that are built on a browser. No web page has such an origin. */
const programSchemes = ["app:", "tauri:", "vscode-file:", "vscode-webview:"];
/** What a container calls its machine. Nobody can register a name under .internal. */
const containerNames = ["host.docker.internal", "host.containers.internal"];

/** Takes a name or an address, the latter with or without brackets. */
export function isLoopback(host: string): boolean {
  return /^(localhost|.+\.localhost|127(\.\d+){3}|\[?::1\]?)$/i.test(host);
}

export class Guard {
  /** `exposedAs` is the name or the address that the endpoint listens on, if that is beyond loopback. */
  constructor(
    private readonly key?: string,
    private readonly exposedAs?: string,
  ) {}

  /** Throws for a foreign Host or Origin. */
  checkCaller({ host = "", origin }: IncomingHttpHeaders): void {
    if (!this.isOwnName(/^(\[[^\]]+\]|[^:]+)(:\d+)?$/.exec(host)?.[1]?.toLowerCase() ?? ""))
      throw endpointProblem("foreign_host", { host: host.slice(0, 100) });
    if (origin !== undefined && !isLocalOrigin(origin))
      throw endpointProblem("foreign_origin", { origin: origin.slice(0, 100) });
  }

  /** OpenAI's clients send a key as a bearer token, and Anthropic's in a header of their own. */
  checkKey({ authorization = "", "x-api-key": apiKey = "" }: IncomingHttpHeaders): void {
    const { key } = this;
    const given = [authorization.replace(/^bearer +/i, ""), String(apiKey)];
    if (key !== undefined && !given.some((text) => timingSafeEqual(digest(text), digest(key))))
      throw endpointProblem("key_wrong");
  }

  private isOwnName(name: string): boolean {
    if (isLoopback(name) || containerNames.includes(name)) return true;
    if (this.exposedAs === undefined) return false;
    const names = [this.exposedAs, hostname(), `${hostname()}.local`].map((own) => own.toLowerCase());
    return names.includes(name) || isIP(name.replace(/^\[|\]$/g, "")) !== 0;
  }
}

function isLocalOrigin(origin: string): boolean {
  const url = attempt(() => new URL(origin));
  if (!url) return false;
  return (
    programSchemes.includes(url.protocol) || (/^https?:$/.test(url.protocol) && isLoopback(url.hostname))
  );
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
