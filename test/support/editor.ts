/** The client's library in this process, put together as an editor does, on a real host. */

import { randomUUID } from "node:crypto";
import { Link } from "../../client/link/link.ts";
import { nodePlatform } from "../../client/link/node.ts";
import type { Attached, Chunk, LogEvent } from "../../client/link/protocol.gen.ts";
import { hashForUpload, upload } from "../../client/link/upload.ts";
import { openWorkspace } from "../../client/workspace/open.ts";
import { defer, tempDir } from "./cleanup.ts";
import type { Host } from "./programs.ts";

/** Pairs a new device that has some folders open. */
export async function openEditor(host: Host, ...folders: string[]) {
  const stateDir = await tempDir();
  let stored: string | undefined;
  const credentials = {
    read: async () => stored,
    write: async (text: string) => {
      stored = text;
    },
  };
  const link = new Link({ platform: nodePlatform, credentials, deviceName: "editor" });
  const { workspace, server, codebase, close } = openWorkspace(link, {
    folders,
    stateDir,
    hostTools: ["search_codebase"],
  });
  defer(async () => {
    await close();
    link.disconnect();
  });
  await link.pair(await host.pair());
  await server.offered();

  /** Sends a message, and resolves with the conversation's events once its turn has ended. */
  async function ask(
    text: string,
    attachments: Attached[] = [],
    conversation: string = randomUUID(),
    replaces = 0,
  ) {
    const id = randomUUID();
    await link.deliver("send", { conversation, start: { instance: "own" }, id, text, attachments, replaces });
    const events: LogEvent[] = [];
    await new Promise<void>((ended) => {
      const stopListening = link.on("update", (update) => {
        if (update.conversation === conversation) events.push(...update.events);
        if (events.at(-1)?.type !== "turn_end" || !update.live) return;
        stopListening();
        ended();
      });
      link.notify("subscribe", { conversation, after: 0 });
    });
    link.notify("unsubscribe", { id: conversation });
    return events;
  }

  /** The chunks that a question brings into a new conversation. */
  async function retrieve(question: string): Promise<Chunk[]> {
    return (await ask(question)).flatMap((event) => (event.type === "retrieval" ? event.chunks : []));
  }

  async function uploaded(name: string, content: string | Uint8Array): Promise<Attached> {
    const bytes = Buffer.from(content);
    const hash = await hashForUpload(link, name, bytes);
    await upload(link, hash, bytes);
    return { name, upload: hash };
  }

  return { link, workspace, codebase, stateDir, ask, retrieve, uploaded };
}
