// Cuts a survey down to the few files that are worth sending. The host's ranker orders those.
import { isTest } from "./imports.ts";
import type { Survey, Wanted } from "./survey.ts";

/** In a path, a needle is worth this many needles that fill a text. */
const pathWeight = 0.7;
/** Tests and prose hold more of a request's words than code does, and would fill the list. */
const minorWeight = 0.6;
const prose = /\.(mdx?|rst|txt|json|ya?ml|html)$/;

export interface Shortlist {
  /** The likeliest first. */
  files: { folder: string; path: string; hasSymbol: boolean }[];
  searched: number;
  filesWith: number[];
}

export function shortlist(surveys: Survey[], { needles, symbols }: Wanted): Shortlist {
  const searched = surveys.reduce((sum, { files }) => sum + files.length, 0);
  const allCounts = surveys.flatMap((survey) => [...survey.needles.values()]);
  const filesWith = needles.map((_, i) => allCounts.filter((counts) => counts[i]).length);
  const allSymbols = surveys.flatMap((survey) => [...survey.symbols.values()]);
  const rarity = (found: number) => Math.log(1 + searched / (found + 1));
  const needleWeights = filesWith.map(rarity);
  const symbolWeights = new Map(
    symbols.map((symbol) => [symbol, rarity(allSymbols.filter((held) => held.has(symbol)).length)]),
  );

  const files: (Shortlist["files"][number] & { score: number })[] = [];
  for (const survey of surveys) {
    // A listing that ran out of time may lack files that a search has reached.
    for (const path of new Set([...survey.files, ...survey.symbols.keys(), ...survey.needles.keys()])) {
      const counts = survey.needles.get(path);
      const held = survey.symbols.get(path);
      const lower = path.toLowerCase();
      let score = 0;
      needles.forEach((needle, i) => {
        const count = counts?.[i] ?? 0;
        score +=
          (needleWeights[i] ?? 0) * (count / (count + 1.5) + (lower.includes(needle) ? pathWeight : 0));
      });
      for (const symbol of held ?? []) score += 2 * (symbolWeights.get(symbol) ?? 0);
      if (score > 0 && (isTest(path) || prose.test(path))) score *= minorWeight;
      if (score > 0) files.push({ folder: survey.folder, path, hasSymbol: held !== undefined, score });
    }
  }
  files.sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1));
  return { files, searched, filesWith };
}
