// What a single run and the chat on a terminal both do to the controller, as they begin and as they end.

import type { Chat } from "../chat/chat.ts";
import { pause } from "../link/emitter.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Options } from "./options.ts";

/** How long the host has to confirm a Stop, or another last request, before the program ends anyway. */
const confirmMillis = 1000;

/**
 * A plan waits for its approval, but auto mode is on only if the options say so.
 * Where the tools run `elsewhere`, the mode is that workspace's, and the options can only narrow it.
 */
export async function chooseMode(
  chat: Chat,
  { modes }: Workspace,
  options: Options,
  elsewhere: boolean,
): Promise<void> {
  const present = chat.state.mode;
  const mode = options.mode ?? (present === "plan" || elsewhere ? present : "ask");
  if (mode !== present && !(elsewhere && mode === "auto")) await chat.dispatch({ type: "setMode", mode });
  if (!elsewhere && mode !== "auto") modes.withdrawAuto(chat.state.conversation);
}

export async function stopTurn(chat: Chat): Promise<void> {
  await waitBriefly(chat.dispatch({ type: "stop" }).then(() => chat.settled()));
}

export async function waitBriefly(confirmed: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([confirmed, pause(confirmMillis, new AbortController().signal)]);
}
