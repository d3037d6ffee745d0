import type { Link } from "@myai-relay/client/link/link.ts";

const runningVersion = document.documentElement.dataset.version;

/** Caches the page and keeps it current. Calls `onNewer` once a reload would show a newer one. */
export async function keepPageCached(link: Link, onNewer: () => void): Promise<void> {
  // There is no service worker on plain HTTP, nor in some private windows.
  const registration = await navigator.serviceWorker?.register("worker.js").catch(() => undefined);
  const compare = async () => {
    const html = await (await caches.match("router.html", { ignoreVary: true }))?.text();
    if (html && !html.includes(`data-version="${runningVersion}"`)) onNewer();
  };
  navigator.serviceWorker?.addEventListener("controllerchange", compare);
  link.onState(async ({ kind }) => {
    if (kind !== "connected" && kind !== "offline") return;
    await registration?.update().catch(() => {});
  });
}
