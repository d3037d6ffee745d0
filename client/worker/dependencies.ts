// What a fresh worktree lacks, and what it can lose without any work being lost.

import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { attempt } from "../workspace/errors.ts";

const dependencyFolders = ["node_modules", ".venv", "venv", "vendor"];
const caches =
  /^(__pycache__|\.(pytest|mypy|ruff)_cache|\.tox|\.gradle|\.next|target|.*\.(pyc|egg-info|tsbuildinfo))$/;

/** Whether a package manager or a compiler makes what is at an ignored path. */
export function isRebuilt(path: string): boolean {
  return dependencyFolders.includes(basename(path)) || caches.test(basename(path));
}

/** The folders of dependencies that `root` lacks: those that the user's own folder has, and those that a manifest asks for. */
export function missingDependencies(root: string, usersFolder: string | undefined): string[] {
  const manifest = attempt(() => JSON.parse(readFileSync(join(root, "package.json"), "utf8").trim()));
  const needsPackages = Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies }).length > 0;
  const isNeeded = (name: string) =>
    (name === "node_modules" && needsPackages) ||
    (usersFolder !== undefined && existsSync(join(usersFolder, name)));
  return dependencyFolders.filter((name) => isNeeded(name) && !existsSync(join(root, name)));
}
