import { fromBase64Url } from "@myai-relay/client/link/bytes.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { types } from "../headers.json";
import { type Contents, storePage } from "./cache.ts";

const runningVersion = document.documentElement.dataset.version;

/**
 * Caches the page and keeps it current. Calls `onNewer` once a reload would show another version.
 * `servedByHost` says that the page may take its files from the host: a static site's page never does.
 */
export async function keepPageCached(
  link: Link,
  servedByHost: () => boolean,
  onNewer: () => void,
): Promise<void> {
  // There is no service worker on plain HTTP, nor in some private windows.
  const registration = await navigator.serviceWorker?.register("worker.js").catch(() => undefined);
  if (!registration) return;
  const compare = async () => {
    const html = await (await caches.match("router.html", { ignoreVary: true }))?.text();
    if (navigator.serviceWorker.controller && html && !html.includes(`data-version="${runningVersion}"`))
      onNewer();
  };
  const update = async () => {
    if (link.state.kind === "connecting" || link.state.kind === "reconnecting") return;
    // A host that restarts gets a new tunnel name, so an upgrade usually comes with a dead origin.
    const fromHost = link.state.kind === "connected" && servedByHost() && registration.active;
    // A failure leaves the cached page as it was, and the next connection tries again.
    await (fromHost ? copyFromHost(link) : registration.update()).catch(() => {});
    await compare();
  };
  navigator.serviceWorker.addEventListener("controllerchange", compare);
  let lastKind = link.state.kind;
  link.onState(({ kind }) => {
    if (kind !== lastKind) void update();
    lastKind = kind;
  });
  await update();
}

async function copyFromHost(link: Link): Promise<void> {
  const read = async (name: string) => {
    const { data } = await link.request("page.read", { id: name });
    return fromBase64Url(data) as Uint8Array<ArrayBuffer>; // It reads plain base64 too.
  };
  const contents: Contents = JSON.parse(new TextDecoder().decode(await read("contents.json")));
  if (contents.version === runningVersion) return;
  await storePage(contents, async (name) => {
    const type = types[name.slice(name.lastIndexOf(".")) as keyof typeof types];
    return new Response(await read(name), { headers: { "Content-Type": type } });
  });
}
