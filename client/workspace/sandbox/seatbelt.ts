// The sandbox on macOS. sandbox-runtime writes the Seatbelt profile; the proxy and the view are the same as on Linux.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import type { SandboxLack } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import { quoteWord } from "../shell/launch.ts";
import { describeCaches, realHome } from "./machine.ts";
import type { Enclosure, EnclosureOptions, OpenEnclosure } from "./view.ts";

/** Seatbelt starts from a readable disk, so the places that hold people's files are closed. */
const closedFolders = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/root"];

/** Seatbelt cannot mount a private folder in a cache's place, so programs are told where it is. */
const cacheVariables = ["XDG_CACHE_HOME", "npm_config_cache", "GOCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR"];

let works: Promise<unknown> | undefined;

export async function findSeatbelt(): Promise<OpenEnclosure | SandboxLack> {
  const line = wrapCommandWithSandboxMacOS({
    command: "true",
    needsNetworkRestriction: true,
    readConfig: undefined,
    writeConfig: { allowOnly: [], denyWithinAllow: [] },
  });
  works ??= promisify(execFile)("/bin/sh", ["-c", line]).catch(() => false);
  return (await works) ? openSeatbelt : "permission";
}

export async function openSeatbelt({ scratch, store, serveProxy }: EnclosureOptions): Promise<Enclosure> {
  const httpProxyPort = await serveProxy();
  const temporary = join(scratch, "tmp");
  for (const folder of [temporary, store]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const packages = describeCaches().flatMap(({ path, shares }) => (shares === "packages" ? path : []));
  const caches = Object.fromEntries(cacheVariables.map((name) => [name, join(store, name)]));
  return {
    alive: true,
    wrap({ readable, writable, readOnly, hidden, copies }, environment) {
      const textOf = (path: string) => attempt(() => readFileSync(path, "utf8"));
      const clean = [...copies].flatMap(([path, copy]) => (textOf(path) === textOf(copy) ? path : []));
      const around = (argv: string[]) => [
        "/bin/sh",
        "-c",
        `exec ${wrapCommandWithSandboxMacOS({
          // The library sets TMPDIR to a folder of its own.
          command: `TMPDIR=${quoteWord(temporary)} exec ${argv.map(quoteWord).join(" ")}`,
          binShell: "/bin/sh",
          needsNetworkRestriction: true,
          httpProxyPort,
          allowLocalBinding: true,
          allowUnixSockets: [temporary],
          allowPty: true,
          readConfig: {
            denyOnly: [...closedFolders, realHome()],
            allowWithinDeny: [...readable, ...writable, ...packages, ...clean, scratch, store],
          },
          degradeToDenyPaths: hidden,
          writeConfig: {
            allowOnly: ["/dev", ...writable, temporary, store],
            denyWithinAllow: [...readOnly, ...hidden],
          },
        })}`,
      ];
      const GIT_CONFIG_GLOBAL = copies.get(join(realHome(), ".gitconfig"));
      return { environment: { ...environment, ...caches, GIT_CONFIG_GLOBAL }, around };
    },
    // There is one loopback for the whole machine.
    admitPorts: async () => {},
    publishPorts: async () => new Map(),
    close: async () => {},
  };
}
