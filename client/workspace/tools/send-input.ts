import { ToolError } from "../errors.ts";
import { noteBackground } from "../undo/command-changes.ts";
import { checkLength } from "./shared/commands.ts";
import { defineTool } from "./tool.ts";

export const sendInput = defineTool({
  name: "send_input",
  description: "Type into a background command",
  parameters: {
    id: { type: "string", required: true },
    text: { type: "string", required: true },
  },
  access: "command",
  comesWith: ["Bash"],

  async run(context, { id, text }) {
    const { terminals, policy, boundary, sandbox, order } = context;
    const job = terminals.find(order.conversation, id);
    const checkRunning = () => {
      if (job.ending) throw new ToolError(`Command ${id} has ended, so nothing was typed. Use read_output.`);
    };
    checkRunning();
    checkLength(text);
    const folder = boundary.locate(job.request.cwd);
    // What is typed has the rights of the command that reads it. Ctrl-C only ends that command.
    const isHarmless = job.request.confinement !== undefined || text === "\u0003";
    const setting = isHarmless ? "confined" : (await sandbox.lack()) ? "no_sandbox" : "unconfined";
    const question = await policy.command(order.name, text, folder, setting);
    if (question) await context.ask(question, { path: folder.shown, command: text });
    checkRunning();
    noteBackground(context, job.request.command);
    job.type(text);
    const enter = /\p{Cc}/u.test(text) ? "" : ' Enter was not pressed: send "\\n" for that.';
    return `Typed.${enter} Use read_output to see what it did.`;
  },
});
