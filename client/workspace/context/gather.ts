// Answers the host's question of which files a message may be about.
import { statSync } from "node:fs";
import {
  type CallOrder,
  type ContextFile,
  type ContextOrder,
  type ContextReport,
  maxContextBytes,
  type ShownContext,
} from "../../link/protocol.gen.ts";
import type { Target } from "../access/boundary.ts";
import { inHeavyFolder, inspect, judgeText } from "../codebase/inspect.ts";
import { attempt } from "../errors.ts";
import { loadDocument, statFile } from "../files/documents.ts";
import { below, within } from "../files/paths.ts";
import type { ReadLog } from "../files/read-log.ts";
import { readableDocument } from "../files/readable.ts";
import { withLineFeeds } from "../files/text.ts";
import { kibibyte, maxContextFileBytes } from "../limits.ts";
import type { ToolContext } from "../tools/context.ts";
import { grep } from "../tools/grep.ts";
import { hooksAllow, isHooked } from "../tools/shared/hooks.ts";
import { isTest, testedFiles } from "./imports.ts";
import { namedFiles, spelledPaths } from "./names.ts";
import { shortlist } from "./shortlist.ts";
import { Survey } from "./survey.ts";

/** Files that only hold some of the message's words are sent until the report is this large, since a tunnel may be slow. */
const searchBytes = 256 * kibibyte;
/** The host waits no longer than this, so a slower hook is ended. */
const hookMillis = 2000;
const maxSearchFiles = 24;
const maxSymbolFiles = 60;
const maxFollowedTests = 2;
const minBlurredCount = 8;
/** The host never answers a report that came too late, so only the newest are kept. */
const maxKeptReports = 16;
/** Instructions reach the model that they are meant for in its system prompt. As search hits they would mislead another. */
const forModels = /^(\.claude\/|(AGENTS|CLAUDE)\.md$)/;

/** What read_file would work with, under the limits of an order's agent and commands. It throws if the order's tool may not be used. */
export type ContextSource = (order: CallOrder, signal: AbortSignal) => Promise<ToolContext>;

interface Sent {
  real: string;
  bytes: Buffer;
  file: ContextFile;
}

export class ContextGatherer {
  /** By conversation, the last report, until the host says what it showed of it. */
  private readonly reports = new Map<string, { id: number; readLog: ReadLog; sent: Sent[] }>();

  constructor(private readonly source: ContextSource) {}

  /** Never rejects and never asks the user: what cannot be read freely is left out. */
  async gather(order: ContextOrder): Promise<ContextReport> {
    const { id, conversation, turn, typed, agent, text } = order;
    this.reports.delete(conversation);
    try {
      const name = text ? "read_file" : "search_codebase";
      const context = await this.source(
        { id: `context-${id}`, name, args: {}, conversation, turn, typed, agent },
        AbortSignal.timeout(hookMillis),
      );
      const gathering = new Gathering({ ...context, order: { ...context.order, name: "read_file" } });
      const report = await gathering.run(order);
      if (text) this.reports.set(conversation, { id, readLog: context.readLog, sent: gathering.sent });
      const [oldest] = this.reports.keys();
      if (oldest && this.reports.size > maxKeptReports) this.reports.delete(oldest);
      if (text) context.sandbox.prepare(conversation, context.policy);
      return report;
    } catch {
      return { id };
    }
  }

  /** What the model was shown counts as read, as it was when it was sent. */
  noteShown({ id, conversation, sources }: ShownContext): void {
    const report = this.reports.get(conversation);
    if (report?.id !== id) return;
    this.reports.delete(conversation);
    for (const { path, start, end } of [...sources].sort((a, b) => a.start - b.start)) {
      const sent = report.sent.find(({ file }) => file.path === path);
      if (!sent) continue;
      const toEnd = !sent.file.cut && end >= sent.file.text.replace(/\n$/, "").split("\n").length;
      report.readLog.noteRead(sent.real, sent.bytes, start, toEnd ? Number.POSITIVE_INFINITY : end);
    }
  }
}

/** The making of one report. */
class Gathering {
  readonly sent: Sent[] = [];
  private bytes = 0;

  constructor(private readonly context: ToolContext) {}

  async run({ id, text, needles = [], symbols = [], indexed = [] }: ContextOrder): Promise<ContextReport> {
    const readable = await this.permitted(indexed);
    if (!text) return { id, readable: readable.map(({ shown }) => shown) };

    const { maySearch } = this;
    const wanted = maySearch ? { needles, symbols } : { needles: [], symbols: [] };
    const surveys = this.context.boundary.folders.map((folder) => new Survey(folder, wanted));
    await Promise.all(surveys.map((survey) => this.survey(survey)));
    const { boundary } = this.context;
    // A stack trace runs through dependencies, whose files it does not ask about.
    const spelled = spelledPaths(text).filter(
      (path) =>
        (!inHeavyFolder(path) || text.includes(`@${path}`)) &&
        attempt(() => statFile(boundary.resolve(path))),
    );
    const listed = surveys.flatMap(({ folder, files }) =>
      namedFiles(text, files).map((path) => below(folder, path)),
    );
    for (const target of await this.permitted([...listed, ...spelled])) this.send(target, true);
    // Only the index has the text of a document, of a very large file, or of one that is not UTF-8.
    const current = readable.filter((target) => this.send(target) || isStillIndexable(target));

    const namesSource = this.sent.some(({ file }) => file.named && !isTest(file.path));
    const { files, searched, filesWith } = shortlist(surveys, wanted);
    const holdingSymbols = files.filter(({ hasSymbol }) => hasSymbol);
    this.sendBest(holdingSymbols.slice(0, maxSymbolFiles), maxContextBytes);
    if (maySearch) this.sendTested(surveys);
    this.sendBest(files.slice(0, maxSearchFiles), namesSource ? searchBytes / 4 : searchBytes);
    return {
      id,
      files: this.sent.map(({ file }) => file),
      readable: current.map(({ shown }) => shown),
      searched,
      filesWith: filesWith.map((count, i) => this.blurred(count, needles[i] ?? "")),
    };
  }

  /** The survey also reads secrets and denied files, and an exact count would tell whether one of those holds a word. */
  private blurred(count: number, needle: string): number {
    if (count >= minBlurredCount) return 2 ** Math.floor(Math.log2(count));
    return this.sent.filter(({ file }) => file.text.toLowerCase().includes(needle)).length;
  }

  /** Sends the source files of the first tests that the report has. */
  private sendTested(surveys: Survey[]): void {
    for (const { real, file } of this.sent
      .filter(({ file }) => isTest(file.path))
      .slice(0, maxFollowedTests)) {
      for (const { folder, files } of surveys) {
        const test = within(folder, real);
        const tested = test ? testedFiles(test, file.text, files) : [];
        this.sendBest(
          tested.map((path) => ({ folder, path })),
          maxContextBytes,
        );
      }
    }
  }

  /** A hook would have to be run for each file that a search might send. */
  private get maySearch(): boolean {
    const { policy, boundary, project, order } = this.context;
    const agent = project.agent(order.agent);
    return (
      !isHooked(this.context) &&
      !isHooked({ ...this.context, tool: grep }) &&
      (agent?.tools.includes("grep") ?? true) &&
      attempt(() => policy.read("grep", boundary.locate(boundary.folders[0])) === undefined) === true
    );
  }

  private async survey(survey: Survey): Promise<void> {
    const { ripgrep, editor } = this.context;
    await survey.run(ripgrep);
    for (const real of editor?.unsavedFiles() ?? []) {
      const path = within(survey.folder, real);
      if (path && survey.files.includes(path)) survey.scan(path, editor?.unsavedText(real) ?? "");
    }
  }

  /** The files that read_file would read without asking. */
  private async permitted(paths: string[]): Promise<Target[]> {
    const open = paths.flatMap((path) => this.openFile(path) ?? []);
    const distinct = [...new Map(open.map((target) => [target.real, target])).values()];
    const allowed = await Promise.all(distinct.map(({ real }) => hooksAllow(this.context, { path: real })));
    return distinct.filter((_, i) => allowed[i]);
  }

  private openFile(path: string): Target | undefined {
    return attempt(() => {
      const target = this.context.boundary.resolve(path);
      return this.context.policy.isOpen(target) ? target : undefined;
    });
  }

  private sendBest(files: { folder: string; path: string }[], maxBytes: number): void {
    for (const { folder, path } of files) {
      const target = this.openFile(below(folder, path));
      if (target && !forModels.test(path) && !this.context.policy.hides(target, "grep"))
        this.send(target, false, maxBytes);
    }
  }

  /** Returns whether the report has the file. */
  private send({ real, name, shown }: Target, named = false, maxBytes = maxContextBytes): boolean {
    if (this.sent.some((sent) => sent.real === real)) return true;
    if (!named && (attempt(() => statSync(real).size) ?? 0) > maxBytes - this.bytes) return false;
    const { editor } = this.context;
    if ("skipped" in inspect(name, real, false, editor)) return false;
    const document = attempt(() => loadDocument(real, editor));
    const readable = document && readableDocument(real, document, editor);
    if (!document || !readable?.exact) return false;
    const bytes = Buffer.from(readable.text);
    if (judgeText(name, bytes)) return false;
    const room = Math.min(maxBytes - this.bytes, maxContextFileBytes);
    const cut = bytes.length > room;
    const end = cut ? bytes.lastIndexOf("\n", Math.max(room - 1, 0)) + 1 : bytes.length;
    if (cut && (!named || end === 0 || end > room)) return false;
    const text = withLineFeeds(bytes.toString("utf8", 0, end));
    this.sent.push({ real, bytes: document.bytes, file: { path: shown, text, named, cut } });
    this.bytes += end;
    return true;
  }
}

function isStillIndexable({ name, real }: Target): boolean {
  return !("skipped" in inspect(name, real, true));
}
