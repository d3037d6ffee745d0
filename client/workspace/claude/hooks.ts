// What hooks are told, and what their answers mean.

import { attempt } from "../errors.ts";
import { firstBytes } from "../files/text.ts";
import { maxResultBytes } from "../limits.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import type { Hook } from "./definitions.ts";
import { type HookExit, runHookProcess } from "./hook-process.ts";
import { claudeProblem } from "./problems.ts";
import type { Problem } from "./types.ts";

/** There is no field for allowing: a hook cannot. */
export interface Verdict {
  /** Why the call is refused. After a call, what is wrong with it. */
  objection?: string;
  ask?: boolean;
  /** For the model. */
  context?: string;
  /** For the user. */
  message?: Pick<Problem, "message" | "code" | "args">;
}

/** Runs hooks in a project's folder. */
export class HookRunner {
  constructor(
    private readonly root: string,
    private readonly tell: (hook: Hook, message: Verdict["message"]) => void,
  ) {}

  /** Runs the hooks together, and one command only once. Throws if the signal aborts. */
  async run(
    hooks: Hook[],
    input: object,
    signal: AbortSignal,
    confine: (hook: Hook) => Promise<Confinement | undefined>,
  ): Promise<Verdict> {
    signal.throwIfAborted();
    const distinct = new Map(hooks.map((hook) => [hook.command, hook]));
    const verdicts = await Promise.all(
      [...distinct.values()].map(async (hook) => {
        const json = JSON.stringify({
          transcript_path: "",
          cwd: this.root,
          hook_event_name: hook.event,
          ...input,
        });
        const verdict = judge(
          hook,
          await runHookProcess(hook, `${json}\n`, this.root, signal, await confine(hook)),
        );
        if (!signal.aborted) this.tell(hook, verdict.message);
        return verdict;
      }),
    );
    signal.throwIfAborted();
    return {
      objection: joined(verdicts.map(({ objection }) => objection)),
      ask: verdicts.some(({ ask }) => ask),
      context: joined(verdicts.map(({ context }) => context)),
    };
  }
}

/** A list of names matches exactly, and anything else as a regular expression. Throws for a bad one. */
export function matcherPattern(matcher: string): RegExp {
  if (matcher === "" || matcher === "*") return /^/;
  if (!/^[\w\s|,-]+$/.test(matcher)) return new RegExp(matcher);
  return new RegExp(`^(${matcher.replace(/[\s|,]+/g, "|")})$`);
}

export function matches(matcher: string, names: string[]): boolean {
  return names.some((name) => matcherPattern(matcher).test(name));
}

function judge({ event, command }: Hook, { code, stdout, stderr, failure }: HookExit): Verdict {
  const hook = { event, command, output: joined([stderr]) ?? "" };
  const { problem } = failure
    ? claudeProblem("hook_failed", { ...hook, failure })
    : claudeProblem("hook_exit", { ...hook, code: `${code}` });
  const message = { ...problem, message: problem.message.trim() };
  const trouble = message.message;
  if (failure) return { message, objection: event === "PreToolUse" ? trouble : undefined };
  const answer = stdout.startsWith("{") ? attempt(() => readAnswer(JSON.parse(stdout))) : undefined;
  if (code === 2 && event === "SessionStart") return { message };
  if (code === 2) return { objection: stderr || answer?.objection || trouble };
  if (answer) return answer;
  if (code !== 0) return { message };
  if (event === "SessionStart") return { context: stdout };
  if (!stdout.startsWith("{")) return {};
  // It may have meant to deny.
  return { ask: true, message: claudeProblem("hook_bad_json", { event, command }).problem };
}

function readAnswer(answer: Record<string, unknown>): Verdict {
  const specific = (answer.hookSpecificOutput ?? {}) as Record<string, unknown>;
  const decisions = [specific.permissionDecision, answer.permissionDecision, answer.decision];
  const objects = answer.continue === false || decisions.includes("deny") || decisions.includes("block");
  const reason = joined([specific.permissionDecisionReason, answer.reason, answer.stopReason]);
  const rewrites = specific.updatedInput !== undefined;
  const rewriting = rewrites ? claudeProblem("hook_rewrites").problem : undefined;
  const own = joined([answer.systemMessage]);
  return {
    objection: objects ? (reason ?? "It gave no reason.") : undefined,
    ask: decisions.includes("ask") || rewrites,
    context: joined([specific.additionalContext]),
    message: own ? { message: joined([own, rewriting?.message]) ?? own } : rewriting,
  };
}

function joined(texts: unknown[]): string | undefined {
  const text = texts.filter((each) => typeof each === "string" && each !== "").join("\n");
  return firstBytes(text, maxResultBytes) || undefined;
}
