import { describeProblem } from "../../link/problems.ts";
import type { LogEvent, TurnParams } from "../../link/protocol.gen.ts";
import { callShape } from "../call-shape.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { mayAct } from "../conversation-workspace.ts";
import { nothingOnItsWay } from "../offers.ts";
import type { ChatState, TurnRequest } from "../port.ts";
import type { Undo } from "./undo.ts";

declare module "../port.ts" {
  interface Actions {
    stop: object;
    continue: object;
    retry: object;
    compact: object;
    answer: { call: string; answers: string[] };
    /** Takes back `ChatState.turnRequest`, unless the host already has it. */
    cancelTurnRequest: object;
  }
}

/** The open conversation's turn: its state, and the ways to stop it or to start it again. */
export class Turn {
  /** By conversation, the request that the host has not confirmed. A newer one replaces it. */
  private readonly requests = new Map<string, { kind: TurnRequest; cancel: AbortController }>();

  constructor(
    private readonly chat: ChatContext,
    private readonly undo: Undo,
  ) {}

  readonly actions = {
    stop: () => this.stop(),
    continue: () => this.start("continue"),
    retry: () => this.retry(),
    compact: () => this.start("compact"),
    answer: ({ call, answers }) => {
      const { link, open } = this.chat;
      return this.request("answer", (signal) =>
        link.deliver("answer", { conversation: open.id, call, answers }, signal),
      );
    },
    cancelTurnRequest: () => this.discard(this.chat.open.id),
  } satisfies Handlers;

  describe(): Partial<ChatState> {
    const { open, words } = this.chat;
    const { live } = open.feed;
    return {
      phase: live?.phase ?? "idle",
      phaseDetail: live?.problem ? describeProblem(live.problem, words.language) : "",
      asking: live?.calls.some(({ questions }) => questions) ?? false,
      turnRequest: this.requests.get(open.id)?.kind ?? null,
      mayAct: mayAct(this.chat),
      refusal: live?.refusal ? describeProblem(live.refusal, words.language) : "",
      window: open.transcript.window,
    };
  }

  noteEvent(event: LogEvent): void {
    const { store, words } = this.chat;
    if (event.type === "turn_end" && event.reason !== "answered" && event.reason !== "stopped")
      store.publish({ type: "attention", text: words.endings[event.reason] });
    const step = event.type === "subagent" ? event.event : event;
    if (step.type === "assistant" && step.calls?.some(({ args }) => callShape(args).asksUser))
      store.publish({ type: "attention", text: words.modelAsks });
  }

  discard(conversation: string): void {
    this.requests.get(conversation)?.cancel.abort();
  }

  /** Starts a turn from the last event on screen. The host ignores the request if the log has moved on. */
  begin(
    kind: TurnRequest,
    deliver: (turn: TurnParams, signal: AbortSignal) => Promise<unknown>,
  ): Promise<void> {
    return this.chat.open.startTurn((turn) => this.request(kind, (signal) => deliver(turn, signal)));
  }

  private retry(): Promise<void> {
    const message = this.chat.store.items.findLast((item) => item.kind === "user");
    return this.undo.offerFirst("retry", message?.seq ?? 0, () => this.start("retry"));
  }

  private start(method: "continue" | "retry" | "compact"): Promise<void> {
    return this.begin(method, (turn, signal) => this.chat.link.deliver(method, turn, signal));
  }

  /** It stops the turn on screen, or the one that a waiting message begins, and no later one. */
  private async stop(): Promise<void> {
    const { link, open, store } = this.chat;
    if (store.state.phase === "idle" && nothingOnItsWay(store.state)) return;
    const params = { id: open.id, after: open.feed.last };
    await this.request("stop", (signal) => link.deliver("stop", params, signal));
  }

  private async request(
    kind: TurnRequest,
    deliver: (signal: AbortSignal) => Promise<unknown>,
  ): Promise<void> {
    const { id } = this.chat.open;
    const request = { kind, cancel: new AbortController() };
    this.discard(id);
    this.requests.set(id, request);
    this.chat.refresh();
    try {
      await deliver(request.cancel.signal);
    } finally {
      if (this.requests.get(id) === request) this.requests.delete(id);
      this.chat.refresh();
    }
  }
}
