// What a confined command needs of the machine outside the workspace. Whatever is not named here is absent.
import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { attempt } from "../errors.ts";
import { realPath, within } from "../files/paths.ts";
import { hasSecretName } from "../secrets/names.ts";
import { isExecutable } from "../shell/launch.ts";
import { outermost } from "./view.ts";

const list = (text: string) => text.trim().split(/\s+/);

/** There is no /run, /tmp or /var here as a whole, since the machine's sockets are there. */
export const systemFolders =
  list(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix/store /gnu/store
  /snap /run/current-system /home/linuxbrew /var/lib/dpkg /var/cache/fontconfig`);

/** Only root can read these. */
const systemSecrets = list(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private
  /etc/letsencrypt /etc/wireguard /etc/NetworkManager/system-connections /etc/apt/auth.conf.d`);

const homeToolchains =
  list(`.cargo .rustup .nvm .volta .fnm .bun .deno .pyenv .rbenv .rvm .asdf .sdkman .ghcup
  .opam .elan .jdks .nix-profile .conda/envs .virtualenvs .local/bin .local/lib .local/pipx .local/share/pipx
  .local/share/uv/python .local/share/uv/tools .local/share/mise .local/share/fnm .local/share/pnpm
  .local/share/gem .local/share/virtualenvs .config/mise/config.toml .tool-versions
  .config/git/ignore .config/git/attributes Library/Python`);

const toolchainVariables =
  list(`CARGO_HOME RUSTUP_HOME GOROOT JAVA_HOME ANDROID_HOME DOTNET_ROOT PYENV_ROOT NVM_DIR
  VIRTUAL_ENV CONDA_PREFIX SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
  GIT_SSL_CAINFO PIP_CERT`);

/** They name mirrors, which a build needs, and may hold tokens, which it does not get. */
const homeSettings = list(`.npmrc .yarnrc .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .config/go/env
  .cargo/config.toml`);

export interface Machine {
  readable: string[];
  hidden: string[];
  links: Map<string, string>;
  settings: string[];
}

export const realHome = () => realPath(homedir());

export function describeMachine(shell: string): Machine {
  const home = realHome();
  const programFolders = [...(process.env.PATH ?? "").split(delimiter), dirname(shell)].filter(isAbsolute);
  const wanted = [
    ...systemFolders,
    ...homeToolchains.map((name) => join(home, name)),
    ...toolchainVariables.map((name) => process.env[name] ?? ""),
    ...programFolders.flatMap((folder) => [folder, installationOf(folder, home)]),
    ...programFolders
      .filter((folder) => within(homedir(), folder))
      .flatMap(linkedPrograms)
      .flatMap((program) => [program, installationOf(dirname(program), home)]),
  ];
  const found = resolveAll(wanted);
  // A variable may name the home folder itself.
  const readable = outermost(found.real.filter((path) => within(path, home) === undefined));
  if (home !== homedir()) found.links.set(homedir(), home);
  const toolchains = readable.filter((path) => !systemFolders.includes(path));
  const secrets = [...toolchains.flatMap(secretsIn), ...(process.getuid?.() === 0 ? systemSecrets : [])];
  const settings = homeSettings.map((name) => join(home, name)).filter(existsSync);
  return { readable, hidden: resolveAll(secrets).real, links: found.links, settings };
}

/** The real paths of those that exist, and the names that differ from them. */
export function resolveAll(paths: string[]): { real: string[]; links: Map<string, string> } {
  const pairs = paths.filter(isAbsolute).flatMap((path): [string, string][] => {
    const real = attempt(() => realpathSync.native(path));
    return real ? [[join(path, "."), real]] : [];
  });
  return {
    real: pairs.map(([, real]) => real),
    links: new Map(pairs.filter(([path, real]) => path !== real)),
  };
}

/** Where the links in a folder such as `~/.local/bin` lead. Installers put the programs themselves anywhere. */
function linkedPrograms(folder: string): string[] {
  return (attempt(() => readdirSync(folder)) ?? [])
    .flatMap((name) => attempt(() => resolve(folder, readlinkSync(join(folder, name)))) ?? [])
    .filter((path) => isExecutable(path) && statSync(path).isFile());
}

/** The folder above a `bin`, if that is a toolchain and not a project or a place for all kinds of things. */
function installationOf(folder: string, home: string): string {
  const parent = dirname(attempt(() => realpathSync.native(folder)) ?? "/");
  const has = (name: string) => existsSync(join(parent, name));
  const isToolchain = /^(bin|condabin|shims)$/.test(basename(folder)) && ["lib", "libexec"].some(has);
  return isToolchain && !has(".git") && parent !== join(home, ".local") ? parent : "";
}

function secretsIn(toolchain: string): string[] {
  return (attempt(() => readdirSync(toolchain)) ?? [])
    .filter((name) => name === "credentials" || hasSecretName(name))
    .map((name) => join(toolchain, name));
}

/** A folder that builds write to. Confined commands write to a private one in its place. */
export interface Cache {
  path: string;
  /**
   * What the private folder shows of the user's own. `speed`: its content, where that can be layered.
   * `packages`: the same, and else its content without the right to write, since builds need it offline.
   */
  shares?: "speed" | "packages";
}

export function describeCaches(): Cache[] {
  const home = realHome();
  const named = (variable: string, fallback: string) => {
    const [value = ""] = (process.env[variable] ?? "").split(delimiter);
    return attempt(() => realPath(isAbsolute(value) ? value : fallback)) ?? fallback;
  };
  const cache = named("XDG_CACHE_HOME", join(home, ".cache"));
  const npm = named("npm_config_cache", join(home, ".npm"));
  const cargo = named("CARGO_HOME", join(home, ".cargo"));
  const gradle = named("GRADLE_USER_HOME", join(home, ".gradle"));
  const go = join(named("GOPATH", join(home, "go")), "pkg");
  const under = (folder: string, names: string) => list(names).map((name) => join(folder, name));
  const speed = [
    named("GOCACHE", join(cache, "go-build")),
    join(npm, "_cacache"),
    ...under(cache, "uv pip yarn"),
  ];
  const packages = [
    named("GOMODCACHE", join(go, "mod")),
    ...under(cache, "node/corepack ms-playwright pypoetry/virtualenvs pre-commit"),
    ...under(gradle, "caches wrapper"),
    ...under(home, ".m2/repository .nuget/packages .bun/install/cache .yarn/berry .local/share/pnpm/store"),
  ];
  return [
    ...[cache, npm, go, ...[gradle].filter(existsSync)].map((path) => ({ path })),
    ...speed.filter(existsSync).map((path) => ({ path, shares: "speed" as const })),
    ...[...packages.filter(existsSync), ...(existsSync(cargo) ? under(cargo, "registry git") : [])].map(
      (path) => ({ path, shares: "packages" as const }),
    ),
  ];
}
