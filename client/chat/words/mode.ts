export const en = {
  plan: "Plan",
  planHint: "Plan first: nothing changes until you approve",
  approvePlan: "Approve the plan",
  revisePlan: "Ask for changes",
  planApproved: "I approve the plan. Carry it out.",
  noPlan: "There is no plan to approve: ask for one with /plan.",
};

export const fr: typeof en = {
  plan: "Plan",
  planHint: "Un plan d’abord : rien ne change avant votre accord",
  approvePlan: "Approuver le plan",
  revisePlan: "Demander des changements",
  planApproved: "J’approuve le plan. Exécute-le.",
  noPlan: "Il n’y a pas de plan à approuver : demandez-en un avec /plan.",
};
