// The sandbox on Linux. One bubblewrap holds a conversation's network, in which socat leads to the proxy.
// Each command enters that network with nsenter, and gets its own files and processes from a second bubblewrap.
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { SandboxLack } from "../../link/protocol.gen.ts";
import { findProgram } from "../shell/launch.ts";
import { CacheSet } from "./caches.ts";
import { type Helper, startHelper } from "./helper.ts";
import { mountArguments } from "./mounts.ts";
import { Ports, proxyPort, socatOptions } from "./ports.ts";
import type { Enclosure, EnclosureOptions, OpenEnclosure } from "./view.ts";

interface Programs {
  bwrap: string;
  socat: string;
  nsenter: string;
}

const isolation = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"];

/**
 * Inside another sandbox, Linux may refuse a new /proc. The old one then shows the names of the machine's
 * processes, but not their memory, environment or files, which belong to another user namespace.
 */
const procChoices = [
  ["--proc", "/proc"],
  ["--ro-bind", "/proc", "/proc"],
];

const probes = new Map<string, Promise<string[] | undefined>>();

/** Finds out by trying, once for each set of programs. */
export async function findBubblewrap(): Promise<OpenEnclosure | SandboxLack> {
  const [bwrap, socat, nsenter] = ["bwrap", "socat", "nsenter"].map(findProgram);
  if (!bwrap || !socat || !nsenter) return "programs";
  const programs = { bwrap, socat, nsenter };
  const key = JSON.stringify(programs);
  if (!probes.has(key)) probes.set(key, probe(programs));
  const proc = await probes.get(key);
  return proc ? (options) => open(programs, proc, options) : "permission";
}

/** Returns the arguments that give a command its /proc, or nothing if no sandbox starts. */
async function probe(programs: Programs): Promise<string[] | undefined> {
  const holder = await hold(programs, [], "/").catch(() => undefined);
  if (!holder) return undefined;
  try {
    for (const proc of procChoices) {
      const files = ["--ro-bind", "/", "/", "--dev", "/dev", ...proc];
      const args = [
        ...entering(holder, "--mount"),
        programs.bwrap,
        ...isolation,
        ...files,
        "/bin/sh",
        "-c",
        ":",
      ];
      if (await promisify(execFile)(programs.nsenter, args, { env: {} }).catch(() => false)) return proc;
    }
    return undefined;
  } finally {
    await holder.stop();
  }
}

/** No --dev here: with it, bubblewrap would put the network in a user namespace that cannot be entered. */
function hold({ bwrap, socat }: Programs, mounts: string[], scratch: string): Promise<Helper> {
  const namespaces = ["--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "--info-fd", "4"];
  const relay = [`TCP-LISTEN:${proxyPort},bind=127.0.0.1,fork,backlog=128`, "UNIX-CONNECT:proxy"];
  const argv = [bwrap, ...namespaces, ...mounts, socat, "-d", "-d", ...socatOptions, ...relay];
  return startHelper(["/bin/sh", "-c", 'exec "$@" 4>&1', "sh", ...argv], scratch);
}

const pidOf = ({ greeting }: Helper) => Number(/"child-pid": (\d+)/.exec(greeting)?.[1]);

function entering(holder: Helper, ...more: string[]): string[] {
  return ["--target", String(pidOf(holder)), "--user", "--net", "--preserve-credentials", ...more];
}

async function open(programs: Programs, proc: string[], options: EnclosureOptions): Promise<Enclosure> {
  const { scratch, store, serveProxy } = options;
  const { bwrap, socat, nsenter } = programs;
  mkdirSync(join(scratch, "tmp"));
  await serveProxy(join(scratch, "proxy"));
  const caches = await CacheSet.take(store);
  // Overlays need bubblewrap 0.11, and a state folder that is not itself on one.
  const start = async (layered: boolean) => hold(programs, caches.prepare(layered), scratch);
  const holder = await start(true)
    .catch(() => start(false))
    .catch((error) => {
      caches.release();
      throw error;
    });
  const ports = new Ports(pidOf(holder), [nsenter, ...entering(holder), socat]);
  return {
    get alive() {
      return holder.alive;
    },
    wrap(view, environment) {
      const mounts = mountArguments(view, { scratch, caches: caches.places });
      const files = [...mounts, "--dev", "/dev", ...proc, "--remount-ro", "/"];
      // The loader's variables may name the workspace, so they must not reach the programs that run outside.
      const inside = Object.entries(environment).filter(([name]) => name.startsWith("LD_"));
      const outside = Object.entries(environment).filter(([name]) => !name.startsWith("LD_"));
      const variables = inside.flatMap(([name, value = ""]) => ["--setenv", name, value]);
      const start = [nsenter, ...entering(holder, "--mount"), bwrap, ...isolation, ...files, ...variables];
      return {
        environment: {
          ...Object.fromEntries(outside),
          ...proxyVariables(),
          TMPDIR: "/tmp",
          TMP: undefined,
          TEMP: undefined,
        },
        around: (argv, cwd) => [...start, "--chdir", cwd, "--", ...argv],
      };
    },
    admitPorts: (wanted) => ports.admit(wanted),
    publishPorts: async () => (holder.alive ? ports.publish() : new Map()),
    async close() {
      await Promise.all([ports.close(), holder.stop()]);
      caches.release();
    },
  };
}

function proxyVariables(): NodeJS.ProcessEnv {
  const [proxy, direct] = [`http://127.0.0.1:${proxyPort}`, "localhost,127.0.0.1,::1,0.0.0.0"];
  return {
    ...{ http_proxy: proxy, https_proxy: proxy, no_proxy: direct },
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: direct, NODE_USE_ENV_PROXY: "1" },
  };
}
