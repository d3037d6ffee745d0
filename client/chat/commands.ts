import { parseCommand } from "../workspace/claude/expand.ts";
import { parseRewind, parseScope } from "./changes.ts";
import type { Action, ChatState, CommandInfo } from "./port.ts";
import { WordedError } from "./worded-error.ts";
import type { Words } from "./words/words.ts";

type Name = keyof Words["commands"];

interface Command {
  hint?: keyof Words["hints"];
  /** It takes an argument, though it has no hint for one. */
  takesText?: boolean;
  /** Only a chat with a local workspace has it. */
  local?: boolean;
  /** Only an open task has it. */
  task?: boolean;
  actions(argument: string, state: ChatState): Action[];
}

const commands: Record<Name, Command> = {
  new: { actions: () => [{ type: "new" }] },
  plan: {
    hint: "task",
    actions: (text, { mode }) => [
      text ? { type: "plan", text } : { type: "setMode", mode: mode === "plan" ? "ask" : "plan" },
    ],
  },
  approve: { actions: () => [{ type: "approvePlan" }] },
  debate: {
    hint: "question",
    actions: (text, { debate }) => [text ? { type: "debate", text } : { type: "setDebate", debate: !debate }],
  },
  compact: { actions: () => [{ type: "compact" }] },
  diff: { hint: "file", actions: (argument) => [{ type: "reviewChanges", ...parseScope(argument) }] },
  undo: { hint: "file", actions: (argument) => [{ type: "undo", ...parseScope(argument) }] },
  redo: { hint: "file", actions: (argument) => [{ type: "redo", ...parseScope(argument) }] },
  rewind: { hint: "turn", actions: (argument) => [{ type: "rewind", ...parseRewind(argument) }] },
  home: { local: true, hint: "name", actions: (worker) => [{ type: "sendHome", worker }] },
  fetch: { local: true, actions: () => [{ type: "bringBack" }] },
  apply: {
    local: true,
    takesText: true,
    actions: (argument) => [{ type: "applyTask", consent: argument === "--force" }],
  },
  "merge-task": { task: true, actions: () => [{ type: "mergeTask" }] },
  "discard-task": {
    task: true,
    takesText: true,
    actions: (argument) => [{ type: "discardTask", confirmed: argument === "--force" }],
  },
  retry: { actions: () => [{ type: "retry" }] },
  continue: { actions: () => [{ type: "continue" }] },
  stop: { actions: () => [{ type: "stop" }] },
  model: { hint: "name", actions: (model) => [{ type: "setModel", model }] },
  export: { actions: () => [{ type: "export" }] },
  trust: {
    local: true,
    takesText: true,
    actions: (hash) => {
      if (hash === "revoke") return [{ type: "revokeTrust" }];
      return [hash ? { type: "trust", hash } : { type: "openReview" }];
    },
  },
  "init-pipeline": { local: true, actions: () => [{ type: "initPipeline" }] },
  help: { actions: () => [{ type: "help" }] },
};

export function listCommands(words: Words, local: boolean, task = false): CommandInfo[] {
  return Object.entries(commands)
    .filter(([, command]) => (local || !command.local) && (task || !command.task))
    .map(([name, { hint }]) => ({
      name,
      hint: hint && `[${words.hints[hint]}]`,
      description: words.commands[name as Name],
    }));
}

export function isBuiltIn(name: string): name is Name {
  return Object.hasOwn(commands, name);
}

/** The actions that a built-in command stands for. Other text, a project's command included, has none. */
export function expandCommand(text: string, state: ChatState, words: Words): Action[] | undefined {
  const { name = "", args = "" } = parseCommand(text) ?? {};
  if (!isBuiltIn(name)) return undefined;
  const { hint, takesText, task, actions } = commands[name];
  if (!state.commands.some((command) => command.name === name))
    throw new WordedError(task ? words.noOpenTask : words.unknownCommand(name));
  if (args && !hint && !takesText) throw new WordedError(words.takesNoText(name));
  return actions(args, state);
}
