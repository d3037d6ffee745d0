import type { ErrorCode } from "./protocol.gen.ts";

export type Language = "en" | "fr";

const newString = {
  en: "run “myai-relay pair” on the host for a new one.",
  fr: "lancez « myai-relay pair » sur l’hôte pour en obtenir une autre.",
};

/** Each is one sentence, with the cause and the next step. */
const wording = {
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
  invitation_unknown: {
    en: `The host does not know this connection string: ${newString.en}`,
    fr: `L’hôte ne connaît pas cette chaîne de connexion : ${newString.fr}`,
  },
  invitation_expired: {
    en: `This connection string has expired: ${newString.en}`,
    fr: `Cette chaîne de connexion a expiré : ${newString.fr}`,
  },
  invitation_used: {
    en: `Another device has already used this connection string: ${newString.en}`,
    fr: `Un autre appareil a déjà utilisé cette chaîne de connexion : ${newString.fr}`,
  },
  revoked: {
    en: `This access was revoked, and its connection string with it: ${newString.en}`,
    fr: `Cet accès a été révoqué, ainsi que sa chaîne de connexion : ${newString.fr}`,
  },
  not_paired: {
    en: "This device is not paired with the host: run “myai-relay pair” there and use the string that it prints.",
    fr: "Cet appareil n’est pas associé à l’hôte : lancez-y « myai-relay pair » et utilisez la chaîne affichée.",
  },
  wrong_host: {
    en: `Another host answers at the address of this connection string: ${newString.en}`,
    fr: `Un autre hôte répond à l’adresse de cette chaîne de connexion : ${newString.fr}`,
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
  not_handed_over: {
    en: "This conversation belongs to a workspace on another device: choose “Continue on phone” there to hand it over.",
    fr: "Cette conversation appartient à l’espace de travail d’un autre appareil : choisissez-y « Continuer sur le téléphone ».",
  },
} satisfies Record<string, Record<Language, string>>;

type WordedCode = keyof typeof wording;

/** A failure of the link or a refusal by the host, as plain data. `message` is in English. */
export interface Problem {
  code: WordedCode | ErrorCode;
  message: string;
}

export class LinkError extends Error {
  readonly problem: Problem;

  constructor(cause: WordedCode | Problem) {
    const problem = typeof cause === "string" ? { code: cause, message: wording[cause].en } : cause;
    super(describeProblem(problem, "en"));
    this.problem = problem;
  }
}

export function hasCode(error: unknown, ...codes: Problem["code"][]): error is LinkError {
  return error instanceof LinkError && codes.includes(error.problem.code);
}

export function describeProblem({ code, message }: Problem, language: Language): string {
  return code in wording ? wording[code as WordedCode][language] : message;
}
