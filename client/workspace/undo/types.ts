// What front ends see of Undo. This file holds types only, so pages can import it too.
import type { ChangeKind } from "../../link/protocol.gen.ts";

export interface ChangesOptions {
  /** Another device asks, so nothing outside the workspace is restored. */
  remote?: boolean;
  /** The list and its diffs are not cut. */
  whole?: boolean;
}

/** One file of a review, for a diff editor. Paths are absolute. A text is undefined for a binary or very large file. */
export interface FileTexts {
  path: string;
  from?: string;
  kind: ChangeKind;
  before(): string | undefined;
  after(): string | undefined;
}
