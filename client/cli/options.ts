import { resolve } from "node:path";
import { type ParseArgsConfig, parseArgs } from "node:util";
import type { Mode } from "../link/protocol.gen.ts";
import { splitRules } from "../workspace/access/rules.ts";
import { defaultStateDir } from "../workspace/access/state-folders.ts";
import { cliWords } from "./words.ts";

/** Commands that make sense only in a conversation that exists. */
const impliesContinue =
  /^\/(diff|undo|redo|rewind|compact|retry|continue|approve|export|stop|fetch|apply|merge-task|discard-task)(\s|$)/;

export type Options = ReturnType<typeof parseOptions>;

export function parseOptions(args: string[]) {
  const { values, positionals } = parse(args);
  const prompt = [...positionals, ...commandOptions(positionals, values)].join(" ");
  return {
    prompt,
    connect: values.connect,
    name: values.name,
    on: values.on,
    detach: values.detach === true,
    workspace: resolve(values.workspace ?? "."),
    mode: parseMode(values.mode),
    allow: (values.allow ?? []).flatMap((rules) => splitRules(rules)),
    check: parseCheck(values.check),
    attach: values.attach ?? [],
    stdin: values.stdin === true,
    resume: values.resume,
    continues: values.continue === true || values.resume !== undefined || impliesContinue.test(prompt),
    json: values.json === true,
    stateDir: resolve(values["state-dir"] ?? defaultStateDir("myai-agent")),
    help: values.help === true,
    version: values.version === true,
  };
}

export function parseCheck(command: string | undefined): string | undefined {
  if (command?.trim() === "") throw new Error(cliWords.emptyCheck);
  return command?.trim();
}

/** The options of a command go back into its text, so that it need not be quoted. */
function commandOptions(
  [first = ""]: string[],
  { turn, force }: { turn?: string; force?: boolean },
): string[] {
  const options = [...(force ? ["--force"] : []), ...(turn === undefined ? [] : [`--turn=${turn}`])];
  if (options.length > 0 && !/^\/(diff|undo|redo|rewind|apply|discard-task)(\s|$)/.test(first))
    throw new Error(cliWords.strayTurnOption);
  return options;
}

function parse(args: string[]) {
  return parseFlags(args, {
    connect: { type: "string" },
    name: { type: "string" },
    on: { type: "string" },
    detach: { type: "boolean" },
    workspace: { type: "string" },
    mode: { type: "string" },
    allow: { type: "string", multiple: true },
    check: { type: "string" },
    attach: { type: "string", multiple: true },
    stdin: { type: "boolean" },
    continue: { type: "boolean" },
    resume: { type: "string" },
    turn: { type: "string" },
    force: { type: "boolean" },
    json: { type: "boolean" },
    "state-dir": { type: "string" },
    help: { type: "boolean", short: "h" },
    version: { type: "boolean" },
  });
}

/** Words a mistake in the user's language. Subcommands use it too. */
export function parseFlags<const T extends ParseArgsConfig["options"]>(args: string[], options: T) {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const option = /'(?:-\w, )?(-[^' ]*)/.exec(message)?.[1] ?? "";
    const describe =
      code === "ERR_PARSE_ARGS_UNKNOWN_OPTION" ? cliWords.unknownOption : cliWords.badOptionValue;
    throw new Error(describe(option));
  }
}

export function parseMode(mode: string | undefined): Mode | undefined {
  if (mode === undefined || mode === "ask" || mode === "auto" || mode === "plan") return mode;
  throw new Error(cliWords.badMode(JSON.stringify(mode)));
}
