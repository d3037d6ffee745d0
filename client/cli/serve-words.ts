// What "myai-agent serve", "myai-agent service" and --on say.

import { language } from "./language.ts";

const en = {
  usage: `Usage: myai-agent serve --share DEVICE... [options] [DIR]...
       myai-agent service install [the same arguments] | uninstall

Runs tasks with no screen: in each DIR, and in repositories that the devices send.
Each task gets a git worktree and a branch of its own. "service install" keeps the worker running.

  --share DEVICE...  the devices that may start tasks and approve their steps, by name or ID
  --mode MODE        ask (default), auto (edits and sandboxed commands run unasked) or plan
  --allow RULES      what needs no approval: tool names, or rules such as 'run_command(git status)'
  --check COMMAND    must pass before a turn that changed files is done
  --setup COMMAND    installs the dependencies of a new worktree, such as 'npm ci'
  --name NAME        this device's name, when it pairs (default: the machine's)
  --connect LINK     pair, with the string that "myai-relay pair" prints; not needed on the host's machine
  --host-state-dir DIR  the state folder of a host on this machine, if it is not the default one
  --state-dir DIR    where the pairing and the checkpoints are kept; the worktrees are in DIR-tasks

Examples:
  myai-agent serve --share Phone --share laptop --mode auto --setup 'npm ci' ~/shop
  myai-agent service install        (with the arguments of the last "serve")
`,
  needsShare: 'Name the devices that may use this worker with --share: see "myai-agent serve --help".',
  emptySetUp: "--setup needs a command, such as 'npm ci'.",
  tooManyFolders: (limit: number) => `A worker serves at most ${limit} folders: name fewer.`,
  sameName: (name: string) =>
    `Two folders are named ${name}, so --on could not tell them apart: serve one of them.`,
  noSuchDevice: (name: string, known: string) =>
    `"${name}" is neither a paired device nor a folder. The devices are: ${known}.`,
  severalDevices: (name: string, ids: string) =>
    `Several devices are named "${name}": name one by its ID (${ids}).`,
  guest: (name: string) => `"${name}" is a guest, and a worker serves no guest.`,
  deviceGone: (id: string) => `The device ${id} is not paired, so it is not served.`,
  alreadyServing: (pid: number) =>
    `Another worker is running on this state folder (process ${pid}): stop it, or name all the folders in one command.`,
  noHostHere:
    'No host is paired yet, and none runs on this machine: run "myai-relay pair" on the host, and pass its string to --connect.',
  paired: (name: string) => `Paired with the host on this machine, as "${name}".`,
  serving: (name: string, folders: string[], devices: string) =>
    `The worker "${name}" is serving ${[...folders, "sent repositories"].join(", ")} to ${devices}.`,
  noSandbox:
    "This machine has no sandbox, so each command waits for approval: install bubblewrap to let commands run unasked.",
  hostAway: "The host cannot be reached. The worker keeps trying.",
  hostBack: "The host is reached.",
  began: (task: string, folder: string) => `Began ${task} in ${folder}.`,
  merged: (task: string) => `Merged ${task}.`,
  discarded: (task: string) => `Discarded ${task}.`,
  kept: (folder: string) => `Kept files that are on no branch in ${folder}.`,
  missing: (folder: string) =>
    `The folder ${folder} is missing. Its tasks wait, and the worker serves it as soon as it is back.`,
  back: (folder: string) => `The folder ${folder} is back, and is served.`,

  serviceVerb: 'Say "install" or "uninstall": see "myai-agent service --help".',
  nothingToInstall: 'Say what to serve, as in "myai-agent service install --share Phone ~/shop".',
  sudo: "Under sudo the service would be root's, with another state folder: run this without sudo.",
  unsupported:
    'The service needs systemd, launchd or Windows: have your own supervisor run "myai-agent serve".',
  noSystemd: (detail: string) =>
    `systemd does not answer this user (${detail}): log in directly rather than through su, or have another supervisor run "myai-agent serve".`,
  managerFailed: (program: string, detail: string) => `${program} refused the service (${detail}).`,
  needsAdministrator: "Run this in a terminal opened with Run as administrator.",
  installed:
    'The service is installed. A worker that runs in a terminal must be stopped first. Then "myai-relay status" on the host shows this one.',
  startsAtBoot: "It starts at boot.",
  startsAtLogin: "It starts when you log in.",
  needsLinger:
    'Warning: It runs only while you are logged in, until you run "sudo loginctl enable-linger $USER".',
  log: (where: string) => `Its log: ${where}`,
  removed: "The service is removed. The pairing, the tasks and their branches stay.",
  notInstalled: "This user has no service to remove.",

  noWorkers:
    'No worker serves this device: run "myai-agent serve --share DEVICE" on the machine that is to work.',
  noSuchWorker: (name: string, known: string) =>
    `No worker named "${name}" serves this device. These do: ${known}.`,
  noSuchFolder: (worker: string, folder: string, known: string) =>
    `The worker "${worker}" serves no folder named "${folder}". It serves: ${known || "none"}.`,
  workerAway: (name: string) =>
    `The worker "${name}" is not connected: start "myai-agent serve" on its machine.`,
  worksElsewhere: (on: string) =>
    `That conversation does not work in ${on}: leave out --on, or start a new task.`,
  detachNeedsOn: "--detach goes with --on.",
  checkNeedsPrompt: 'A task takes a new --check only with a message: add a prompt, such as "Go on".',
  notAsk: (worker: string, mode: string) =>
    `The worker "${worker}" starts its tasks in ${mode} mode: leave out --mode ask, or use --mode plan to see a plan first.`,
  notAuto:
    'This task is not in auto mode, so its steps may wait for approval. Only "myai-agent serve --mode auto" on the worker can choose that mode.',
  allowsNothing: '--allow grants nothing on a worker: give it to "myai-agent serve" there.',
  waitsForApproval: "The task waits for an approval: answer on the phone page or in VS Code.",
  waitsForAnswer: "The task has asked a question: answer on the phone page or in VS Code.",
  waitsForWorker: "The worker is not connected. The task goes on when the worker returns.",
};

const fr: typeof en = {
  usage: `Utilisation : myai-agent serve --share APPAREIL... [options] [DOSSIER]...
              myai-agent service install [mêmes arguments] | uninstall

Exécute des tâches sans écran : dans chaque DOSSIER, et dans les dépôts qu’envoient les appareils.
Chaque tâche a son arbre de travail git et sa branche. « service install » garde l’exécutant en marche.

  --share APPAREIL...  les appareils qui peuvent lancer des tâches et les approuver, par nom ou identifiant
  --mode MODE        ask (par défaut), auto (modifie et exécute en bac à sable sans demander) ou plan
  --allow RÈGLES     ce qui se passe d’accord : noms d’outils, ou règles comme 'run_command(git status)'
  --check COMMANDE   doit réussir pour achever un tour qui a modifié des fichiers
  --setup COMMANDE   installe les dépendances d’un nouvel arbre de travail, comme 'npm ci'
  --name NOM         le nom de cet appareil, à l’association (par défaut : celui de la machine)
  --connect LIEN     s’associer, avec la chaîne qu’affiche « myai-relay pair » ; inutile sur la machine de l’hôte
  --host-state-dir DOSSIER  le dossier d’état d’un hôte de cette machine, si ce n’est pas celui par défaut
  --state-dir DOSSIER  où sont gardés l’association et les points de restauration ; les arbres sont dans DOSSIER-tasks

Exemples :
  myai-agent serve --share Téléphone --share portable --mode auto --setup 'npm ci' ~/boutique
  myai-agent service install        (avec les arguments du dernier « serve »)
`,
  needsShare:
    "Nommez avec --share les appareils qui peuvent utiliser cet exécutant : voyez « myai-agent serve --help ».",
  emptySetUp: "--setup attend une commande, comme 'npm ci'.",
  tooManyFolders: (limit) => `Un exécutant sert au plus ${limit} dossiers : nommez-en moins.`,
  sameName: (name) =>
    `Deux dossiers s’appellent ${name}, et --on ne pourrait pas les distinguer : n’en servez qu’un.`,
  noSuchDevice: (name, known) =>
    `« ${name} » n’est ni un appareil associé ni un dossier. Les appareils sont : ${known}.`,
  severalDevices: (name, ids) =>
    `Plusieurs appareils s’appellent « ${name} » : nommez-en un par son identifiant (${ids}).`,
  guest: (name) => `« ${name} » est un invité, et un exécutant ne sert pas les invités.`,
  deviceGone: (id) => `L’appareil ${id} n’est pas associé, et n’est donc pas servi.`,
  alreadyServing: (pid) =>
    `Un autre exécutant tourne sur ce dossier d’état (processus ${pid}) : arrêtez-le, ou nommez tous les dossiers dans une seule commande.`,
  noHostHere:
    "Aucun hôte n’est associé, et aucun ne tourne sur cette machine : lancez « myai-relay pair » sur l’hôte, et passez sa chaîne à --connect.",
  paired: (name) => `Associé à l’hôte de cette machine, sous le nom « ${name} ».`,
  serving: (name, folders, devices) =>
    `L’exécutant « ${name} » sert ${[...folders, "les dépôts envoyés"].join(", ")} à ${devices}.`,
  noSandbox:
    "Cette machine n’a pas de bac à sable, et chaque commande attend donc un accord : installez bubblewrap pour qu’elles s’en passent.",
  hostAway: "L’hôte est injoignable. L’exécutant continue d’essayer.",
  hostBack: "L’hôte est joint.",
  began: (task, folder) => `Tâche ${task} commencée dans ${folder}.`,
  merged: (task) => `Tâche ${task} fusionnée.`,
  discarded: (task) => `Tâche ${task} abandonnée.`,
  kept: (folder) => `Les fichiers qui ne sont sur aucune branche sont gardés dans ${folder}.`,
  missing: (folder) =>
    `Le dossier ${folder} est introuvable. Ses tâches attendent, et l’exécutant le servira dès son retour.`,
  back: (folder) => `Le dossier ${folder} est de retour, et il est servi.`,

  serviceVerb: "Dites « install » ou « uninstall » : voyez « myai-agent service --help ».",
  nothingToInstall:
    "Dites ce qu’il faut servir, comme dans « myai-agent service install --share Téléphone ~/boutique ».",
  sudo: "Sous sudo, le service serait celui de root, avec un autre dossier d’état : lancez ceci sans sudo.",
  unsupported:
    "Le service demande systemd, launchd ou Windows : faites lancer « myai-agent serve » par votre propre superviseur.",
  noSystemd: (detail) =>
    `systemd ne répond pas à cet utilisateur (${detail}) : connectez-vous directement plutôt que par su, ou faites lancer « myai-agent serve » par un autre superviseur.`,
  managerFailed: (program, detail) => `${program} a refusé le service (${detail}).`,
  needsAdministrator: "Lancez ceci dans un terminal ouvert avec « Exécuter en tant qu’administrateur ».",
  installed:
    "Le service est installé. Arrêtez d’abord tout exécutant lancé dans un terminal. Ensuite, « myai-relay status » sur l’hôte montre celui-ci.",
  startsAtBoot: "Il se lance au démarrage.",
  startsAtLogin: "Il se lance à l’ouverture de votre session.",
  needsLinger:
    "Attention : il ne tourne que pendant votre session, tant que vous n’avez pas lancé « sudo loginctl enable-linger $USER ».",
  log: (where) => `Son journal : ${where}`,
  removed: "Le service est retiré. L’association, les tâches et leurs branches restent.",
  notInstalled: "Cet utilisateur n’a aucun service à retirer.",

  noWorkers:
    "Aucun exécutant ne sert cet appareil : lancez « myai-agent serve --share APPAREIL » sur la machine qui doit travailler.",
  noSuchWorker: (name, known) =>
    `Aucun exécutant nommé « ${name} » ne sert cet appareil. Ceux-ci le font : ${known}.`,
  noSuchFolder: (worker, folder, known) =>
    `L’exécutant « ${worker} » ne sert aucun dossier nommé « ${folder} ». Il sert : ${known || "aucun"}.`,
  workerAway: (name) =>
    `L’exécutant « ${name} » n’est pas connecté : lancez « myai-agent serve » sur sa machine.`,
  worksElsewhere: (on) =>
    `Cette conversation ne travaille pas dans ${on} : retirez --on, ou lancez une nouvelle tâche.`,
  detachNeedsOn: "--detach va avec --on.",
  checkNeedsPrompt:
    "Une tâche ne prend un nouveau --check qu’avec un message : ajoutez-en un, comme « Continue ».",
  notAsk: (worker, mode) =>
    `L’exécutant « ${worker} » lance ses tâches en mode ${mode} : retirez --mode ask, ou utilisez --mode plan pour voir d’abord un plan.`,
  notAuto:
    "Cette tâche n’est pas en mode auto, et ses étapes peuvent donc attendre un accord. Seul « myai-agent serve --mode auto » sur l’exécutant peut choisir ce mode.",
  allowsNothing: "--allow n’accorde rien sur un exécutant : donnez-le à « myai-agent serve » sur place.",
  waitsForApproval: "La tâche attend un accord : répondez sur la page du téléphone ou dans VS Code.",
  waitsForAnswer: "La tâche a posé une question : répondez sur la page du téléphone ou dans VS Code.",
  waitsForWorker: "L’exécutant n’est pas connecté. La tâche reprendra à son retour.",
};

export const serveWords = { en, fr }[language];
