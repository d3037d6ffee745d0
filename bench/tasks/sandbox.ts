/** Runs agents, and the code that they wrote, where only the project can be changed and only loopback reached. */

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { launch } from "../../test/support/programs.ts";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { SUITE_DIR } from "./task.ts";

/** Paths and addresses inside the sandbox. They never vary, so neither do the requests that name them. */
export const INSIDE = {
  project: "/tmp/project",
  home: "/tmp/home",
  build: "/tmp/build",
  shared: "/tmp/shared",
  modelPort: 8080,
};

/** Ends a process that loops forever. It counts processor time, so a busy machine cannot trip it. */
const LIMITS = ["--cpu=120", `--data=${4 * 2 ** 30}`];

const GO_CACHE = join(toolsDir, "tasks", "go-cache");

const output = (command: string, ...args: string[]) =>
  execFileSync(command, args, { encoding: "utf8" }).trim();

/** The real programs come first, because a version manager's shims need the user's home folder. */
const PATH = [
  dirname(output("python3", "-c", "import sys; print(sys.executable)")),
  join(output("go", "env", "GOROOT"), "bin"),
  dirname(process.execPath),
  "/usr/local/bin:/usr/bin:/bin",
].join(":");

const ENVIRONMENT = {
  PATH,
  HOME: INSIDE.home,
  LANG: "C.UTF-8",
  NO_COLOR: "1",
  CGO_ENABLED: "0",
  GOCACHE: "/tmp/go-cache",
  PYTHONDONTWRITEBYTECODE: "1",
  PYTHONHASHSEED: "0",
  npm_config_update_notifier: "false",
};

/** Returns a script that makes a Unix socket of the shared folder answer on a loopback port. */
export function bridge(port: number, socket: string): string {
  return `
    socat -t 86400 TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr UNIX-CONNECT:${INSIDE.shared}/${socket} 2>/dev/null &
    until socat -u /dev/null TCP:127.0.0.1:${port} 2>/dev/null; do kill -0 $! || exit; sleep 0.05; done`;
}

/** Starts a shell script in the project. `mounts` maps paths inside the sandbox to writable folders outside. */
export function startSandboxed(
  script: string,
  mounts: Record<string, string>,
  env: Record<string, string> = {},
) {
  mkdirSync(GO_CACHE, { recursive: true });
  const running = launch("bwrap", [
    ...[
      "--unshare-net",
      "--unshare-pid",
      "--unshare-ipc",
      "--die-with-parent",
      "--new-session",
      "--clearenv",
    ],
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    // The suite's folder holds the solutions.
    ...["--tmpfs", SUITE_DIR, "--tmpfs", "/run", "--tmpfs", "/tmp", "--dir", INSIDE.home],
    ...Object.entries({ ...mounts, [ENVIRONMENT.GOCACHE]: GO_CACHE }).flatMap(([inside, dir]) => [
      "--bind",
      dir,
      inside,
    ]),
    ...Object.entries({ ...ENVIRONMENT, ...env }).flatMap((pair) => ["--setenv", ...pair]),
    ...["--chdir", INSIDE.project, "prlimit", ...LIMITS, "sh", "-c", script],
  ]);
  running.child.stdin.end();
  return running;
}
