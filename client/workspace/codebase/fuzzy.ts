/** The form in which names are compared: without case or accents. */
export function fold(text: string): string {
  const lower = text.toLowerCase();
  return /[^ -~]/.test(lower) ? lower.normalize("NFD").replace(/[\u0300-\u036f]/g, "") : lower;
}

/** From the weakest kind of match to the strongest. Within a kind, the tighter match and the shorter path win. */
const kinds = { scatteredInPath: 1, scatteredInName: 2, inPath: 3, inName: 4, nameStart: 5, wholeName: 6 };

/**
 * Scores a folded path, from the offset `from`, against a folded query. Its last name starts at `nameAt`.
 * The score is 0 unless the query's characters all occur in order.
 */
export function matchScore(query: string, path: string, from: number, nameAt: number): number {
  const spread = spreadOf(query, path, from);
  if (spread === 0) return 0;
  const score = (kind: number, slack: number) => kind + 1 / (2 + 4 * slack + path.length);
  if (path.startsWith(query, nameAt)) {
    const next = path[nameAt + query.length];
    return score(next === undefined || next === "." ? kinds.wholeName : kinds.nameStart, 0);
  }
  if (path.includes(query, nameAt)) return score(kinds.inName, 0);
  if (path.includes(query, from)) return score(kinds.inPath, 0);
  const inName = spreadOf(query, path, nameAt);
  return inName > 0 ? score(kinds.scatteredInName, inName) : score(kinds.scatteredInPath, spread);
}

/** How far the first occurrence of the query's characters, in order, stretches. 0 if there is none. */
function spreadOf(query: string, text: string, from: number): number {
  const first = text.indexOf(query.charAt(0), from);
  let at = first;
  for (let index = 1; index < query.length && at >= 0; index++)
    at = text.indexOf(query.charAt(index), at + 1);
  return at < 0 ? 0 : at - first + 1;
}
