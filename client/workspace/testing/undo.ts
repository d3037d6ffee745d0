import { execFileSync } from "node:child_process";
import type { Changes, ChangesParams } from "../../link/protocol.gen.ts";
import type { ChangesOptions } from "../undo/types.ts";
import type { Fixture } from "./fixture.ts";

export type Scope = Partial<ChangesParams> & ChangesOptions;

/** Asks about the fixture's current turn, unless the scope names others. */
export async function ask(ws: Fixture, action: ChangesParams["action"], scope: Scope = {}): Promise<Changes> {
  const request = { conversation: "chat", turns: [ws.turn], ...scope, action };
  return (await ws.workspace.changes(request, scope)).changes;
}

/** Previews and confirms. It returns the files that were restored, and why each other was left. */
export async function restore(ws: Fixture, action: "undo" | "redo", scope: Scope = {}) {
  const { hash } = await ask(ws, action, scope);
  const { files, turns, gaps, unwatched } = await ask(ws, action, { ...scope, confirm: hash });
  const names = ({ path, from }: Changes["files"][number]) => (from ? [from, path] : [path]);
  const restored = files.filter(({ obstacle }) => !obstacle).flatMap(names);
  const left = files.flatMap((file) =>
    file.obstacle ? names(file).map((name) => [name, file.obstacle]) : [],
  );
  return { turns, restored: restored.sort(), left: Object.fromEntries(left), gaps, unwatched };
}

export const undo = (ws: Fixture, scope?: Scope) => restore(ws, "undo", scope);
export const redo = (ws: Fixture, scope?: Scope) => restore(ws, "redo", scope);

/** Runs a line as the user, unseen by the workspace. */
export const shell = (ws: Fixture, line: string) =>
  execFileSync("sh", ["-c", line], { cwd: ws.root, encoding: "utf8" });

/** Every path with its kind, mode, link target and content. */
export const listing = (ws: Fixture) =>
  shell(
    ws,
    "ls -AR; find . -type f -exec cksum {} + | sort; find . -perm -100 -type f | sort; find . -type l -exec readlink {} + | sort",
  );
