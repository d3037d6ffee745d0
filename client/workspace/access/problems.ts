import { defineProblems } from "../../link/wording.ts";

/** What is wrong with a workspace's folder, or with one of the user's rules. */
export const accessProblem = defineProblems({
  no_folder: {
    en: "A workspace needs a folder: open one.",
    fr: "Un espace de travail demande un dossier : ouvrez-en un.",
  },
  not_a_folder: {
    en: "The workspace {folder} is not a folder: check its path.",
    fr: "L’espace de travail {folder} n’est pas un dossier : vérifiez son chemin.",
  },
  rule_unreadable: {
    en: "The rule “{rule}” cannot be read: write a tool, or a tool and a pattern, as in run_command(npm test).",
    fr: "La règle « {rule} » est illisible : écrivez un outil, ou un outil et un motif, comme run_command(npm test).",
  },
  rule_no_host: {
    en: "The rule “{rule}” names no host: write one as in network(example.com), network(*.example.com) or network(localhost:5432).",
    fr: "La règle « {rule} » ne nomme aucun hôte : écrivez-en un comme network(example.com), network(*.example.com) ou network(localhost:5432).",
  },
  rule_unconfined: {
    en: "The rule “{rule}” can only allow, and must name a command, as in unconfined(docker ps).",
    fr: "La règle « {rule} » ne peut qu’autoriser, et doit nommer une commande, comme unconfined(docker ps).",
  },
  rule_no_tool: {
    en: "The rule “{rule}” names no tool: use one of {tools}, network, unconfined.",
    fr: "La règle « {rule} » ne nomme aucun outil : utilisez {tools}, network ou unconfined.",
  },
  rule_never_asks: {
    en: "The rule “{rule}” cannot hold, as {tool} never asks: deny it instead.",
    fr: "La règle « {rule} » ne peut pas s’appliquer, car {tool} ne demande jamais : interdisez-le plutôt.",
  },
  rule_parent: {
    en: "The rule “{rule}” holds “..”: write the absolute path instead.",
    fr: "La règle « {rule} » contient « .. » : écrivez plutôt le chemin absolu.",
  },
  rule_pattern: {
    en: "The rule “{rule}” has a pattern, but {tool} takes none: remove it.",
    fr: "La règle « {rule} » a un motif, mais {tool} n’en prend pas : retirez-le.",
  },
});
