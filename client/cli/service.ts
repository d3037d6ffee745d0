// "myai-agent service": has the system keep a worker running.

import { createLink, linkFailure, loadProxy } from "./connect.ts";
import { say } from "./serve.ts";
import {
  findDevices,
  lastingArguments,
  lastServeFile,
  parseServeOptions,
  type ServeOptions,
} from "./serve-options.ts";
import { startLink } from "./serve-pairing.ts";
import { serveWords } from "./serve-words.ts";
import { serviceManager } from "./service-managers.ts";
import { ownCommand } from "./standalone.ts";
import { fileSlot } from "./state.ts";
import { findVerb } from "./verb.ts";
import { write } from "./write.ts";

/** The service finds programs and its way out, and speaks, as the user's shell does. */
const copiedVariables = /^(PATH|SHELL|LANG|LC_ALL|LC_MESSAGES|(HTTPS|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;

export async function run(args: string[]): Promise<void> {
  const { verb, args: rest } = findVerb(args);
  const options = parseServeOptions(rest);
  if (options.help) return write(process.stdout, serveWords.usage);
  if (verb !== "install" && verb !== "uninstall") throw new Error(serveWords.serviceVerb);
  const { SUDO_USER = "root" } = process.env;
  if (process.getuid?.() === 0 && SUDO_USER !== "root") throw new Error(serveWords.sudo);
  const manager = await serviceManager();
  if (verb === "uninstall")
    return say((await manager.uninstall()) ? serveWords.removed : serveWords.notInstalled);

  const command = [...ownCommand(), "serve", ...(await argumentsOfService(options))];
  const variables = Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    value && copiedVariables.test(name) ? [[name, value]] : [],
  );
  const remarks = await manager.install({ command, variables, stateDir: options.stateDir });
  for (const line of [serveWords.installed, ...remarks]) say(line);
}

/** Pairs now, and turns the devices' names into IDs, so that a mistake shows here and not in a log. */
async function argumentsOfService(options: ServeOptions): Promise<string[]> {
  if (options.share.length === 0) {
    const { folders, mode, allow, check, setUp } = options;
    const saysMore = folders.length + allow.length > 0 || mode !== "ask" || check || setUp;
    const last = saysMore ? undefined : await fileSlot(lastServeFile(options.stateDir)).read();
    if (!last) throw new Error(serveWords.nothingToInstall);
    return JSON.parse(last);
  }
  const link = createLink(options.stateDir, (await loadProxy())?.platform, options.name);
  try {
    await startLink(link, options, say);
    const all = await Promise.race([link.deliver("devices.list", {}), linkFailure(link)]);
    const devices = findDevices(options.share, all, say);
    if (devices.length === 0) throw new Error(serveWords.needsShare);
    return lastingArguments(options, devices);
  } finally {
    link.disconnect();
  }
}
