import type { ChatState } from "../chat/port.ts";
import { cliWords, words } from "../cli/words.ts";
import {
  cleanLine,
  cyan,
  dim,
  dotted,
  fit,
  green,
  magenta,
  red,
  type Style,
  visibleWidth,
  wrap,
  yellow,
} from "./style.ts";
import { terminalWords } from "./words.ts";

export const spinnerMillis = 120;
const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const maxAttachedColumns = 30;
const nearlyFullPercent = 80;

export const modeStyles: Record<ChatState["mode"], Style> = { ask: dim, auto: yellow, plan: magenta };

/** The link, the model, the mode and the window's use. A narrow terminal gets them on more lines. */
export function renderStatus(state: ChatState, width: number): string[] {
  const { link, model, mode, window, debate, workspace, codebase, background, task } = state;
  const linkStyle = link.state === "connected" ? green : link.state.endsWith("ing") ? yellow : red;
  const percent = window ? Math.round((100 * window.used) / window.size) : 0;
  const use = window && terminalWords.windowUse(percent, `${Math.round(window.size / 1024)}k`);
  const attached = codebase.paths.map((path) => `@${path === "." ? "codebase" : path}`);
  const parts = [
    `${linkStyle("●")} ${dim(link.via ? words.connectedVia(cleanLine(link.via)) : words.link[link.state])}`,
    workspace && !workspace.local && cyan(cleanLine(workspace.name)),
    task && cyan(cleanLine(`${words.taskStates[task.state]} · ${task.worker}`)),
    model && dim(cleanLine(model)),
    modeStyles[mode](cliWords.labelled(words.mode, words.modes[mode])),
    debate && magenta(words.debate),
    use && (percent >= nearlyFullPercent ? yellow : dim)(use),
    codebase.paths.length > 0 && cyan(fit(cleanLine(attached.join(" ")), maxAttachedColumns)),
    codebase.progress && cyan(words.indexing(codebase.progress.done, codebase.progress.total)),
    background.length > 0 && dim(cliWords.labelled(words.background, String(background.length))),
  ];
  const lines = [""];
  for (const part of parts) {
    if (!part) continue;
    const joined = dotted(lines.at(-1), part);
    if (lines.at(-1) && visibleWidth(joined) > width) lines.push(`  ${part}`);
    else lines[lines.length - 1] = joined;
  }
  return lines;
}

/** What the turn is waiting for, and for how long it has been. */
export function renderActivity(state: ChatState, waitedMillis: number, width: number): string[] {
  const { phase, phaseDetail, loading, turnRequest } = state;
  if (phase === "idle" && !loading) return phaseDetail ? wrap(red(cleanLine(phaseDetail)), width) : [];
  const seconds = Math.floor(waitedMillis / 1000);
  const text = dotted(
    cyan(loading ? words.loading : turnRequest === "stop" ? terminalWords.stopping : words.phases[phase]),
    cleanLine(phaseDetail),
    seconds > 0 && dim(`${seconds} s`),
    !loading && state.mayAct && dim(terminalWords.escapeStops),
  );
  return wrap(
    text,
    width,
    `${cyan(spinner.charAt(Math.floor(waitedMillis / spinnerMillis) % spinner.length))} `,
  );
}
