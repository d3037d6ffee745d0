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

  async run({ terminals, order, signal }, args) {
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
  },
});
