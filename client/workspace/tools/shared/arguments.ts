import { ToolError } from "../../errors.ts";
import { listedParameters, type Parameter, type Tool } from "../tool.ts";

const kinds: Record<Parameter["type"], { name: string; fits(value: unknown): boolean }> = {
  string: { name: "a string", fits: (value) => typeof value === "string" },
  boolean: { name: "true or false", fits: (value) => typeof value === "boolean" },
  integer: { name: "a whole number", fits: Number.isSafeInteger },
  object: { name: "an object", fits: (value) => typeof value === "object" },
};

/** Checks a call's arguments against the tool's parameters. A null counts as left out. */
export function readArguments({ name: tool, parameters, takesAnyArguments }: Tool, given: unknown) {
  const required = Object.keys(parameters).filter((name) => parameters[name]?.required);
  const signature = listedParameters(parameters).map(([name]) =>
    required.includes(name) ? name : `${name}?`,
  );
  const wrong = (what: string) => new ToolError(`${what}. The call is ${tool}(${signature.join(", ")}).`);
  if (typeof (given ?? {}) !== "object" || Array.isArray(given))
    throw wrong("The arguments must be an object");
  if (takesAnyArguments) return { args: { ...(given as Parameters<Tool["run"]>[1]) }, unknown: [] };

  const args = Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null));
  const missing = required.filter((name) => args[name] === undefined);
  if (missing.length > 0) throw wrong(`Missing argument: ${missing.join(", ")}`);
  for (const [name, { type, prefixOf }] of Object.entries(parameters)) {
    const kind = kinds[type];
    if (args[name] !== undefined && !kind.fits(args[name])) throw wrong(`${name} must be ${kind.name}`);
    const text = prefixOf && args[prefixOf];
    const [prefix] = (typeof text === "string" && new RegExp(`^(\\s*${name}:\\s*)+`).exec(text)) || [];
    if (prefixOf && prefix) Object.assign(args, { [name]: true, [prefixOf]: `${text}`.slice(prefix.length) });
  }
  const unknown = Object.keys(args).filter((name) => !Object.hasOwn(parameters, name));
  // One such as file_path would mislead a hook.
  for (const name of unknown) delete args[name];
  return { args: args as Parameters<Tool["run"]>[1], unknown };
}
