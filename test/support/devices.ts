// A laptop and a phone on one host, each with the chat's controller and no screen.

import { Chat } from "@myai-relay/client/chat/chat.ts";
import type { Platform } from "@myai-relay/client/chat/platform.ts";
import type { ApprovalView, ChatUpdate } from "@myai-relay/client/chat/port.ts";
import type { BlobStore } from "@myai-relay/client/link/outbox.ts";
import { defer } from "./cleanup.ts";
import { eventually } from "./eventually.ts";
import { makeLink } from "./link.ts";
import type { Host } from "./programs.ts";

function memoryBlobs() {
  const files = new Map<string, unknown>();
  const blobs: BlobStore = {
    read: async <T>(key: string) => structuredClone(files.get(key)) as T | undefined,
    write: async (key, value) =>
      void (value === undefined ? files.delete(key) : files.set(key, structuredClone(value))),
    clear: async () => files.clear(),
  };
  return { ...blobs, files };
}

/** `open` is a reload of the page, or a second tab: each chat has the same storage. */
export async function pairPhone(host: Host, platform: Platform = {}, turnsAtOnce?: number) {
  const link = makeLink("Phone");
  await link.pair(await host.pair());
  const values = new Map<string, string>();
  const storage = {
    get: (key: string) => JSON.parse(values.get(key) ?? "null") ?? undefined,
    update: (key: string, value: unknown) =>
      value === undefined ? values.delete(key) : values.set(key, JSON.stringify(value)),
  };
  const [blobs, copies] = [memoryBlobs(), memoryBlobs()];
  const updates: ChatUpdate[] = [];
  const open = () => {
    const chat = new Chat({ link, language: "en", storage, blobs, copies, platform, turnsAtOnce });
    chat.subscribe((update) => updates.push(update));
    defer(() => chat.dispose());
    return chat;
  };
  const chat = open();
  await eventually(() => chat.state.listed && chat.state.models.length > 0).toBe(true);
  const reload = (old: Chat) => {
    old.dispose();
    return open();
  };
  const told = (type: "notice" | "attention" | "compose") =>
    updates.flatMap((update) => (update.type === type && "text" in update && update.text) || []);
  return {
    link,
    id: chat.state.link.device as string,
    chat,
    open,
    reload,
    values,
    files: blobs.files,
    copies: copies.files,
    told,
  };
}

export async function ask(chat: Chat, text: string): Promise<void> {
  await chat.dispatch({ type: "send", text });
  await chat.settled();
}

export async function show(chat: Chat, conversation: string): Promise<void> {
  await chat.dispatch({ type: "open", conversation });
  await eventually(() => chat.state.loading).toBe(false);
}

export async function approvalOn(chat: Chat): Promise<ApprovalView> {
  await eventually(() => chat.state.approvals).toHaveLength(1);
  return chat.state.approvals[0] as ApprovalView;
}

export const texts = (chat: Chat) => chat.items.flatMap((item) => ("text" in item ? [item.text] : []));

/** A step of the model that waits until it is released. */
export function heldStep<T>(reply: T) {
  let release = () => {};
  const released = new Promise<T>((resolve) => {
    release = () => resolve(reply);
  });
  return { step: () => released, release };
}
