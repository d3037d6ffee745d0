import { callShape } from "../chat/call-shape.ts";
import type { Chat } from "../chat/chat.ts";
import type { AnswerItem, ApprovalView, ChatUpdate, DebateItem, Item, ToolItem } from "../chat/port.ts";
import { View } from "../chat/view.ts";
import { words } from "../cli/words.ts";
import type { Display } from "./display.ts";
import {
  callHeading,
  renderApproval,
  renderEndedCall,
  renderRunningCall,
  renderWholeCall,
} from "./render/calls.ts";
import { renderItem, renderNote, renderTitle } from "./render/items.ts";
import { StreamedText } from "./streamed-text.ts";
import { clean, dim, italic, visibleWidth, wrap } from "./style.ts";
import { terminalWords } from "./words.ts";

/** An opened conversation is printed from this many items before its end. */
const maxOpenedItems = 200;
const maxFoldedKept = 50;
const thinkingLines = 3;
const thinkingChars = 1000;

const isWriting = (item: Item) =>
  (item.kind === "answer" && item.streaming) || (item.kind === "debate" && item.running);
const isUnderWay = (item: Item) =>
  item.kind === "tool" && (item.status === "queued" || item.status === "running");

/** Prints each item of the open conversation once, when it is final. Until then the item is live. */
export class Scrollback {
  /** Only the items that are not printed yet, so that no work grows with the conversation. */
  private readonly pending = new View();
  private printed = new Set<string>();
  private readonly texts = new Map<string, StreamedText>();
  /** The calls that were printed before they ended: for an approval, or above an agent's work. */
  private readonly begun = new Map<string, { diff: boolean }>();
  private folded: ToolItem[] = [];
  /** The call whose lines were printed last, and whether they were a single line. */
  private last?: { call: string; short: boolean };
  /** The conversation that is on the terminal. */
  private conversation?: string;
  private turnOpen = false;
  /** The messages that came during the step under way, which the model reads only after that step. */
  private readonly unread = new Set<string>();
  private cache?: { width: number; lines: string[] };

  constructor(
    private readonly display: Display,
    private readonly chat: Chat,
  ) {
    if (!chat.state.loading) this.conversation = chat.state.conversation;
  }

  apply(update: ChatUpdate): void {
    this.cache = undefined;
    if (update.type === "items") this.replace(update.items);
    else if (update.type === "remove") this.remove(update.keys);
    else if (update.type === "append") this.pending.apply(update);
    else if (update.type === "put") {
      // A side of a debate is being retried.
      if (isWriting(update.item)) this.printed.delete(update.item.key);
      if (!this.printed.has(update.item.key)) this.pending.apply(update);
      this.noteUnread(update.item);
    }
  }

  /** Prints lines of the screen's own, after all that is final so far. */
  print(lines: string[]): void {
    this.flush();
    this.write(lines);
  }

  printApproval({ call, approval }: ApprovalView): void {
    this.print(renderApproval(approval, this.display.width));
    this.begun.set(call, { diff: approval.diff !== undefined });
    this.last = { call, short: false };
    this.cache = undefined;
  }

  /** Prints the newest folded call in full. The next time, it prints the one before. */
  unfold(): void {
    const { width } = this.display;
    const item = this.folded.pop();
    this.print(item ? renderWholeCall(item, width) : renderNote(terminalWords.nothingFolded, width));
  }

  /** Prints what has become final, and returns the lines of the rest. */
  render(): string[] {
    const { width } = this.display;
    if (this.cache?.width !== width) {
      this.flush();
      this.cache = { width, lines: this.pending.items.flatMap((item) => this.renderLive(item, width)) };
    }
    return this.cache.lines;
  }

  private noteUnread(item: Item): void {
    const inStep = this.turnOpen && ["reading", "writing"].includes(this.chat.state.phase);
    if (item.kind === "user" && inStep) this.unread.add(item.key);
    else if (!isWriting(item)) this.unread.clear();
  }

  private replace(items: Item[]): void {
    const { conversation, loading } = this.chat.state;
    this.flush();
    // The state names a conversation only after its items have come, so an empty list marks the change.
    if (items.length === 0) this.conversation = undefined;
    const isReread = this.conversation === conversation && !loading;
    const unprinted = isReread
      ? items.filter((item) => isWriting(item) || (item.kind !== "answer" && this.pending.item(item.key)))
      : items.slice(-maxOpenedItems);
    this.printed = new Set(items.map(({ key }) => key));
    for (const { key } of unprinted) this.printed.delete(key);
    this.pending.apply({ type: "items", items: unprinted });
    if (isReread) return;
    this.texts.clear();
    this.folded = [];
    this.turnOpen = false;
  }

  private remove(keys: string[]): void {
    this.pending.apply({ type: "remove", keys });
    if (keys.filter((key) => this.printed.delete(key)).length > 0)
      this.print(renderNote(terminalWords.withdrawn, this.display.width));
  }

  private flush(): void {
    const { conversation, loading, conversations, hasEarlier, phase } = this.chat.state;
    if (loading) return;
    const { items } = this.pending;
    if (this.conversation !== conversation) {
      this.conversation = conversation;
      const untitled = items.length > 0 ? words.messages : words.newChat;
      const title = conversations.find(({ id }) => id === conversation)?.title || untitled;
      this.write(renderTitle(title, this.display.width, hasEarlier || this.printed.size > 0));
    }
    const done: string[] = [];
    for (const [index, item] of items.entries()) {
      // The step that is under way will come before a message that steers the turn.
      if (this.unread.has(item.key) && phase !== "idle") continue;
      const steers = item.kind === "user" && this.turnOpen && phase !== "idle";
      if (steers && items.slice(index).every(({ kind }) => kind === "user")) break;
      this.printItem(item);
      if (isWriting(item)) break;
      if (!isUnderWay(item)) done.push(item.key);
    }
    for (const key of done) this.printed.add(key);
    this.pending.apply({ type: "remove", keys: done });
  }

  private printItem(item: Item): void {
    if (item.kind === "user") this.turnOpen = true;
    if (item.kind === "end" || (item.kind === "debate" && !item.running)) this.turnOpen = false;
    if (item.kind === "answer" || item.kind === "debate") this.printText(item);
    else if (item.kind === "tool") this.printCall(item);
    else this.write(renderItem(item, this.display.width));
  }

  private printText(item: AnswerItem | DebateItem): void {
    const text = this.texts.get(item.key) ?? new StreamedText();
    for (const part of text.take(item)) this.write(this.nested(item, part.render));
    if (isWriting(item)) this.texts.set(item.key, text);
    else this.texts.delete(item.key);
  }

  private printCall(item: ToolItem): void {
    const { key } = item;
    if (isUnderWay(item)) {
      const { slow, command } = callShape(item.args);
      if (item.status !== "running" || !slow || command !== undefined || this.begun.has(key)) return;
      this.write([callHeading(item, this.display.width)]);
      this.begun.set(key, { diff: false });
      this.last = { call: key, short: false };
      return;
    }
    const shown = { heading: this.last?.call === key, diff: this.begun.get(key)?.diff === true };
    const lines = this.nested(item, (width) => {
      const ended = renderEndedCall(item, width, shown);
      if (ended.folded) this.folded = [...this.folded, item].slice(-maxFoldedKept);
      return ended.lines;
    });
    const short = !shown.heading && lines.length === 1;
    this.write(lines, shown.heading || (short && this.last?.short));
    this.last = { call: key, short };
    this.begun.delete(key);
  }

  private renderLive(item: Item, width: number): string[] {
    if (item.kind === "tool") {
      if (item.status !== "running" || (this.begun.has(item.key) && !item.output)) return [];
      const lines = this.nested(item, (width) => renderRunningCall(item, width));
      return this.last?.call === item.key ? lines.slice(1) : ["", ...lines];
    }
    if (item.kind !== "answer" && item.kind !== "debate") return ["", ...renderItem(item, width)];
    if (item.kind === "answer" && !item.text) {
      const thought = clean(item.thinking.slice(-thinkingChars)).replace(/\s+/g, " ").trim();
      return ["", ...wrap(dim(italic(thought)), width).slice(-thinkingLines)];
    }
    const parts = this.texts.get(item.key)?.open ?? [];
    return parts
      .flatMap((part) => ["", ...this.nested(item, (width) => part.render(width, this.display.height))])
      .slice(-this.display.height)
      .flatMap((line) => (visibleWidth(line) > width ? wrap(line, width) : line));
  }

  /** An agent's work is indented. */
  private nested(item: Item, render: (width: number) => string[]): string[] {
    const { width } = this.display;
    return "task" in item && item.task ? render(width - 2).map((line) => line && `  ${line}`) : render(width);
  }

  private write(lines: string[], joined = false): void {
    if (lines.length === 0) return;
    this.display.print(joined ? lines : ["", ...lines]);
    this.last = undefined;
  }
}
