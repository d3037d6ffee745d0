// What the model is told of the servers' tools when it asks. None of it is in the prompt before.

import { attempt, ToolError } from "../errors.ts";
import { firstBytes } from "../files/text.ts";
import { kibibyte } from "../limits.ts";
import type { RemoteTool } from "./types.ts";

const maxDescribedTools = 5;
/** A weak match only distracts a small model. */
const minShareOfBest = 0.4;
const maxDescriptionBytes = 500;
const maxSignatureBytes = 3 * kibibyte;
const maxNamesBytes = 4 * kibibyte;

const oneLine = (text: unknown, maxBytes: number) =>
  firstBytes(`${text}`.replace(/\s+/g, " ").trim(), maxBytes);

/** A tool with all that a call of it needs. */
export function signature({ name, description, properties, required }: RemoteTool): string {
  const lines = Object.entries(properties).map(([key, schema]) => {
    const { description: about, title: _, ...rest } = Object(schema);
    const isPlain = Object.keys(rest).length === 1 && typeof rest.type === "string";
    const type = isPlain ? rest.type : JSON.stringify(rest);
    const note = about ? `. ${oneLine(about, maxDescriptionBytes)}` : "";
    return `  ${key}${required.includes(key) ? "" : " (optional)"}: ${type}${note}`;
  });
  return firstBytes(
    [`${name}: ${oneLine(description, maxDescriptionBytes)}`, ...lines].join("\n"),
    maxSignatureBytes,
  );
}

function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return (spaced.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=...)s$/, ""));
}

/** Describes the tools that fit some words best, and names the others. A rare word counts most, and more in a name. */
export function search(tools: RemoteTool[], query: string): string {
  const scored = tools.map((tool) => ({
    tool,
    name: wordsOf(tool.name),
    about: wordsOf(`${tool.description} ${Object.keys(tool.properties).join(" ")}`),
    score: tool.name === query.trim() ? Number.POSITIVE_INFINITY : 0,
  }));
  for (const word of new Set(wordsOf(query))) {
    const having = scored.filter(({ name, about }) => name.includes(word) || about.includes(word));
    for (const each of having) each.score += (each.name.includes(word) ? 3 : 1) / having.length;
  }
  const highest = Math.max(...scored.map(({ score }) => score));
  const best = scored
    .filter(
      ({ score }) => (score > 0 && score >= highest * minShareOfBest) || tools.length <= maxDescribedTools,
    )
    .sort((a, b) => b.score - a.score)
    .slice(0, maxDescribedTools)
    .map(({ tool }) => tool);
  const names = tools
    .filter((tool) => !best.includes(tool))
    .map(({ name }) => name)
    .join(", ");
  const kept = firstBytes(names, maxNamesBytes);
  const others = `${best.length > 0 ? "Other tools" : "Tools"}: ${kept}${kept === names ? "." : "… Search to find more."}`;
  return [...best.map(signature), ...(names ? [others] : []), howToCall(best[0])].join("\n");
}

/** A small model copies the last form that it has read, so that form is a call. */
function howToCall(tool: RemoteTool | undefined): string {
  const args = tool?.required.map((key) => `${JSON.stringify(key)}: ...`).join(", ") ?? "...";
  const call = `{"name": "mcp", "arguments": {"tool": "${tool?.name ?? "..."}", "arguments": {${args}}}}`;
  return `Nothing has run yet. Now make a tool call, with your values in place of the dots:\n${call}`;
}

/** Checks what can be checked before anyone is asked. Small models write numbers and lists as texts, which are read. */
export function argumentsFor(tool: RemoteTool, given: unknown): Record<string, unknown> {
  const wrong = (what: string) =>
    new ToolError(`Nothing was done: ${what}. The tool is:\n${signature(tool)}`);
  if (typeof (given ?? {}) !== "object" || Array.isArray(given))
    throw wrong("the arguments must be an object");
  const entries = Object.entries(given ?? {}).map(([key, value]): [string, unknown] => {
    const { type } = Object(tool.properties[key]);
    const isSpelled = typeof value === "string" && /^(number|integer|boolean|array|object)$/.test(type);
    return [key, isSpelled ? (attempt(() => JSON.parse(value)) ?? value) : value];
  });
  const missing = tool.required.filter((name) => !entries.some(([key]) => key === name));
  if (missing.length > 0) throw wrong(`arguments are missing (${missing.join(", ")})`);
  return Object.fromEntries(entries);
}
