import type { en } from "./en.ts";

export const fr: typeof en = {
  // The link
  pairPrompt: "Collez la chaîne de connexion qu’affiche « myai-relay » ou « myai-relay pair » sur l’hôte.",
  alreadyConnected: (host) => `Déjà connecté à ${host}.`,
  pairAnotherHost: "Se connecter à un autre hôte…",
  forgetQuestion: "Oublier la connexion enregistrée ?",
  forgetDetail:
    "Toutes les fenêtres se déconnectent, et il faudra une chaîne de connexion pour revenir. Vos conversations restent sur l’hôte.",
  forget: "Oublier",
  nothingToForget: "Aucune connexion n’est enregistrée.",
  secretsUnreadable: (cause) =>
    `La connexion enregistrée est illisible (${cause}) : déverrouillez le trousseau du système, puis lancez Se connecter.`,

  // The window
  offerSidebar:
    "My_AI Relay peut se placer dans la barre latérale secondaire, pour voir le chat à côté de vos fichiers. Choisissez la barre latérale secondaire dans la liste qui s’ouvre.",
  moveChat: "Déplacer le chat…",
  untrusted: "Les outils sont désactivés en mode restreint : approuvez d’abord cet espace de travail.",
  noFolder: "Il faut un espace de travail : ouvrez d’abord un dossier.",
  openSettings: "Ouvrir les paramètres",

  // Files
  attach: "Joindre",
  autoAttachOn: "Le fichier actif est joint à chaque message.",
  autoAttachOff: "Le fichier actif n’est plus joint.",
  noSelection: "Rien n’est sélectionné : sélectionnez d’abord du texte dans un éditeur.",
  noActiveFile: "Aucun fichier n’est actif : ouvrez-en un d’abord.",
  noEditor: "Impossible d’insérer ce texte : placez le curseur dans un fichier modifiable.",
  fileMissing: (path) => `${path} n’est pas sur cette machine, ou n’existe plus.`,

  // @codebase
  attachFolder: "Joindre un dossier comme @codebase",
  subfolder: "Un sous-dossier…",
  nothingAttached: "Aucun dossier n’est encore joint comme @codebase.",
  indexed: (files) => `@codebase est à jour, avec ${files} ${files > 1 ? "fichiers" : "fichier"}.`,
  showSkipped: (files) => `Voir les exclus (${files})`,

  // Approvals
  showInChat: "Voir dans le chat",
  tooLongForModal: "C’est trop long pour tenir ici en entier. Lisez-le et répondez dans le chat.",
  settled: "Cet appel n’attend plus de réponse.",
  noText: "(Cette version est binaire ou très grosse, ou aucune copie n’en a été gardée.)",
  noDiff: "Aucun diff à ouvrir : l’appel est déjà réglé, ou son fichier est trop gros.",
  proposedChange: (file) => `${file} (modification proposée)`,
  badRule: (cause) =>
    `${cause} Tant que ce n’est pas corrigé dans les paramètres, tous les outils sont refusés.`,
  noSavedRules: "Aucune règle n’est enregistrée pour cet espace de travail.",
  pickRules: "Choisissez les règles à retirer",

  // Sharing
  endpointName: "Point d’accès My_AI Relay",
  endpointOn: (url) =>
    `Les clients Ollama, OpenAI et Anthropic peuvent utiliser le modèle de votre hôte à ${url}`,
  clickToTurnOff: "Cliquez pour fermer le point d’accès.",
  copyAddress: "Copier l’adresse",
  completionOn: "La complétion en ligne est activée.",
  completionOff: "La complétion en ligne est désactivée.",
  completionFailed: (cause) => `Complétion en ligne : ${cause}`,

  shareTitle: "Partager cet espace de travail",
  shareHint: "Ces appareils pourront commencer des conversations ici et répondre aux demandes d’autorisation",
  noDevices: "Aucun autre appareil n’est associé : lancez d’abord « Associer un téléphone ».",
  unknownDevices: (names) =>
    `Cet espace de travail n’est pas partagé avec ${names} : ce nom ne désigne aucun appareil associé, en désigne plusieurs, ou désignait un appareil révoqué.`,
  chooseDevices: "Choisir les appareils…",
};
