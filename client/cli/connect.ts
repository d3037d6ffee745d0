import { hostname } from "node:os";
import { join } from "node:path";
import type { Slot } from "../link/credentials.ts";
import { Link } from "../link/link.ts";
import { wakeOnSystemChanges } from "../link/network.ts";
import { nodePlatform } from "../link/node.ts";
import { ProblemError } from "../link/problems.ts";
import type { Proxied } from "./proxy.ts";
import { fileSlot } from "./state.ts";
import { cliWords } from "./words.ts";

/** How long a host that cannot be reached is waited for: at the start, and once there is a turn to lose. */
const firstContactMillis = 2000;
const reconnectMillis = 120_000;

export async function loadProxy(): Promise<Proxied | undefined> {
  const isSet = Object.entries(process.env).some(
    ([name, value]) => /^(https|all)_proxy$/i.test(name) && value,
  );
  return isSet ? new (await import("./proxy.ts")).Proxied() : undefined;
}

export function createLink(
  stateDir: string,
  platform = nodePlatform,
  deviceName = `myai-agent on ${hostname()}`,
): Link {
  const credentials = credentialsSlot(join(stateDir, "credentials.json"));
  const link = new Link({ platform, credentials, deviceName });
  wakeOnSystemChanges(link);
  return link;
}

function credentialsSlot(path: string): Slot {
  const { read, write } = fileSlot(path);
  const readChecked = async () => {
    const text = await read();
    try {
      if (text) JSON.parse(text);
    } catch {
      // The parser's own message would quote the file, which holds the device's key.
      throw new Error(cliWords.damagedCredentials(path));
    }
    return text;
  };
  return { read: readChecked, write };
}

/** Rejects, with the cause, once there is no point in waiting for the link. It never resolves. */
export function linkFailure(link: Link): Promise<never> {
  return new Promise((_, reject) => {
    let patienceMillis = firstContactMillis;
    let timer: ReturnType<typeof setTimeout> | undefined;
    link.onState((state) => {
      if (state.kind === "connected") {
        clearTimeout(timer);
        timer = undefined;
        patienceMillis = reconnectMillis;
      } else if (state.kind === "offline") {
        timer ??= setTimeout(() => reject(new ProblemError(state.problem)), patienceMillis);
      } else if (state.kind === "refused") {
        reject(new ProblemError(state.problem));
      } else if (state.kind === "unpaired") {
        reject(new Error(cliWords.notPaired));
      }
    });
  });
}
