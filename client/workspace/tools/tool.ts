import type { Tool as ToolSpec } from "../../link/protocol.gen.ts";
import type { ToolTraits } from "../access/traits.ts";
import type { Outcome } from "../types.ts";
import type { ToolContext } from "./context.ts";

/** A text is the output of a call that went well. */
export type ToolReply = string | Outcome;

interface Types {
  string: string;
  integer: number;
  boolean: boolean;
  object: object;
}

export interface Parameter {
  type: keyof Types;
  description?: string;
  required?: true;
  /**
   * The argument is a path, whose near misses are mended before hooks and rules see it. An `existing` one is
   * also sought in other folders. An `exact` one, which may be new, only loses a start that was made up.
   */
  path?: "existing" | "exact";
  /**
   * A flag that is left out of the schema, since small models set every flag that they see. The model sets it by
   * starting this other argument with `NAME:`, which also works on a server that holds calls to their schema.
   */
  prefixOf?: string;
}

type Parameters = Record<string, Parameter>;

type Args<P extends Parameters> = {
  [Name in keyof P]: Types[P[Name]["type"]] | (P[Name]["required"] extends true ? never : undefined);
};

/** Every request pays for a tool's description and parameters, so results and errors do the teaching. */
export interface Tool<P extends Parameters = Parameters> extends ToolTraits {
  description: string;
  parameters: P;
  /** Such calls of one step run together, and the host may send them again after a fault. */
  readOnly?: true;
  /** Its server checks its arguments, so they are passed on as they are. */
  takesAnyArguments?: true;
  /**
   * For a tool that not every workspace offers: the end of its description, or undefined to leave it out.
   * Such a tool is also left out if a rule denies it.
   */
  listing?(setting: Pick<ToolContext, "project" | "policy">): string | undefined;
  /** The arguments have been checked against the parameters. */
  run(context: ToolContext, args: Args<P>): Promise<ToolReply>;
}

/** Gives `run` the types of its arguments. List the result in registry.ts. */
export function defineTool<const P extends Parameters>(tool: Tool<P>): Tool {
  return tool as Tool;
}

/** Those that the model is shown. */
export function listedParameters(parameters: Parameters): [string, Parameter][] {
  return Object.entries(parameters).filter(([, { prefixOf }]) => !prefixOf);
}

/** The tool as it is offered to the host, with its parameters in JSON Schema. */
export function specOf({ name, description, parameters, readOnly }: Tool): ToolSpec {
  const entries = listedParameters(parameters);
  const properties = Object.fromEntries(
    entries.map(([key, { type, description }]) => [key, { type, description }]),
  );
  const required = entries.filter(([, parameter]) => parameter.required).map(([key]) => key);
  const schema = { properties, type: "object", required: required.length > 0 ? required : undefined };
  return { name, description, parameters: schema, readOnly };
}
