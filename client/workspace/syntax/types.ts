export interface SyntaxProblem {
  /** From 1. */
  line: number;
  message: string;
}

/** Gives the problems of a text that has line feeds only, earliest first, or nothing if it cannot tell. */
export type Checker = (text: string) => Promise<SyntaxProblem[] | undefined>;
