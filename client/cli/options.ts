import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Mode } from "../link/protocol.gen.ts";
import { splitRules } from "../workspace/access/rules.ts";
import { defaultStateDir } from "../workspace/access/state-folders.ts";

export const usage = `Usage: myai-agent [options] PROMPT

Runs one turn of the coding agent in a folder, on the model of your My_AI Relay host.
The answer goes to standard output, and tool activity to standard error.

  --connect LINK     pair, with the string that "myai-relay pair" prints; needed once
  --workspace DIR    the folder to work in (default: the current one)
  --mode MODE        ask (default), auto (edits and sandboxed commands run unasked) or plan
  --allow RULES      what needs no approval: tool names, or rules such as 'run_command(git status)'
  --check COMMAND    must pass before a turn that changed files is done; else the exit code is 1
  --attach PATH      add a file or folder to @codebase, and wait for the index (repeatable)
  --continue         go on with this workspace's last conversation
  --resume ID        go on with that conversation
  --json             print the conversation's events as JSON lines
  --state-dir DIR    where the pairing and the checkpoints are kept
  --help, --version

On a terminal it asks before it changes anything. Otherwise it refuses what --mode and --allow do not cover.
A PROMPT that starts with / is a command (/help lists them), and - reads it from standard input.

Examples:
  myai-agent --connect 'https://…/router.html#d=…' "What does this project do?"
  myai-agent --mode auto --check 'npm test' "Make the tests pass"
  myai-agent /diff
  myai-agent /undo [--turn N] [--force] [FILE]
`;

/** Commands that make sense only in a conversation that exists. */
const impliesContinue = /^\/(diff|undo|redo|rewind|compact|retry|continue|approve|export|stop)(\s|$)/;

export type Options = ReturnType<typeof parseOptions>;

export function parseOptions(args: string[]) {
  const { values, positionals } = parse(args);
  const prompt = [...positionals, ...commandOptions(positionals, values)].join(" ");
  return {
    prompt,
    connect: values.connect,
    workspace: resolve(values.workspace ?? "."),
    mode: parseMode(values.mode),
    allow: (values.allow ?? []).flatMap((rules) => splitRules(rules)),
    check: parseCheck(values.check),
    attach: values.attach ?? [],
    resume: values.resume,
    continues: values.continue === true || values.resume !== undefined || impliesContinue.test(prompt),
    json: values.json === true,
    stateDir: resolve(values["state-dir"] ?? defaultStateDir("myai-agent")),
    help: values.help === true,
    version: values.version === true,
  };
}

function parseCheck(command: string | undefined): string | undefined {
  if (command?.trim() === "") throw new Error("--check needs a command, such as 'npm test'.");
  return command?.trim();
}

/** The options of a command go back into its text, so that it need not be quoted. */
function commandOptions(
  [first = ""]: string[],
  { turn, force }: { turn?: string; force?: boolean },
): string[] {
  const options = [...(force ? ["--force"] : []), ...(turn === undefined ? [] : [`--turn=${turn}`])];
  if (options.length > 0 && !/^\/(diff|undo|redo|rewind)(\s|$)/.test(first))
    throw new Error('--turn and --force go with /diff, /undo, /redo and /rewind: see "myai-agent --help".');
  return options;
}

function parse(args: string[]) {
  try {
    return parseArgs({
      args,
      allowPositionals: true,
      options: {
        connect: { type: "string" },
        workspace: { type: "string" },
        mode: { type: "string" },
        allow: { type: "string", multiple: true },
        check: { type: "string" },
        attach: { type: "string", multiple: true },
        continue: { type: "boolean" },
        resume: { type: "string" },
        turn: { type: "string" },
        force: { type: "boolean" },
        json: { type: "boolean" },
        "state-dir": { type: "string" },
        help: { type: "boolean", short: "h" },
        version: { type: "boolean" },
      },
    });
  } catch (error) {
    const [cause] = (error as Error).message.split(/\.\s/);
    const unknown = (error as NodeJS.ErrnoException).code === "ERR_PARSE_ARGS_UNKNOWN_OPTION";
    const hint = unknown ? ', or put "--" before a prompt that starts with a dash' : "";
    throw new Error(`${cause}: see "myai-agent --help"${hint}.`);
  }
}

function parseMode(mode: string | undefined): Mode | undefined {
  if (mode === undefined || mode === "ask" || mode === "auto" || mode === "plan") return mode;
  throw new Error(`--mode takes ask, auto or plan, not ${JSON.stringify(mode)}.`);
}
