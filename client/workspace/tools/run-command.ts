import { statSync } from "node:fs";
import type { SandboxReport } from "../../link/protocol.gen.ts";
import type { Consent } from "../access/approvals.ts";
import { attempt, ToolError } from "../errors.ts";
import { defaultTimeoutSeconds, maxTimeoutSeconds } from "../limits.ts";
import { knownSecrets } from "../sandbox/known-secrets.ts";
import type { Job } from "../shell/job.ts";
import type { Request } from "../shell/terminals.ts";
import type { Outcome } from "../types.ts";
import { noteBackground, recordingChanges } from "../undo/command-changes.ts";
import type { ToolContext } from "./context.ts";
import { shownOutput } from "./shared/command-output.ts";
import { boundedSeconds, checkLength, describeEnding, joinNotes } from "./shared/commands.ts";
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
    unconfined: { type: "boolean", prefixOf: "command" },
  },
  access: "command",
  claudeNames: ["Bash"],

  async run(context, args) {
    const { command, cwd = ".", background } = args;
    const { boundary, policy, terminals, sandbox, order } = context;
    if (command.trim() === "") throw new ToolError("command is empty.");
    if (command.includes("\0")) throw new ToolError("A command cannot hold a NUL character.");
    checkLength(command);
    const seconds = boundedSeconds("timeout_seconds", args.timeout_seconds || defaultTimeoutSeconds);
    const folder = boundary.resolve(cwd);
    const checkFolder = () => {
      if (!attempt(() => statSync(folder.real).isDirectory()))
        throw new ToolError(`cwd ${folder.shown} is not a folder.`);
    };
    const lack = await sandbox.lack();
    const wantsOut = (args.unconfined && sandbox.canAsk) || (await policy.unconfines(command, folder));
    const setting = lack ? "no_sandbox" : wantsOut ? "unconfined" : "confined";
    const question = await policy.command(order.name, command, folder, setting);
    if (folder.folder) checkFolder();
    if (background) terminals.checkRoom();
    let consent: Consent | undefined;
    try {
      consent = question && (await context.ask(question, { path: folder.shown, command }));
    } catch (error) {
      // In auto mode, only the lack of a sandbox made this ask.
      if (!lack || context.mode !== "auto" || !(error instanceof ToolError)) throw error;
      return { status: error.status, output: error.message, sandbox: sandbox.reportUnconfined(lack) };
    }
    checkUnmoved(context, cwd, folder);
    checkFolder();

    // What runs unseen runs confined.
    const isConfined = setting === "confined" && consent !== "once";
    const start = async (begin: (request: Request) => Promise<Job>) => {
      const confinement = isConfined ? await sandbox.confine(order.conversation, policy) : undefined;
      try {
        context.signal.throwIfAborted();
        const request = { command, cwd: folder.real, confinement };
        const secrets =
          consent === "once"
            ? undefined
            : (confinement?.secretsFor(request) ?? knownSecrets(context, request));
        return await begin({ ...request, secrets });
      } catch (error) {
        await confinement?.end();
        throw error;
      }
    };
    const report = isConfined ? { confined: true } : sandbox.reportUnconfined(lack);
    if (background) {
      noteBackground(context, command);
      // No checkpoint comes first, which would tell of the files that changed.
      if (isConfined) sandbox.recheck();
      const job = await start((request) =>
        terminals.startBackground(order.conversation, request, context.signal),
      );
      job.request.confinement?.publish();
      const output = `Started in the background, with id "${job.id}". Use read_output(id, wait_seconds). send_input types into it, and "\\u0003" ends it.`;
      return { status: "ok", output, sandbox: report };
    }
    return recordingChanges(context, { command, cwd: folder.real }, async () => {
      const job = await start((request) =>
        terminals.startForeground(order.conversation, request, context.signal, context.onOutput),
      );
      return runToEnd(context, job, seconds, report);
    });
  },
});

async function runToEnd(
  context: ToolContext,
  job: Job,
  seconds: number,
  started: SandboxReport,
): Promise<Outcome> {
  const { signal, sandbox, order } = context;
  const { confinement, command, cwd } = job.request;
  let timedOut = false;
  const stop = () => void job.stop();
  // The time starts again after a question about a host, since the command was waiting for the user.
  let questions = confinement?.gate.questions;
  const timer = setInterval(() => {
    const waited = confinement?.gate.isAsking || questions !== confinement?.gate.questions;
    questions = confinement?.gate.questions;
    timedOut ||= !waited;
    if (timedOut) stop();
  }, seconds * 1000);
  signal.addEventListener("abort", stop);
  const ending = await (confinement?.attend(order, () => job.ended) ?? job.ended);
  clearInterval(timer);
  signal.removeEventListener("abort", stop);

  const timeout = `Stopped after the timeout of ${seconds} s. Raise timeout_seconds (at most ${maxTimeoutSeconds}), or set background: true.`;
  const verdict = signal.aborted ? "Stopped by the user." : timedOut ? timeout : describeEnding(ending);
  const strays =
    ending.leftStrays && "The processes that it left running were ended. To keep one, set background: true.";
  const withheld = job.output.hasWithheld;
  const text = shownOutput(context, job);
  const report =
    (await confinement?.report({ command, cwd, output: text, failed: ending.code !== 0, withheld })) ??
    started;
  const failed = ending.code !== 0 || timedOut || ending.failure;
  const status = signal.aborted ? "cancelled" : failed ? "error" : "ok";
  const exit = timedOut
    ? { timeoutSeconds: Math.ceil(seconds) }
    : { code: ending.code ?? undefined, signal: ending.signal ?? undefined };
  return {
    status,
    ...(status === "error" && !ending.failure && { exit }),
    output: `${text}${text && "\n"}[${joinNotes([verdict, strays, sandbox.describe(report)])}]`,
    sandbox: report,
  };
}
