export const en = {
  pairTitle: "Connect to your host",
  pairHint: "Run myai-relay on the machine that has your model: it prints the connection string.",
  pasteString: "Paste connection string…",
  link: {
    unpaired: "Not paired",
    disconnected: "Disconnected",
    connecting: "Connecting…",
    connected: "Connected",
    reconnecting: "Reconnecting…",
    offline: "Host offline",
  },
  connectedVia: (address: string) => `Connected via ${address}`,
  connect: "Connect",
  tryNow: "Try now",
  workspaceOffline: (name: string) => `The workspace ${name} is offline. Tools wait until it is back.`,
  watching: (name: string) =>
    `This conversation works in ${name}, on another device. To take part, choose “Continue on phone” there.`,
  otherFolder: (name: string) =>
    `This conversation works in ${name}: open that folder to go on, or start a new chat.`,
};

export const fr: typeof en = {
  pairTitle: "Connectez-vous à votre hôte",
  pairHint: "Lancez myai-relay sur la machine qui a votre modèle : il affiche la chaîne de connexion.",
  pasteString: "Coller la chaîne de connexion…",
  link: {
    unpaired: "Non associé",
    disconnected: "Déconnecté",
    connecting: "Connexion…",
    connected: "Connecté",
    reconnecting: "Reconnexion…",
    offline: "Hôte hors ligne",
  },
  connectedVia: (address) => `Connecté via ${address}`,
  connect: "Se connecter",
  tryNow: "Réessayer",
  workspaceOffline: (name) => `L’espace de travail ${name} est hors ligne. Les outils attendent son retour.`,
  watching: (name) =>
    `Cette conversation travaille dans ${name}, sur un autre appareil. Pour y participer, choisissez-y « Continuer sur le téléphone ».`,
  otherFolder: (name) =>
    `Cette conversation travaille dans ${name} : ouvrez ce dossier pour la poursuivre, ou commencez-en une autre.`,
};
