import { statSync } from "node:fs";
import { attempt, ToolError } from "../errors.ts";
import { defaultTimeoutSeconds, maxTimeoutSeconds } from "../limits.ts";
import type { Job } from "../shell/job.ts";
import type { Outcome } from "../types.ts";
import { recordCommandChanges } from "../undo/command-changes.ts";
import type { ToolContext } from "./context.ts";
import { boundedSeconds, checkLength, describeEnding, joinNotes, noteBackground } from "./shared/commands.ts";
import { checkUnmoved } from "./shared/permit.ts";
import { defineTool } from "./tool.ts";

export const runCommand = defineTool({
  name: "run_command",
  description: "Run a shell command",
  parameters: {
    command: { type: "string", required: true },
    cwd: { type: "string", path: "exact" },
    timeout_seconds: { type: "integer" },
    background: { type: "boolean" },
  },
  access: "command",
  claudeNames: ["Bash"],

  async run(context, args) {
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
  },
});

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
