import { defineProblems } from "../../link/wording.ts";

export const transferProblem = defineProblems({
  transfer_needs_git: {
    en: "Tasks need git, which is not installed on this machine or on the worker: install git there.",
    fr: "Les tâches ont besoin de git, qui n’est pas installé sur cette machine ou sur l’exécutant : installez-y git.",
  },
  transfer_git_failed: {
    en: "“git {command}” failed ({detail}): check the repository with “git status”, then try again.",
    fr: "« git {command} » a échoué ({detail}) : vérifiez le dépôt avec « git status », puis réessayez.",
  },
  transfer_several_folders: {
    en: "This workspace has several folders, and a task takes one: open the folder in a window of its own.",
    fr: "Cet espace de travail a plusieurs dossiers, et une tâche n’en prend qu’un : ouvrez le dossier dans sa propre fenêtre.",
  },
  transfer_rules_unreadable: {
    en: "The rules in .claude/ cannot be read, so it is not known which files may travel: mend those rules first.",
    fr: "Les règles de .claude/ sont illisibles, on ignore donc quels fichiers peuvent voyager : corrigez d’abord ces règles.",
  },
  transfer_submodule: {
    en: "{path} is a git submodule, and submodules cannot be sent: let the worker serve its own clone of this repository, or open a folder that holds no submodule.",
    fr: "{path} est un sous-module git, et les sous-modules ne peuvent pas être envoyés : faites servir à l’exécutant son propre clone de ce dépôt, ou ouvrez un dossier sans sous-module.",
  },
  transfer_lfs: {
    en: "{path} is stored with Git LFS, and LFS files cannot be sent: let the worker serve its own clone of this repository, or open a folder that holds no LFS file.",
    fr: "{path} est stocké avec Git LFS, et les fichiers LFS ne peuvent pas être envoyés : faites servir à l’exécutant son propre clone de ce dépôt, ou ouvrez un dossier sans fichier LFS.",
  },
  transfer_partial_clone: {
    en: "This repository lacks the content of {path}, as a partial clone does: run “git fetch --refetch --no-filter”, then try again.",
    fr: "Il manque à ce dépôt le contenu de {path}, comme dans un clone partiel : lancez « git fetch --refetch --no-filter », puis réessayez.",
  },
  transfer_file_too_large: {
    en: "{path} is larger than the limit of {limit} MiB for a file that travels: add it to .gitignore or, if git tracks it, deny it with the rule read_file({path}).",
    fr: "{path} dépasse la limite de {limit} Mio pour un fichier qui voyage : ajoutez-le à .gitignore ou, si git le suit, interdisez-le par la règle read_file({path}).",
  },
  transfer_too_large: {
    en: "The files to send take {size} MiB, which is over the limit of {limit} MiB, and the largest is {path}: ignore what the task does not need, or open a smaller folder.",
    fr: "Les fichiers à envoyer pèsent {size} Mio, ce qui dépasse la limite de {limit} Mio, et le plus gros est {path} : ignorez ce dont la tâche n’a pas besoin, ou ouvrez un dossier plus petit.",
  },
  transfer_too_many_files: {
    en: "This folder has more than the limit of {limit} files to send: ignore what the task does not need, or open a smaller folder.",
    fr: "Ce dossier dépasse la limite de {limit} fichiers à envoyer : ignorez ce dont la tâche n’a pas besoin, ou ouvrez un dossier plus petit.",
  },
  transfer_damaged: {
    en: "The git data that arrived is damaged or unsafe ({detail}), so it was not used: look at the task on the worker.",
    fr: "Les données git reçues sont abîmées ou dangereuses ({detail}), et n’ont pas été utilisées : examinez la tâche sur l’exécutant.",
  },
  transfer_history_secret: {
    en: "The task’s branch holds {path} in a commit that this repository lacks, and that file is a secret or is closed to tasks: get that commit with “git fetch”, or merge the task on the worker.",
    fr: "La branche de la tâche contient {path} dans un commit absent de ce dépôt, et ce fichier est un secret ou est interdit aux tâches : récupérez ce commit avec « git fetch », ou fusionnez la tâche sur l’exécutant.",
  },
  transfer_task_secret: {
    en: "A commit of the task holds a secret, in {path}, so nothing was fetched: try again when the task’s turn has ended, or ask the task to take that file out of its commits.",
    fr: "Un commit de la tâche contient un secret, dans {path}, et rien n’a donc été récupéré : réessayez à la fin du tour de la tâche, ou demandez-lui de retirer ce fichier de ses commits.",
  },
  transfer_too_many_commits: {
    en: "The task has more than the limit of {limit} commits: ask the agent to squash them, then try again.",
    fr: "La tâche dépasse la limite de {limit} commits : demandez à l’agent de les regrouper, puis réessayez.",
  },
  transfer_sha256: {
    en: "This repository names its objects with SHA-256, and such a repository cannot be sent: let the worker serve its own clone of it.",
    fr: "Ce dépôt nomme ses objets avec SHA-256, et un tel dépôt ne peut pas être envoyé : faites-en servir un clone à l’exécutant.",
  },
  transfer_worker_gone: {
    en: "The worker stopped answering during the transfer: try again once it is online.",
    fr: "L’exécutant a cessé de répondre pendant le transfert : réessayez quand il sera en ligne.",
  },
  transfer_busy: {
    en: "The worker already has {limit} transfers under way: try again in a few minutes.",
    fr: "L’exécutant a déjà {limit} transferts en cours : réessayez dans quelques minutes.",
  },
  transfer_other_repository: {
    en: "The task was sent from the commit {commit}, which this repository lacks: bring the task back in the folder that it was sent from.",
    fr: "La tâche a été envoyée depuis le commit {commit}, absent de ce dépôt : rapatriez-la dans le dossier d’où elle est partie.",
  },
  transfer_not_fetched: {
    en: "This task has not been fetched into this folder: run /fetch first.",
    fr: "Cette tâche n’a pas été récupérée dans ce dossier : lancez d’abord /fetch.",
  },
  apply_too_large: {
    en: "The task changes more than Undo can cover ({files} files or {limit} MiB): merge its branch with git.",
    fr: "La tâche modifie plus que ce qu’Annuler peut couvrir ({files} fichiers ou {limit} Mio) : fusionnez sa branche avec git.",
  },
});
