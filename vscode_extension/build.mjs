// Bundles the extension and its webview into dist/. With --watch it keeps doing so; with --package it writes the VSIX.
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises";
import { context } from "esbuild";
import { packLibraries } from "../client/workspace/pack-libraries.mjs";
import { embedWasm } from "../client/workspace/syntax/embed-wasm.mjs";

const watch = process.argv.includes("--watch");

/** esbuild copies all of an external module's exports in each file that imports it whole. This has it done once. */
const importVsCodeOnce = {
  name: "vscode",
  setup(build) {
    build.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === "once" ? { path, external: true } : { path, namespace: "once" },
    );
    build.onLoad({ filter: /^vscode$/, namespace: "once" }, () => ({ contents: 'export * from "vscode";' }));
  },
};

/** Libraries that load on first use. In files of their own, they are not even parsed before. */
const lateLibraries = [
  "@humanwhocodes/momoa",
  "@vscode/tree-sitter-wasm",
  "@xterm/headless",
  "smol-toml",
  "diff",
  "unbash",
  "yaml",
];
const fileOf = (library) => `lib/${library.replace("/", "-")}`;
const leaveLateCode = {
  name: "late code",
  setup(build) {
    const filter = new RegExp(`^(${lateLibraries.join("|")})$`);
    build.onResolve({ filter }, ({ path }) => ({ path: `./${fileOf(path)}.js`, external: true }));
    build.onResolve({ filter: /^\.\/relay\.ts$/ }, () => ({ path: "./relay.js", external: true }));
    build.onResolve({ filter: /^\.\/wasm\.ts$/ }, () => ({ path: "./lib/wasm.js", external: true }));
  },
};

const forNode = {
  outdir: "dist",
  platform: "node",
  target: "node20.9",
  supported: { "dynamic-import": false },
};

const bundles = [
  {
    ...forNode,
    entryPoints: ["src/extension.ts", "src/relay.ts"],
    plugins: [importVsCodeOnce, leaveLateCode, packLibraries],
    // ws does without its two native helpers.
    external: ["bufferutil", "utf-8-validate"],
  },
  {
    ...forNode,
    entryPoints: lateLibraries.map((library) => ({ in: library, out: fileOf(library) })),
    // tree-sitter sets its own `require` from an `import()`, which therefore cannot become a `require`.
    supported: { "dynamic-import": true },
  },
  { ...forNode, entryPoints: { "lib/wasm": "../client/workspace/syntax/wasm.ts" }, plugins: [embedWasm] },
  {
    entryPoints: ["webview/main.ts", "webview/main.css"],
    outdir: "dist/webview",
    format: "esm",
    splitting: true,
    // The Chromium of VS Code 1.90.
    target: "chrome122",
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
