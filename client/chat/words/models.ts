export const en = {
  model: "Model",
  noTools: "no tools",
  cloud: "cloud",
  modelsAre: (names: string) => `The host has: ${names}.`,
  unknownModel: (name: string) => `There is no model named ${name}.`,
  window: (used: string, size: string) => `Context window: ${used} of ${size} tokens`,
  vision: "sees pictures",
  picturesUnseen: (model: string) =>
    `${model} cannot see pictures: it gets only the names of those in this conversation.`,
};

export const fr: typeof en = {
  model: "Modèle",
  noTools: "sans outils",
  cloud: "cloud",
  modelsAre: (names) => `L’hôte propose : ${names}.`,
  unknownModel: (name) => `Aucun modèle ne s’appelle ${name}.`,
  window: (used, size) => `Fenêtre de contexte : ${used} jetons sur ${size}`,
  vision: "voit les images",
  picturesUnseen: (model) =>
    `${model} ne voit pas les images : il ne reçoit que le nom de celles de cette conversation.`,
};
