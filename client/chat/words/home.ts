import type { LeftOut, Remark } from "../../workspace/transfer/types.ts";

export const en = {
  continueAtHome: "Continue at home",
  bringBack: "Bring back",
  applyTask: "Apply",
  noWorkers:
    "No worker is shared with this device: run “myai-agent serve --share” with this device’s name on the machine at home.",
  unknownWorker: (name: string, names: string) => `No worker is named ${name}. The workers are: ${names}.`,
  severalWorkers: (names: string) => `There are several workers: name one, as in /home ${names}.`,
  workerNotConnected: (name: string) =>
    `The worker ${name} is not connected to the host: start it, then try again.`,
  onlyLocalGoesHome: "Only a conversation that works in this folder can be sent home.",
  sendingHome: (worker: string) => `Sending this folder to ${worker}`,
  alreadyTravelling: "This conversation’s files are already on their way.",
  closedBeforeMove:
    "Another conversation was opened during the transfer, so the first one stays on this machine.",
  nextGoesHome: (worker: string) =>
    `Your next message sends this folder to ${worker}, and starts the task there.`,
  wentHome: (worker: string) => `The conversation is now a task on ${worker}. You can close the laptop.`,
  notSent: {
    secret: (paths: string) => `Not sent, as secrets: ${paths}.`,
    denied: (paths: string) => `Not sent, since a rule guards them: ${paths}.`,
    repository: (paths: string) => `Not sent, as other git repositories: ${paths}.`,
  } satisfies Record<LeftOut["reason"], unknown>,
  notATask: "This conversation is not a task on a worker, so there is nothing to bring back.",
  fetchingTask: (worker: string) => `Fetching the task from ${worker}`,
  fetchedTitle: (branch?: string) => (branch ? `Work on the branch ${branch}` : "Work of the task"),
  fetchedEarly: "The task is still working, so this is not all of its work.",
  nothingToApply: "Your files already have all of the task’s work.",
  undoCoversApply: "Undo takes this change back.",
  applyWithConsent: (count: number) =>
    count === 1
      ? "Also apply the file that needs consent"
      : `Also apply the ${count} files that need consent`,
  remarks: {
    merged: "you changed it too, and both changes fit",
    conflict: "you changed the same lines, so it gets both versions between conflict markers",
    runs_later: "needs your consent, since git, an editor or a shell acts on it",
    link: "needs your consent, since it is a link that leads out of the workspace",
    diverged: "left as it is, since you changed it too and the two cannot be merged",
    protected: "left as it is, since it is a secret or a rule guards it",
    outside: "left as it is, since it lies outside the workspace",
    blocked: "left as it is, since it cannot be read or something else is in its place",
    failed: "could not be written",
  } satisfies Record<Remark, string>,
  applied: (count: number) => `Applied the task’s changes to ${count} ${count === 1 ? "file" : "files"}.`,
  adviseConsent: (command: string) => `To apply the files that need consent, run ${command}`,
  broughtBackName: "the work that was brought back",
};

export const fr: typeof en = {
  continueAtHome: "Continuer à la maison",
  bringBack: "Rapatrier",
  applyTask: "Appliquer",
  noWorkers:
    "Aucun exécutant n’est partagé avec cet appareil : lancez « myai-agent serve --share » avec le nom de cet appareil sur la machine de la maison.",
  unknownWorker: (name, names) => `Aucun exécutant ne s’appelle ${name}. Les exécutants sont : ${names}.`,
  severalWorkers: (names) => `Il y a plusieurs exécutants : nommez-en un, comme dans /home ${names}.`,
  workerNotConnected: (name) =>
    `L’exécutant ${name} n’est pas connecté à l’hôte : démarrez-le, puis réessayez.`,
  onlyLocalGoesHome: "Seule une conversation qui travaille dans ce dossier peut être envoyée à la maison.",
  sendingHome: (worker) => `Envoi de ce dossier à ${worker}`,
  alreadyTravelling: "Les fichiers de cette conversation sont déjà en route.",
  closedBeforeMove:
    "Une autre conversation a été ouverte pendant le transfert : la première reste sur cette machine.",
  nextGoesHome: (worker) => `Votre prochain message envoie ce dossier à ${worker}, et y lance la tâche.`,
  wentHome: (worker) =>
    `La conversation est maintenant une tâche sur ${worker}. Vous pouvez fermer le portable.`,
  notSent: {
    secret: (paths) => `Non envoyés, car secrets : ${paths}.`,
    denied: (paths) => `Non envoyés, car une règle les protège : ${paths}.`,
    repository: (paths) => `Non envoyés, car ce sont d’autres dépôts git : ${paths}.`,
  },
  notATask: "Cette conversation n’est pas une tâche d’un exécutant : il n’y a rien à rapatrier.",
  fetchingTask: (worker) => `Récupération de la tâche depuis ${worker}`,
  fetchedTitle: (branch) => (branch ? `Travail de la branche ${branch}` : "Travail de la tâche"),
  fetchedEarly: "La tâche travaille encore : ce n’est pas tout son travail.",
  nothingToApply: "Vos fichiers ont déjà tout le travail de la tâche.",
  undoCoversApply: "Annuler retire cette modification.",
  applyWithConsent: (count) =>
    count === 1
      ? "Appliquer aussi le fichier qui demande votre accord"
      : `Appliquer aussi les ${count} fichiers qui demandent votre accord`,
  remarks: {
    merged: "vous l’avez aussi modifié, et les deux modifications s’accordent",
    conflict: "vous avez modifié les mêmes lignes : il reçoit les deux versions entre des marques de conflit",
    runs_later: "demande votre accord, car git, un éditeur ou un shell en tient compte",
    link: "demande votre accord, car ce lien sort de l’espace de travail",
    diverged: "laissé tel quel, car vous l’avez aussi modifié et la fusion est impossible",
    protected: "laissé tel quel, car c’est un secret ou une règle le protège",
    outside: "laissé tel quel, car il est hors de l’espace de travail",
    blocked: "laissé tel quel, car il est illisible ou autre chose occupe sa place",
    failed: "n’a pas pu être écrit",
  },
  applied: (count) =>
    `Modifications de la tâche appliquées à ${count} ${count > 1 ? "fichiers" : "fichier"}.`,
  adviseConsent: (command) => `Pour appliquer les fichiers qui demandent votre accord, lancez ${command}`,
  broughtBackName: "le travail rapatrié",
};
