export const en = {
  plan: "Plan",
  approvePlan: "Approve the plan",
  revisePlan: "Ask for changes",
  planApproved: "I approve the plan. Carry it out.",
  noPlan: "There is no plan to approve: ask for one with /plan.",
  mode: "Mode",
  modes: { ask: "Ask", auto: "Auto", plan: "Plan" },
  modeHints: {
    ask: "asks before each change",
    auto: "edits and runs sandboxed commands unasked",
    plan: "changes nothing until you approve",
  },
  onlyAtWorkspace: "only at the workspace",
};

export const fr: typeof en = {
  plan: "Plan",
  approvePlan: "Approuver le plan",
  revisePlan: "Demander des changements",
  planApproved: "J’approuve le plan. Exécute-le.",
  noPlan: "Il n’y a pas de plan à approuver : demandez-en un avec /plan.",
  mode: "Mode",
  modes: { ask: "Demander", auto: "Auto", plan: "Plan" },
  modeHints: {
    ask: "demande avant chaque changement",
    auto: "modifie et exécute en bac à sable sans demander",
    plan: "ne change rien avant votre accord",
  },
  onlyAtWorkspace: "seulement depuis l’espace de travail",
};
