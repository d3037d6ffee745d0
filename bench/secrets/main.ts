// Runs the secret test over folders, such as checkouts of public repositories, and lists what it flags.
import { lstatSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { SecretFiles } from "@myai-relay/client/workspace/secrets/files.ts";
import { hasSecretName } from "@myai-relay/client/workspace/secrets/names.ts";

const folders = process.argv.length > 2 ? process.argv.slice(2) : ["node_modules"];

function* filesUnder(folder: string): Iterable<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isFile()) yield join(folder, entry.name);
    else if (entry.isDirectory() && entry.name !== ".git") yield* filesUnder(join(folder, entry.name));
  }
}

function withCpuMillis<T>(job: () => T): [T, number] {
  const before = process.cpuUsage();
  const result = job();
  const { user, system } = process.cpuUsage(before);
  return [result, Math.round((user + system) / 1000)];
}

for (const folder of folders.map((path) => resolve(path))) {
  const files = [...filesUnder(folder)];
  const names = files.map((file) => relative(folder, file).replaceAll("\\", "/"));
  const megabytes = Math.round(files.reduce((sum, file) => sum + lstatSync(file).size, 0) / 1e6);
  const secrets = new SecretFiles();
  const [named, nameMillis] = withCpuMillis(() => names.map(hasSecretName));
  const [held, firstMillis] = withCpuMillis(() => files.map((file) => secrets.has(file)));
  const [, againMillis] = withCpuMillis(() => files.map((file) => secrets.has(file)));
  const byName = names.filter((_, i) => named[i]);
  const byContent = names.filter((_, i) => held[i] && !named[i]);
  for (const name of byName) console.log(`name     ${name}`);
  for (const name of byContent) console.log(`content  ${name}`);
  console.log(
    `${folder}: ${files.length} files, ${megabytes} MB; ${byName.length} flagged by name, ${byContent.length} more by content.`,
    `CPU time: names ${nameMillis} ms, content ${firstMillis} ms, content again ${againMillis} ms.`,
  );
}
