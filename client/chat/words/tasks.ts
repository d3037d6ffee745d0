import type { TaskState } from "../../link/protocol.gen.ts";

export const en = {
  taskStates: {
    working: "Working",
    needs_you: "Needs you",
    ready: "Ready",
    failed: "Failed",
    merged: "Merged",
    discarded: "Discarded",
  } satisfies Record<TaskState, string>,
  newTaskIn: (name: string) => `New task in ${name}`,
  emptyTask: (name: string) =>
    `Describe a task for ${name}. It goes on when you leave, and you review the work before you keep it.`,
  taskChanges: "Changes of the task",
  reviewTask: "Review",
  mergeTask: "Merge",
  mergeTaskInto: (branch: string) => `Merge into ${branch}`,
  keepTask: "Keep the changes",
  discardTask: "Discard",
  closingTask: { merge: "Merging…", discard: "Discarding…" },
  confirmDiscardBranch: (branch: string) => `Discard this task and its work on ${branch}?`,
  confirmDiscardInPlace: "Discard this task, and undo its changes in the folder?",
  bringTaskBack: "To take this work, use Bring back or /fetch on the machine that sent it.",
  taskStillWorking: "The task is still running. Stop it, or let it finish, to merge or discard it.",
  noOpenTask: "This conversation is not an open task, so there is nothing to merge or discard.",
  taskBegan: (worker: string, branch?: string) =>
    branch ? `Runs on ${worker}, on the branch ${branch}` : `Runs on ${worker}, in the folder itself`,
  taskLacks: (folders: string) =>
    `The task’s copy of the project lacks ${folders}. To install dependencies for each task, start the worker with --setup COMMAND.`,
  taskMerged: (into?: string): string => (into ? `Merged into ${into}` : "The work was kept"),
  taskDiscarded: "The work was discarded",
  taskClosed: "This task is closed.",
  workerOffline: (worker: string) => `The worker ${worker} is offline. The task goes on when it is back.`,
};

export const fr: typeof en = {
  taskStates: {
    working: "En cours",
    needs_you: "Vous attend",
    ready: "Prête",
    failed: "Échouée",
    merged: "Fusionnée",
    discarded: "Abandonnée",
  },
  newTaskIn: (name) => `Nouvelle tâche dans ${name}`,
  emptyTask: (name) =>
    `Décrivez une tâche pour ${name}. Elle continue en votre absence, et vous examinez le travail avant de le garder.`,
  taskChanges: "Modifications de la tâche",
  reviewTask: "Examiner",
  mergeTask: "Fusionner",
  mergeTaskInto: (branch) => `Fusionner dans ${branch}`,
  keepTask: "Garder les modifications",
  discardTask: "Abandonner",
  closingTask: { merge: "Fusion…", discard: "Abandon…" },
  confirmDiscardBranch: (branch) => `Abandonner cette tâche et son travail sur ${branch} ?`,
  confirmDiscardInPlace: "Abandonner cette tâche, et annuler ses modifications dans le dossier ?",
  bringTaskBack: "Pour récupérer ce travail, utilisez Rapatrier ou /fetch sur la machine qui l’a envoyé.",
  taskStillWorking:
    "La tâche est en cours. Arrêtez-la ou laissez-la finir pour la fusionner ou l’abandonner.",
  noOpenTask: "Cette conversation n’est pas une tâche ouverte : il n’y a rien à fusionner ni à abandonner.",
  taskBegan: (worker, branch) =>
    branch
      ? `S’exécute sur ${worker}, dans la branche ${branch}`
      : `S’exécute sur ${worker}, dans le dossier même`,
  taskLacks: (folders) =>
    `Il manque ${folders} à la copie du projet. Pour installer les dépendances de chaque tâche, lancez l’exécutant avec --setup COMMANDE.`,
  taskMerged: (into) => (into ? `Fusionnée dans ${into}` : "Le travail a été gardé"),
  taskDiscarded: "Le travail a été abandonné",
  taskClosed: "Cette tâche est close.",
  workerOffline: (worker) => `L’exécutant ${worker} est hors ligne. La tâche reprendra à son retour.`,
};
