// The console's panels for the disk and for the VS Code extension.
import { Button, Confirm, CopyButton } from "@myai-relay/client/chat/ui/common/controls.tsx";
import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import type { DiskUsage, Extension } from "@myai-relay/client/link/protocol.gen.ts";
import { useEffect, useState } from "preact/hooks";
import { useAttempt } from "./host.ts";
import { Panel } from "./panel.tsx";
import { formatBytes } from "./sizes.ts";
import { language } from "./words.ts";

const en = {
  disk: "Disk space",
  diskTotal: (used: string, free: string) => `The host uses ${used}. Its disk has ${free} free.`,
  diskKinds: {
    conversations: "Conversations",
    attachments: "Pictures and attachments",
    indexes: "Indexed projects",
    caches: "Caches",
    kept: "Copies kept by a restore or a repair",
    other: "Settings, keys, programs and reserved room",
  },
  largestConversations: "Largest conversations",
  stateFolder: (path: string) => `State folder: ${path}`,
  extension: "VS Code extension",
  extensionLinks: "On your laptop, download the extension from:",
  saveExtension: "Save a copy on this machine",
  installExtension: "In VS Code, run “Extensions: Install from VSIX…” and choose the file.",
  checksum: (sha256: string) => `Check first that the file’s SHA-256 is ${sha256}.`,
  noExtension: "To hand out the extension, put myai-relay.vsix from the release archive beside myai-relay.",
};

const fr: typeof en = {
  disk: "Espace disque",
  diskTotal: (used, free) => `L’hôte occupe ${used}. Il reste ${free} sur son disque.`,
  diskKinds: {
    conversations: "Conversations",
    attachments: "Images et pièces jointes",
    indexes: "Projets indexés",
    caches: "Caches",
    kept: "Copies gardées par une restauration ou une réparation",
    other: "Réglages, clés, programmes et place réservée",
  },
  largestConversations: "Plus grosses conversations",
  stateFolder: (path) => `Dossier d’état : ${path}`,
  extension: "Extension VS Code",
  extensionLinks: "Sur votre portable, téléchargez l’extension depuis :",
  saveExtension: "Enregistrer une copie sur cette machine",
  installExtension:
    "Dans VS Code, lancez « Extensions : Installer depuis un VSIX… » et choisissez le fichier.",
  checksum: (sha256) => `Vérifiez d’abord que le SHA-256 du fichier est ${sha256}.`,
  noExtension:
    "Pour distribuer l’extension, placez myai-relay.vsix, fourni dans l’archive, à côté de myai-relay.",
};

const words = language === "fr" ? fr : en;

/** Measuring walks the whole state folder, so it is done once, and again after a deletion. */
export function Disk({ link }: { link: Link }) {
  const shared = useScreen().words;
  const attempt = useAttempt();
  const [usage, setUsage] = useState<DiskUsage>();
  const [deleting, setDeleting] = useState<string>();
  const measure = () => attempt(link.deliver("host.disk", {}).then(setUsage));
  useEffect(() => void measure(), [link]);
  if (!usage) return null;
  const total = usage.parts.reduce((sum, { bytes }) => sum + bytes, 0);
  return (
    <Panel title={words.disk}>
      <p>{words.diskTotal(formatBytes(total), formatBytes(usage.freeBytes))}</p>
      <ul class="rows">
        {usage.parts.map(({ kind, bytes }) => (
          <li key={kind}>
            <div class="row-text">{words.diskKinds[kind]}</div>
            {formatBytes(bytes)}
          </li>
        ))}
      </ul>
      {usage.conversations.length > 0 && <p class="muted">{words.largestConversations}</p>}
      <ul class="rows">
        {usage.conversations.map(({ id, title, bytes }) => (
          <li key={id}>
            <div class="row-text">
              <strong>{title}</strong>
              <span class="muted">{formatBytes(bytes)}</span>
            </div>
            {deleting === id ? (
              <Confirm
                question={shared.confirmDelete}
                label={shared.delete}
                onConfirm={() => attempt(link.request("conversations.delete", { id })).then(measure)}
                onCancel={() => setDeleting(undefined)}
              />
            ) : (
              <Button onClick={() => setDeleting(id)}>{shared.delete}</Button>
            )}
          </li>
        ))}
      </ul>
      <p class="muted">{words.stateFolder(usage.folder)}</p>
    </Panel>
  );
}

/** The links follow the host's addresses. */
export function ExtensionDownload({ link, routes }: { link: Link; routes: string }) {
  const [extension, setExtension] = useState<Extension>();
  useEffect(() => void link.deliver("host.extension", {}).then(setExtension, () => {}), [link, routes]);
  if (!extension) return null;
  const { file, links, sha256 } = extension;
  return (
    <Panel title={words.extension}>
      {file ? (
        <>
          {links.length > 0 && <p>{words.extensionLinks}</p>}
          <ul class="rows">
            {links.map((url) => (
              <li key={url}>
                <div class="row-text">{url}</div>
                <CopyButton text={url} />
              </li>
            ))}
          </ul>
          <p>
            <a href={file} download>
              {words.saveExtension}
            </a>
          </p>
          <p class="muted">{words.installExtension}</p>
          <p class="muted">{words.checksum(sha256)}</p>
        </>
      ) : (
        <p class="muted">{words.noExtension}</p>
      )}
    </Panel>
  );
}
