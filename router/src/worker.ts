// The service worker. It answers from the cache first, so the page opens whatever has become of its origin.

import { type Contents, storePage } from "./cache.ts";

/** Filled in by the build, so that each version of the page is a new worker to the browser. */
declare const CONTENTS: Contents;

/** The part of a worker's scope that is used here. TypeScript's own types for it clash with the DOM's. */
declare const self: {
  oninstall(event: { waitUntil(work: Promise<unknown>): void }): void;
  onactivate(event: { waitUntil(work: Promise<unknown>): void }): void;
  onfetch(event: { request: Request; respondWith(response: Promise<Response>): void }): void;
  skipWaiting(): Promise<void>;
  clients: { claim(): Promise<void> };
};

const folder = new URL(".", location.href).href;

async function download(name: string): Promise<Response> {
  const response = await fetch(name, { cache: name.includes("-") ? "default" : "no-cache" });
  if (!response.ok) throw new Error(`${name}: status ${response.status}`);
  // Some static sites redirect away from ".html", and a redirected response cannot answer a navigation.
  return new Response(await response.blob(), response);
}

self.oninstall = (event) => event.waitUntil(storePage(CONTENTS, download).then(() => self.skipWaiting()));

self.onactivate = (event) => event.waitUntil(self.clients.claim());

self.onfetch = (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(folder)) return;
  const cached = caches.match(request, { ignoreSearch: true, ignoreVary: true });
  event.respondWith(cached.then((response) => response ?? fetch(request)));
};
