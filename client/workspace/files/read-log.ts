import type { ConversationRecords } from "../conversation-records.ts";
import { hashOf } from "./text.ts";

type Reads = Record<string, { hash: string; throughLine: number }>;

/** Stands for the last line, as JSON has no infinity. */
const end = Number.MAX_SAFE_INTEGER;

/** What one model or agent knows of files, so that it overwrites nothing that it has not seen. */
export class ReadLog {
  private readonly kind: string;

  /** Each agent has a context of its own. The main model's `agent` is "". */
  constructor(
    private readonly records: ConversationRecords,
    private readonly conversation: string,
    agent: string,
  ) {
    this.kind = `reads-${hashOf(agent).slice(0, 8)}`;
  }

  /** `last` is infinite if the read reached the end of the file. */
  noteRead(path: string, bytes: Buffer, first: number, last: number): void {
    const { reads } = this;
    const hash = hashOf(bytes);
    const before = reads[path]?.hash === hash ? reads[path].throughLine : 0;
    const throughLine = first <= before + 1 ? Math.max(before, Math.min(last, end)) : before;
    this.records.write(this.conversation, this.kind, { ...reads, [path]: { hash, throughLine } });
  }

  noteWhole(path: string, bytes: Buffer): void {
    this.noteRead(path, bytes, 1, end);
  }

  knowledge(path: string, bytes: Buffer): "unread" | "outdated" | "partial" | "whole" {
    const known = this.reads[path];
    if (!known) return "unread";
    if (known.hash !== hashOf(bytes)) return "outdated";
    return known.throughLine === end ? "whole" : "partial";
  }

  clear(): void {
    this.records.write(this.conversation, this.kind, undefined);
  }

  private get reads(): Reads {
    return this.records.read(this.conversation, this.kind) ?? {};
  }
}
