import { backupEndings, publicFiles, secretFiles, secretFolders } from "../files/excludes.gen.ts";

const anyOf = (patterns: string[]) =>
  `(?:${patterns.map((pattern) => pattern.replaceAll(".", "\\.").replaceAll("*", "[^/]*")).join("|")})`;
const fileNamed = (patterns: string[]) =>
  new RegExp(`(?:^|/)${anyOf(patterns)}${anyOf(backupEndings)}*$`, "i");

const inSecretFolder = new RegExp(`(?:^|/)${anyOf(secretFolders)}/`, "i");
const secretFile = fileNamed(secretFiles);
const publicFile = fileNamed(publicFiles);

export const namePatterns = [inSecretFolder, secretFile, publicFile];

/** Takes a path with forward slashes, and a folder's with a final slash. It ignores case, as many disks do. */
export function hasSecretName(path: string): boolean {
  return inSecretFolder.test(path) || (secretFile.test(path) && !publicFile.test(path));
}
