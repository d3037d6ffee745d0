import type { Target } from "../../access/boundary.ts";

export interface Query {
  pattern: string;
  glob?: string;
  case_insensitive?: boolean;
}

export interface Match {
  path: string;
  line: number;
  text: string;
}

/** A way to search. It may be given up after any match. */
export interface Search {
  /** It may return matches in files that are not `wanted`. */
  inFiles(root: Target, wanted: (path: string) => boolean): AsyncIterable<Match>;
  inText(path: string, text: string): AsyncIterable<Match>;
  /** What the model should know of the search. */
  notes: string[];
}
