import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { Connection } from "../link/connection.ts";
import type { Link } from "../link/link.ts";
import { hasCode, linkProblem, ProblemError } from "../link/problems.ts";
import type { PackOrder, PackReport } from "../link/protocol.gen.ts";
import { type Files, type Fixture, temporaryFolder, writeFiles } from "../workspace/testing/fixture.ts";
import { git } from "../workspace/testing/git.ts";
import { transfersOf } from "../workspace/transfer/lazy.ts";
import type { Transfers } from "../workspace/transfer/types.ts";
import type { TransferSeam } from "./seam.ts";
import { serveTransfers } from "./transfers.ts";

/** The worker's end of transfers, joined to a workspace without a host between them. It has one task. */
export class Home {
  readonly folder = temporaryFolder();
  readonly worktree = join(this.folder, "task");
  gitDir = join(this.folder, "sent.git");
  base = "";
  branch = "myai/task";
  /** What the workspace has sent, and what it has been given. */
  bytes = { sent: 0, fetched: 0 };
  /** Runs before and after the worker sees each request. Returning true cuts the link. */
  fault: () => boolean = () => false;
  private listener?: (order: PackOrder) => void;
  private readonly waiting = new Map<number, (report: PackReport) => void>();
  private lastId = 0;
  private stop = () => {};

  constructor(private readonly ws: Fixture) {
    this.restart();
    onTestFinished(() => this.stop());
  }

  get transfers(): Transfers {
    const connection = {
      request: this.request.bind(this),
      notify: (method: string, params: never) => this.request(method, params).catch(() => {}),
      channel: { roundTripMillis: 0 },
    } as unknown as Connection;
    const persist = <T>(job: (connection: Connection) => Promise<T>): Promise<T> =>
      job(connection).catch((error) => (hasCode(error, "dropped") ? persist(job) : Promise.reject(error)));
    return transfersOf(this.ws.workspace, { persist });
  }

  restart(): void {
    const seam: TransferSeam = {
      serves: () => true,
      checkRoom: async () => {},
      repository: async () => {
        mkdirSync(this.gitDir, { recursive: true });
        git(this.gitDir, "init", "--quiet", "--bare");
        return this.gitDir;
      },
      branchOf: async () => {
        const { gitDir, branch, base } = this;
        return {
          gitDir,
          branch,
          ref: "HEAD",
          mayLeave: () => true,
          base,
          commit: git(this.worktree, "rev-parse", "HEAD"),
        };
      },
    };
    const link = {
      on: (_: string, listener: Home["listener"]) => {
        this.listener = listener;
        return () => {};
      },
      notify: (_: string, report: PackReport) => this.waiting.get(report.id)?.(report),
    };
    this.stop();
    this.stop = serveTransfers(link as unknown as Link, seam, join(this.folder, "transfers"));
  }

  send() {
    return this.transfers.send({ device: "home", inbox: "home/inbox" });
  }

  /** Sends the workspace, and begins the task from it. */
  async start() {
    const { sent, leftOut } = await this.send();
    this.begin(sent.commit);
    return leftOut;
  }

  begin(base: string): void {
    this.base = base;
    git(this.gitDir, "worktree", "add", "--quiet", "--detach", this.worktree, base);
  }

  /** One turn of the task. */
  work(files: Files, removed: string[] = []): void {
    for (const name of removed) rmSync(join(this.worktree, name), { recursive: true });
    writeFiles(this.worktree, files);
    git(this.worktree, "add", "--all", "--force");
    git(this.worktree, "commit", "--quiet", "--message", "A turn");
  }

  get files(): string[] {
    return git(this.worktree, "ls-files", "-z").split("\0").slice(0, -1);
  }

  /** The content of every object that the worker was given. */
  get everything(): string {
    return git(this.gitDir, "cat-file", "--batch-all-objects", "--batch");
  }

  /** Fetches, previews and confirms. It returns each listed file's remark, or else its kind of change. */
  async bringBack(consent = false): Promise<Record<string, string | undefined>> {
    const { transfers } = this;
    await transfers.fetch("chat");
    const { hash } = await transfers.apply({ conversation: "chat" });
    const { files } = await transfers.apply({ conversation: "chat", confirm: hash, consent });
    return Object.fromEntries(files.map(({ path, kind, remark }) => [path, remark ?? kind]));
  }

  private async request(method: string, params: never, body = Buffer.alloc(0)) {
    if (this.fault()) throw linkProblem("dropped");
    const id = ++this.lastId;
    const report = await new Promise<PackReport>((resolve) => {
      this.waiting.set(id, resolve);
      const order =
        method === "pack.send" ? { send: params, data: body.toString("base64") } : { fetch: params };
      this.listener?.({ id, device: "laptop", ...order });
    });
    this.bytes.sent += body.length;
    this.bytes.fetched += Buffer.byteLength(report.fetched?.piece?.data ?? "", "base64");
    if (this.fault()) throw linkProblem("dropped");
    if (report.refusal) throw new ProblemError(report.refusal);
    return report.progress ?? report.fetched;
  }
}
