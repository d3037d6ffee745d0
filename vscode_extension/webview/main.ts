import type { Action, ChatUpdate, Port } from "@myai-relay/client/chat/port.ts";
import { mountChat } from "@myai-relay/client/chat/ui/mount.tsx";
import { Emitter } from "@myai-relay/client/link/emitter.ts";
import type { Language } from "@myai-relay/client/link/problems.ts";

declare function acquireVsCodeApi(): { postMessage(action: Action): void };

const extension = acquireVsCodeApi();
const updates = new Emitter<ChatUpdate>();
window.addEventListener("message", (event) => {
  if (event.origin === window.origin) updates.emit(event.data);
});

const port: Port = { post: (action) => extension.postMessage(action), subscribe: updates.on };
mountChat(document.getElementById("chat") as HTMLElement, port, {
  language: document.documentElement.lang as Language,
});
