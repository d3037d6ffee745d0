import { basename } from "node:path";
import { ToolError } from "../errors.ts";
import { maxApprovalBytes, mebibyte } from "../limits.ts";
import type { AllowChoice, ApprovalAnswer, PendingApproval, TaskOptions } from "../types.ts";
import { Watched } from "../watched.ts";
import type { Modes } from "./modes.ts";
import type { SavedRules } from "./saved-rules.ts";

/** What the `file` and `tool` choices would grant. */
export interface GrantKeys {
  file?: string;
  tool?: string;
  /** Auto mode covers the call. */
  auto?: boolean;
}

/** `once`: a person allowed this very call, as it was shown. `standing`: a grant, a rule or auto mode covers it. */
export type Consent = "once" | "standing";

/** The calls that wait for the user, and what the user has granted. Only `answer` can allow a call. */
export class Approvals {
  readonly pending = new Watched<PendingApproval[]>([]);
  /** Awaited between the user's consent and the call's going on. */
  beforeGoingOn?: (call: string) => Promise<void>;
  private readonly settlers = new Map<string, (answer: ApprovalAnswer) => void>();
  private readonly grants = new Set<string>();

  constructor(
    private readonly savedRules: SavedRules,
    private readonly modes: Modes,
    readonly unattended: boolean,
    private readonly cannotAsk?: TaskOptions["cannotAsk"],
  ) {
    modes.subscribe(() => {
      for (const { call, conversation } of this.pending.value)
        if (modes.of(conversation) === "auto") this.answer(call, { choice: "auto" });
    });
  }

  /** Returns false if the call no longer waits, or does not offer that choice. */
  answer(call: string, answer: ApprovalAnswer): boolean {
    const pending = this.pending.value.find((candidate) => candidate.call === call);
    if (!pending || (answer.choice !== "refuse" && !pending.choices.includes(answer.choice))) return false;
    this.settlers.get(call)?.(answer);
    return true;
  }

  clearGrants(): void {
    this.grants.clear();
  }

  /** Resolves once the call is allowed, by a grant or by the user. Otherwise it throws. */
  async ask(
    request: Omit<PendingApproval, "choices">,
    keys: GrantKeys,
    signal: AbortSignal,
  ): Promise<Consent> {
    const offered = (["file", "tool"] as const).filter((choice) => keys[choice] !== undefined);
    if (offered.some((choice) => this.grants.has(`${choice} ${keys[choice]}`))) return "standing";
    if (keys.auto && this.modes.of(request.conversation) === "auto") return "standing";
    this.checkAskable(request);
    signal.throwIfAborted();
    const choices: AllowChoice[] = ["once", ...offered];
    if (request.rules) choices.push("rule");
    if (keys.auto) choices.push("auto");
    const answer = await this.wait({ ...request, choices }, signal);
    signal.throwIfAborted();
    if (answer.choice === "refuse") {
      const advice = answer.reason?.trim() ? `They said: ${answer.reason}` : "Do not try it another way.";
      throw new ToolError(`The user refused this call. ${advice}`, "refused");
    }
    if (answer.choice === "rule") this.savedRules.add(request.rules ?? []);
    else if (answer.choice === "auto") this.modes.set(request.conversation, "auto");
    else if (answer.choice !== "once") this.grants.add(`${answer.choice} ${keys[answer.choice]}`);
    await this.beforeGoingOn?.(request.call);
    signal.throwIfAborted();
    return answer.choice === "once" ? "once" : "standing";
  }

  private checkAskable({ approval }: Pick<PendingApproval, "approval">): void {
    if (this.unattended || this.cannotAsk?.(approval)) {
      const what = unattendedWording[approval.reason].replace("PATH", () => approval.path ?? "");
      // Small models make up absolute paths, and repeat them unless told what else to try.
      const advice =
        approval.reason === "outside"
          ? `If you meant the workspace, use a relative path such as "${basename(approval.path ?? ".")}".`
          : "Do not retry; say what is left to do.";
      throw new ToolError(
        `Refused: ${what} needs approval, and no user is present to give it. ${advice}`,
        "refused",
      );
    }
    if (Buffer.byteLength(approval.diff ?? approval.command ?? "") > maxApprovalBytes) {
      const limit = `${maxApprovalBytes / mebibyte} MiB`;
      throw new ToolError(
        `The change is too large to show for approval (over ${limit}). Make it in smaller steps.`,
      );
    }
  }

  private wait(pending: PendingApproval, signal: AbortSignal): Promise<ApprovalAnswer> {
    return new Promise((resolve) => {
      const withdraw = () => settle({ choice: "refuse" });
      const settle = (answer: ApprovalAnswer) => {
        signal.removeEventListener("abort", withdraw);
        this.settlers.delete(pending.call);
        this.pending.set(this.pending.value.filter((other) => other !== pending));
        resolve(answer);
      };
      signal.addEventListener("abort", withdraw);
      this.settlers.set(pending.call, settle);
      this.pending.set([...this.pending.value, pending]);
    });
  }
}

const unattendedWording: Record<PendingApproval["approval"]["reason"], string> = {
  command: "this command",
  input: "typing into a command",
  edit: "changing PATH",
  read: "reading PATH",
  secret: "PATH may hold secrets, so using it",
  runs_later: "PATH makes something run later, so changing it",
  outside: "PATH is outside the workspace, so using it",
  host: "connecting to PATH",
  unconfined: "running a command outside the sandbox",
  mcp: "this MCP tool",
  web: "reading PATH",
  private: "PATH is on a private network, so reading it",
};
