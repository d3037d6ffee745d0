import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Link, LinkState } from "@myai-relay/client/link/link.ts";
import { defaultStateDir } from "@myai-relay/client/workspace/access/state-folders.ts";
import { mayDefine } from "@myai-relay/client/workspace/claude/sources.ts";
import { type OpenWorkspace, openWorkspace } from "@myai-relay/client/workspace/open.ts";
import { Queue } from "@myai-relay/client/workspace/pace.ts";
import type { ApprovalAnswer, PendingApproval } from "@myai-relay/client/workspace/types.ts";
import * as vscode from "vscode";
import { EditorAdapter } from "./editor.ts";
import { diskFolders, watchFiles } from "./files.ts";
import { valuesForFirstFolder } from "./folder-settings.ts";
import { describeError, notify } from "./notify.ts";
import { rulesFromSettings } from "./rules.ts";
import { onSettingChange } from "./settings.ts";

/** The tools for the window's folders. There are none without a folder on disk, nor in Restricted Mode. */
export class LocalWorkspace {
  current?: OpenWorkspace;

  private readonly changes = new vscode.EventEmitter<void>();
  private readonly approvalChanges = new vscode.EventEmitter<void>();
  private readonly editor = new EditorAdapter();
  private readonly subscriptions: vscode.Disposable;
  private readonly replacements = new Queue();
  private deviceId?: string;

  /** Fires when `current` or its server was replaced. */
  readonly onDidChange = this.changes.event;
  readonly onDidChangeApprovals = this.approvalChanges.event;

  constructor(
    private readonly link: Link,
    private readonly stateDir: string,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.editor,
      this.changes,
      this.approvalChanges,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.reopen()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.reopen()),
      onSettingChange(() => this.applyRules(), "permissions"),
      onSettingChange(() => this.applyRules(), "check"),
      watchFiles((path) => this.fileChanged(path)),
      { dispose: link.onState((state) => this.followLink(state)) },
    );
    this.open();
  }

  get approvals(): PendingApproval[] {
    return this.current?.workspace.approvals.pending.value ?? [];
  }

  answer(call: string, answer: ApprovalAnswer): void {
    this.current?.workspace.approvals.answer(call, answer);
  }

  /** See {@link OpenWorkspace.leaveHost}. */
  leaveHost(cutLink?: () => unknown): Promise<void> {
    return this.replacements.run(async () => {
      try {
        await (this.current ? this.current.leaveHost(cutLink) : cutLink?.());
      } finally {
        this.changes.fire();
      }
    });
  }

  async close(): Promise<void> {
    this.subscriptions.dispose();
    await this.replacements.run(() => this.closeCurrent());
  }

  private open(): void {
    const [first, ...others] = diskFolders();
    if (!vscode.workspace.isTrusted || !first) return;
    try {
      this.current = openWorkspace(this.link, {
        // A workspace file that a team shares may list folders that this machine lacks.
        folders: [first, ...others.filter(existsSync)],
        stateDir: this.stateDir,
        // One list serves both clients, in a folder that the user can find and no tool can reach.
        ownServers: join(defaultStateDir("myai-agent"), "mcp.json"),
        rules: rulesFromSettings(),
        check: () => String(valuesForFirstFolder("check").at(-1) ?? "").trim() || undefined,
        editor: this.editor,
        ripgrep: bundledRipgrep(),
        hostTools: ["search_codebase", "ask_user"],
      });
      this.current.workspace.approvals.pending.subscribe((pending) => this.noteApprovals(pending));
    } catch (error) {
      notify("error", describeError(error));
    }
  }

  /** What was granted outlasts a dropped link, but not the pairing under which it was granted. */
  private followLink(state: LinkState): void {
    const unpaired = state.kind === "unpaired" || state.kind === "refused";
    if (!unpaired && state.kind !== "connected") return;
    const deviceId = unpaired ? undefined : state.welcome.device.id;
    if (this.deviceId && this.deviceId !== deviceId) void this.leaveHost();
    this.deviceId = deviceId;
  }

  /** The time that the user takes to read an edit hides the wait for its file's errors. */
  private noteApprovals(pending: PendingApproval[]): void {
    this.approvalChanges.fire();
    for (const { approval, texts } of pending) {
      if (texts && approval.reason === "edit") this.editor.errors(texts.path, false).catch(() => {});
    }
  }

  private fileChanged(path: string): void {
    this.current?.codebase.changed(path);
    if (mayDefine(path)) void this.current?.workspace.project.reload();
  }

  private applyRules(): void {
    this.current?.workspace.setRules(rulesFromSettings());
    this.current?.codebase.refresh();
  }

  private reopen(): void {
    void this.replacements.run(async () => {
      await this.closeCurrent();
      this.open();
      this.changes.fire();
    });
  }

  private async closeCurrent(): Promise<void> {
    const closing = this.current;
    this.current = undefined;
    await Promise.allSettled([closing?.close()]);
  }
}

function bundledRipgrep(): string | undefined {
  const program = process.platform === "win32" ? "rg.exe" : "rg";
  // VS Code 1.122 changed packages.
  const packages = ["ripgrep/bin", `ripgrep-universal/bin/${process.platform}-${process.arch}`];
  return ["node_modules", "node_modules.asar.unpacked"]
    .flatMap((modules) => packages.map((name) => join(vscode.env.appRoot, modules, "@vscode", name, program)))
    .find(existsSync);
}
