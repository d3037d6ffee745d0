import { describeProblem } from "../link/problems.ts";
import type { Live, LogEvent, Source, Stream, Workspace } from "../link/protocol.gen.ts";
import { callShape } from "./call-shape.ts";
import { type ChangeList, changedFile, mergeChanges } from "./changes.ts";
import { Debates } from "./debates.ts";
import type { AnswerItem, ChatState, ChatUpdate, Item } from "./port.ts";
import { Turns } from "./turns.ts";
import type { View } from "./view.ts";
import { describeLogged } from "./words/errors.ts";
import { wordsFor } from "./words/words.ts";

type EventOf<T extends LogEvent["type"]> = Extract<LogEvent, { type: T }>;

/** Turns a conversation's log and live state into changes to the items of a view. */
export class Transcript {
  model = "";
  window: ChatState["window"] = null;
  workspace?: Workspace;
  hasPictures = false;
  /** The event that ended a plan, until another message comes. */
  standingPlan?: number;
  readonly turns = new Turns();

  /** The event from which each item came. */
  private readonly seqs = new Map<string, number>();
  private readonly messageIds = new Set<string>();
  /** The event of the last step, or else of the first message. It names the next answer, however many turns are loaded. */
  private lastStep = 0;
  /** The turn is to end in a plan. */
  private planning = false;
  private changes: ChangeList = { files: [] };
  private sources: Source[] = [];
  private streams = new Map<number, Stream>();
  /** The task call whose agent is at work. */
  private task?: string;
  private readonly debates: Debates;
  /** A message came while a debate was under way. */
  private debateSteered = false;

  constructor(
    private readonly view: View,
    private readonly change: (update: ChatUpdate) => void,
    private readonly words = wordsFor("en"),
  ) {
    this.debates = new Debates(view, change, words.language);
  }

  hasMessage(id: string): boolean {
    return this.messageIds.has(id);
  }

  /** The key of the item that shows an event, or else of the last one before it. */
  keyAt(seq: number): string | undefined {
    const shown = this.view.items.filter(
      ({ kind }) => kind === "user" || kind === "answer" || kind === "debate",
    );
    const exact = shown.find(({ key }) => this.seqs.get(key) === seq);
    return (exact ?? shown.findLast(({ key }) => (this.seqs.get(key) ?? seq) < seq))?.key;
  }

  /** Takes in events that are not to be shown. */
  addHead(events: LogEvent[]): void {
    for (const event of events) {
      if (event.type === "model_change") this.model = event.model;
      else this.add(event);
    }
  }

  add(event: LogEvent): void {
    const key = `event:${event.seq}`;
    this.turns.add(event);
    switch (event.type) {
      case "start":
        this.model = event.model;
        this.workspace = event.workspace;
        break;
      case "user":
        this.addMessage(event);
        break;
      case "assistant":
        this.addStep(event);
        break;
      case "tool_result":
        this.addResult(event);
        break;
      case "turn_end":
        this.endTurn(event);
        break;
      case "model_change":
        // The first one may only say which model the host chose by default.
        if (this.model) this.put({ kind: "model", key, model: event.model }, event.seq);
        this.model = event.model;
        break;
      case "mode_change":
        this.planning = event.mode === "plan";
        break;
      case "rewind":
        this.rewind(event.from);
        break;
      case "compaction":
        this.window &&= { ...this.window, used: event.tokensAfter };
        this.put(
          {
            ...event,
            kind: "compaction",
            key,
            summary: event.withheld ? this.words.withheld : event.summary,
          },
          event.seq,
        );
        break;
      case "retrieval":
        this.sources.push(...event.chunks.map(({ path, start, end }) => ({ path, start, end })));
        break;
      case "undo":
        this.markUndone(event);
        this.put({ ...event, kind: "undo", key }, event.seq);
        break;
      case "notice":
        this.put(
          {
            kind: "notice",
            key,
            code: event.code,
            text: describeProblem({ ...event, message: event.text }, this.words.language),
          },
          event.seq,
        );
        break;
      case "subagent":
        this.addAgentEvent(event);
        break;
      case "debating":
      case "argument":
        this.debates.add(event);
        break;
      case "task_start":
        this.workspace = event.workspace;
        this.putTaskMark(event, this.words.taskBegan(event.worker, event.branch));
        if (event.missing?.length)
          this.putTaskMark(event, this.words.taskLacks(event.missing.join(", ")), "task_lacks");
        break;
      case "task_end":
        this.putTaskMark(
          event,
          event.outcome === "merged" ? this.words.taskMerged(event.into) : this.words.taskDiscarded,
        );
        break;
      case "tools_change":
        break;
      default: {
        const { type, seq } = event satisfies never as LogEvent;
        this.put({ kind: "notice", key, code: "unknown_event", text: this.words.unknownEvent(type) }, seq);
      }
    }
  }

  /** Each stream holds its whole text so far. */
  setLive({ streams, calls }: Live): void {
    this.streams = new Map(streams.map((stream) => [stream.id, stream]));
    const textOf = (kind: Stream["kind"], call?: string) =>
      streams.find((stream) => stream.kind === kind && stream.call === call)?.text ?? "";

    if (this.debates.underWay) {
      this.debates.setText(textOf("text"));
      return;
    }
    this.showStreamed("thinking", textOf("thinking"));
    this.showStreamed("text", textOf("text"));
    const answer = this.streamingAnswer;
    if (answer && !answer.text && !answer.thinking) this.remove([answer.key]);

    for (const { id, questions, queued } of calls) {
      const item = this.view.item(id);
      if (item?.kind !== "tool" || (item.status !== "queued" && item.status !== "running")) continue;
      const output = textOf("output", id);
      const status = queued ? "queued" : "running";
      const same = item.status === status && item.output === output && !item.questions === !questions;
      if (!same) this.change({ type: "put", item: { ...item, status, output, questions } });
    }
  }

  addDelta(id: number, text: string): void {
    const stream = this.streams.get(id);
    if (!stream) return;
    if (this.debates.underWay) this.debates.append(stream.kind === "text" ? text : "");
    else if (stream.kind !== "output") this.appendToAnswer(stream.kind, text);
    else if (stream.call) this.change({ type: "append", key: stream.call, field: "output", text });
  }

  private get answerKey(): string {
    return `answer:${this.lastStep}`;
  }

  private get streamingAnswer(): AnswerItem | undefined {
    return this.view.item(this.answerKey) as AnswerItem | undefined;
  }

  private showStreamed(field: "text" | "thinking", whole: string): void {
    const answer = this.streamingAnswer;
    const shown = answer?.[field] ?? "";
    if (whole.startsWith(shown)) this.appendToAnswer(field, whole.slice(shown.length));
    else if (answer) this.change({ type: "put", item: { ...answer, [field]: whole } });
  }

  private appendToAnswer(field: "text" | "thinking", text: string): void {
    if (!text) return;
    const key = this.answerKey;
    if (!this.streamingAnswer) {
      this.change({
        type: "put",
        item: { kind: "answer", key, text: "", thinking: "", streaming: true, task: this.task },
      });
    }
    this.change({ type: "append", key, field, text });
  }

  private addMessage(event: EventOf<"user">): void {
    const { id, seq, typed, debate } = event;
    const text = typed ?? event.text;
    const plan = event.plan === true && !debate;
    if (!this.streamingAnswer) this.lastStep ||= seq;
    this.planning = plan;
    this.standingPlan = undefined;
    this.messageIds.add(id);
    this.hasPictures ||= event.attachments?.some(({ image }) => image) === true;
    const attachments = (event.attachments ?? []).map(({ name, indexed, thumbnail }) => ({
      name,
      indexed,
      thumbnail,
    }));
    this.put({ kind: "user", key: `event:${seq}`, seq, text, attachments, plan }, seq);
    this.debateSteered = this.debates.underWay;
    if (debate) this.put(this.debates.begin(seq, text), seq);
  }

  /** An agent's steps and calls are items like any others, and its changes are the turn's. */
  private addAgentEvent({ task, event, seq }: EventOf<"subagent">): void {
    this.task = event.type === "turn_end" ? undefined : task;
    if (event.type === "assistant") this.addStep({ ...event, seq });
    else if (event.type === "tool_result") this.addResult(event);
  }

  private addStep({
    seq,
    saw,
    model,
    text,
    thinking = "",
    calls = [],
    usage,
    cut,
  }: EventOf<"assistant">): void {
    const key = this.answerKey;
    const { task } = this;
    const before = task ? undefined : this.firstMessageAfter(saw);
    const empty = !text.trim() && !thinking.trim();
    if (this.streamingAnswer && (before || empty)) this.remove([key]);
    this.lastStep = seq;
    if (!task && usage.window && usage.promptTokens) {
      this.window = { used: usage.promptTokens + usage.outputTokens, size: usage.window };
    }

    const answer: AnswerItem = { kind: "answer", key, text, thinking, streaming: false, cut, task };
    // The check is the host's call, added to what the model meant as its last words.
    if (calls.every(({ check }) => check)) {
      answer.model = model;
      if (usage.outputMillis) answer.tokensPerSecond = (1000 * usage.outputTokens) / usage.outputMillis;
    }
    if (!empty) this.put(answer, seq, before);
    for (const { id, name, args } of calls) {
      this.put({ kind: "tool", key: id, name, args, status: "queued", output: "", task }, seq, before);
    }
  }

  /** A message typed during a step is shown after that step, which is where the model reads it. */
  private firstMessageAfter(seq: number): string | undefined {
    let first: string | undefined;
    for (let index = this.view.items.length - 1; index >= 0; index--) {
      const { key, kind } = this.view.items[index] as Item;
      if ((this.seqs.get(key) ?? Number.POSITIVE_INFINITY) <= seq) break;
      if (kind === "user") first = key;
    }
    return first;
  }

  private addResult(event: EventOf<"tool_result">): void {
    const { call, status, changes, unlisted, sources, sandbox, exit } = event;
    const item = this.view.item(call);
    if (item?.kind !== "tool") return;
    let output = event.withheld ? this.words.withheld : event.output;
    // The host words the answers for the model, in English.
    if (callShape(item.args).asksUser) output = output.replace(/^Answer:/gm, this.words.answerGiven);
    this.change({
      type: "put",
      item: { ...item, status, output, changes, sources, sandbox, exit, questions: undefined },
    });
    if (changes) this.changes = mergeChanges(this.changes, { files: changes.map(changedFile), unlisted });
  }

  private endTurn(event: EventOf<"turn_end">): void {
    const { seq, reason, check } = event;
    const error = describeLogged(event, this.words.language);
    if (this.sources.length > 0)
      this.put({ kind: "sources", key: `sources:${seq}`, sources: this.sources }, seq);
    const plan = this.planning;
    this.standingPlan = plan && reason === "answered" ? seq : undefined;
    const turn = this.turns.current?.seq ?? 0;
    // A debate's card says how it ended.
    if (!this.debates.underWay || (this.debateSteered && reason !== "answered"))
      this.put({ kind: "end", key: `event:${seq}`, turn, reason, error, check, plan, ...this.changes }, seq);
    this.debates.endTurn();
    this.debateSteered = false;
    this.task = undefined;
    this.changes = { files: [] };
    this.sources = [];
  }

  private markUndone({ turn, restored, kept = [], more, redo }: EventOf<"undo">): void {
    // The event of a large undo names only some of its files.
    const covers = (path: string) => restored.includes(path) || (more !== undefined && !kept.includes(path));
    for (const item of this.view.items) {
      if (item.kind !== "end" || item.turn !== turn) continue;
      const files = item.files.map((file) => (covers(file.path) ? { ...file, undone: !redo } : file));
      this.change({ type: "put", item: { ...item, files } });
    }
  }

  /** Changes to files outlast a rewind, and so do their lists, and the undoing of turns that stay. */
  private rewind(from: number): void {
    const withdrawn: string[] = [];
    for (const item of this.view.items.filter(({ key }) => (this.seqs.get(key) ?? 0) >= from)) {
      if (item.kind === "end" && item.files.length > 0)
        this.change({ type: "put", item: { ...item, withdrawn: true } });
      else if (item.kind !== "model" && !(item.kind === "undo" && item.turn < from - 1))
        withdrawn.push(item.key);
    }
    this.remove(withdrawn);
    this.debates.rewind(from);
    this.standingPlan = undefined;
  }

  /** No rewind withdraws such a mark, so it counts as coming before every event. */
  private putTaskMark({ seq, type }: LogEvent, text: string, code: string = type): void {
    this.put({ kind: "notice", key: `${code}:${seq}`, code, text }, 0);
  }

  private put(item: Item, seq: number, before?: string): void {
    this.seqs.set(item.key, seq);
    this.change({ type: "put", item, before });
  }

  private remove(keys: string[]): void {
    this.change({ type: "remove", keys });
  }
}
