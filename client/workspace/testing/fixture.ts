import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { CallOrder } from "../../link/protocol.gen.ts";
import { attempt } from "../errors.ts";
import type {
  ActiveFile,
  ApprovalAnswer,
  Diagnostic,
  Editor,
  PendingApproval,
  WorkspaceOptions,
} from "../types.ts";
import { type RunOptions, Workspace } from "../workspace.ts";

export type Files = Record<string, string | Buffer>;

export const allowChanges = { allow: ["edit_file", "write_file", "run_command", "send_input"] };

/** A folder that is removed when the test ends. */
export function temporaryFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "myai é ")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function writeFiles(folder: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A process that has ended but was not reaped, as happens in containers, does not count. */
export function isAlive(pid: string): boolean {
  const isZombie = attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z "));
  return !isZombie && attempt(() => process.kill(Number(pid), 0)) === true;
}

/** The processes that work in a folder. Their ids are the machine's, which a confined command does not know. */
export function processesIn(folder: string): string[] {
  const real = realpathSync(folder);
  return readdirSync("/proc").filter((pid) => attempt(() => readlinkSync(`/proc/${pid}/cwd`)) === real);
}

/** A workspace in `ws` of a temporary folder, with a user who refuses everything until told otherwise. */
export class Fixture {
  readonly root = join(temporaryFolder(), "ws");
  readonly asked: PendingApproval[] = [];
  workspace: Workspace;
  turn = 2;
  /** Returning nothing leaves the approval waiting. */
  user: (pending: PendingApproval) => ApprovalAnswer | undefined = () => ({ choice: "refuse" });
  private calls = 0;

  constructor(
    files: Files = {},
    private readonly options: Partial<WorkspaceOptions> = {},
  ) {
    mkdirSync(this.root);
    this.write(files);
    this.workspace = this.open();
  }

  path(name: string): string {
    return join(this.root, name);
  }

  write(files: Files): void {
    writeFiles(this.root, files);
  }

  read(name: string): string | undefined {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : undefined;
  }

  order(name: string, args: unknown): CallOrder {
    return { conversation: "chat", id: `call-${++this.calls}`, turn: this.turn, name, args };
  }

  call(name: string, args: unknown = {}, options?: RunOptions) {
    return this.workspace.run(this.order(name, args), options);
  }

  async output(name: string, args: unknown = {}): Promise<string> {
    return (await this.call(name, args)).output;
  }

  edit(path: string, oldString: string, newString: string) {
    return this.call("edit_file", { path, old_string: oldString, new_string: newString });
  }

  run(command: string) {
    return this.call("run_command", { command });
  }

  /** Runs a command with the user's full rights, which takes the user's approval. */
  async runUnconfined(command: string) {
    const { user } = this;
    this.user = () => ({ choice: "once" });
    return this.call("run_command", { command, unconfined: true }).finally(() => {
      this.user = user;
    });
  }

  /** Starts a background command, and returns its id. */
  async start(command: string): Promise<string> {
    const output = await this.output("run_command", { command, background: true });
    const id = /^Started in the background, with id "(\d+)"/.exec(output)?.[1];
    if (!id) throw new Error(output);
    return id;
  }

  /** As after a reload of the window. */
  async reopen(): Promise<void> {
    await this.workspace.close();
    this.workspace = this.open();
  }

  private open(): Workspace {
    const folders = [this.root, ...(this.options.folders ?? [])];
    const stateDir = this.path(this.options.stateDir ?? "../state");
    // On a loaded machine any command may take long, which would change what Undo asks about.
    const longCommandMillis = Number.POSITIVE_INFINITY;
    const workspace = new Workspace({ longCommandMillis, ...this.options, folders, stateDir });
    workspace.approvals.pending.subscribe((all) => {
      for (const pending of all.filter((candidate) => !this.asked.includes(candidate))) {
        this.asked.push(pending);
        const answer = this.user(pending);
        if (answer) queueMicrotask(() => workspace.approvals.answer(pending.call, answer));
      }
    });
    onTestFinished(() => workspace.close());
    return workspace;
  }
}

export class FakeEditor implements Editor {
  readonly buffers = new Map<string, string>();
  readonly saves = new Map<string, number>();
  readonly opened: [string, number | undefined][] = [];
  active?: ActiveFile;
  check: (text: string) => Diagnostic[] = () => [];

  activeFile = () => this.active;
  unsavedText = (path: string) => this.buffers.get(path);
  unsavedFiles = () => [...this.buffers.keys()];
  savedAt = (path: string) => this.saves.get(path);
  errors = async (path: string) => this.check(readFileSync(path, "utf8"));

  async open(path: string, line?: number) {
    this.opened.push([path, line]);
  }

  async applyEdit(path: string, before: string, after: string) {
    if (this.buffers.get(path) !== before) return false;
    this.buffers.delete(path);
    writeFileSync(path, after);
    return true;
  }
}
