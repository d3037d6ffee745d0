import { statSync } from "node:fs";
import type { ReadOutputArgs, RunCommandArgs, SendInputArgs } from "../../link/protocol.gen.ts";
import { attempt, ToolError } from "../errors.ts";
import { defaultTimeoutSeconds, kibibyte, maxCommandBytes, maxTimeoutSeconds } from "../limits.ts";
import type { Ending, Job } from "../shell/job.ts";
import type { Outcome } from "../types.ts";
import { recordCommandChanges } from "../undo/command-changes.ts";
import type { ToolContext, ToolReply } from "./context.ts";
import { checkUnmoved } from "./permit.ts";

export async function runCommand(context: ToolContext, args: RunCommandArgs): Promise<ToolReply> {
  const { command, cwd = ".", background } = args;
  const { boundary, policy, terminals, snapshot, order } = context;
  if (command.trim() === "") throw new ToolError("command is empty.");
  if (command.includes("\0")) throw new ToolError("A command cannot hold a NUL character.");
  checkLength(command);
  const seconds = boundedSeconds("timeout_seconds", args.timeout_seconds || defaultTimeoutSeconds);
  const folder = boundary.resolve(cwd);
  const checkFolder = () => {
    if (!attempt(() => statSync(folder.real).isDirectory()))
      throw new ToolError(`cwd ${folder.shown} is not a folder.`);
  };
  const question = await policy.command(order.name, command, folder);
  if (folder.folder) checkFolder();
  if (background) terminals.checkRoom();
  if (question) await context.ask(question, { path: folder.shown, command });
  checkUnmoved(context, cwd, folder);
  checkFolder();

  const request = { command, cwd: folder.real };
  if (background) {
    const { id } = await terminals.startBackground(order.conversation, request, context.signal);
    noteBackground(context, command);
    return JSON.stringify({
      id,
      next: 'Use read_output(id, wait_seconds). send_input types into it, and "\\u0003" ends it.',
    });
  }
  return snapshot.around(
    context.signal,
    () =>
      runToEnd(context, terminals.startForeground(order.conversation, request, context.onOutput), seconds),
    async ({ outcome, startedAt }, differences) => {
      const changes = await recordCommandChanges(context, differences, startedAt);
      return changes.length > 0 ? { ...outcome, changes } : outcome;
    },
  );
}

export async function readOutput(
  { terminals, order, signal }: ToolContext,
  args: ReadOutputArgs,
): Promise<string> {
  const job = terminals.find(order.conversation, args.id);
  await job.settle(1000 * boundedSeconds("wait_seconds", args.wait_seconds ?? 0), signal);
  const { text, droppedBytes, unreadBytes } = job.read();
  return JSON.stringify({
    running: !job.ending,
    exitCode: job.ending?.code ?? undefined,
    note:
      joinNotes([
        job.ending?.code === null && describeEnding(job.ending),
        droppedBytes > 0 && `${droppedBytes} bytes before this text were too old to keep.`,
        unreadBytes > 0 && `text is cut: read again for the other ${unreadBytes} bytes.`,
      ]) || undefined,
    text,
    ...job.screen?.view(),
  });
}

export async function sendInput(context: ToolContext, { id, text }: SendInputArgs): Promise<string> {
  const { terminals, policy, boundary, order } = context;
  const job = terminals.find(order.conversation, id);
  const checkRunning = () => {
    if (job.ending) throw new ToolError(`Command ${id} has ended, so nothing was typed. Use read_output.`);
  };
  checkRunning();
  checkLength(text);
  const folder = boundary.locate(job.request.cwd);
  const question = await policy.command(order.name, text, folder);
  if (question) await context.ask(question, { path: folder.shown, command: text });
  checkRunning();
  job.type(text);
  noteBackground(context, job.request.command);
  const enter = /\p{Cc}/u.test(text) ? "" : ' Enter was not pressed: send "\\n" for that.';
  return `Typed.${enter} Use read_output to see what it did.`;
}

async function runToEnd({ signal, terminals }: ToolContext, job: Job, seconds: number) {
  let timedOut = false;
  const stop = () => void job.stop();
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, seconds * 1000);
  signal.addEventListener("abort", stop);
  const ending = await job.ended;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);

  const { head, omittedBytes, tail } = job.output.ends();
  if (omittedBytes === 0) terminals.forget(job);
  const gap =
    omittedBytes > 0
      ? `\n[${omittedBytes} bytes are left out here. Read them with read_output, id "${job.id}".]\n`
      : "";
  const timeout = `Stopped after the timeout of ${seconds} s. Raise timeout_seconds (at most ${maxTimeoutSeconds}), or set background: true.`;
  const verdict = signal.aborted ? "Stopped by the user." : timedOut ? timeout : describeEnding(ending);
  const strays =
    ending.leftStrays && "The processes that it left running were ended. To keep one, set background: true.";
  const text = (head + gap + tail).trimEnd();
  const outcome: Outcome = {
    status: signal.aborted ? "cancelled" : ending.code === 0 && !timedOut && !ending.failure ? "ok" : "error",
    output: `${text}${text && "\n"}[${joinNotes([verdict, strays])}]`,
  };
  return { outcome, startedAt: job.startedAt };
}

function describeEnding({ code, signal, failure }: Ending): string {
  return failure ?? (code === null ? `Ended by ${signal}.` : `Exit code ${code}.`);
}

/** What it changes cannot be told from what the user does meanwhile, so Undo only names it. */
function noteBackground(context: ToolContext, command: string): void {
  attempt(() => context.journal().noteUnwatched(`$ ${command}`));
}

function checkLength(text: string): void {
  if (Buffer.byteLength(text) <= maxCommandBytes) return;
  throw new ToolError(
    `That is over the limit of ${maxCommandBytes / kibibyte} KiB. Put the text in a file with write_file.`,
  );
}

function boundedSeconds(name: string, seconds: number): number {
  if (seconds < 0) throw new ToolError(`${name} cannot be negative.`);
  return Math.min(seconds, maxTimeoutSeconds);
}

function joinNotes(notes: (string | false)[]): string {
  return notes.filter(Boolean).join(" ");
}
