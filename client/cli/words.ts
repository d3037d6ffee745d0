// What myai-agent says beside the chat's own words.

import { wordsFor } from "../chat/words/words.ts";
import { language } from "./language.ts";

const help = 'see "myai-agent --help"';
const aide = "voyez « myai-agent --help »";

const en = {
  labelled: (label: string, text: string) => `${label}: ${text}`,
  askToApply: "Apply this work to your files?",
  adviseApply: (command: string) => `No file has changed. To apply the work, run ${command}`,
  adviseDiscard: (command: string) => `Nothing was discarded. To discard the task’s work, run ${command}`,
  noPrompt: `There is no prompt: ${help}.`,
  unknownOption: (option: string) =>
    `Unknown option '${option}': ${help}, or put "--" before a prompt that starts with a dash.`,
  badOptionValue: (option: string) => `The value of ${option} is missing, or it takes none: ${help}.`,
  badMode: (mode: string) => `--mode takes ask, auto or plan, not ${mode}.`,
  emptyCheck: "--check needs a command, such as 'npm test'.",
  strayTurnOption: `--turn and --force go with /diff, /undo, /redo, /rewind, /apply and /discard-task: ${help}.`,
  promptNotText:
    "The prompt is not UTF-8 text, so its accents would be lost: convert it, as with iconv -f windows-1252 -t utf-8.",
  promptTooLarge: (limit: number) =>
    `The prompt is larger than the limit of ${limit} MiB: save it in the workspace, and use --attach.`,
  inputTooLarge: (limit: number) =>
    `Standard input is larger than the limit of ${limit} MiB for an attachment: pipe in a part of it.`,
  inputSilent: (seconds: number) =>
    `Nothing came on standard input in ${seconds} s, so nothing is attached. To wait for it, add --stdin. To skip this wait, add </dev/null.`,
  inputUnfinished: (seconds: number) =>
    `Standard input was silent for ${seconds} s, so only what came before is attached. To wait for its end, add --stdin.`,
  inputLate: "Text came on standard input too late to be attached. To wait for it, add --stdin.",
  outputLost: (cause: string) => `The output could not be written in full: ${cause}`,
  damagedCredentials: (path: string) => `${path} is damaged: delete it, then pair again with --connect.`,
  notPaired: 'No host is paired yet: run "myai-relay pair" on the host, and pass its string to --connect.',
  proxyPassedOver: "The proxy setting was passed over, as it is not an http:// or https:// address.",
  proxyUsed: (host: string) => `It was dialled through the proxy at ${host}: check HTTPS_PROXY and NO_PROXY.`,
  proxyAnswered: (host: string, status: number) =>
    `The proxy at ${host} answered ${status}: check HTTPS_PROXY and NO_PROXY.`,
  noEarlierConversation: "This workspace has no earlier conversation: start one with a plain prompt.",
  noSuchConversation: (id: string) => `The host has no conversation with the ID ${id}.`,
  turnLost: "The host no longer has this turn: its conversation was deleted, or a backup was restored.",
  lastConversationGone:
    "This workspace's last conversation is no longer on the host: start a new one without --continue.",
  notRemembered: (cause: string) => `--continue will not find this conversation: ${cause}`,
  waitingForOther: (pid: number) => `Waiting for the other myai-agent in this conversation (process ${pid})…`,
  toGoOn: 'To go on, run "myai-agent /continue".',
  pausedAfter: (steps: string) => `The turn paused after ${steps} steps.`,
  findTask: 'Find the task with "myai-agent /list", and name it with --resume.',
  toReview: (command: string) => `To review: ${command} (or /undo)`,
  toApprove: 'To carry the plan out, run "myai-agent /approve".',
  reasonMayFollow: "(a reason may follow)",
  pickOne: "A number, or your own answer",
  pickSeveral: "Numbers, or your own answer",
  moreProblems: (count: number) => `And ${count} more: "myai-agent /trust" lists them.`,
  toTrust: 'To review them, run "myai-agent /trust".',
  toAccept: (hash: string) => `To accept exactly this, run "myai-agent /trust ${hash}".`,
  nothingRestored: "Nothing was restored.",
  actsOnLast: (id: string) => `This acts on the folder's last conversation, ${id}. For another, add:`,
  fromTurn: (name: string) => `From ${name}`,
  leave: "Leave",
  othersIncluded: "and are included:",
  othersLeft: "and are left unless you include them:",
  retriedChanges: "The turn that is retried changed files, which can be restored first:",
  retriedChangesStay:
    "They stay as they are. /undo still restores them, together with what the retry changes.",
  answers: {
    restore: "y: restore them",
    proceed: "y: go ahead",
    all: "a: include all",
    keep: "n: keep them",
    cancel: "n: cancel",
  },
};

const fr: typeof en = {
  labelled: (label, text) => `${label} : ${text}`,
  askToApply: "Appliquer ce travail à vos fichiers ?",
  adviseApply: (command) => `Aucun fichier n’a changé. Pour appliquer le travail, lancez ${command}`,
  adviseDiscard: (command) =>
    `Rien n’a été abandonné. Pour abandonner le travail de la tâche, lancez ${command}`,
  noPrompt: `Il n’y a pas de demande : ${aide}.`,
  unknownOption: (option) =>
    `L’option « ${option} » est inconnue : ${aide}, ou mettez « -- » avant une demande qui commence par un tiret.`,
  badOptionValue: (option) => `La valeur de ${option} manque, ou cette option n’en prend pas : ${aide}.`,
  badMode: (mode) => `--mode prend ask, auto ou plan, et non ${mode}.`,
  emptyCheck: "--check demande une commande, comme 'npm test'.",
  strayTurnOption: `--turn et --force vont avec /diff, /undo, /redo, /rewind, /apply et /discard-task : ${aide}.`,
  promptNotText:
    "La demande n’est pas en UTF-8, et ses accents seraient perdus : convertissez-la, par exemple avec iconv -f windows-1252 -t utf-8.",
  promptTooLarge: (limit) =>
    `La demande dépasse la limite de ${limit} Mio : enregistrez-la dans l’espace de travail, et utilisez --attach.`,
  inputTooLarge: (limit) =>
    `L’entrée standard dépasse la limite de ${limit} Mio pour une pièce jointe : envoyez-en une partie.`,
  inputSilent: (seconds) =>
    `Rien n’est venu sur l’entrée standard en ${seconds} s, donc rien n’est joint. Pour l’attendre, ajoutez --stdin. Pour éviter cette attente, ajoutez </dev/null.`,
  inputUnfinished: (seconds) =>
    `L’entrée standard s’est tue pendant ${seconds} s, donc seul ce qui précède est joint. Pour attendre sa fin, ajoutez --stdin.`,
  inputLate:
    "Du texte est venu trop tard sur l’entrée standard pour être joint. Pour l’attendre, ajoutez --stdin.",
  outputLost: (cause) => `La sortie n’a pas pu être écrite en entier : ${cause}`,
  damagedCredentials: (path) =>
    `${path} est endommagé : supprimez-le, puis refaites l’association avec --connect.`,
  notPaired:
    "Aucun hôte n’est encore associé : lancez « myai-relay pair » sur l’hôte, et passez sa chaîne à --connect.",
  proxyPassedOver: "Le réglage du proxy a été ignoré, car ce n’est pas une adresse en http:// ou https://.",
  proxyUsed: (host) => `L’appel est passé par le proxy ${host} : vérifiez HTTPS_PROXY et NO_PROXY.`,
  proxyAnswered: (host, status) => `Le proxy ${host} a répondu ${status} : vérifiez HTTPS_PROXY et NO_PROXY.`,
  noEarlierConversation:
    "Cet espace de travail n’a pas encore de conversation : commencez-en une par une simple demande.",
  noSuchConversation: (id) => `L’hôte n’a pas de conversation dont l’identifiant soit ${id}.`,
  turnLost: "L’hôte n’a plus ce tour : sa conversation a été supprimée, ou une sauvegarde a été restaurée.",
  lastConversationGone:
    "La dernière conversation de cet espace de travail n’est plus sur l’hôte : commencez-en une sans --continue.",
  notRemembered: (cause) => `--continue ne retrouvera pas cette conversation : ${cause}`,
  waitingForOther: (pid) => `En attente de l’autre myai-agent de cette conversation (processus ${pid})…`,
  toGoOn: "Pour poursuivre, lancez « myai-agent /continue ».",
  pausedAfter: (steps) => `Le tour s’est mis en pause après ${steps} étapes.`,
  findTask: "Trouvez la tâche avec « myai-agent /list », et nommez-la avec --resume.",
  toReview: (command) => `Pour relire : ${command} (ou /undo)`,
  toApprove: "Pour exécuter le plan, lancez « myai-agent /approve ».",
  reasonMayFollow: "(une raison peut suivre)",
  pickOne: "Un numéro, ou votre propre réponse",
  pickSeveral: "Des numéros, ou votre propre réponse",
  moreProblems: (count) => `Et ${count} de plus : « myai-agent /trust » en donne la liste.`,
  toTrust: "Pour les examiner, lancez « myai-agent /trust ».",
  toAccept: (hash) => `Pour accepter exactement ceci, lancez « myai-agent /trust ${hash} ».`,
  nothingRestored: "Rien n’a été restauré.",
  actsOnLast: (id) => `Ceci porte sur la dernière conversation du dossier, ${id}. Pour une autre, ajoutez :`,
  fromTurn: (name) => `Provenance : ${name}`,
  leave: "Laisser",
  othersIncluded: "et sont inclus :",
  othersLeft: "et sont laissés si vous ne les incluez pas :",
  retriedChanges: "Le tour à refaire a modifié des fichiers, qui peuvent d’abord être restaurés :",
  retriedChangesStay:
    "Ils restent tels quels. /undo les restaure encore, avec ce que le nouvel essai modifie.",
  answers: {
    restore: "y : les restaurer",
    proceed: "y : continuer",
    all: "a : tout inclure",
    keep: "n : les garder",
    cancel: "n : annuler",
  },
};

/** The chat's words, in the language of the locale. */
export const words = wordsFor(language);
/** The command line's own words, in the same language. */
export const cliWords = { en, fr }[language];
