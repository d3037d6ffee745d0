import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Pairing } from "../link/credentials.ts";
import { Link } from "../link/link.ts";
import { nodePlatform } from "../link/node.ts";
import { attempt } from "../workspace/errors.ts";
import { linkFailure } from "./connect.ts";
import type { ServeOptions } from "./serve-options.ts";
import { serveWords } from "./serve-words.ts";

/** X25519's base point, which makes a public key of a secret one. */
const basePoint = Uint8Array.from({ length: 32 }, (_, index) => (index === 0 ? 9 : 0));

/** Starts the link. A device that is not paired pairs with the host on its own machine. */
export async function startLink(
  link: Link,
  options: ServeOptions,
  say: (line: string) => void,
): Promise<void> {
  if (options.connect !== undefined) return link.pair(options.connect);
  await link.start();
  if (link.state.kind !== "unpaired") return;
  await link.pair(await inviteFromHostHere(options.hostStateDir));
  say(serveWords.paired(options.name));
}

/** Asks as "myai-relay pair" does: whoever can read the host's state folder is its admin. The admin's key is not kept. */
async function inviteFromHostHere(hostStateDir: string): Promise<string> {
  const read = (name: string) => readFileSync(join(hostStateDir, name), "utf8").trim();
  const key = (name: string) => Buffer.from(read(name), "hex");
  const pairing = attempt(
    (): Pairing => ({
      hostKey: Buffer.from(nodePlatform.x25519(key("host.key"), basePoint)).toString("base64url"),
      secretKey: key("admin.key").toString("base64url"),
      routes: [{ url: read("host.address"), kind: "direct" }],
      routesAt: 0,
    }),
  );
  if (!pairing) throw new Error(serveWords.noHostHere);
  const credentials = { read: async () => JSON.stringify({ seed: "", pairing }), write: async () => {} };
  const admin = new Link({ platform: nodePlatform, credentials, deviceName: "" });
  try {
    const failure = linkFailure(admin);
    await admin.start();
    return (await Promise.race([admin.deliver("invite", {}), failure])).link;
  } finally {
    admin.disconnect();
  }
}
