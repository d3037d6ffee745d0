import type { Application, Remark, Transfers } from "../../workspace/transfer/types.ts";
import { changedFile, type FetchedWork } from "../changes.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { withProgress } from "../platform.ts";
import type { ChatState } from "../port.ts";
import { isOpen } from "../tasks.ts";
import { revealHidden } from "../text.ts";
import { WordedError } from "../worded-error.ts";

declare module "../port.ts" {
  interface Actions {
    /** Fetches the task's branch, and shows what applying it would do. It changes no working file. */
    bringBack: object;
    /** Applies the work that is on screen, or else what was fetched last. `consent` includes the files that need it. */
    applyTask: { consent?: boolean };
    closeFetched: object;
  }
}

const needsConsent = ({ remark }: { remark?: Remark }) => remark === "runs_later" || remark === "link";

/** Brings a task's work into the local workspace. */
export class BringBack {
  private shown?: FetchedWork & { hash: string };

  constructor(private readonly chat: ChatContext) {}

  readonly needsWholeLog = true;
  readonly actions = {
    bringBack: () => this.fetch(),
    applyTask: ({ consent }) => this.apply(consent === true),
    closeFetched: () => this.show(undefined),
  } satisfies Handlers;

  describe(): Partial<ChatState> {
    return { fetched: this.shown ?? null };
  }

  opened(): void {
    this.shown = undefined;
  }

  private get transfers(): Transfers {
    const { local, words } = this.chat;
    if (!local?.transfers) throw new WordedError(words.noWorkspaceFiles);
    return local.transfers;
  }

  private async fetch(): Promise<void> {
    const { open, store, platform, words } = this.chat;
    const { transfers } = this;
    const conversation = open.requireLoaded();
    const start = open.feed.events.findLast((event) => event.type === "task_start");
    if (!start) throw new WordedError(words.notATask);
    const closed = open.feed.events.some(({ type }) => type === "task_end");
    const working = store.state.phase !== "idle";
    await withProgress(platform, words.fetchingTask(start.worker), (options) =>
      transfers.fetch(conversation, { ...options, closed }),
    );
    const preview = await transfers.apply({ conversation, whole: platform.printsChanges });
    if (open !== this.chat.open) return;
    await this.chat.perform({ type: "closeChanges" });
    this.show(preview, working ? [words.fetchedEarly] : []);
    if (preview.texts.length > 0)
      await platform.showChanges?.(words.fetchedTitle(preview.branch), preview.texts);
  }

  private async apply(consent: boolean): Promise<void> {
    const { open, store, platform, words } = this.chat;
    const { transfers } = this;
    const request = { conversation: open.requireLoaded(), consent, whole: platform.printsChanges };
    const confirm = this.shown?.hash ?? (await transfers.apply(request)).hash;
    this.show(undefined);
    const result = await transfers.apply({ ...request, confirm });
    if (!result.done) {
      if (open === this.chat.open) this.show(result);
      throw new WordedError(words.changedMeanwhile);
    }
    const { applied, left } = result.counts;
    const files = result.files.filter((file) => file.remark !== "merged" && !(consent && needsConsent(file)));
    const command = platform.spellCommand?.(open.id, "/apply --force") ?? "/apply --force";
    const lines = [
      applied + left > 0 ? words.applied(applied) : words.nothingToApply,
      ...this.remarksOn(files),
      ...(files.some(needsConsent) ? [words.adviseConsent(command)] : []),
    ];
    const needsWork = files.some(({ remark }) => remark);
    const offer = applied > 0 ? ({ label: words.undo, action: { type: "undo" } } as const) : undefined;
    if (left === 0 && open === this.chat.open) await this.closeTask(result);
    store.notify(needsWork ? "error" : "info", revealHidden(lines.join("\n")), offer);
  }

  /** The task stays open if it has done more since the fetch, or if the worker cannot be asked. */
  private async closeTask({ tip }: Application): Promise<void> {
    const { link, open, store } = this.chat;
    const { task, phase } = store.state;
    if ((task && !isOpen(task)) || phase !== "idle") return;
    const act = (action: "diff" | "applied", confirm?: string) =>
      link.request("task.act", { conversation: open.id, action, confirm }).catch(() => undefined);
    const latest = await act("diff");
    if (latest?.commit === tip) await act("applied", latest.changes?.hash);
  }

  private remarksOn(files: Application["files"]): string[] {
    return files.flatMap(({ path, remark }) =>
      remark ? `${path} — ${this.chat.words.remarks[remark]}.` : [],
    );
  }

  private show(preview: Application | undefined, notes: string[] = []): void {
    const { words } = this.chat;
    this.shown = preview && {
      title: words.fetchedTitle(preview.branch),
      hash: preview.hash,
      files: preview.files.map(changedFile),
      unlisted: preview.unlisted,
      notes: [...notes, ...this.remarksOn(preview.files)],
      applicable: preview.counts.applied,
      needingConsent: preview.files.filter(needsConsent).length,
    };
    this.chat.refresh();
  }
}
