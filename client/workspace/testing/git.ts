import { execFileSync } from "node:child_process";

/** Runs git as a user would, and returns what it printed. */
export function git(folder: string, ...args: string[]): string {
  const settings = ["user.name=Tester", "user.email=tester@example.com", "gc.auto=0", "core.quotePath=false"];
  return execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
}

/** Commits every file, in a repository that is made if need be. */
export function commitAll(folder: string, message = "Work"): string {
  git(folder, "init", "--quiet", "--initial-branch=main");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--allow-empty", "--message", message);
  return git(folder, "rev-parse", "HEAD");
}
