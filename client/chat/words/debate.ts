export const en = {
  debate: "Debate",
  debateHint: "For / Against: one argument for each side",
  placeholderDebate: "Postgres or SQLite?",
  sides: { for: "For", against: "Against" },
  awaitingTurn: "Waiting for its turn",
  notArgued: "This side has not been argued.",
  noSides: "This question has no sides to argue. Ask it as an ordinary message.",
  saveToWorkspace: "Save to workspace",
  savedTo: (path: string) => `Saved to ${path}.`,
  halfDebate: "Half a debate is not saved: wait for the other side, or retry it.",
};

export const fr: typeof en = {
  debate: "Débat",
  debateHint: "Pour / Contre : un argument pour chaque camp",
  placeholderDebate: "Postgres ou SQLite ?",
  sides: { for: "Pour", against: "Contre" },
  awaitingTurn: "Attend son tour",
  notArgued: "Ce camp n’a pas été défendu.",
  noSides: "Cette question n’a pas de camps à défendre. Posez-la comme un message ordinaire.",
  saveToWorkspace: "Enregistrer dans le projet",
  savedTo: (path) => `Enregistré dans ${path}.`,
  halfDebate: "Un demi-débat n’est pas enregistré : attendez l’autre camp, ou relancez-le.",
};
