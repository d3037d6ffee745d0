import type { Language } from "@myai-relay/client/link/problems.ts";

const en = {
  scan: "Scan",
  paste: "Paste",
  connectionString: "Connection string",
  pasteByHand: "Paste the connection string into the field, then choose Connect.",
  pointCamera: "Point the camera at the QR code",
  noCamera: "The camera is not available: allow it for this page, or choose Scan again to use a photo.",
  noCodeInPhoto: "No QR code was found in that photo: try again closer, or paste the connection string.",
  replaceHost: "This link is for another host. Leave your current host and send your messages to that one?",
  framed: "My_AI Relay does not run inside another page: open it in a tab of its own.",

  thisDevice: "This device",
  name: "Name",
  unpair: "Unpair",
  confirmRevoke: (name: string, invitees: string) =>
    `${name} will be cut off at once, and will need a new connection string.${invitees && ` So will the devices that it invited: ${invitees}.`}`,
  pairAgain: "Use a new connection string",
  homeScreen: "Home screen",
  homeScreenHint:
    "In the browser’s menu or Share sheet, choose “Add to Home Screen”, then open the app. It stays paired.",
  safariForgets:
    "Add this page to your home screen. Otherwise, Safari erases its pairing after seven days without a visit.",
  showHow: "How",
  appHasOwnStorage:
    "The app has storage of its own, and pairs itself when it first opens. If it asks you to pair instead, copy this connection string and choose Paste there.",
  copyForApp: "Copy for the app",
  notifications: "Notifications",
  notificationsHint:
    "Be told through the ntfy app when an approval waits or a long turn ends. Notifications carry no content.",
  turnOn: "Turn on",
  turnOff: "Turn off",
  subscribeHint: "Subscribe to this topic in the ntfy app:",
  copyTopic: "Copy the topic",

  console: "Host console",
  consoleClosed:
    "The console keeps no key, so a reload or a restart of the host ends it. To open it again, run “myai-relay console” on the host.",
  consoleAway:
    "The host does not answer. If it was restarted, run “myai-relay console” there to open the console again.",
};

const fr: typeof en = {
  scan: "Scanner",
  paste: "Coller",
  connectionString: "Chaîne de connexion",
  pasteByHand: "Collez la chaîne de connexion dans le champ, puis choisissez Se connecter.",
  pointCamera: "Visez le code QR",
  noCamera:
    "La caméra est indisponible : autorisez-la pour cette page, ou choisissez de nouveau Scanner pour utiliser une photo.",
  noCodeInPhoto: "Aucun code QR dans cette photo : réessayez de plus près, ou collez la chaîne de connexion.",
  replaceHost: "Ce lien mène à un autre hôte. Quitter votre hôte actuel et envoyer vos messages à celui-là ?",
  framed: "My_AI Relay ne fonctionne pas dans une autre page : ouvrez-le dans son propre onglet.",

  thisDevice: "Cet appareil",
  name: "Nom",
  unpair: "Dissocier",
  confirmRevoke: (name, invitees) =>
    `${name} sera coupé aussitôt, et il lui faudra une nouvelle chaîne de connexion.${invitees && ` De même pour les appareils qu’il a invités : ${invitees}.`}`,
  pairAgain: "Utiliser une nouvelle chaîne de connexion",
  homeScreen: "Écran d’accueil",
  homeScreenHint:
    "Dans le menu ou le partage du navigateur, choisissez « Sur l’écran d’accueil », puis ouvrez l’application. Elle reste associée.",
  safariForgets:
    "Ajoutez cette page à l’écran d’accueil. Sinon, Safari efface son association après sept jours sans visite.",
  showHow: "Aide",
  appHasOwnStorage:
    "L’application a son propre stockage, et s’associe seule à sa première ouverture. Si elle demande une association, copiez cette chaîne de connexion et choisissez-y Coller.",
  copyForApp: "Copier pour l’application",
  notifications: "Notifications",
  notificationsHint:
    "Soyez prévenu par l’application ntfy quand une approbation attend ou qu’un long tour se termine. Les notifications ne portent aucun contenu.",
  turnOn: "Activer",
  turnOff: "Désactiver",
  subscribeHint: "Abonnez-vous à ce sujet dans l’application ntfy :",
  copyTopic: "Copier le sujet",

  console: "Console de l’hôte",
  consoleClosed:
    "La console ne garde aucune clé : un rechargement ou un redémarrage de l’hôte y met fin. Pour la rouvrir, lancez « myai-relay console » sur l’hôte.",
  consoleAway:
    "L’hôte ne répond pas. S’il a redémarré, lancez-y « myai-relay console » pour rouvrir la console.",
};

/** The first of the browser's languages that the page speaks. */
export const language: Language = navigator.languages
  .find((tag) => /^(en|fr)\b/i.test(tag))
  ?.toLowerCase()
  .startsWith("fr")
  ? "fr"
  : "en";

export const words = language === "fr" ? fr : en;
