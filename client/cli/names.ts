import { serveWords } from "./serve-words.ts";

/** Finds a device, a worker or a folder: one at most. It throws for a name that several have. */
export function byIdOrName<T extends { name: string }>(
  all: T[],
  name: string,
  idOf: (one: T) => string,
): T[] {
  const byId = all.filter((one) => idOf(one) === name);
  const matches = byId.length > 0 ? byId : all.filter((one) => one.name.normalize() === name.normalize());
  if (matches.length > 1) throw new Error(serveWords.severalDevices(name, matches.map(idOf).join(", ")));
  return matches;
}
