import { closeSync, constants, lstatSync, openSync, readSync } from "node:fs";
import { attempt } from "../errors.ts";
import { encodingOf } from "../files/encoding.ts";
import { kibibyte, maxEditBytes } from "../limits.ts";
import { Pace } from "../pace.ts";
import { holdsSecret } from "./content.ts";

/** The coarsest clock of a file system. A file that changed within it can change again and keep its stamp. */
const timestampGrainMillis = 2000;
/** Most files fit in this, and a binary one is read no further. */
export const headBytes = 64 * kibibyte;
const head = Buffer.allocUnsafe(headBytes);

/** Tells which files hold a secret. A file is read once, and again when it has changed. */
export class SecretFiles {
  /** Changes whenever an earlier answer about a saved file turns out to be outdated. */
  revision = 0;
  /** Settles when the last `recheck` has ended. */
  rechecked = Promise.resolve();
  /** By real path. The stamp is missing while it cannot be trusted. */
  private readonly verdicts = new Map<string, { stamp?: string; secret: boolean }>();

  constructor(private readonly unsavedText: (real: string) => string | undefined = () => undefined) {}

  /** Goes by the saved file and by the editor's unsaved text. False for what is no readable file. */
  has(real: string): boolean {
    return this.hasSaved(real) || holdsSecret(this.unsavedText(real) ?? "");
  }

  /** The real paths of the secrets that were met so far. */
  found(): string[] {
    return [...this.verdicts].flatMap(([real, { secret }]) => (secret && this.hasSaved(real) ? real : []));
  }

  /** Looks again at the files that were judged, so that `revision` tells of those that changed in place. */
  recheck(): void {
    this.rechecked = this.rechecked.then(async () => {
      const pace = new Pace();
      for (const real of [...this.verdicts.keys()]) {
        if (pace.due) await pace.rest();
        this.hasSaved(real);
      }
    });
  }

  /** Goes by the saved file alone, which is what a command would read. */
  hasSaved(real: string): boolean {
    const stats = attempt(() => lstatSync(real, { throwIfNoEntry: false }));
    if (!stats?.isFile()) {
      this.verdicts.delete(real);
      return false;
    }
    const known = this.verdicts.get(real);
    const stamp = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (known?.stamp === stamp) return known.secret;
    const bytes = attempt(() => readText(real, stats.size));
    const secret = bytes !== undefined && holdsSecret(bytes);
    const isSettled = bytes && Math.abs(Date.now() - stats.ctimeMs) > timestampGrainMillis;
    if (known && known.secret !== secret) this.revision++;
    this.verdicts.set(real, { stamp: isSettled ? stamp : undefined, secret });
    return secret;
  }
}

/** As much of a file as the tools ever load whole. The next call overwrites the result. */
function readText(real: string, size: number): Buffer {
  const file = openSync(real, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const start = head.subarray(0, readSync(file, head));
    if (size <= start.length || !encodingOf(start)) return start;
    const whole = Buffer.allocUnsafe(Math.min(size, maxEditBytes));
    return whole.subarray(0, readSync(file, whole, 0, whole.length, 0));
  } finally {
    closeSync(file);
  }
}
