import { plural } from "./plural.ts";

export const en = {
  projectFiles: "Project files",
  awaitingTrust: "This project has hooks, permissions or MCP servers. They stay off until you accept them.",
  projectProblems: (count: number) => `${plural(count, "thing")} to know about this project’s files.`,
  review: "Review",
  powers: "Accepting turns these on. Hooks, MCP servers and allowed commands run with your full rights.",
  accept: "Accept",
  notNow: "Not now",
  accepted: "Accepted. If one of these files changes, you will be asked again.",
  revoked: "The project’s hooks, permissions and MCP servers are off again.",
  nothingAwaits: "Nothing awaits your acceptance.",
  problems: "Not in effect, or failed",
  noWorkspace: "No folder is open: open one first.",
  pipelineWritten: (count: number) => `Wrote ${plural(count, "file")} in .claude.`,
  pipelineKept: (paths: string) => `Kept as they were: ${paths}.`,
  pipelineHint: "In a new chat, start with /pipeline and your task.",
};

export const fr: typeof en = {
  projectFiles: "Fichiers du projet",
  awaitingTrust:
    "Ce projet a des hooks, des permissions ou des serveurs MCP. Ils restent inactifs tant que vous ne les acceptez pas.",
  projectProblems: (count) => `Remarques sur les fichiers de ce projet : ${count}.`,
  review: "Examiner",
  powers:
    "Accepter active ce qui suit. Les hooks, les serveurs MCP et les commandes autorisées s’exécutent avec tous vos droits.",
  accept: "Accepter",
  notNow: "Plus tard",
  accepted: "Accepté. Si l’un de ces fichiers change, votre accord sera redemandé.",
  revoked: "Les hooks, les permissions et les serveurs MCP du projet sont de nouveau inactifs.",
  nothingAwaits: "Rien n’attend votre accord.",
  problems: "Sans effet, ou en échec",
  noWorkspace: "Aucun dossier n’est ouvert : ouvrez-en un d’abord.",
  pipelineWritten: (count) => `Fichiers écrits dans .claude : ${count}.`,
  pipelineKept: (paths) => `Laissés tels quels : ${paths}.`,
  pipelineHint: "Dans une nouvelle conversation, commencez par /pipeline et votre tâche.",
};
