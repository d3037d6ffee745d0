import { render } from "preact";
import type { Port } from "../port.ts";
import { ChatScreen, type ChatScreenProps } from "./screen.tsx";

/** Draws the chat in `root`, filling the window, and asks the port for a snapshot. */
export function mountChat(root: HTMLElement, port: Port, options: Omit<ChatScreenProps, "port">): void {
  document.documentElement.lang = options.language;
  root.classList.add("chat-root");
  render(<ChatScreen port={port} {...options} />, root);
}
