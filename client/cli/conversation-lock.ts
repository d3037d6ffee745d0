import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../workspace/errors.ts";
import { words } from "./words.ts";

const retryMillis = 100;
const renewMillis = 5000;
/** A claim this old was left by a process that is gone, even if another has its ID by now. */
const staleMillis = 6 * renewMillis;

/**
 * Keeps a conversation to one run at a time: a second run's prompt would join the first one's turn.
 * Each run writes a claim, and has the conversation if it then finds no other. So a killed run blocks nobody.
 */
export class ConversationLock {
  private claim?: string;
  private renewal?: ReturnType<typeof setInterval>;
  private released = false;

  constructor(private readonly folder: string) {}

  /** `onWait` is told once which process it waits for. */
  async take(conversation: string, onWait: (pid: number) => void): Promise<void> {
    const claim = join(this.folder, `${conversation}.${process.pid}`);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (let round = 0; ; round++) {
      if (this.released) throw new Error(words.endings.stopped);
      writeFileSync(claim, "");
      const rival = this.rival(conversation);
      if (rival === undefined) break;
      rmSync(claim, { force: true });
      // In the first round, both may only have seen each other try.
      if (round === 1) onWait(rival);
      await sleep(retryMillis * (0.5 + Math.random()));
    }
    this.claim = claim;
    this.renewal = setInterval(() => attempt(() => writeFileSync(claim, "")), renewMillis);
  }

  release(): void {
    this.released = true;
    clearInterval(this.renewal);
    if (this.claim) rmSync(this.claim, { force: true });
  }

  private rival(conversation: string): number | undefined {
    for (const name of readdirSync(this.folder)) {
      const [held, pid] = [name.split(".")[0], Number(name.split(".")[1])];
      const path = join(this.folder, name);
      if (!attempt(() => process.kill(pid, 0))) rmSync(path, { force: true });
      else if (held === conversation && pid !== process.pid && isFresh(path)) return pid;
    }
    return undefined;
  }
}

function isFresh(path: string): boolean {
  return Date.now() - (attempt(() => statSync(path).mtimeMs) ?? 0) < staleMillis;
}
