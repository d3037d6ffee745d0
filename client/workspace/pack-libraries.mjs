// An esbuild plugin for the modules that only name a large, rarely used library. It bundles each by itself, and
// leaves it compressed in the program, which then neither parses it at launch nor looks for a file beside itself.
import { createHash } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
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

/** A statement that unpacks a module, and puts its exports in `target.exports`. */
async function packModule(path, target) {
  const { outputFiles } = await build({
    entryPoints: [path],
    absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
    bundle: true,
    minify: true,
    write: false,
    platform: "node",
    format: "cjs",
    target: "node20",
    // tree-sitter sets its own `require` from an `import()`, which therefore cannot become a `require`.
    supported: { "dynamic-import": path === "@vscode/tree-sitter-wasm" },
    plugins: [leaveUnused],
  });
  const bytes = `Buffer.from("${await packBytes(outputFiles[0].contents)}", "base64")`;
  const code = `require("node:zlib").brotliDecompressSync(${bytes}).toString()`;
  const run = `new Function("module", "exports", "require", "__filename", ${code})`;
  return `${run}(${target}, ${target}.exports, require, __filename);`;
}

export const packLibraries = {
  name: "pack libraries",
  setup(outer) {
    // iconv-lite reads these tables only for a file in a Chinese, Japanese or Korean encoding.
    outer.onLoad({ filter: /iconv-lite[\\/]encodings[\\/]tables[\\/].*\.json$/ }, async ({ path }) => {
      const table = await packBytes(JSON.stringify(JSON.parse(await readFile(path, "utf8"))));
      const bytes = `require("node:zlib").brotliDecompressSync(Buffer.from("${table}", "base64"))`;
      return { contents: `module.exports = JSON.parse(${bytes});` };
    });
    outer.onLoad(
      { filter: /iconv-lite[\\/]encodings[\\/]sbcs-data(-generated)?\.js$/ },
      async ({ path }) => ({
        contents: await packModule(path, "module"),
      }),
    );
    outer.onLoad({ filter: packed }, async ({ path }) => {
      const { metafile } = await build({ entryPoints: [path], format: "esm", metafile: true, write: false });
      const names = Object.values(metafile.outputs)[0].exports;
      return {
        contents: `
          const library = {};
          ${await packModule(path, "library")}
          export const { ${names} } = library.exports;`,
      };
    });
  },
};

/** Packs large libraries that myai-agent loads late. VS Code's build gives each of those a file of its own instead. */
export const packLatePackages = {
  name: "pack late packages",
  setup(outer) {
    const filter =
      /^(@humanwhocodes\/momoa|@vscode\/tree-sitter-wasm|@xterm\/headless|diff|https-proxy-agent|smol-toml|unbash|yaml)$/;
    outer.onResolve({ filter }, ({ path }) => ({ path, namespace: "packed" }));
    outer.onLoad({ filter, namespace: "packed" }, async ({ path }) => ({
      contents: await packModule(path, "module"),
    }));
  },
};

/**
 * Moves a built script's packed bytes from strings into the comments of functions, whose source gives them back.
 * At each launch Node would copy and hash megabytes of strings, but it only skips a comment.
 */
export const commentPacked = (script) =>
  script.replace(/"([A-Za-z\d+/=]{4096,})"/g, "String(()=>{/*$1*/}).slice(7,-3)");

/** Reverses `commentPacked`, for a compiler that drops comments. */
export const uncommentPacked = (script) =>
  script.replace(/String\(\(\)=>\{\/\*([A-Za-z\d+/=]+)\*\/\}\)\.slice\(7,-3\)/g, '"$1"');
