import { language } from "./language.ts";

const en = `Usage: myai-agent [options] [PROMPT]

A coding agent that works in a folder, on the model of your My_AI Relay host.
Without a PROMPT, on a terminal, it opens a chat. With a PROMPT, it runs one turn:
the answer goes to standard output, and tool activity to standard error.

  --connect LINK     pair, with the string that "myai-relay pair" prints; needed once
  --name NAME        this device's name, when it pairs
  --on WORKER:FOLDER run the task in a folder that this worker serves
  --on WORKER        send this repository, as it is now, to that worker
  --detach           with --on: print the conversation's ID, and leave once the task is under way
  --workspace DIR    the folder to work in (default: the current one)
  --mode MODE        ask (default), auto (edits and sandboxed commands run unasked) or plan
  --allow RULES      what needs no approval: tool names, or rules such as 'run_command(git status)'
  --check COMMAND    must pass before a turn that changed files is done; else the exit code is 1
  --attach PATH      add a file or folder to @codebase, and wait for the index (repeatable)
  --stdin            attach all of standard input, however long it takes to come
  --continue         go on with this workspace's last conversation
  --resume ID        go on with that conversation; without an ID, choose one in the chat
  --json             print the conversation's events as JSON lines
  --state-dir DIR    where the pairing and the checkpoints are kept
  --help, --version

On a terminal it asks before it changes anything. Otherwise it refuses what --mode and --allow do not cover.
A PROMPT that starts with / is a command (/help lists them), and - reads it from standard input.
Text that is piped in is attached to the PROMPT.

Examples:
  myai-agent --connect 'https://…/router.html#d=…' "What does this project do?"
  myai-agent --mode auto --check 'npm test' "Make the tests pass"
  git diff | myai-agent "Review this"
  myai-agent /list [WORDS]
  myai-agent /diff
  myai-agent /undo [--turn N] [--force] [FILE]
  myai-agent /fetch          (bring a task's branch back; /apply then changes the files)
  myai-agent serve           (run tasks for other devices: add --help)
  myai-agent endpoint        (the home model for other programs: add --help)
`;

const fr = `Utilisation : myai-agent [options] [DEMANDE]

Un agent de code qui travaille dans un dossier, sur le modèle de votre hôte My_AI Relay.
Sans DEMANDE, dans un terminal, il ouvre une conversation. Avec une DEMANDE, il exécute un tour :
la réponse va sur la sortie standard, et l’activité des outils sur la sortie d’erreur.

  --connect LIEN     s’associer, avec la chaîne qu’affiche « myai-relay pair » ; une seule fois
  --name NOM         le nom de cet appareil, à l’association
  --on EXÉCUTANT:DOSSIER  exécuter la tâche dans un dossier que sert cet exécutant
  --on EXÉCUTANT     envoyer ce dépôt, tel qu’il est, à cet exécutant
  --detach           avec --on : afficher l’identifiant de la conversation, et quitter une fois la tâche lancée
  --workspace DOSSIER  le dossier de travail (par défaut : le dossier courant)
  --mode MODE        ask (par défaut), auto (modifie et exécute en bac à sable sans demander) ou plan
  --allow RÈGLES     ce qui se passe d’accord : noms d’outils, ou règles comme 'run_command(git status)'
  --check COMMANDE   doit réussir pour achever un tour qui a modifié des fichiers ; sinon, code de sortie 1
  --attach CHEMIN    ajouter un fichier ou un dossier à @codebase, et attendre l’index (répétable)
  --stdin            joindre toute l’entrée standard, quel que soit le temps qu’elle met à venir
  --continue         poursuivre la dernière conversation de cet espace de travail
  --resume ID        poursuivre cette conversation ; sans ID, la choisir dans une liste
  --json             afficher les événements de la conversation en lignes JSON
  --state-dir DOSSIER  où sont gardés l’association et les points de restauration
  --help, --version

Dans un terminal, il demande avant toute modification. Ailleurs, il refuse ce que --mode et --allow ne couvrent pas.
Une DEMANDE qui commence par / est une commande (/help les liste), et - la lit sur l’entrée standard.
Le texte reçu par un tube est joint à la DEMANDE.

Exemples :
  myai-agent --connect 'https://…/router.html#d=…' "Que fait ce projet ?"
  myai-agent --mode auto --check 'npm test' "Fais passer les tests"
  git diff | myai-agent "Relis ceci"
  myai-agent /list [MOTS]
  myai-agent /diff
  myai-agent /undo [--turn N] [--force] [FICHIER]
  myai-agent /fetch          (rapatrier la branche d’une tâche ; /apply modifie ensuite les fichiers)
  myai-agent serve           (exécuter des tâches pour d’autres appareils : ajoutez --help)
  myai-agent endpoint        (le modèle de l’hôte pour d’autres programmes : ajoutez --help)
`;

export const usage = { en, fr }[language];
