import type { Choice } from "../chat/port.ts";

/** The key that answers an approval, in the chat and in a single run. */
export const choiceKeys: Record<Choice, string> = {
  once: "y",
  file: "f",
  tool: "t",
  rule: "a",
  auto: "m",
  refuse: "n",
};
