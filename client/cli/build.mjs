// Bundles myai-agent into one executable script.
import { chmod, readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { commentPacked, packLatePackages, packLibraries } from "../workspace/pack-libraries.mjs";
import { embedWasm } from "../workspace/syntax/embed-wasm.mjs";

const fromHere = (path) => fileURLToPath(new URL(path, import.meta.url));
const outfile = fromHere("../../dist/myai-agent");

await build({
  entryPoints: [fromHere("main.ts")],
  outfile,
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  // ws does without its two native helpers, and does not look for them.
  define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
  // Node checks each literal at launch, and looks up the Unicode properties in it. `new RegExp` waits for its use.
  supported: { "regexp-unicode-property-escapes": false },
  plugins: [embedWasm, packLibraries, packLatePackages],
  banner: { js: "#!/usr/bin/env node" },
  logLevel: "warning",
});
// esbuild leaves regular expressions as they are. One character past Latin-1 would double the script's size in memory.
const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
await writeFile(outfile, commentPacked(await readFile(outfile, "utf8")).replace(/[\u0080-\uffff]/g, escaped));
await chmod(outfile, 0o755);
// Without it, Node would take the repository's word that a file with no extension is a module.
await writeFile(fromHere("../../dist/package.json"), '{ "type": "commonjs" }\n');
