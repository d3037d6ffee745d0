// The phone page loads this too, so it may not need Node.
import type { Problem } from "../link/protocol.gen.ts";
import { defineProblems, ProblemError } from "../link/wording.ts";

export const workerProblem = defineProblems({
  worker_failed: {
    en: "Something went wrong on the worker ({detail}): try again, or look there.",
    fr: "Une erreur s’est produite sur l’exécutant ({detail}) : réessayez, ou vérifiez sur place.",
  },
  worker_disk_limit: {
    en: "The worker's tasks have reached their limit of {limit} GiB: merge or discard some, or delete the “-kept-” folders in {folder}.",
    fr: "Les tâches de l’exécutant ont atteint leur limite de {limit} Gio : fusionnez-en ou abandonnez-en, ou supprimez les dossiers « -kept- » de {folder}.",
  },
  worker_disk_full: {
    en: "The worker's disk would have less than {limit} MiB free: make room there, or merge or discard some tasks.",
    fr: "Il resterait moins de {limit} Mio sur le disque de l’exécutant : faites-y de la place, ou fusionnez ou abandonnez des tâches.",
  },
  worker_lacks_repository: {
    en: "The worker does not have this repository's files: send the task again.",
    fr: "L’exécutant n’a pas les fichiers de ce dépôt : envoyez de nouveau la tâche.",
  },
  task_unknown: {
    en: "The worker no longer has this task: start a new one.",
    fr: "L’exécutant n’a plus cette tâche : lancez-en une autre.",
  },
  task_repository_gone: {
    en: "The worker cannot find this task's repository at {folder}: put it back there, and the task goes on.",
    fr: "L’exécutant ne trouve pas le dépôt de cette tâche dans {folder} : remettez-l’y, et la tâche reprendra.",
  },
  task_lfs: {
    en: "The task changed {path}, which Git LFS stores and which cannot be fetched: merge the task on the worker instead.",
    fr: "La tâche a modifié {path}, que Git LFS stocke et qui ne peut pas être rapatrié : fusionnez plutôt la tâche sur l’exécutant.",
  },
  task_ended: {
    en: "The worker has already merged or discarded this task: start a new one.",
    fr: "L’exécutant a déjà fusionné ou abandonné cette tâche : lancez-en une autre.",
  },
  task_has_no_branch: {
    en: "This task works in place, in a folder without git, so it has no branch.",
    fr: "Cette tâche travaille sur place, dans un dossier sans git : elle n’a donc pas de branche.",
  },
  task_changed: {
    en: "The task's work has changed since you read its diff: read it again.",
    fr: "Le travail de la tâche a changé depuis que vous avez lu ses différences : relisez-les.",
  },
  task_left_out: {
    en: "These files stay in {folder}, and the task's branch does not get them as they are now, since each is a secret or a repository of its own: {paths}.",
    fr: "Ces fichiers restent dans {folder}, et la branche de la tâche ne les reçoit pas dans leur état actuel, car chacun est un secret ou un dépôt à part : {paths}.",
  },
  task_not_undone: {
    en: "Some files could not be restored, so the task stays open ({paths}): use Undo to choose what happens to them.",
    fr: "Certains fichiers n’ont pas pu être restaurés, et la tâche reste donc ouverte ({paths}) : choisissez leur sort avec Annuler.",
  },
  merge_elsewhere: {
    en: "This repository was sent to the worker, which has no checkout of it: use Bring back or /fetch on the machine that sent it.",
    fr: "Ce dépôt a été envoyé à l’exécutant, qui n’en a pas de copie de travail : utilisez Rapatrier ou /fetch sur la machine qui l’a envoyé.",
  },
  merge_no_branch: {
    en: "{folder} is on no branch, so nothing was merged: check out a branch there, then merge again.",
    fr: "{folder} n’est sur aucune branche, et rien n’a donc été fusionné : placez-le sur une branche, puis fusionnez de nouveau.",
  },
  merge_dirty: {
    en: "{folder} has uncommitted changes ({paths}), so nothing was merged: commit or stash them, then merge again.",
    fr: "{folder} a des modifications non validées ({paths}), et rien n’a donc été fusionné : validez-les ou remisez-les, puis fusionnez de nouveau.",
  },
  merge_conflict: {
    en: "{branch} conflicts with {into} in {paths}, so nothing was merged: ask the task to merge {into} and resolve the conflict, then merge again.",
    fr: "{branch} est en conflit avec {into} dans {paths}, et rien n’a donc été fusionné : demandez à la tâche de fusionner {into} et de résoudre le conflit, puis fusionnez de nouveau.",
  },
  merge_secret: {
    en: "A commit of the task holds a secret, in {path}, so nothing was merged: discard the task, or look at that file and run “git merge {branch}” yourself.",
    fr: "Un commit de la tâche contient un secret, dans {path}, et rien n’a donc été fusionné : abandonnez la tâche, ou examinez ce fichier et lancez vous-même « git merge {branch} ».",
  },
  merge_needs_newer_git: {
    en: "{into} has moved on, and such a merge needs git 2.38 on the worker: update git there, or run “git merge {branch}” yourself.",
    fr: "{into} a avancé, et une telle fusion demande git 2.38 sur l’exécutant : mettez-y git à jour, ou lancez vous-même « git merge {branch} ».",
  },
});

/** Gives a problem for anything that was thrown on the worker. */
export function asProblem(error: unknown): Problem {
  const detail = error instanceof Error ? error.message : String(error);
  return (error instanceof ProblemError ? error : workerProblem("worker_failed", { detail })).problem;
}

const maxNamedPaths = 5;

/** The argument of a problem that names some paths. */
export function somePaths(paths: string[]): string {
  return [...paths.slice(0, maxNamedPaths), ...(paths.length > maxNamedPaths ? ["…"] : [])].join(", ");
}
