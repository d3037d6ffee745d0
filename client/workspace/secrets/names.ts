import { backupEndings, publicFiles, secretFiles, secretFolders } from "../files/excludes.gen.ts";

const anyOf = (patterns: string[]) =>
  `(?:${patterns.map((pattern) => pattern.replaceAll(".", "\\.").replaceAll("*", "[^/]*")).join("|")})`;

/** A pattern such as `*.pem` is matched as an ending, since a search from the start of each name is much slower. */
function fileNamed(patterns: string[]): RegExp {
  const names = patterns.filter((pattern) => !pattern.startsWith("*"));
  const endings = patterns.filter((pattern) => pattern.startsWith("*")).map((pattern) => pattern.slice(1));
  return new RegExp(`(?:(?:^|/)${anyOf(names)}|${anyOf(endings)})${anyOf(backupEndings)}*$`, "i");
}

const inSecretFolder = new RegExp(`(?:^|/)${anyOf(secretFolders)}/`, "i");
const secretFile = fileNamed(secretFiles);
const publicFile = fileNamed(publicFiles);

export const namePatterns = [inSecretFolder, secretFile, publicFile];

/** Takes a path with forward slashes, and a folder's with a final slash. It ignores case, as many disks do. */
export function hasSecretName(path: string): boolean {
  return inSecretFolder.test(path) || (secretFile.test(path) && !publicFile.test(path));
}
