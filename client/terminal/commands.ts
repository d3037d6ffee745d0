// The commands that stand for what other screens do with buttons. All others are the controller's.

import type { ChatState, CommandInfo } from "../chat/port.ts";
import { words } from "../cli/words.ts";
import { parseCommand } from "../workspace/claude/expand.ts";
import type { ScreenContext } from "./context.ts";
import {
  availableModes,
  conversationPicker,
  detachPicker,
  modelPicker,
  modePicker,
  rewindPicker,
  taskPicker,
} from "./panels/pickers.ts";
import { bold, cleanLine, cyan, visibleWidth, wrap } from "./style.ts";
import { terminalWords } from "./words.ts";

type Name = keyof typeof terminalWords.commands;
type Run = (screen: ScreenContext, argument: string) => void;

const helpColumns = 22;

const commands: Record<Name, { hint?: string; run: Run }> = {
  list: {
    hint: terminalWords.hints.words,
    run: (screen, query) => screen.show(conversationPicker(screen, query)),
  },
  tasks: { run: (screen) => screen.show(taskPicker(screen)) },
  mode: { hint: words.hints.name, run: setMode },
  phone: {
    run: (screen) => screen.post({ type: "openPhone", handOver: screen.session.chat.items.length > 0 }),
  },
  attach: {
    hint: words.hints.file,
    run: ({ session }, path) => session.attempt(() => session.attach([path || "."])),
  },
  detach: { hint: words.hints.file, run: detach },
  quit: { run: (screen) => screen.leave() },
};

/** A mode goes by its name in the options, or by its label. Any other word opens the list. */
function setMode(screen: ScreenContext, name: string): void {
  const mode = availableModes(screen).find((mode) =>
    [mode, words.modes[mode].toLowerCase()].includes(name.toLowerCase()),
  );
  if (mode) screen.post({ type: "setMode", mode });
  else screen.show(modePicker(screen));
}

function detach(screen: ScreenContext, typed: string): void {
  const path = screen.state.codebase.paths.find((path) => path === typed.replace(/\/$/, ""));
  if (path) screen.post({ type: "detachPath", path });
  else screen.show(detachPicker(screen));
}

/** Without an argument, these commands of the controller's have more to show on a terminal. */
const bareCommands = new Map<string, Run>([
  ["help", (screen) => screen.print(renderHelp(screen))],
  ["model", (screen) => screen.show(modelPicker(screen))],
  ["rewind", (screen) => screen.show(rewindPicker(screen))],
]);

/** What other terminal agents call these commands. A project's own command of such a name comes first. */
const aliases = new Map([
  ["exit", "/quit"],
  ["clear", "/new"],
  ["resume", "/list"],
]);

const isOwn = (name: string): name is Name => Object.hasOwn(commands, name);
/** As in the controller, a project's command goes by a longer name if its own is taken. */
const projectPrefix = "project:";

export function listCommands(state: ChatState): CommandInfo[] {
  return [
    ...state.commands.map((command) =>
      isOwn(command.name) ? { ...command, name: projectPrefix + command.name } : command,
    ),
    ...Object.entries(commands).map(([name, { hint }]) => ({
      name,
      hint: hint && `[${hint}]`,
      description: terminalWords.commands[name as Name],
    })),
  ];
}

/** Runs what the user typed, or passes it to the controller. */
export function submit(screen: ScreenContext, typed: string): void {
  const text = withoutAlias(typed, screen.state);
  const { name = "", args = "" } = parseCommand(text) ?? {};
  // A review that was printed stays open only for the merge that follows it, which takes just what it showed.
  if (name !== "merge-task") screen.post({ type: "closeChanges" });
  const run = isOwn(name) ? commands[name].run : args ? undefined : bareCommands.get(name);
  const isRenamed = name.startsWith(projectPrefix) && isOwn(name.slice(projectPrefix.length));
  if (run) run(screen, args);
  else screen.post({ type: "send", text: isRenamed ? text.replace(projectPrefix, "") : text });
}

function withoutAlias(text: string, { commands }: ChatState): string {
  const { name = "" } = parseCommand(text) ?? {};
  const meant = commands.some((command) => command.name === name) ? undefined : aliases.get(name);
  return meant ? text.replace(`/${name}`, meant) : text;
}

function renderHelp({ state, display: { width } }: ScreenContext): string[] {
  const row = (label: string, text: string) =>
    width < 3 * helpColumns || visibleWidth(label) >= helpColumns
      ? [...wrap(cyan(label), width, "  "), ...wrap(text, width, "    ")]
      : wrap(text, width, `  ${cyan(label)}${" ".repeat(helpColumns - visibleWidth(label))}`);
  return [
    bold(terminalWords.commandsTitle),
    ...listCommands(state).flatMap(({ name, hint = "", description }) =>
      row(cleanLine(`/${name} ${hint}`), cleanLine(description)),
    ),
    "",
    bold(terminalWords.keysTitle),
    ...Object.entries(terminalWords.keys).flatMap(([key, text]) => row(key, text)),
  ];
}
