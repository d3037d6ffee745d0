import { sha256 } from "@noble/hashes/sha2.js";
import { fromBase64Url } from "./bytes.ts";
import { linkProblem } from "./problems.ts";
import type { Route, RouteKind } from "./protocol.gen.ts";

/** What a connection string holds. docs/protocol.md has the layout. */
export interface Invite {
  hostKey: Uint8Array;
  secret: Uint8Array;
  routes: Route[];
}

const formatVersion = 1;
const checksumBytes = 3;
const httpsFlag = 0x80;
const routeKinds: RouteKind[] = ["direct", "tunnel", "revealing"];

/** What terminals, mail programs and messengers put around a long line, or inside it. */
const wrapping = /[\s\p{Cf}\p{Pi}\p{Pf}"'`<>\\]/gu;

/** Reads a connection string as people paste it. Text before and after it is ignored. */
export function parseInvite(pasted: string): Invite {
  const encoded = /#d=([\w-]{0,4096})/.exec(pasted.replace(wrapping, ""))?.[1];
  if (encoded === undefined) throw linkProblem("not_a_link");
  const bytes = fromBase64Url(encoded.slice(0, encoded.length - (encoded.length % 4)));

  let position = 0;
  const take = (count: number) => {
    if (position + count > bytes.length) throw linkProblem("link_cut_short");
    position += count;
    return bytes.slice(position - count, position);
  };
  const takeByte = () => take(1)[0] as number;

  if (takeByte() !== formatVersion) throw linkProblem("link_damaged");
  const hostKey = take(32);
  const secret = take(16);
  const routes = Array.from({ length: takeByte() }, (): Route => {
    const flags = takeByte();
    const address = new TextDecoder().decode(take(takeByte()));
    return {
      url: `${flags & httpsFlag ? "https" : "http"}://${address}`,
      kind: routeKinds[flags & ~httpsFlag] ?? "tunnel",
    };
  });
  const expected = sha256(bytes.subarray(0, position));
  if (take(checksumBytes).some((byte, index) => byte !== expected[index])) throw linkProblem("link_damaged");
  return { hostKey, secret, routes };
}
