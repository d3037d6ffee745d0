// Reads from /proc what listens in a network. Other systems have no such files, and so list nothing.
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { attempt } from "../errors.ts";

export interface Listener {
  port: number;
  ipv6: boolean;
  inode: string;
}

const table = (pid: number | "self", name: string) =>
  attempt(() => readFileSync(`/proc/${pid}/net/${name}`, "utf8")) ?? "";

/** The TCP servers in the network of a process. See proc_net(5): state 0A is LISTEN. */
export function listeners(pid: number | "self"): Listener[] {
  return ["tcp6", "tcp"].flatMap((name) =>
    [...table(pid, name).matchAll(/^ *\d+: \w+:(\w{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm)].map(
      ([, port = "", inode = ""]) => ({ port: Number.parseInt(port, 16), ipv6: name === "tcp6", inode }),
    ),
  );
}

/** The ports on which these processes listen, in this program's own network. */
export function portsOf(pids: number[]): number[] {
  if (pids.length === 0) return [];
  const open = pids.flatMap((pid) =>
    (attempt(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) =>
      attempt(() => readlinkSync(`/proc/${pid}/fd/${fd}`)),
    ),
  );
  return listeners("self").flatMap(({ port, inode }) => (open.includes(`socket:[${inode}]`) ? port : []));
}

/** The paths of the Unix sockets that this machine's programs have bound. */
export function boundSockets(): string[] {
  return [
    ...new Set([...table("self", "unix").matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = ""]) => path)),
  ];
}
