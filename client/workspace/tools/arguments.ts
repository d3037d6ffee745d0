import { type ToolArgs, toolSchemas } from "../../link/protocol.gen.ts";
import { ToolError } from "../errors.ts";

interface Schema {
  properties: Record<string, { type: string }>;
  required?: readonly string[];
}

const kinds: Record<string, { name: string; fits(value: unknown): boolean }> = {
  string: { name: "a string", fits: (value) => typeof value === "string" },
  boolean: { name: "true or false", fits: (value) => typeof value === "boolean" },
  integer: { name: "a whole number", fits: Number.isSafeInteger },
};

/** Checks a call's arguments against the tool's schema. A null counts as left out. */
export function readArguments<Name extends keyof ToolArgs>(tool: Name, given: unknown) {
  const { properties, required = [] }: Schema = toolSchemas[tool];
  const signature = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  const wrong = (what: string) => new ToolError(`${what}. The call is ${tool}(${signature.join(", ")}).`);
  if (typeof (given ?? {}) !== "object" || Array.isArray(given))
    throw wrong("The arguments must be an object");

  const args = Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null));
  const missing = required.filter((name) => args[name] === undefined);
  if (missing.length > 0) throw wrong(`Missing argument: ${missing.join(", ")}`);
  for (const [name, { type }] of Object.entries(properties)) {
    const kind = kinds[type];
    if (args[name] !== undefined && kind && !kind.fits(args[name]))
      throw wrong(`${name} must be ${kind.name}`);
  }
  const unknown = Object.keys(args).filter((name) => !Object.hasOwn(properties, name));
  // One such as file_path would mislead a hook.
  for (const name of unknown) delete args[name];
  return { args: args as ToolArgs[Name], unknown };
}
