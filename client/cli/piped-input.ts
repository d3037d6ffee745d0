import { fstatSync } from "node:fs";
import { isatty } from "node:tty";
import { maxAttachmentBytes } from "../link/protocol.gen.ts";
import { attempt } from "../workspace/errors.ts";
import { cliWords } from "./words.ts";

/** How long a pipe may be silent: before its first byte, and afterwards. */
const firstByteSeconds = 3;
const silenceSeconds = 10;

/** Standard input, as an attachment. A script may have left it open with nothing to say, so no wait is endless. */
export class PipedInput {
  private readonly chunks: Buffer[] = [];
  private bytes = 0;
  private ended = false;
  private failure?: Error;
  private wake = () => {};

  /** Starts to read, unless standard input is a terminal or a device. With `toEnd` it reads whatever that is. */
  static open(toEnd: boolean, note: (line: string) => void): PipedInput | undefined {
    const source = attempt(() => fstatSync(0));
    if (!toEnd && (!source || isatty(0) || source.isCharacterDevice())) return undefined;
    // A shell's pipeline is a pipe. A socket comes from a parent program, which writes at once or not at all.
    const patience = toEnd || source?.isFile() ? undefined : source?.isSocket() ? 0 : firstByteSeconds;
    return new PipedInput(patience, note);
  }

  private constructor(
    private readonly patienceSeconds: number | undefined,
    private readonly note: (line: string) => void,
  ) {
    const end = (failure?: Error) => {
      this.failure ??= failure;
      this.ended = true;
      this.wake();
    };
    process.stdin.on("end", end).on("error", end);
    process.stdin.on("data", (chunk: Buffer) => {
      this.chunks.push(chunk);
      this.bytes += chunk.length;
      if (this.bytes > maxAttachmentBytes)
        process.stdin.destroy(new Error(cliWords.inputTooLarge(maxAttachmentBytes >> 20)));
      this.wake();
    });
  }

  /** All that came, which may be nothing. It says so if it may have left something out. */
  async read(): Promise<Buffer> {
    while (!this.ended && (await this.next()));
    if (this.failure) throw this.failure;
    if (!this.ended) {
      if (this.bytes > 0) this.note(cliWords.inputUnfinished(silenceSeconds));
      else if (this.patienceSeconds) this.note(cliWords.inputSilent(this.patienceSeconds));
      else process.stdin.once("data", () => this.note(cliWords.inputLate));
    }
    return Buffer.concat(this.chunks);
  }

  /** Resolves to false if the wait ran out. */
  private next(): Promise<boolean> | false {
    const { patienceSeconds } = this;
    const seconds = patienceSeconds !== undefined && this.bytes > 0 ? silenceSeconds : patienceSeconds;
    if (seconds === 0) return false;
    return new Promise((resolve) => {
      const timer = seconds && setTimeout(resolve, 1000 * seconds, false);
      this.wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  }
}
