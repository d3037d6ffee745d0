/** What contents.json holds. router.html is the last file. */
export interface Contents {
  version: string;
  files: string[];
}

/** Other sites may share the origin, as on GitHub Pages, so a cache's name starts with this page's folder. */
const prefix = `myai-relay ${new URL(".", location.href).pathname} `;

/**
 * Replaces the cached page. Look-ups try the oldest cache first, so the old page is served until all
 * of the new one is there.
 */
export async function storePage(
  { version, files }: Contents,
  read: (name: string) => Promise<Response>,
): Promise<void> {
  const responses = await Promise.all(files.map(async (name) => [name, await read(name)] as const));
  const cache = await caches.open(prefix + version);
  for (const [name, response] of responses) await cache.put(name, response);
  for (const name of await caches.keys()) {
    if (name.startsWith(prefix) && name !== prefix + version) await caches.delete(name);
  }
}
