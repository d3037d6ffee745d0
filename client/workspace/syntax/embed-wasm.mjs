// An esbuild plugin that puts tree-sitter and its grammars into a bundle, in place of wasm.ts.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";

const require = createRequire(import.meta.url);
const names = [
  "tree-sitter",
  ...Object.keys(require("./grammars.json")).map((name) => `tree-sitter-${name}`),
];
/** The highest quality would save a little more, and make each build many times slower. */
const compression = { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } };

async function pack(name) {
  const wasm = await readFile(require.resolve(`@vscode/tree-sitter-wasm/wasm/${name}.wasm`));
  return [name, (await promisify(brotliCompress)(wasm, compression)).toString("base64")];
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
