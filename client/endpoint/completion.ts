import type { Link } from "../link/link.ts";
import { hasCode } from "../link/problems.ts";
import type { DirectModel, FillRequest } from "../link/protocol.gen.ts";
import { openStream } from "../link/stream.ts";
import { holdsSecret } from "../workspace/secrets/content.ts";
import { type Gap, gapAt, maxPrefixChars, suggestionOf, textBetween } from "./gap.ts";
import { endpointProblem } from "./problems.ts";

const maxRemembered = 64;
/** After a failure, typing sends nothing for this long. */
const restMillis = 15_000;

export interface CompletionOptions {
  /** The user's choice, or nothing for the smallest model that can. */
  model?: string;
  /** Whether the file, with its unsaved text, may leave this machine unasked. */
  mayRead(path: string): Promise<boolean>;
}

export interface Cursor {
  path: string;
  /** The whole document. */
  text: string;
  offset: number;
}

interface Remembered extends Gap {
  path: string;
  suggestion: string;
}

/** Suggests the text at a cursor, with one request in flight at most. */
export class Completer {
  private readonly remembered: Remembered[] = [];
  private current?: AbortController;
  private picked?: Promise<string>;
  private restsUntil = 0;

  constructor(
    private readonly link: Link,
    private readonly options: CompletionOptions,
  ) {}

  /**
   * Returns the text to insert, with line feeds. That is empty if there is nothing to offer, as during a turn or while
   * the link is down. It throws only what the user can mend.
   */
  async complete(cursor: Cursor, cancelled?: AbortSignal): Promise<string> {
    this.cancel();
    const gap = gapAt(cursor.text, cursor.offset);
    const known = this.recall(cursor, gap);
    if (known !== undefined) return known;
    const canAsk = this.link.state.kind === "connected" && performance.now() >= this.restsUntil;
    if (!canAsk || cancelled?.aborted || gap.prefix.trim() === "") return "";

    const request = new AbortController();
    this.current = request;
    cancelled?.addEventListener("abort", () => request.abort());
    try {
      const model = this.options.model || (await this.pickModel());
      // The file is judged as it is now, and only up to a size, so the text that would be sent is judged too.
      if (holdsSecret(gap.prefix + gap.suffix) || !(await this.options.mayRead(cursor.path))) return "";
      const suggestion = await this.fill(
        { model, prefix: gap.prefix, suffix: gap.suffix },
        gap,
        request.signal,
      );
      this.remembered.unshift({ ...gap, path: cursor.path, suggestion });
      this.remembered.splice(maxRemembered);
      return suggestion;
    } catch (error) {
      const isPassing = hasCode(error, "fill_yields", "dropped", "timeout", "stream_lost", "unreachable");
      if (request.signal.aborted || isPassing) return "";
      this.picked = undefined;
      this.restsUntil = performance.now() + restMillis;
      throw error;
    }
  }

  /** Stops the request in flight, and with it the model. */
  cancel(): void {
    this.current?.abort();
  }

  /** What is left of an earlier suggestion along which the user has typed. */
  private recall({ path, text, offset }: Cursor, gap: Gap): string | undefined {
    for (const { start, prefix, suffix, suggestion, ...earlier } of this.remembered) {
      if (earlier.path !== path || suffix !== gap.suffix || offset - start > 2 * maxPrefixChars) continue;
      const before = textBetween(text, start, offset);
      const typed = before.slice(prefix.length);
      const isAlong = typed === "" || (typed.length < suggestion.length && suggestion.startsWith(typed));
      if (isAlong && before.startsWith(prefix)) return suggestion.slice(typed.length);
    }
    return undefined;
  }

  private async fill(request: FillRequest, gap: Gap, signal: AbortSignal): Promise<string> {
    const decoder = new TextDecoder();
    let answer = "";
    for await (const { data } of openStream(
      this.link,
      { kind: "fill" },
      Buffer.from(JSON.stringify(request)),
      signal,
    )) {
      answer += decoder.decode(data, { stream: true });
      const { text, enough } = suggestionOf(answer, gap, false);
      if (enough) return text;
    }
    return suggestionOf(answer, gap, true).text;
  }

  private pickModel(): Promise<string> {
    this.picked ??= this.link
      .request("models.direct", {})
      .then(smallestFilling)
      .catch((error) => {
        this.picked = undefined;
        throw error;
      });
    return this.picked;
  }
}

/** The smallest is the quickest, and the likeliest to fit in memory beside the model that chats. */
function smallestFilling(models: DirectModel[]): string {
  const [smallest] = models.filter(({ fills }) => fills).sort((a, b) => a.size - b.size);
  if (!smallest) throw endpointProblem("no_filling_model");
  return smallest.name;
}
