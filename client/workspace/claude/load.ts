// Imported only where there is something to load, since the YAML parser takes time to start.

import { lstatSync } from "node:fs";
import { basename, join } from "node:path";
import { compileRule, joinRules } from "../access/rules.ts";
import type { ToolTraits } from "../access/traits.ts";
import { isMissing } from "../errors.ts";
import { maxAllDefinitionBytes, maxDefinitions, mebibyte } from "../limits.ts";
import { Pace } from "../pace.ts";
import { type Definition, type Definitions, noDefinitions } from "./definitions.ts";
import { commandName } from "./expand.ts";
import { Report } from "./fields.ts";
import { readAgent, readCommand, readSettings, readSkill } from "./formats.ts";
import { claudeProblem } from "./problems.ts";
import { sealOf } from "./seal.ts";
import { projectFolder, type Sources, serverFiles, settingsFiles } from "./sources.ts";

/** What a project may have for Claude Code, and we do not read. */
const unread = ["rules", "output-styles"].map((name) => `${projectFolder}/${name}`);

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
    for (const folder of this.sources.skillFolders) await this.addSkills(folder);
    for (const path of [this.sources.ownServers, ...serverFiles]) await this.addServers(path);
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

  /** Installers put one skill in several of these folders, so of two skills with one name the first silently wins. */
  private async addSkills(parent: string): Promise<void> {
    const { commands } = this.loaded;
    for (const folder of this.entriesOf(parent)) {
      const path = `${folder}/SKILL.md`;
      const namesake = commands.find(({ name }) => name === commandName(basename(folder)));
      if (namesake?.skillFolder || !this.sources.stat(path)) continue;
      await this.add(commands, path, (text, report) =>
        checkUnique(readSkill(text, folder, report), commands),
      );
    }
  }

  private async addServers(path: string): Promise<void> {
    if (!this.sources.stat(path)) return;
    const { readServerList } = await import("../mcp/list-format.ts");
    const { serverLists } = this.loaded;
    const read = (text: string, report: Report) => {
      const list = readServerList(text, report, this.sources.boundary.folders[0], this.sources.isOwn(path));
      const earlier = serverLists.flatMap(({ servers = [] }) => servers);
      // The user's own list comes first, so that no project takes over the rules of one of its servers.
      const servers = list.servers?.filter(({ name, line }) => {
        const namesake = earlier.find((other) => other.name === name);
        if (namesake?.own)
          report.unhonoured(line, claudeProblem("definition_namesake", { path: namesake.path, name }));
        return !namesake;
      });
      return { ...list, servers };
    };
    await this.add(serverLists, path, read);
  }

  private async add<T extends Definition>(
    list: T[],
    path: string,
    read: (text: string, report: Report) => T,
  ) {
    if (this.pace.due) await this.pace.rest();
    const report = this.report(path);
    report.tolerate(() => {
      const text = this.sources.text(path, list === this.loaded.serverLists);
      this.bytes += Buffer.byteLength(text);
      if (this.bytes > maxAllDefinitionBytes)
        throw claudeProblem("definitions_too_large", { limit: maxAllDefinitionBytes / mebibyte });
      const definition = { ...read(text, report), own: this.sources.isOwn(path) };
      // Without a seal it can never be accepted, and its restrictions hold all the same.
      list.push(definition);
      const seal = definition.own ? undefined : sealOf(definition, text, this.sources);
      if (seal) this.loaded.seals.push(seal);
      if (seal?.files.some((file) => file.text.includes("CLAUDE_ENV_FILE")))
        report.unhonoured(definition.hooks[0]?.line ?? 1, claudeProblem("hook_env_file"));
    });
  }

  private markdownIn(folder: string): string[] {
    return this.entriesOf(folder).flatMap((path) => {
      if (this.sources.isFolder(path)) return this.markdownIn(path);
      return /\.md$/i.test(path) ? path : [];
    });
  }

  private entriesOf(folder: string): string[] {
    const listing =
      this.sources.stat(folder) && this.report(folder).tolerate(() => this.sources.list(folder));
    if (!listing || this.folders.has(listing.real)) return [];
    this.folders.add(listing.real);
    const room = Math.max(0, maxDefinitions - this.entries);
    this.entries += listing.entries.length;
    if (listing.entries.length > room)
      this.report(folder).broken(claudeProblem("definitions_too_many", { limit: maxDefinitions }));
    return listing.entries.slice(0, room).filter((path) => !/\/(\.[^/]*|README\.md)$/i.test(path));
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
