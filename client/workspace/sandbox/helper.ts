import { once } from "node:events";
import { attempt } from "../errors.ts";
import { spawnSupervised } from "../shell/launch.ts";

/** A socat that listens for the sandbox. It ends with the client, however the client ends. */
export interface Helper {
  /** What it printed until it listened. */
  greeting: string;
  readonly alive: boolean;
  stop(): Promise<void>;
}

const startMillis = 20_000;

/** `argv` ends in a socat that logs its notices. Rejects with what was printed, if it does not come to listen. */
export async function startHelper(argv: string[], cwd = "/"): Promise<Helper> {
  const child = spawnSupervised(argv, { cwd, env: {}, input: "ignore", errors: "joined" });
  let alive = true;
  const exited = once(child, "exit")
    .catch(() => {})
    .then(() => {
      alive = false;
      for (const stream of child.stdio.slice(3)) stream?.destroy();
    });
  const stop = () => {
    if (alive && child.pid) attempt(() => process.kill(-(child.pid as number), "SIGKILL"));
    return exited;
  };
  const timer = setTimeout(stop, startMillis);
  const greeting = await new Promise<string>((resolve, reject) => {
    let text = "";
    const hear = (chunk: string) => {
      text += chunk;
      if (!text.includes("listening on")) return;
      child.stdout?.off("data", hear).resume();
      resolve(text);
    };
    child.stdout?.setEncoding("utf8").on("data", hear);
    child.once("error", reject).once("close", () => reject(new Error(text.trim() || "It did not start.")));
  }).finally(() => clearTimeout(timer));
  return {
    greeting,
    stop,
    get alive() {
      return alive;
    },
  };
}
