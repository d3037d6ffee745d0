// What myai-agent says of a project's own files.

import type { Review } from "../chat/port.ts";
import { describeFileProblem, revealHidden } from "../chat/text.ts";
import { describeProblem } from "../link/problems.ts";
import type { ProjectState } from "../workspace/claude/types.ts";
import { cliWords, words } from "./words.ts";

/** A run names only so many problems. /trust lists them all. */
const maxProblemsTold = 10;

/** The lines that tell a run's user what is amiss or waiting. */
export function projectNews({ problems, awaiting }: ProjectState): string[] {
  const hooks = problems.filter(({ kind }) => kind === "hook");
  const others = problems.filter(({ kind }) => kind !== "hook");
  const lines = [...hooks, ...others.slice(0, maxProblemsTold)].map((problem) =>
    describeFileProblem({ ...problem, message: describeProblem(problem, words.language) }),
  );
  if (others.length > maxProblemsTold) lines.push(cliWords.moreProblems(others.length - maxProblemsTold));
  if (awaiting) lines.push(`${words.awaitingTrust} ${cliWords.toTrust}`);
  return lines;
}

export function describeReview(review: Review): string {
  const advice = review.awaiting ? [cliWords.toAccept(review.awaiting.hash)] : [];
  return `${[...describeFiles(review), ...advice].join("\n\n")}\n`;
}

/** The paragraphs of a review: what is amiss, each file that awaits acceptance, and what accepting turns on. */
export function describeFiles({ problems, awaiting }: Review): string[] {
  const list = (lines: string[]) => lines.map((line) => `  ${line}`).join("\n");
  const parts = problems.length > 0 ? [`${words.problems}:\n${list(problems.map(describeFileProblem))}`] : [];
  if (!awaiting) return [...parts, words.nothingAwaits];
  for (const { path, text } of awaiting.files) {
    parts.push(
      `${revealHidden(path)}:\n${list(revealHidden(text.replaceAll("\r\n", "\n")).trimEnd().split("\n"))}`,
    );
  }
  return [...parts, `${words.powers}\n${list(awaiting.powers.map(revealHidden))}`];
}
