export const en = {
  commands: {
    new: "Start a new chat",
    plan: "Plan first, and change nothing until approved",
    approve: "Approve the plan and carry it out",
    debate: "Hear one argument for and one against",
    compact: "Summarise the conversation to free the window",
    diff: "Show what the conversation changed; --turn N for one turn",
    undo: "Restore the files that the last turn changed; --turn N for another",
    redo: "Bring back what Undo took away",
    rewind: "Go back to before a turn: its files, the conversation or both",
    "merge-task": "Merge this task’s work, and close the task",
    "discard-task": "Discard this task’s work; --force does not ask first",
    retry: "Answer the last message again",
    continue: "Go on with an unfinished turn",
    stop: "Stop the running turn",
    model: "List the models, or switch to one",
    export: "Export the conversation as Markdown",
    trust: "Review the project’s hooks and rules; /trust revoke turns them off",
    "init-pipeline": "Set up the agent pipeline in .claude",
    help: "List the commands",
  },
  hints: { task: "task", file: "file", turn: "turn", name: "name", question: "question" },
  unknownCommand: (name: string) =>
    `There is no command /${name}: /help lists them. To send it as text, put a word or a quote mark first.`,
  takesNoText: (name: string) =>
    `/${name} takes no text: send it alone. To send all of this as text, put a word or a quote mark first.`,
};

export const fr: typeof en = {
  commands: {
    new: "Commencer une conversation",
    plan: "Planifier, sans rien changer avant votre accord",
    approve: "Approuver le plan et l’exécuter",
    debate: "Entendre un argument pour et un argument contre",
    compact: "Résumer la conversation pour libérer la fenêtre",
    diff: "Montrer ce que la conversation a modifié ; --turn N pour un seul tour",
    undo: "Restaurer les fichiers modifiés au dernier tour ; --turn N pour un autre",
    redo: "Rétablir ce qui a été annulé",
    rewind: "Revenir avant un tour : ses fichiers, la conversation ou les deux",
    "merge-task": "Fusionner le travail de cette tâche, et la clore",
    "discard-task": "Abandonner le travail de cette tâche ; --force ne demande pas confirmation",
    retry: "Répondre de nouveau au dernier message",
    continue: "Reprendre un tour inachevé",
    stop: "Arrêter le tour en cours",
    model: "Lister les modèles, ou en choisir un",
    export: "Exporter la conversation en Markdown",
    trust: "Examiner les hooks et les règles du projet ; /trust revoke les désactive",
    "init-pipeline": "Installer le pipeline d’agents dans .claude",
    help: "Lister les commandes",
  },
  hints: { task: "tâche", file: "fichier", turn: "tour", name: "nom", question: "question" },
  unknownCommand: (name) =>
    `La commande /${name} n’existe pas : /help en donne la liste. Pour l’envoyer comme texte, commencez par un mot ou un guillemet.`,
  takesNoText: (name) =>
    `/${name} ne prend pas de texte : envoyez-la seule. Pour envoyer le tout comme texte, commencez par un mot ou un guillemet.`,
};
