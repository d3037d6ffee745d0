// Usage: node release/standalone.mjs [--all | --windows FILE]
// Compiles dist/myai-agent, ripgrep and Bun's runtime into one file that needs no Node: dist/myai-agent-standalone,
// or with --all one file for each system in dist/stage, or with --windows the one for x64 Windows.
// docs/benchmarks.md says why the runtime is Bun.
import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { uncommentPacked } from "../client/workspace/pack-libraries.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));

/** What Node, Bun and Go call one system. */
function describe(platform, arch) {
  const [os, suffix] = platform === "win32" ? ["windows", ".exe"] : [platform, ""];
  return {
    suffix,
    bunTarget: `bun-${os}-${arch}`,
    bun: [`@oven/bun-${os}-${arch.replace("arm64", "aarch64")}`, `bin/bun${suffix}`],
    ripgrep: [`@vscode/ripgrep-${platform}-${arch}`, `bin/rg${suffix}`],
    goName: `${os}_${arch.replace("x64", "amd64")}`,
  };
}

/** `npm ci` installs only this system's packages. Those of another are fetched once, as the lock file pins them. */
function programIn([name, file]) {
  const installed = join(root, "node_modules", name, file);
  if (existsSync(installed)) return installed;
  const locked = packages[`node_modules/${name}`];
  if (!locked)
    throw new Error(`There is no standalone myai-agent for this system: use "make host agent vsix".`);
  const folder = join(root, ".tools/standalone", `${name}@${locked.version}`);
  const fetched = join(folder, "package", file);
  const complete = join(folder, "complete");
  if (existsSync(complete)) return fetched;
  mkdirSync(folder, { recursive: true });
  const packed = execFileSync("npm", ["pack", "--json", `${name}@${locked.version}`], { cwd: folder });
  const [{ filename, integrity }] = Object.values(JSON.parse(packed));
  if (integrity !== locked.integrity)
    throw new Error(`${name} is not the package that package-lock.json pins.`);
  execFileSync("tar", ["-xzf", filename], { cwd: folder });
  rmSync(join(folder, filename));
  writeFileSync(complete, "");
  return fetched;
}

const here = describe(process.platform, process.arch);

function compile(system, outfile) {
  const work = mkdtempSync(join(tmpdir(), "myai-standalone-"));
  const ripgrepName = `rg-${packages[`node_modules/${system.ripgrep[0]}`].version}${system.suffix}`;
  try {
    writeFileSync(
      join(work, "agent.cjs"),
      uncommentPacked(readFileSync(join(root, "dist/myai-agent"), "utf8")),
    );
    copyFileSync(programIn(system.ripgrep), join(work, "ripgrep.bin"));
    // client/workspace/packed-ripgrep.ts reads packedRipgrep. Unlike Node's, Bun's fetch would
    // send even a request for this machine to HTTP_PROXY: client/cli/proxy.ts decides what is proxied.
    writeFileSync(
      join(work, "myai-agent.js"),
      `import path from "./ripgrep.bin" with { type: "file" };
      globalThis.packedRipgrep = { path, name: ${JSON.stringify(ripgrepName)} };
      const bunFetch = fetch;
      globalThis.fetch = (input, options) => bunFetch(input, { ...options, proxy: false });
      require("./agent.cjs");`,
    );
    const flags = [
      ...["--compile", "--bytecode", "--minify-whitespace", "--outfile", outfile],
      // The program starts inside projects that nobody has vetted, whose files must not configure it.
      ...["dotenv", "bunfig", "tsconfig", "package-json"].map((file) => `--no-compile-autoload-${file}`),
      // Leaves out Bun's own command line: its package manager, test runner and so on.
      "--trim",
    ];
    if (system.bunTarget !== here.bunTarget)
      flags.push(`--target=${system.bunTarget}`, `--compile-executable-path=${programIn(system.bun)}`);
    execFileSync(programIn(here.bun), ["build", ...flags, "myai-agent.js"], { cwd: work, stdio: "pipe" });
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

if (process.argv.includes("--all")) {
  for (const platform of ["linux", "darwin", "win32"]) {
    for (const system of ["x64", "arm64"].map((arch) => describe(platform, arch)))
      compile(system, join(root, "dist/stage", system.goName, `myai-agent${system.suffix}`));
  }
} else if (process.argv[2] === "--windows") {
  compile(describe("win32", "x64"), process.argv[3]);
} else {
  compile(here, join(root, `dist/myai-agent-standalone${here.suffix}`));
}
