// Imported only where there is a .claude folder, since the YAML parser takes time to start.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { compileRule, joinRules } from "../access/rules.ts";
import type { ToolTraits } from "../access/traits.ts";
import { isMissing } from "../errors.ts";
import { maxAllDefinitionBytes, maxDefinitions, mebibyte } from "../limits.ts";
import { Pace } from "../pace.ts";
import { type Definition, type Definitions, noDefinitions } from "./definitions.ts";
import { Report } from "./fields.ts";
import { readAgent, readCommand, readSettings } from "./formats.ts";
import { claudeProblem } from "./problems.ts";
import { sealOf } from "./seal.ts";
import { projectFolder, type Sources, settingsFiles } from "./sources.ts";

/** What a project may have for Claude Code, and we do not read. */
const unread = [
  ".mcp.json",
  ...["skills", "rules", "output-styles", "CLAUDE.md"].map((name) => `${projectFolder}/${name}`),
];

/** Never rejects: what cannot be loaded is among the problems. */
export function load(sources: Sources, tools: ToolTraits[]): Promise<Definitions> {
  return new Loader(sources, tools).load();
}

class Loader {
  private readonly loaded = noDefinitions();
  private readonly folders = new Set<string>();
  private readonly pace = new Pace();
  private entries = 0;
  private bytes = 0;

  constructor(
    private readonly sources: Sources,
    private readonly tools: ToolTraits[],
  ) {}

  async load(): Promise<Definitions> {
    const { agents, commands } = this.loaded;
    for (const path of settingsFiles) if (this.mayExist(path)) await this.addSettings(path);
    for (const path of this.markdownIn(`${projectFolder}/agents`))
      await this.add(agents, path, (text, report) => checkUnique(readAgent(text, report), agents));
    const folder = `${projectFolder}/commands`;
    for (const path of this.markdownIn(folder)) {
      const file = path.slice(folder.length + 1);
      await this.add(commands, path, (text, report) =>
        checkUnique(readCommand(text, file, report), commands),
      );
    }
    for (const path of unread)
      if (this.sources.stat(path)) this.report(path).unhonoured(1, claudeProblem("definition_unread"));
    return this.loaded;
  }

  /** A link that leads nowhere, or a folder that is closed to us, may hide a file. */
  private mayExist(path: string): boolean {
    if (this.sources.stat(path)) return true;
    try {
      return lstatSync(join(this.sources.boundary.folders[0], path)) !== undefined;
    } catch (error) {
      return !isMissing(error);
    }
  }

  /** Settings that cannot be read may deny anything, so they deny everything. */
  private async addSettings(path: string): Promise<void> {
    const { settings } = this.loaded;
    await this.add(settings, path, readSettings);
    if (settings.at(-1)?.path === path || this.sources.isFolder(path)) return;
    // The rules close what is not a call too, such as the index.
    const text = "that shuts every tool until the user has mended the error";
    const deny = this.tools.map(({ name }) => ({
      ...compileRule(name, "deny", this.tools),
      text,
      file: path,
    }));
    settings.push({ path, rules: joinRules({ deny }), hooks: [], unreadable: true });
    this.report(path).broken(claudeProblem("settings_shut_tools"));
  }

  private async add<T extends Definition>(
    list: T[],
    path: string,
    read: (text: string, report: Report) => T,
  ) {
    if (this.pace.due) await this.pace.rest();
    const report = this.report(path);
    report.tolerate(() => {
      const text = this.sources.text(path);
      this.bytes += Buffer.byteLength(text);
      if (this.bytes > maxAllDefinitionBytes)
        throw claudeProblem("definitions_too_large", { limit: maxAllDefinitionBytes / mebibyte });
      const definition = read(text, report);
      // Without a seal it can never be accepted, and its restrictions hold all the same.
      list.push(definition);
      const seal = sealOf(definition, text, this.sources);
      if (seal) this.loaded.seals.push(seal);
      if (seal?.files.some((file) => file.text.includes("CLAUDE_ENV_FILE")))
        report.unhonoured(definition.hooks[0]?.line ?? 1, claudeProblem("hook_env_file"));
    });
  }

  private markdownIn(folder: string): string[] {
    const listing =
      this.sources.stat(folder) && this.report(folder).tolerate(() => this.sources.list(folder));
    if (!listing || this.folders.has(listing.real)) return [];
    this.folders.add(listing.real);
    const room = Math.max(0, maxDefinitions - this.entries);
    this.entries += listing.entries.length;
    if (listing.entries.length > room)
      this.report(folder).broken(claudeProblem("definitions_too_many", { limit: maxDefinitions }));
    return listing.entries.slice(0, room).flatMap((path) => {
      if (/\/(\.[^/]*|README\.md)$/i.test(path)) return [];
      if (this.sources.isFolder(path)) return this.markdownIn(path);
      return /\.md$/i.test(path) ? path : [];
    });
  }

  private report(path: string): Report {
    return new Report(path, this.loaded.problems, this.tools);
  }
}

function checkUnique<T extends Definition & { name: string }>(definition: T, others: T[]): T {
  const namesake = others.find(({ name }) => name === definition.name);
  if (namesake) throw claudeProblem("definition_namesake", { path: namesake.path, name: definition.name });
  return definition;
}
