import { hashOf } from "../files/text.ts";
import { contentPatterns, holdsSecret } from "./content.ts";
import { hasSecretName, namePatterns } from "./names.ts";

/** The whole test, for a file whose content is at hand. `path` has forward slashes. */
export function isSecret(path: string, content: string | Buffer): boolean {
  return hasSecretName(path) || holdsSecret(content);
}

/** Changes with the test, so that a verdict that an earlier test stored is not trusted. */
export const rulesVersion = hashOf([...namePatterns, ...contentPatterns].join()).slice(0, 8);
