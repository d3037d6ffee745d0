// Bundles the extension and its webview into dist/. With --watch it keeps doing so; with --package it writes the VSIX.
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { context } from "esbuild";

const watch = process.argv.includes("--watch");

const bundles = [
  {
    entryPoints: ["src/extension.ts"],
    outdir: "dist",
    platform: "node",
    target: "node18.15",
    // ws does without its two native helpers.
    external: ["vscode", "bufferutil", "utf-8-validate"],
  },
  {
    entryPoints: ["webview/main.ts", "webview/main.css"],
    outdir: "dist/webview",
    format: "esm",
    splitting: true,
    // The Chromium of VS Code 1.85.
    target: "chrome114",
  },
];

await rm("dist", { recursive: true, force: true });
for (const bundle of bundles) {
  const builder = await context({ ...bundle, bundle: true, minify: !watch, sourcemap: watch });
  await builder.rebuild();
  await (watch ? builder.watch() : builder.dispose());
}
if (watch) console.log("Built. Watching for changes.");

if (process.argv.includes("--package")) {
  const { createVSIX } = await import("@vscode/vsce");
  const { npmNotices } = await import("../release/notices.mjs");
  await writeFile("dist/THIRD-PARTY-NOTICES.txt", npmNotices());
  await copyFile("../LICENSE", "LICENSE");
  await mkdir("../dist", { recursive: true });
  await createVSIX({
    packagePath: "../dist/myai-relay.vsix",
    dependencies: false,
    allowMissingRepository: true,
  });
}
