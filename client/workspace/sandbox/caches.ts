// Private build caches on Linux. What a confined command stores in one, no unconfined program ever reads.
import { once } from "node:events";
import { lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { attempt, errorCode } from "../errors.ts";
import { hashOf } from "../files/text.ts";
import { type Cache, describeCaches } from "./machine.ts";
import { outermost } from "./view.ts";

/** One set of caches, held by one conversation at a time, since an overlay cannot be mounted twice. */
export class CacheSet {
  private readonly caches = describeCaches();

  private constructor(
    private readonly folder: string,
    readonly release: () => void,
  ) {}

  /** Takes the first set that is free. The lock is an abstract socket, which ends with its process. */
  static async take(store: string): Promise<CacheSet> {
    for (let number = 1; ; number++) {
      const folder = join(store, String(number));
      const lock = createServer((socket) => socket.destroy()).unref();
      try {
        await once(lock.listen(`\0myai-${hashOf(folder).slice(0, 32)}`), "listening");
        return new CacheSet(folder, () => lock.close());
      } catch (error) {
        if (errorCode(error) !== "EADDRINUSE") throw error;
      }
    }
  }

  /** For each outermost cache, the folder to mount in its place. */
  get places(): Map<string, string> {
    return new Map(
      outermost(this.caches.map(({ path }) => path)).map((path) => [path, this.part("seen", path)]),
    );
  }

  /** The arguments with which bubblewrap puts the user's own caches beneath the private ones. */
  prepare(layered: boolean): string[] {
    return this.caches.flatMap((cache) => {
      const seen = makeFolder(this.part("seen", cache.path), this.folder);
      return cache.shares ? this.share(cache, seen, layered) : [];
    });
  }

  private share({ path, shares }: Cache, seen: string, layered: boolean): string[] {
    // One that is missing could not be mounted inside a read-only toolchain.
    const isNew = attempt(() => mkdirSync(path, { recursive: true })) !== undefined;
    if (!layered) return shares === "packages" && !isNew ? ["--ro-bind-try", path, seen] : [];
    const [written, work] = ["written", "work"].map((part) => makeFolder(this.part(part, path), this.folder));
    return ["--overlay-src", path, "--overlay", written ?? "", work ?? "", seen];
  }

  private part(name: string, path: string): string {
    return join(this.folder, name, path);
  }
}

/** An earlier command may have left a link on the way, which would lead the mount elsewhere. */
function makeFolder(path: string, top: string): string {
  if (path === top) mkdirSync(top, { recursive: true, mode: 0o700 });
  else {
    makeFolder(dirname(path), top);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) unlinkSync(path);
    if (!stats?.isDirectory()) mkdirSync(path);
  }
  return path;
}
