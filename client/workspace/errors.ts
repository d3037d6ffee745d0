import type { Status } from "../link/protocol.gen.ts";

/** Ends a call with a message for the model: what went wrong, and what to do instead. */
export class ToolError extends Error {
  constructor(
    message: string,
    readonly status: Status = "error",
  ) {
    super(message);
  }
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function isMissing(error: unknown): boolean {
  return errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
}

/** For files that may be gone or closed to us, where either means that there is nothing to do. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
