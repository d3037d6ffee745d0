import { constants } from "node:os";
import { isatty } from "node:tty";
import { version } from "../package.json";
import { explain } from "./explain.ts";
import { Interruption, interruption } from "./interruption.ts";
import { parseOptions } from "./options.ts";
import { guardOutput } from "./output.ts";
import { findSubcommand } from "./subcommands.ts";
import { usage } from "./usage.ts";
import { oneLine, write } from "./write.ts";

async function main(): Promise<void> {
  const args = process.argv.slice(2);
  const subcommand = findSubcommand(args);
  if (subcommand)
    return (await subcommand.load()).run(
      subcommand.args,
      interruption().catch(() => {}),
    );
  const onTerminal = isatty(0) && isatty(1) && process.env.TERM !== "dumb";
  // With no ID after it, --resume opens the chat on its list of conversations.
  const picks = onTerminal && args.at(-1) === "--resume" && parseOptions(args.slice(0, -1)).prompt === "";
  const options = parseOptions(picks ? args.slice(0, -1) : args);
  if (options.help || options.version)
    return write(process.stdout, options.help ? usage : `myai-agent ${version}\n`);
  // Each is loaded only if it is needed, which lets the chat show its prompt early.
  if (onTerminal && options.prompt === "" && !options.json && !options.detach)
    return (await import("../terminal/open.ts")).openChat(options, picks);
  await (await import("./run.ts")).runOnce(options);
}

/** Timers of the link may still be pending, so the program ends as soon as its output is written. */
function exit(code: number): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code)));
}

const checkOutput = guardOutput();
main()
  .then(checkOutput)
  .then(
    () => exit(0),
    (error: Error) => {
      write(process.stderr, `myai-agent: ${oneLine(explain(error))}\n`);
      exit(error instanceof Interruption ? 128 + (constants.signals[error.signal] ?? 0) : 1);
    },
  );
