// Only the console says these, so a phone does not load them.
import { language } from "./words.ts";

const en = {
  pairDevice: "Pair a device",
  copyForExtension: "Copy for the VS Code extension",
  tunnels: "Tunnels",
  tunnelStates: { starting: "Starting", up: "Up", down: "Down", stopped: "Stopped" } as Record<
    string,
    string
  >,
  directAddress: "Direct address",
  noTunnels: "Tunnels are turned off.",
  activity: (devices: number, turns: number) => `devices online: ${devices} · turns running: ${turns}`,
  devices: "Devices",
  revoke: "Revoke",
  forGuest: "For a guest, who sees only their own conversations and invites nobody",
  revokedOwner: "Revoked, and still owns conversations",
  giveTo: (name: string) => `Give them to ${name}`,
  noDevices: "No device is paired yet.",
  workers: "Workers",
  noWorkers:
    "No worker is running. To let tasks go on at home, run “myai-agent serve” on this machine or another.",
  serves: (devices: string) => (devices ? `Serves ${devices}` : "Serves no paired device"),
  tasksRunning: (count: number) => `tasks running: ${count}`,
  offline: "Offline",
  projects: "Indexed projects",
  wholeProject: "whole folder",
  noProjects: "Nothing is attached as @codebase yet.",
  files: (count: number) => (count === 1 ? "1 file" : `${count} files`),
  models: "Models",
  modelServer: (address: string) => `Model server: ${address}`,
  defaultModel: "default",
  vision: "vision",
  loaded: "Loaded",
  unload: "Unload",
};

const fr: typeof en = {
  pairDevice: "Associer un appareil",
  copyForExtension: "Copier pour l’extension VS Code",
  tunnels: "Tunnels",
  tunnelStates: { starting: "Démarrage", up: "Actif", down: "En panne", stopped: "Arrêté" },
  directAddress: "Adresse directe",
  noTunnels: "Les tunnels sont désactivés.",
  activity: (devices, turns) => `appareils en ligne : ${devices} · tours en cours : ${turns}`,
  devices: "Appareils",
  revoke: "Révoquer",
  forGuest: "Pour un invité, qui ne voit que ses conversations et n’invite personne",
  revokedOwner: "Révoqué, et possède encore des conversations",
  giveTo: (name) => `Les donner à ${name}`,
  noDevices: "Aucun appareil n’est encore associé.",
  workers: "Exécutants",
  noWorkers:
    "Aucun exécutant ne tourne. Pour que les tâches continuent à la maison, lancez « myai-agent serve » sur cette machine ou une autre.",
  serves: (devices) => (devices ? `Au service de ${devices}` : "Ne sert aucun appareil associé"),
  tasksRunning: (count) => `tâches en cours : ${count}`,
  offline: "Hors ligne",
  projects: "Projets indexés",
  wholeProject: "tout le dossier",
  noProjects: "Rien n’est encore joint comme @codebase.",
  files: (count) => (count > 1 ? `${count} fichiers` : `${count} fichier`),
  models: "Modèles",
  modelServer: (address) => `Serveur de modèles : ${address}`,
  defaultModel: "par défaut",
  vision: "vision",
  loaded: "Chargé",
  unload: "Décharger",
};

export const words = language === "fr" ? fr : en;
