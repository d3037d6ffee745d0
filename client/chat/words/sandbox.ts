export const en = {
  sandbox: {
    confined: "Sandboxed",
    unconfined: "Full rights",
    standing:
      "Only “Allow once” gives full rights. If you allow the command in another way, it runs in the sandbox.",
    blocked: {
      read: "The sandbox blocked reading:",
      secret: "Secrets were withheld from the output of:",
      write: "The sandbox blocked a change:",
      network: "The sandbox blocked a connection:",
      runs_later: "A new file could have run something later, so it was renamed:",
    },
    runOutside: "Run it outside the sandbox…",
    runOutsideMessage: "Run this command outside the sandbox, exactly as it is written here:",
    missing: {
      programs:
        "This machine has no sandbox, so auto mode covers only edits, and the commands that a rule allows have your full rights. To get one, install the packages bubblewrap, socat and util-linux, for example with “sudo apt install bubblewrap socat”.",
      permission:
        "This system refuses to start the sandbox, so auto mode covers only edits, and the commands that a rule allows have your full rights. On Ubuntu, run “sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0”. In Docker, use “--security-opt seccomp=unconfined --security-opt apparmor=unconfined”. Then restart this program. docs/sandbox.md has a narrower fix.",
      support:
        "There is no sandbox for this operating system, so auto mode covers only edits, and the commands that a rule allows have your full rights. On Windows, open the project in WSL 2, and run “sudo apt install bubblewrap socat” there.",
    },
  },
};

export const fr: typeof en = {
  sandbox: {
    confined: "Bac à sable",
    unconfined: "Tous les droits",
    standing:
      "Seul « Autoriser une fois » donne tous vos droits. Autorisée autrement, la commande s’exécute dans le bac à sable.",
    blocked: {
      read: "Le bac à sable a bloqué une lecture :",
      secret: "Des secrets ont été retirés de la sortie de :",
      write: "Le bac à sable a bloqué une modification :",
      network: "Le bac à sable a bloqué une connexion :",
      runs_later: "Un nouveau fichier pouvait déclencher une exécution plus tard ; il a été renommé :",
    },
    runOutside: "L’exécuter hors du bac à sable…",
    runOutsideMessage: "Exécute cette commande hors du bac à sable, exactement comme elle est écrite ici :",
    missing: {
      programs:
        "Cette machine n’a pas de bac à sable : le mode auto ne couvre que les modifications, et les commandes autorisées par une règle disposent de tous vos droits. Pour en avoir un, installez les paquets bubblewrap, socat et util-linux, par exemple avec « sudo apt install bubblewrap socat ».",
      permission:
        "Ce système refuse de lancer le bac à sable : le mode auto ne couvre que les modifications, et les commandes autorisées par une règle disposent de tous vos droits. Sous Ubuntu, exécutez « sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0 ». Dans Docker, utilisez « --security-opt seccomp=unconfined --security-opt apparmor=unconfined ». Relancez ensuite ce programme. docs/sandbox.md propose une solution plus ciblée.",
      support:
        "Il n’existe pas de bac à sable pour ce système : le mode auto ne couvre que les modifications, et les commandes autorisées par une règle disposent de tous vos droits. Sous Windows, ouvrez le projet dans WSL 2 et exécutez-y « sudo apt install bubblewrap socat ».",
    },
  },
};
