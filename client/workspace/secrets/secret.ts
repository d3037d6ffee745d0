// The phone page loads this too, so neither it nor what it imports may need Node.
import { holdsSecret } from "./content.ts";
import { hasSecretName } from "./names.ts";

/** The whole test, for a file whose content is at hand. `path` has forward slashes. */
export function isSecret(path: string, content: string | Buffer): boolean {
  return hasSecretName(path) || holdsSecret(content);
}
