// What the VS Code extension puts together, without VS Code: a link, a workspace and the chat.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { Chat } from "@myai-relay/client/chat/chat.ts";
import { memoryStorage, type Platform } from "@myai-relay/client/chat/platform.ts";
import type { Notice } from "@myai-relay/client/chat/port.ts";
import { openWorkspace } from "@myai-relay/client/workspace/open.ts";
import { build } from "esbuild";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { defer, tempDir } from "./cleanup.ts";
import { makeLink } from "./link.ts";
import { PhonePage } from "./page.ts";

export async function startLaptop(
  connectionString: string,
  files: Record<string, string> = {},
  platform: Platform = {},
) {
  const inShop = Object.entries({ "README.md": "# Shop\n", ...files }).map(([name, text]) => [
    `shop/${name}`,
    text,
  ]);
  const folder = `${await tempDir(Object.fromEntries(inShop))}/shop`;
  const stateDir = await tempDir();
  const link = makeLink("Laptop");
  const open = () =>
    openWorkspace(link, {
      folders: [folder],
      stateDir,
      hostTools: ["ask_user", "search_codebase"],
    });
  let local = open();
  const storage = memoryStorage();
  const notices: Notice[] = [];
  const openChat = () => {
    const chat = new Chat({ link, language: "en", storage, platform, local });
    chat.subscribe((update) => update.type === "notice" && notices.push(update));
    defer(() => chat.dispose());
    return chat;
  };
  defer(() => local.close());
  const chat = openChat();
  await link.pair(connectionString);
  const laptop = { folder, link, ...local, chat, notices, openChat, reload };
  /** As a reload of the window: only what was stored is left. The laptop's fields are then the new ones. */
  async function reload(sharedWith: string[] = []): Promise<{ chat: Chat }> {
    laptop.chat.dispose();
    await local.close();
    link.disconnect();
    local = open();
    local.server.shareWith(sharedWith);
    Object.assign(laptop, local, { chat: openChat() });
    await link.start();
    return laptop;
  }
  return laptop;
}

const sidebarScript = `
  import "./chat.css";
  import { mountChat } from "./mount.tsx";
  const subscribe = (listener) => {
    const hear = (event) => listener(event.data);
    addEventListener("message", hear);
    return () => removeEventListener("message", hear);
  };
  mountChat(document.querySelector("div"), { post: window.dispatch, subscribe }, { language: "en" });`;

const sidebarHtml = `<!doctype html><meta charset="utf-8"><title>Sidebar</title>
  <meta http-equiv="Content-Security-Policy" content="default-src 'self'">
  <link rel="stylesheet" href="stdin.css"><script type="module" src="stdin.js"></script><div></div>`;

/** Shows a chat that runs in this process, through a port that carries only JSON, as a webview does. */
export async function openSidebar(
  browser: Browser,
  chat: Chat,
  options: BrowserContextOptions = {},
): Promise<PhonePage> {
  const resolveDir = fileURLToPath(new URL("../../client/chat/ui", import.meta.url));
  const { outputFiles } = await build({
    stdin: { contents: sidebarScript, resolveDir },
    bundle: true,
    write: false,
    outdir: ".",
  });
  const server = createServer(({ url = "" }, response) => {
    const file = outputFiles.find(({ path }) => basename(path) === basename(url));
    const type = { js: "text/javascript", css: "text/css" }[url.split(".")[1] ?? ""] ?? "text/html";
    response.writeHead(200, { "content-type": type }).end(file?.contents ?? sidebarHtml);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());

  const sidebar = await PhonePage.open(browser, "about:blank", {
    viewport: { width: 390, height: 844 },
    ...options,
  });
  await sidebar.page.exposeFunction(
    "dispatch",
    (action: Parameters<Chat["dispatch"]>[0]) => void chat.dispatch(action),
  );
  defer(
    chat.subscribe((update) =>
      sidebar.page.evaluate((json) => postMessage(JSON.parse(json)), JSON.stringify(update)).catch(() => {}),
    ),
  );
  await sidebar.page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  await sidebar.waitForLink("connected");
  return sidebar;
}
