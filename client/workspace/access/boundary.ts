import { realpathSync, statSync } from "node:fs";
import { parse, resolve } from "node:path";
import { attempt, ToolError } from "../errors.ts";
import { expandHome, realPath, within, withSlashes } from "../files/paths.ts";
import { SecretFiles } from "../secrets/files.ts";
import { hasSecretName } from "../secrets/names.ts";
import { Links } from "./links.ts";
import { accessProblem } from "./problems.ts";
import { StateFolders } from "./state-folders.ts";

/** A path once the boundary has judged it. */
export interface Target {
  /** Absolute, after every link. */
  real: string;
  /** For the user and the model: relative within the first folder, and else the real path. */
  shown: string;
  /** The workspace folder that holds it. Undefined outside. */
  folder?: string;
  /** Relative to that folder, or absolute outside, with forward slashes. */
  name: string;
  /** The name that the model used, if it differs because of a link. It can only narrow what is allowed. */
  alias?: string;
}

/** Says where paths really lead, and whether that is in the workspace. */
export class Boundary {
  readonly folders: [string, ...string[]];
  readonly stateDir: string;
  readonly stateFolders: StateFolders;
  readonly links: Links;
  readonly secrets: SecretFiles;

  constructor(folders: string[], stateDir: string, unsavedText?: (real: string) => string | undefined) {
    const [first, ...others] = folders.map(realFolder);
    if (!first) throw accessProblem("no_folder");
    this.folders = [first, ...others];
    this.stateDir = realPath(resolve(stateDir));
    this.stateFolders = new StateFolders(this.stateDir);
    this.links = new Links(this.folders);
    this.secrets = new SecretFiles(unsavedText);
  }

  resolve(path: string): Target {
    if (path.includes("\0")) throw new ToolError("A path cannot hold a NUL character.");
    const absolute = resolve(this.folders[0], expandHome(path));
    if (process.platform === "win32") this.checkWindowsPath(absolute);
    const target = this.locate(realPath(absolute));
    return absolute === target.real ? target : { ...target, alias: this.locate(absolute).name };
  }

  /** Describes a path that is known to be real, without touching the disk. */
  locate(real: string): Target {
    for (const folder of this.folders) {
      const name = within(folder, real);
      if (name !== undefined)
        return { real, folder, name, shown: folder === this.folders[0] ? name || "." : real };
    }
    return { real, name: withSlashes(real), shown: real };
  }

  /** Whether a file is a secret by one of its names or by its content, whatever the rules allow. */
  isSecret(target: Target): boolean {
    return this.namesOf(target).some(hasSecretName) || this.secrets.has(target.real);
  }

  /** Its own name first, and then those that links give it. */
  namesOf({ name, alias, real }: Target): string[] {
    const linked = this.links.namesOf(real).map((path) => this.locate(path).name);
    return [name, ...(alias ? [alias] : []), ...linked];
  }

  isState(real: string): boolean {
    return this.stateFolders.contain(real);
  }

  /** Merely looking up a network path sends the user's credentials, and odd names are aliases of other files. */
  private checkWindowsPath(absolute: string): void {
    const { root } = parse(absolute);
    const foreignShare = root.startsWith("\\\\") && !this.folders.some((folder) => folder.startsWith(root));
    if (foreignShare || /:|[. ](\\|$)/.test(absolute.slice(root.length))) {
      throw new ToolError("Network paths, streams and names that end in a dot or a space cannot be used.");
    }
  }
}

function realFolder(folder: string): string {
  if (!attempt(() => statSync(folder).isDirectory())) {
    throw accessProblem("not_a_folder", { folder });
  }
  return realpathSync.native(folder);
}
