// Sends a workspace to a worker, and brings a task's work back. See docs/send-home.md.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { maxKnownCommits, type TaskBranch, type Worker } from "../../link/protocol.gen.ts";
import type { ConversationRecords } from "../conversation-records.ts";
import { attempt } from "../errors.ts";
import { writeState } from "../files/write.ts";
import { rulesVersion } from "../secrets/version.ts";
import type { Journals } from "../undo/journals.ts";
import { applyTask, type FetchedTask } from "./apply.ts";
import { graft, storeBranch } from "./branch.ts";
import { askForBranch, fetchPack, sendPack, type TransferLink } from "./carriage.ts";
import { type Checkout, type WorkspaceAccess, withCheckout } from "./checkout.ts";
import { isObjectId } from "./objects.ts";
import { knownHere, readPack, writePack } from "./packs.ts";
import { transferProblem } from "./problems.ts";
import { takeSnapshot } from "./snapshot.ts";
import { standInOf } from "./stand-in.ts";
import type { Application, ApplyRequest, FetchOptions, Sending, TransferOptions } from "./types.ts";

export interface TransferAccess extends WorkspaceAccess {
  records: ConversationRecords;
  journals: Journals;
  /** Tells the sandbox that no confined command wrote these paths. */
  noteWritten(paths: string[]): void;
}

/** By worker, the last snapshot that the worker took, and the secret test that the snapshot passed. */
type Sent = Record<string, { commit: string; rulesVersion: string } | undefined>;

const recordKind = "fetched-task";

export function send(
  link: TransferLink,
  workspace: TransferAccess,
  worker: Pick<Worker, "device" | "inbox">,
  options: TransferOptions,
): Promise<Sending> {
  return withCheckout(workspace, options.signal, async (checkout) => {
    const { git, scratch, id, boundary, folder } = checkout;
    const record = join(boundary.stateDir, "transfers", `${id}.json`);
    const readRecord = (): Sent => attempt(() => JSON.parse(readFileSync(record, "utf8"))) ?? {};
    const last = readRecord()[worker.device];
    const [basis] = isObjectId(last?.commit) ? await knownHere(git, [last.commit]) : [];
    const { commit, leftOut } = await takeSnapshot(
      checkout,
      last?.rulesVersion === rulesVersion ? basis : undefined,
    );
    const sendBeyond = async (basis?: string) => {
      const file = join(scratch, "pack");
      await writePack(git, file, commit, basis ? [basis] : []);
      return sendPack(link, file, { inbox: worker.inbox, repository: id, commit, basis }, options);
    };
    if (!(await sendBeyond(basis))) await sendBeyond();
    writeState(record, JSON.stringify({ ...readRecord(), [worker.device]: { commit, rulesVersion } }));
    return { sent: { id, name: basename(boundary.folders[0]), commit, folder }, leftOut };
  });
}

/** Brings a task's branch into the repository, and returns the branch's name. It changes no working file. */
export function fetch(
  link: TransferLink,
  workspace: TransferAccess,
  conversation: string,
  options: FetchOptions,
): Promise<string | undefined> {
  return withCheckout(workspace, options.signal, async (checkout) => {
    const { git, withoutGit } = checkout;
    const earlier = workspace.records.read<FetchedTask>(conversation, recordKind);
    // The worker removes a closed task's branch in time.
    if (options.closed && earlier && (await knownHere(git, [earlier.tip])).length > 0) return earlier.branch;
    const remote = await askForBranch(link, conversation, options.signal);
    await download(link, checkout, conversation, remote, earlier?.tip, options);
    const { base, commit: tip } = remote;
    const standIn = await standInOf(git, base);
    if (standIn?.origin && (await knownHere(git, [standIn.origin])).length === 0)
      throw transferProblem("transfer_other_repository", { commit: standIn.origin.slice(0, 12) });
    const branch = withoutGit
      ? undefined
      : await storeBranch(git, remote.name, standIn ? await graft(checkout, standIn, tip) : tip);
    const task: FetchedTask = {
      branch,
      base,
      tip,
      applied: earlier?.applied ?? [],
    };
    workspace.records.write(conversation, recordKind, task);
    return branch;
  });
}

async function download(
  link: TransferLink,
  { git, scratch }: Checkout,
  conversation: string,
  { base, commit }: TaskBranch,
  lastFetched: string | undefined,
  options: TransferOptions,
): Promise<void> {
  const own = await knownHere(git, [commit, base, ...(lastFetched ? [lastFetched] : [])]);
  if (own.includes(commit) && own.includes(base)) return;
  const latest = [
    "--sort=-committerdate",
    `--count=${maxKnownCommits - own.length}`,
    "--format=%(objectname)",
  ];
  const branches = own.includes(base)
    ? []
    : await git.lines(["for-each-ref", ...latest, "refs/heads", "refs/remotes"]);
  const known = [...own, ...branches];
  const file = join(scratch, "pack");
  await fetchPack(link, file, { conversation, commit, known }, options);
  await readPack(git, file, commit, known);
}

export function apply(workspace: TransferAccess, request: ApplyRequest): Promise<Application> {
  const { records, journals, noteWritten } = workspace;
  const task = records.read<FetchedTask>(request.conversation, recordKind);
  if (!task) throw transferProblem("transfer_not_fetched");
  const save = (changed: FetchedTask) => records.write(request.conversation, recordKind, changed);
  return withCheckout(workspace, undefined, (checkout) =>
    applyTask(checkout, task, request, { journals, noteWritten, save }),
  );
}

export function appliedTurns(records: ConversationRecords, conversation: string): number[] {
  return records.read<FetchedTask>(conversation, recordKind)?.applied.map(({ turn }) => turn) ?? [];
}
