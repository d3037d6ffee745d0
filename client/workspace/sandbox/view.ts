import { within } from "../files/paths.ts";
import type { Wrapper } from "../shell/launch.ts";

/** What one confined command sees of the disk. All paths are real, and of two nested ones the deeper counts. */
export interface View {
  readable: string[];
  writable: string[];
  /** Inside writable folders: these stay as they are. */
  readOnly: string[];
  /** Files, folders and sockets inside the others that cannot be used at all. */
  hidden: string[];
  /** Other names by which programs know some of these paths, each with its real path. */
  links: Map<string, string>;
  /** Paths in whose place the command sees a copy, such as a settings file without its tokens. */
  copies: Map<string, string>;
}

/** What the confined commands of one conversation share: a network, a temporary folder and caches. */
export interface Enclosure {
  /** False once it has broken down, after which a new one is needed. */
  readonly alive: boolean;
  /** `environment` is the command's own, without secrets. */
  wrap(view: View, environment: NodeJS.ProcessEnv): Wrapper;
  /** Makes these ports of the machine's loopback, and no others, reachable from inside. */
  admitPorts(ports: number[]): Promise<void>;
  /** Makes the servers inside reachable from the machine. Returns the machine's port for each port inside. */
  publishPorts(): Promise<Map<number, number>>;
  close(): Promise<void>;
}

export interface EnclosureOptions {
  /** A private folder, which is removed after the enclosure has closed. */
  scratch: string;
  /** The folder in which the workspace's private caches last. */
  store: string;
  /** Serves the proxy on a Unix socket, or else on a loopback port, which it returns. */
  serveProxy(socket?: string): Promise<number>;
}

export type OpenEnclosure = (options: EnclosureOptions) => Promise<Enclosure>;

export function isUnder(folders: Iterable<string>, path: string): boolean {
  for (const folder of folders) if (within(folder, path) !== undefined) return true;
  return false;
}

/** Drops repeats, and the paths that lie in another one. */
export function outermost(paths: string[]): string[] {
  const kept: string[] = [];
  for (const path of [...paths].sort((a, b) => a.length - b.length))
    if (!isUnder(kept, path)) kept.push(path);
  return kept;
}
