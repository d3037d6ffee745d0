import type { ModelInfo } from "../link/protocol.gen.ts";
import type { Words } from "./words/words.ts";

/** What a list of models says beside a model's name. */
export function modelTraits({ tools, vision, cloud }: ModelInfo, words: Words): string[] {
  return [!tools && words.noTools, vision && words.vision, cloud && words.cloud].filter(
    (trait) => typeof trait === "string",
  );
}
