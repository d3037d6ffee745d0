import { defineProblems } from "../link/problems.ts";

export const endpointProblem = defineProblems({
  listen_invalid: {
    en: "{address} is not an address to listen on: write it as 127.0.0.1:11435.",
    fr: "{address} n’est pas une adresse d’écoute : écrivez-la comme 127.0.0.1:11435.",
  },
  listen_needs_key: {
    en: "Other machines could reach {address}, and so your model: add --key, or listen on 127.0.0.1.",
    fr: "D’autres machines pourraient joindre {address}, et donc votre modèle : ajoutez --key, ou écoutez sur 127.0.0.1.",
  },
  listen_in_use: {
    en: "The address {address} is already in use: stop the program that has it, or choose another port.",
    fr: "L’adresse {address} est déjà utilisée : arrêtez le programme qui l’occupe, ou choisissez un autre port.",
  },
  listen_failed: {
    en: "The endpoint cannot listen on {address} ({detail}): choose another address.",
    fr: "Le point d’accès ne peut pas écouter sur {address} ({detail}) : choisissez une autre adresse.",
  },
  key_invalid: {
    en: "The key must be one or more ASCII letters, digits and signs, with no space, as it travels in a header.",
    fr: "La clé doit être faite de lettres, de chiffres et de signes ASCII, sans espace, car elle voyage dans un en-tête.",
  },
  key_wrong: {
    en: "The endpoint's key is missing or wrong: give it to this program as its API key.",
    fr: "La clé du point d’accès manque ou est fausse : donnez-la à ce programme comme clé d’API.",
  },
  foreign_host: {
    en: "The endpoint does not answer to the name {host}: call it by its address, such as 127.0.0.1.",
    fr: "Le point d’accès ne répond pas au nom {host} : appelez-le par son adresse, comme 127.0.0.1.",
  },
  foreign_origin: {
    en: "Pages from {origin} may not use the endpoint: only those served from this machine may.",
    fr: "Les pages de {origin} ne peuvent pas utiliser le point d’accès : seules celles de cette machine le peuvent.",
  },
  endpoint_not_for_guests: {
    en: "This device is a guest, and the endpoint is for the owner's devices: ask for an ordinary connection string.",
    fr: "Cet appareil est invité, et le point d’accès est réservé à ceux du propriétaire : demandez une chaîne de connexion ordinaire.",
  },
  no_filling_model: {
    en: "No model on the host can fill in the middle of a text: install one there, as with “ollama pull qwen2.5-coder:1.5b-base”.",
    fr: "Aucun modèle de l’hôte ne sait compléter le milieu d’un texte : installez-en un, par exemple avec « ollama pull qwen2.5-coder:1.5b-base ».",
  },
});
