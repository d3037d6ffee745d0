import { setImmediate } from "node:timers/promises";

const sliceMillis = 8;

/** Lets a long job share the event loop: `if (pace.due) await pace.rest()`. */
export class Pace {
  private since = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get due(): boolean {
    return performance.now() - this.since > sliceMillis;
  }

  /** Throws if the job was cancelled. */
  async rest(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
    this.since = performance.now();
  }
}

/** Runs jobs one after another. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();
  private jobs = 0;

  get idle(): boolean {
    return this.jobs === 0;
  }

  run<T>(job: () => Promise<T>): Promise<T> {
    this.jobs++;
    const result = this.last.then(job).finally(() => this.jobs--);
    this.last = result.catch(() => {});
    return result;
  }
}

/** Stops waiting for a job once the signal aborts. The job itself goes on. */
export function unlessAborted<T>(job: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    job.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
