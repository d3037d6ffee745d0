/** What the screens know of a call. They go by its arguments, so they keep no list of tools. */
export interface CallShape {
  /** The file or folder that the call is about. */
  path?: string;
  /** The command that the call starts. */
  command?: string;
  /** The call starts a command or types into one, so it can change files without listing any. */
  usesShell: boolean;
  /** The call waits for a command or an agent. */
  slow: boolean;
  asksUser: boolean;
}

/** The arguments may be anything if the host rejected them. */
export function callShape(args: unknown): CallShape {
  const named = Object(args);
  const [path, command, id, text, agent] = ["path", "command", "id", "text", "agent"].map((name) =>
    typeof named[name] === "string" ? (named[name] as string) : undefined,
  );
  return {
    path,
    command,
    usesShell: command !== undefined || (id !== undefined && text !== undefined),
    slow: command !== undefined || agent !== undefined,
    asksUser: Array.isArray(named.questions),
  };
}
