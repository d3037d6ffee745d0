// An esbuild plugin that puts tree-sitter and its grammars into a bundle, in place of wasm.ts.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { packBytes } from "../pack-libraries.mjs";

const require = createRequire(import.meta.url);
const names = [
  "tree-sitter",
  ...Object.keys(require("./grammars.json")).map((name) => `tree-sitter-${name}`),
];
async function pack(name) {
  const wasm = await readFile(require.resolve(`@vscode/tree-sitter-wasm/wasm/${name}.wasm`));
  return [name, await packBytes(wasm)];
}

export const embedWasm = {
  name: "embed wasm",
  setup(build) {
    build.onLoad({ filter: /syntax[\\/]wasm\.ts$/ }, async () => ({
      contents: `
        import { brotliDecompressSync } from "node:zlib";
        const packed = () => (${JSON.stringify(Object.fromEntries(await Promise.all(names.map(pack))))});
        export const readWasm = (name) => brotliDecompressSync(Buffer.from(packed()[name], "base64"));`,
    }));
  },
};
