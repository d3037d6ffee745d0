import { approvalHash } from "../../link/approval.ts";
import type { Approval, Live } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { describeWorkspace } from "../conversation-workspace.ts";
import type { Actions, ApprovalView } from "../port.ts";

declare module "../port.ts" {
  interface Actions {
    /** `hash` is that of the approval on screen. */
    decide: { call: string; hash: string; choice: Choice; reason?: string };
    withdrawDecision: { call: string; hash: string };
  }
}

/** Shows what waits for the user's permission, and routes the answers. */
export class Approvals {
  private readonly hashes = new WeakMap<Approval, string>();
  /** By hash, the answers that the host does not have yet. */
  private readonly sending = new Map<string, AbortController>();

  constructor(private readonly chat: ChatContext) {}

  readonly actions = {
    decide: (action) => this.decide(action),
    withdrawDecision: (action) => this.withdraw(action),
  } satisfies Handlers;

  describe() {
    const { open } = this.chat;
    const own = this.local();
    const relayed = describeWorkspace(this.chat)?.local ? [] : this.relayed(open.id, open.feed.live);
    return {
      approvals: [...own, ...relayed.filter(({ call }) => !own.some((approval) => approval.call === call))],
    };
  }

  /** What the local workspace asks. The host has no say in it. */
  private local(): ApprovalView[] {
    return (this.chat.local?.workspace.approvals.pending.value ?? []).map(
      ({ call, conversation, approval, choices, rules }) => ({
        call,
        conversation,
        approval,
        hash: this.hash(call, approval),
        choices: [...choices, "refuse"],
        rules,
        local: true,
      }),
    );
  }

  /** What another device's workspace asks, by the host's account. */
  private relayed(conversation: string, live: Live | undefined): ApprovalView[] {
    return (live?.calls ?? []).flatMap(({ id: call, approval, answered: kept }): ApprovalView[] => {
      if (!approval) return [];
      const hash = this.hash(call, approval);
      const mayAnswer = live?.mayAct && approval.reason !== "outside" && !approval.secret;
      const choices: ApprovalView["choices"] = mayAnswer ? ["once", "refuse"] : [];
      const answered = kept === hash || this.sending.has(hash);
      const connected = this.chat.link.state.kind === "connected";
      const withdrawable = answered && (connected ? kept === hash && !live?.workspaceOnline : kept !== hash);
      return [{ call, conversation, approval, hash, local: false, choices, answered, withdrawable }];
    });
  }

  /** An answer to anything but what is asked now does nothing. */
  private async decide({ call, hash, choice, reason }: Actions["decide"]): Promise<void> {
    const { local, store } = this.chat;
    const matches = (view: ApprovalView) =>
      view.call === call && view.hash === hash && view.choices.includes(choice);
    if (this.local().some(matches)) {
      local?.workspace.approvals.answer(call, choice === "refuse" ? { choice, reason } : { choice });
      return;
    }
    const conversation = store.state.approvals.find(matches)?.conversation;
    if (!conversation || this.sending.has(hash)) return;
    const cancel = new AbortController();
    this.sending.set(hash, cancel);
    this.chat.refresh();
    try {
      await this.chat.link.deliver(
        "decide",
        { conversation, call, hash, allow: choice === "once", reason },
        cancel.signal,
      );
    } finally {
      this.sending.delete(hash);
      this.chat.refresh();
    }
  }

  private async withdraw({ call, hash }: Actions["withdrawDecision"]): Promise<void> {
    const { link, open } = this.chat;
    this.sending.get(hash)?.abort();
    // An answer whose reply was lost may be with the host all the same.
    await link.deliver("decide.withdraw", { conversation: open.id, call });
  }

  private hash(call: string, approval: Approval): string {
    const hash = this.hashes.get(approval) ?? approvalHash(call, approval);
    this.hashes.set(approval, hash);
    return hash;
  }
}
