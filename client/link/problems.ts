import { type hostProblemsInFrench, type Problem, sharedProblems } from "./protocol.gen.ts";
import { defineProblems, ProblemError } from "./wording.ts";

export type { Problem } from "./protocol.gen.ts";
export { defineProblems, describeProblem, type Language, ProblemError } from "./wording.ts";

const linkProblems = {
  ...sharedProblems,
  not_a_link: {
    en: "This is not a whole connection string: copy all of the line that “myai-relay pair” prints on the host.",
    fr: "Ce n’est pas une chaîne de connexion entière : copiez toute la ligne qu’affiche « myai-relay pair » sur l’hôte.",
  },
  link_cut_short: {
    en: "The connection string is cut short: copy it again, to its very end.",
    fr: "La chaîne de connexion est tronquée : copiez-la de nouveau, jusqu’au bout.",
  },
  link_damaged: {
    en: "Part of the connection string is missing or changed: copy it again from the host.",
    fr: "Une partie de la chaîne de connexion manque ou a changé : copiez-la de nouveau depuis l’hôte.",
  },
  wrong_host: {
    en: "Another host answers at the address of this connection string: run “myai-relay pair” on the host for a new one.",
    fr: "Un autre hôte répond à l’adresse de cette chaîne de connexion : lancez « myai-relay pair » sur l’hôte pour en obtenir une autre.",
  },
  unreachable: {
    en: "The host cannot be reached at any of its addresses: check this device’s network, and that myai-relay is running there.",
    fr: "L’hôte est injoignable à toutes ses adresses : vérifiez le réseau de cet appareil, et que myai-relay y tourne.",
  },
  update_host: {
    en: "The host is older than this client: update myai-relay on the host.",
    fr: "L’hôte est plus ancien que ce client : mettez à jour myai-relay sur l’hôte.",
  },
  update_client: {
    en: "This client is older than the host: update the extension or myai-agent, or reload the page.",
    fr: "Ce client est plus ancien que l’hôte : mettez à jour l’extension ou myai-agent, ou rechargez la page.",
  },
  dropped: {
    en: "There is no link to the host right now: try again once it is back.",
    fr: "La liaison avec l’hôte est coupée : réessayez à son retour.",
  },
  timeout: {
    en: "The host did not answer in time: try again.",
    fr: "L’hôte n’a pas répondu à temps : réessayez.",
  },
  request_too_large: {
    en: "This is larger than the limit of {limit} MiB for one request: send less at once.",
    fr: "Ceci dépasse la limite de {limit} Mio pour une demande : envoyez-en moins à la fois.",
  },
  attachment_too_large: {
    en: "{name} is larger than the limit of {limit} MiB for an attachment: attach a part of it.",
    fr: "{name} dépasse la limite de {limit} Mio pour une pièce jointe : joignez-en une partie.",
  },
  unexpected_on_device: {
    en: "Something went wrong on this device ({detail}): try again.",
    fr: "Une erreur s’est produite sur cet appareil ({detail}) : réessayez.",
  },
} as const;

/** Makes an error of the link, or one that the host could raise too. */
export const linkProblem = defineProblems(linkProblems);

export type ProblemCode = keyof typeof linkProblems | keyof typeof hostProblemsInFrench;

/** Gives a problem for anything that was thrown, a failure of the browser or of the system too. */
export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  const detail = error instanceof Error ? error.message : String(error);
  return linkProblem("unexpected_on_device", { detail }).problem;
}

export function hasCode(error: unknown, ...codes: ProblemCode[]): error is ProblemError {
  return error instanceof ProblemError && codes.includes(error.problem.code as ProblemCode);
}
