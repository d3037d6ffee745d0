import { unlessAborted } from "../pace.ts";
import { boundedSeconds, describeEnding, joinNotes } from "./shared/commands.ts";
import { defineTool } from "./tool.ts";

export const readOutput = defineTool({
  name: "read_output",
  description: "Read a command's further output",
  parameters: {
    id: { type: "string", required: true },
    wait_seconds: { type: "integer" },
  },
  access: "none",
  claudeNames: ["BashOutput"],
  comesWith: ["Bash"],

  async run({ terminals, sandbox, order, signal }, args) {
    const job = terminals.find(order.conversation, args.id);
    const { confinement, command, cwd } = job.request;
    const millis = 1000 * boundedSeconds("wait_seconds", args.wait_seconds ?? 0);
    const settle = async () => {
      await job.settle(millis, signal);
      if (!confinement?.gate.isAsking) return;
      await unlessAborted(confinement.gate.answered(), signal);
      await job.settle(millis, signal);
    };
    await (confinement?.attend(order, settle) ?? settle());
    const { text, droppedBytes, unreadBytes } = job.read();
    const report = await confinement?.report({
      command,
      cwd,
      output: text,
      failed: Boolean(job.ending?.code),
    });
    const moved = [...((await confinement?.ports()) ?? [])].filter(([inside, outside]) => inside !== outside);
    const output = JSON.stringify({
      running: !job.ending,
      exitCode: job.ending?.code ?? undefined,
      note:
        joinNotes([
          job.ending?.code === null && describeEnding(job.ending),
          droppedBytes > 0 && `${droppedBytes} bytes before this text were too old to keep.`,
          unreadBytes > 0 && `text is cut: read again for the other ${unreadBytes} bytes.`,
          report !== undefined && sandbox.describe(report),
          ...moved.map(
            ([inside, outside]) =>
              `The user's browser reaches port ${inside} at http://127.0.0.1:${outside}.`,
          ),
        ]) || undefined,
      text,
      ...job.screen?.view(),
    });
    return { status: "ok", output, sandbox: report };
  },
});
