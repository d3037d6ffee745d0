// What any screen says of a call.

import { callShape } from "./call-shape.ts";
import type { Offer, ToolItem } from "./port.ts";
import { revealHidden } from "./text.ts";
import type { Words } from "./words/words.ts";

export function toolLabel(name: string, words: Words): string {
  return Object.hasOwn(words.tools, name) ? words.tools[name as keyof Words["tools"]] : revealHidden(name);
}

/** How a command that failed ended, if its result says so. */
export function describeExit({ exit }: ToolItem, words: Words): string | undefined {
  if (exit?.timeoutSeconds) return words.exits.timeout(exit.timeoutSeconds);
  if (exit?.signal) return words.exits.signal(exit.signal);
  return exit?.code ? words.exits.code(exit.code) : undefined;
}

/** The message only makes the model ask. The approval that follows shows the command, and decides. */
export function offerToRunOutside({ args, sandbox }: ToolItem, words: Words): Offer | undefined {
  const { command } = callShape(args);
  if (!sandbox?.blocked?.length || command === undefined) return undefined;
  const text = `${words.sandbox.runOutsideMessage}\n\n${`unconfined: ${command}`.replace(/^/gm, "    ")}`;
  return { label: words.sandbox.runOutside, action: { type: "send", text } };
}
