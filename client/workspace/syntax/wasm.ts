// A bundle has no node_modules beside it, so its build replaces this module: see embed-wasm.mjs.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** `name` is that of a file of tree-sitter, without its extension. */
export function readWasm(name: string): Uint8Array {
  return readFileSync(createRequire(import.meta.url).resolve(`@vscode/tree-sitter-wasm/wasm/${name}.wasm`));
}
