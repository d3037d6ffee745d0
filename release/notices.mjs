// Gathers the licences of the libraries that the packages bundle, which must travel with them.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const licenceFile = /^(licen[cs]e|copying|notice|patents)(?!.*\.go$)/i;

/** For the libraries that ship without their licence. */
const keptLicences = (name) => licencesIn(join(root, "release/licences", name));

function licencesIn(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && licenceFile.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), "utf8").trim());
}

function section(name, texts) {
  if (texts.length === 0) throw new Error(`${name} has no licence file: add it to release/licences.`);
  const rule = "=".repeat(80);
  return `${rule}\n${name}\n${rule}\n\n${texts.join("\n\n")}\n\n`;
}

/** The npm packages that the clients and the phone page are built from. */
export function npmNotices() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  return Object.entries(packages)
    .filter(([path, { dev, link }]) => /node_modules\/(?!@oven\/bun-)/.test(path) && !dev && !link)
    .map(([path, { version }]) => {
      const name = path.split("node_modules/").at(-1);
      return section(`${name} ${version}`, [...licencesIn(join(root, path)), ...keptLicences(name)]);
    })
    .join("");
}

/** What the standalone myai-agent holds beside the script. */
export const standaloneNotices = () =>
  ["bun", "ripgrep"].map((name) => section(name, keptLicences(name))).join("");

function go(args, env) {
  return execFileSync("go", args, { cwd: root, env: { ...process.env, ...env }, encoding: "utf8" }).trim();
}

/** What the host is compiled from on any system. A package inside a module may have a licence of its own. */
export function goNotices() {
  const format =
    "{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}";
  const lines = ["linux", "darwin", "windows"].flatMap((GOOS) =>
    go(["list", "-deps", "-f", format, "./cmd/myai-relay"], { GOOS, CGO_ENABLED: "0" }).split("\n"),
  );
  const modules = new Map([["Go", new Set(licencesIn(go(["env", "GOROOT"])))]]);
  for (const line of [...new Set(lines)].sort()) {
    const [name, top, dir] = line.split("\t");
    const texts = modules.get(name) ?? new Set();
    for (let folder = dir; folder.startsWith(top); folder = dirname(folder)) {
      for (const text of licencesIn(folder)) texts.add(text);
    }
    modules.set(name, texts);
  }
  modules.set("PDFium", keptLicences("pdfium"));
  return [...modules].map(([name, texts]) => section(name, [...texts])).join("");
}
