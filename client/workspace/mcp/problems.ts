import { defineProblems } from "../../link/wording.ts";

/** What is amiss in a list of MCP servers. A screen shows the file and the line before each. */
export const mcpProblem = defineProblems({
  mcp_no_list: {
    en: "It lists no servers: put them under the key “mcpServers” or “servers”.",
    fr: "Ce fichier ne liste aucun serveur : placez-les sous la clé « mcpServers » ou « servers ».",
  },
  mcp_name: {
    en: "The name of the server “{server}” must be 1 to {limit} letters, digits and hyphens.",
    fr: "Le nom du serveur « {server} » doit compter de 1 à {limit} lettres, chiffres et tirets.",
  },
  mcp_no_address: {
    en: "The server “{server}” needs a “command” to run, or a “url” to reach.",
    fr: "Le serveur « {server} » demande une commande (« command ») ou une adresse (« url »).",
  },
  mcp_type: {
    en: "The server “{server}” has the type “{type}”: use stdio, http or sse.",
    fr: "Le serveur « {server} » est de type « {type} » : utilisez stdio, http ou sse.",
  },
  mcp_not_list: {
    en: "“{key}” must be a list of texts.",
    fr: "« {key} » doit être une liste de textes.",
  },
  mcp_too_many: {
    en: "Only the first {limit} servers are read.",
    fr: "Seuls les {limit} premiers serveurs sont lus.",
  },
  mcp_variable: {
    en: "The server “{server}” needs the environment variable {variable}: set it before you start the editor or myai-agent.",
    fr: "Le serveur « {server} » demande la variable d’environnement {variable} : définissez-la avant de lancer l’éditeur ou myai-agent.",
  },
});
