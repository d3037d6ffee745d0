import { describeProblem, type Language } from "../../link/problems.ts";
import type { TurnEnd } from "../../link/protocol.gen.ts";

// The host and the workspace word their errors in English, and conversations store them so.

/** The English sentence, in which {0}, {1}… stand for its varying parts, and the French one. */
type Translation = [english: string, french: string];

const modelServer: Translation[] = [
  [
    "Ollama is not reachable at {0}: start it on the host with `ollama serve`, or give its address with --ollama.",
    "Ollama est injoignable à {0} : lancez-le sur l’hôte avec `ollama serve`, ou donnez son adresse avec --ollama.",
  ],
  [
    "The model server is not reachable at {0}: start it on the host, or correct the address given with --openai.",
    "Le serveur du modèle est injoignable à {0} : lancez-le sur l’hôte, ou corrigez l’adresse donnée avec --openai.",
  ],
  ["{0} at {1} does not answer: restart it.", "Le serveur du modèle, à {1}, ne répond pas : redémarrez-le."],
  [
    "{0} at {1} gave no complete answer ({2}): check its log and its address, then try again.",
    "Le serveur du modèle, à {1}, n’a pas donné de réponse complète ({2}) : vérifiez son journal et son adresse, puis réessayez.",
  ],
  [
    "{0} at {1} refused access ({2}): check the address and the key in the host's configuration.",
    "Le serveur du modèle, à {1}, a refusé l’accès ({2}) : vérifiez l’adresse et la clé dans la configuration de l’hôte.",
  ],
  [
    "{0} at {1} refused the request ({2}): check its address, or choose another model.",
    "Le serveur du modèle, à {1}, a refusé la demande ({2}) : vérifiez son adresse, ou choisissez un autre modèle.",
  ],
  [
    "{0} lacks the memory for this model ({1}): choose a smaller model, or set a smaller window on the host.",
    "Le serveur manque de mémoire pour ce modèle ({1}) : choisissez un modèle plus petit, ou réduisez la fenêtre sur l’hôte.",
  ],
  [
    "{0} is still loading the model: try again in a moment, and check its log if this lasts.",
    "Le serveur charge encore le modèle : réessayez dans un instant, et consultez son journal si cela dure.",
  ],
  [
    "{0} is busy ({1}): try again in a moment.",
    "Le serveur du modèle est occupé ({1}) : réessayez dans un instant.",
  ],
  [
    "{0} failed ({1}): check its log, then try again.",
    "Le serveur du modèle a échoué ({1}) : consultez son journal, puis réessayez.",
  ],
];

const model: Translation[] = [
  [
    "The model {0} is not installed: run `ollama pull {1}` on the host, or choose another model.",
    "Le modèle {0} n’est pas installé : lancez `ollama pull {1}` sur l’hôte, ou choisissez un autre modèle.",
  ],
  [
    "The model server has no model {0}: choose one of those that it lists.",
    "Le serveur n’a pas de modèle {0} : choisissez-en un dans sa liste.",
  ],
  [
    "The model server at {0} has no local model that can chat: run `myai-relay doctor` on the host to choose one.",
    "Le serveur à {0} n’a aucun modèle local capable de converser : lancez `myai-relay doctor` sur l’hôte pour en choisir un.",
  ],
  [
    "The model {0} cannot chat: choose another.",
    "Le modèle {0} ne sait pas converser : choisissez-en un autre.",
  ],
  [
    "This model needs an Ollama account: run `ollama signin` on the host, or choose a local model.",
    "Ce modèle demande un compte Ollama : lancez `ollama signin` sur l’hôte, ou choisissez un modèle local.",
  ],
  [
    "The model {0} cannot see pictures: choose one with vision, or send the message without the picture.",
    "Le modèle {0} ne voit pas les images : choisissez-en un qui les voit, ou envoyez le message sans l’image.",
  ],
  [
    "The model made no argument: retry, or choose another model.",
    "Le modèle n’a donné aucun argument : réessayez, ou choisissez un autre modèle.",
  ],
  [
    "The prompt does not fit the model's window: send /compact, or start a new chat.",
    "La demande dépasse la fenêtre du modèle : envoyez /compact, ou commencez une autre conversation.",
  ],
  [
    "The message is too long for the window of {0}: shorten it, or choose a model with a larger window.",
    "Le message est trop long pour la fenêtre de {0} : raccourcissez-le, ou choisissez un modèle à plus grande fenêtre.",
  ],
  [
    "The message needs about {0} tokens, and {1} has room for {2}: shorten it, or attach the long part as a file so that it is searched.",
    "Le message demande environ {0} jetons, et {1} en accepte {2} : raccourcissez-le, ou joignez la partie longue en fichier pour qu’elle soit indexée.",
  ],
  [
    "There is nothing to compact yet: send a message first.",
    "Il n’y a encore rien à compacter : envoyez d’abord un message.",
  ],
];

const message: Translation[] = [
  [
    "The message is larger than the limit of {0} MiB: attach the text as a file instead.",
    "Le message dépasse la limite de {0} Mio : joignez plutôt le texte en fichier.",
  ],
  [
    "The message has more than the limit of {0} attachments: attach their folder as @codebase instead.",
    "Le message dépasse la limite de {0} pièces jointes : joignez plutôt leur dossier à @codebase.",
  ],
  [
    "A turn is running in this conversation: wait for it or stop it, then try again.",
    "Un tour est en cours dans cette conversation : attendez sa fin ou arrêtez-le, puis réessayez.",
  ],
  [
    "This conversation no longer exists on the host: start a new chat.",
    "Cette conversation n’existe plus sur l’hôte : commencez-en une autre.",
  ],
  [
    "The message to edit is no longer in the conversation: send it as a new one.",
    "Le message à modifier n’est plus dans la conversation : envoyez-le comme un nouveau message.",
  ],
  [
    "The host could not use its storage ({0}): check that its disk has room, then try again.",
    "L’hôte n’a pas pu utiliser son stockage ({0}) : vérifiez qu’il reste de la place sur son disque, puis réessayez.",
  ],
];

const attachment: Translation[] = [
  [
    "{0} is a picture, and {1} cannot see pictures: choose a model with vision, or send the message without it.",
    "{0} est une image, et {1} ne voit pas les images : choisissez un modèle qui les voit, ou envoyez le message sans elle.",
  ],
  [
    "{0} has no text, as with a scanned document: run it through OCR, or attach its pages as pictures.",
    "{0} ne contient pas de texte, comme un document numérisé : passez-le à l’OCR, ou joignez ses pages en images.",
  ],
  [
    "{0} has no text: check that it is the right file.",
    "{0} ne contient pas de texte : vérifiez que c’est le bon fichier.",
  ],
  [
    "{0} is encrypted: save a copy without the password, and attach that.",
    "{0} est chiffré : joignez-en une copie sans mot de passe.",
  ],
  [
    "{0} is damaged or cut short: export or download it again.",
    "{0} est endommagé ou tronqué : exportez-le ou téléchargez-le de nouveau.",
  ],
  [
    "{0} is in an old Office format: save it as DOCX or PDF.",
    "{0} est dans un ancien format Office : enregistrez-le en DOCX ou en PDF.",
  ],
  [
    "{0} is not in UTF-8 or UTF-16, so its accents would be lost: save it as UTF-8.",
    "{0} n’est ni en UTF-8 ni en UTF-16, et perdrait ses accents : enregistrez-le en UTF-8.",
  ],
  [
    "{0} holds zero bytes, as binary files do: remove them, or attach text, PDF, DOCX or a picture.",
    "{0} contient des octets nuls, comme un fichier binaire : retirez-les, ou joignez du texte, un PDF, un DOCX ou une image.",
  ],
  [
    "{0} is not a kind of file that can be attached: use text, PDF, DOCX, PNG, JPEG, GIF or WebP.",
    "{0} n’est pas d’un type que l’on peut joindre : utilisez du texte, PDF, DOCX, PNG, JPEG, GIF ou WebP.",
  ],
  [
    "{0} holds more than the limit of {1} MiB of text: attach a part of it.",
    "{0} dépasse la limite de {1} Mio de texte : joignez-en une partie.",
  ],
  [
    "{0} did not reach the host whole: attach it again.",
    "{0} n’est pas arrivé entier sur l’hôte : joignez-le de nouveau.",
  ],
];

const workspace: Translation[] = [
  [
    "This conversation works in the folder {0}: open that folder to go on, or start a new chat.",
    "Cette conversation travaille dans le dossier {0} : ouvrez-le pour la poursuivre, ou commencez-en une autre.",
  ],
  [
    "That workspace is closed, or not shared with this device: open and share it first.",
    "Cet espace de travail est fermé, ou n’est pas partagé avec cet appareil : ouvrez-le et partagez-le d’abord.",
  ],
  [
    "That workspace is not answering: try again when it is online.",
    "Cet espace de travail ne répond pas : réessayez quand il sera en ligne.",
  ],
  [
    'The host has no notification server for this device: set "notifications" in its config.toml, and use a paired device.',
    "L’hôte n’a pas de serveur de notifications pour cet appareil : renseignez « notifications » dans son config.toml, et utilisez un appareil associé.",
  ],
  [
    "That is not the hash of the project's files as they are now. Read them again with /trust.",
    "Cette empreinte n’est pas celle des fichiers actuels du projet. Relisez-les avec /trust.",
  ],
  [
    "{0} cannot be attached: there is no such file or folder.",
    "{0} ne peut pas être joint : ce fichier ou dossier n’existe pas.",
  ],
  [
    "{0} cannot be attached: it is outside the workspace.",
    "{0} ne peut pas être joint : il est hors de l’espace de travail.",
  ],
  [
    "{0} cannot be attached: folders of dependencies and caches stay on this machine.",
    "{0} ne peut pas être joint : les dossiers de dépendances et de cache restent sur cette machine.",
  ],
  [
    "{0} cannot be attached: it is a likely secret, or a permission rule limits reading it.",
    "{0} ne peut pas être joint : c’est sans doute un secret, ou une règle en limite la lecture.",
  ],
  [
    "{0} is left out of @codebase: it is larger than the limit of {1} MiB for a file in an attached folder.",
    "{0} est laissé hors de @codebase : il dépasse la limite de {1} Mio pour un fichier d’un dossier joint.",
  ],
  [
    "{0} is left out of @codebase: it holds a private key.",
    "{0} est laissé hors de @codebase : il contient une clé privée.",
  ],
  [
    "{0} is left out of @codebase: it cannot be read.",
    "{0} est laissé hors de @codebase : il est illisible.",
  ],
  [
    "@codebase would hold more than the limit of {0} files: attach a smaller folder, or add to .gitignore.",
    "@codebase dépasserait la limite de {0} fichiers : joignez un dossier plus petit, ou complétez .gitignore.",
  ],
];

export const translations = [...modelServer, ...model, ...message, ...attachment, ...workspace];

/** What stands in `text` for the template's varying parts, if it is that sentence. */
function partsOf(text: string, template: string): string[] | undefined {
  const [opening = "", ...pieces] = template.split(/\{\d\}/);
  if (!text.startsWith(opening)) return undefined;
  const parts = [];
  let from = opening.length;
  for (const [index, piece] of pieces.entries()) {
    const at = index === pieces.length - 1 ? text.lastIndexOf(piece) : text.indexOf(piece, from);
    if (at < from) return undefined;
    parts.push(text.slice(from, at));
    from = at + piece.length;
  }
  return from === text.length ? parts : undefined;
}

/** A rarer error stays in English. */
export function errorInFrench(text: string): string {
  for (const [english, french] of translations) {
    const parts = partsOf(text, english);
    if (parts) return french.replace(/\{(\d)\}/g, (_, index) => parts[Number(index)] ?? "");
  }
  return text;
}

/** Words the error of an event, if it has one. An event without a cause keeps its English. */
export function describeLogged(
  { error, cause }: Pick<TurnEnd, "error" | "cause">,
  language: Language,
): string | undefined {
  if (error && !cause && language === "fr") return errorInFrench(error);
  return error && describeProblem({ ...cause, message: error }, language);
}
