import type { Transition } from "./describe.ts";
import type { History, Journal } from "./journal.ts";
import { lookAt } from "./plan.ts";
import { absent, absentFingerprint, fingerprint } from "./version.ts";

/**
 * What some turns did to each path, from what the first found to what the last left.
 * `journals` are oldest first. `others` gives all of the conversation's, one of which may hold what these left.
 */
export function reviewTurns(journals: Journal[], others: () => Journal[]): Transition[] {
  const byPath = new Map<string, { journal: Journal; history: History }[]>();
  for (const journal of journals) {
    for (const [path, history] of journal.histories)
      byPath.set(path, [...(byPath.get(path) ?? []), { journal, history }]);
  }
  let opened: Journal[] | undefined;
  const copyOf = (content: string) => {
    opened ??= others();
    for (const journal of opened) {
      const version = journal.find(content);
      if (version) return version;
    }
    return undefined;
  };

  return [...byPath].flatMap(([path, all]): Transition[] => {
    const standing = all.filter(({ history }) => history.undo.length > 0);
    const turns = standing.length > 0 ? standing : all;
    const [first, last] = [turns[0], turns.at(-1)];
    if (!first || !last) return [];
    const { found } = first.history;
    const { left } = last.history;
    const undone = standing.length === 0;
    const onDisk = () => lookAt(path).version;
    if (found?.fingerprint === left && (undone || found.mode === onDisk()?.mode)) return [];

    const isOnDisk = fingerprint(onDisk() ?? absent) === left;
    const exact = () => (left === absentFingerprint ? absent : isOnDisk ? onDisk() : copyOf(left));
    const outdated = !undone && !isOnDisk && !left.startsWith("unread") && !exact();
    return [
      {
        path,
        before: { fingerprint: found?.fingerprint, read: () => found && first.journal.read(found) },
        after: { fingerprint: left, read: outdated ? onDisk : exact },
        notes: {
          permanent: !found || undefined,
          undone: undone || undefined,
          obstacle: outdated ? "changed_since" : undefined,
        },
      },
    ];
  });
}
