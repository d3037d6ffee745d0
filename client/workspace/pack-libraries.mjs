// An esbuild plugin for the modules that only name a large, rarely used library. It bundles each by itself, and
// leaves it compressed in the program, which then neither parses it at launch nor looks for a file beside itself.
import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";
import { build } from "esbuild";

const packed =
  /(workspace[\\/](mcp[\\/]sdk|web[\\/]converter)|terminal[\\/](toolkit|render[\\/]libraries))\.ts$/;
const cache = new URL("../../node_modules/.cache/packed/", import.meta.url);

/**
 * Compresses bytes with Brotli, into base64. The highest quality saves an eighth and takes a hundred times as long,
 * so only a build with --package uses it, and keeps the result for the next.
 */
export async function packBytes(bytes) {
  const compress = (quality) =>
    promisify(brotliCompress)(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } });
  if (!process.argv.includes("--package")) return (await compress(6)).toString("base64");
  const file = new URL(createHash("sha256").update(bytes).digest("hex"), cache);
  const kept = await readFile(file, "base64").catch(() => undefined);
  if (kept) return kept;
  const draft = new URL(`${file}.${process.pid}`);
  await mkdir(cache, { recursive: true });
  await writeFile(draft, await compress(constants.BROTLI_MAX_QUALITY));
  await rename(draft, file);
  return readFile(file, "base64");
}

/** What the MCP SDK brings and is never asked for: a JSON Schema validator, and zod's messages in every language. */
const leaveUnused = {
  name: "leave unused",
  setup(build) {
    build.onLoad({ filter: /modelcontextprotocol[\\/]client[\\/]dist[\\/]shimsNode\.mjs$/ }, () => ({
      contents: "export const CORS_IS_POSSIBLE = false, DefaultJsonSchemaValidator = undefined;",
    }));
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: "export {};" }));
  },
};

export const packLibraries = {
  name: "pack libraries",
  setup(outer) {
    // iconv-lite reads these tables only for a file in a Chinese, Japanese or Korean encoding.
    outer.onLoad({ filter: /iconv-lite[\\/]encodings[\\/]tables[\\/].*\.json$/ }, async ({ path }) => {
      const table = await packBytes(JSON.stringify(JSON.parse(await readFile(path, "utf8"))));
      const bytes = `require("node:zlib").brotliDecompressSync(Buffer.from("${table}", "base64"))`;
      return { contents: `module.exports = JSON.parse(${bytes});` };
    });
    outer.onLoad({ filter: packed }, async ({ path }) => {
      const { outputFiles } = await build({
        entryPoints: [path],
        bundle: true,
        minify: true,
        write: false,
        platform: "node",
        target: "node20",
        supported: { "dynamic-import": false },
        plugins: [leaveUnused],
      });
      const { metafile } = await build({ entryPoints: [path], format: "esm", metafile: true, write: false });
      const names = Object.values(metafile.outputs)[0].exports;
      return {
        contents: `
          import { brotliDecompressSync } from "node:zlib";
          const code = brotliDecompressSync(Buffer.from("${await packBytes(outputFiles[0].contents)}", "base64"));
          const library = {};
          new Function("module", "require", code.toString())(library, require);
          export const { ${names} } = library.exports;`,
      };
    });
  },
};
