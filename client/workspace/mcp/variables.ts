// Fills in the variables of a server's definition, in the forms of Claude Code and of VS Code.

import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { mcpProblem } from "./problems.ts";
import type { ServerDefinition } from "./types.ts";

/** Returns the server's address with every variable filled in. Throws for one that has no value. */
export function filledAddress(server: ServerDefinition, root: string): ServerDefinition["address"] {
  const places: NodeJS.ProcessEnv = {
    workspaceFolder: root,
    workspaceRoot: root,
    CLAUDE_PROJECT_DIR: root,
    workspaceFolderBasename: basename(root),
    userHome: homedir(),
    pathSeparator: sep,
    "/": sep,
  };
  const fill = (_: string, kind: string | undefined, name: string, fallback?: string) => {
    // A worker has no screen on which to ask for an input, so every client takes it from the environment.
    const variable = kind === "input" ? name.replace(/\W/g, "_").toUpperCase() : name;
    const known = kind ? process.env[variable] : (places[name] ?? process.env[name]);
    const value = known || (fallback ?? known ?? (kind === "input" ? server.inputs[name] : undefined));
    if (value === undefined) throw mcpProblem("mcp_variable", { server: server.name, variable });
    return value;
  };
  return JSON.parse(JSON.stringify(server.address), (_, value) =>
    typeof value === "string"
      ? value.replace(/\$\{(?:(env|input):)?([\w./-]+)(?::-([^}]*))?\}/g, fill)
      : value,
  );
}
