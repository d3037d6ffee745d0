import { constants } from "node:os";
import { hasCode } from "../link/problems.ts";
import { version } from "../package.json";
import { loadProxy } from "./connect.ts";
import { explain } from "./explain.ts";
import { parseOptions } from "./options.ts";
import { guardOutput } from "./output.ts";
import { oneLine, write } from "./printer.ts";
import { promptText } from "./prompt-text.ts";
import { Run } from "./run.ts";
import { findSubcommand } from "./subcommands.ts";
import { usage } from "./usage.ts";
import { cliWords, words } from "./words.ts";

/** The user or the system asked the program to end. */
class Interruption extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super(words.endings.stopped);
  }
}

function interruption(): Promise<never> {
  return new Promise((_, reject) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
      process.on(signal, () => reject(new Interruption(signal)));
    for (const stream of [process.stdout, process.stderr])
      stream.on("error", () => reject(new Interruption("SIGPIPE")));
  });
}

async function main(): Promise<void> {
  const subcommand = findSubcommand(process.argv.slice(2));
  if (subcommand)
    return (await subcommand.load()).run(
      subcommand.args,
      interruption().catch(() => {}),
    );
  const options = parseOptions(process.argv.slice(2));
  if (options.help || options.version)
    return write(process.stdout, options.help ? usage : `myai-agent ${version}\n`);
  const prompt = await promptText(options.prompt);
  if (!prompt.trim() && options.connect === undefined && options.attach.length === 0) {
    throw new Error(cliWords.noPrompt);
  }

  const proxy = await loadProxy();
  const run = new Run(options, proxy?.platform);
  try {
    await Promise.race([run.perform(prompt.trim() && prompt), interruption()]);
  } catch (error) {
    if (error instanceof Interruption) await run.stop();
    if (proxy?.advice && hasCode(error, "unreachable")) throw new Error(`${explain(error)} ${proxy.advice}`);
    throw error;
  } finally {
    await run.close();
  }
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
