import { Link } from "@myai-relay/client/link/link.ts";
import { nodePlatform } from "@myai-relay/client/link/node.ts";
import { defer } from "./cleanup.ts";

/** A device in this process, which forgets its pairing when the test ends. */
export function makeLink(deviceName: string, credentials?: string): Link {
  let stored = credentials;
  const write = async (text: string) => {
    stored = text;
  };
  const link = new Link({
    platform: nodePlatform,
    deviceName,
    credentials: { read: async () => stored, write },
  });
  defer(() => link.disconnect());
  return link;
}
