// The worker's end of a transfer: it takes the repositories that devices send, and packs a task's branch for them.

import { closeSync, openSync, rmSync, writeSync } from "node:fs";
import type { Unsubscribe } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import { linkProblem, problemOf } from "../link/problems.ts";
import {
  type FetchedPack,
  type FetchPackParams,
  type PackOrder,
  type PackProgress,
  type SendPackParams,
  uploadChunkBytes,
} from "../link/protocol.gen.ts";
import { hasSecretName } from "../workspace/secrets/names.ts";
import { sweepScratch } from "../workspace/transfer/checkout.ts";
import { Git, mayFindNothing } from "../workspace/transfer/git.ts";
import { maxPackBytes } from "../workspace/transfer/limits.ts";
import { isObjectId } from "../workspace/transfer/objects.ts";
import {
  beyond,
  describePack,
  knownHere,
  readPack,
  readPiece,
  writePack,
} from "../workspace/transfer/packs.ts";
import { transferProblem } from "../workspace/transfer/problems.ts";
import { findSecrets } from "../workspace/transfer/snapshot.ts";
import { standInOf } from "../workspace/transfer/stand-in.ts";
import { objectsIn } from "./git.ts";
import { PackFiles } from "./pack-files.ts";
import type { TransferSeam } from "./seam.ts";

/** A pack that is arriving. */
interface Arrival {
  git: Git;
  file: string;
  /** The offsets of the pieces that are in the file. */
  pieces: Set<number>;
  /** Set once nothing more is needed. */
  ending?: Promise<PackProgress>;
}

/** `folder` holds the packs that are on their way. */
export function serveTransfers(
  link: Pick<Link, "on" | "notify">,
  worker: TransferSeam,
  folder: string,
): Unsubscribe {
  const arrivals = new PackFiles<Arrival>(folder);
  const departures = new PackFiles<{ file: string; checksum: string; size: number }>(folder);

  async function receive(device: string, params: SendPackParams, data: Buffer): Promise<PackProgress> {
    const { repository, commit, basis, checksum, size, offset } = params;
    const fits = offset >= 0 && offset % uploadChunkBytes === 0 && offset < size && size <= maxPackBytes;
    const isWhole = data.length === 0 || data.length === Math.min(uploadChunkBytes, size - offset);
    if (!fits || !isWhole || ![commit, basis ?? commit].every(isObjectId)) throw malformed();
    const key = [device, repository, commit, basis, checksum, size];
    const arrival = await arrivals.get(key, async (file) => {
      const git = new Git(await worker.repository(device, repository));
      const arrival: Arrival = { git, file, pieces: new Set() };
      const known = await knownHere(git, [commit, basis ?? commit]);
      if (known.includes(commit)) arrival.ending = Promise.resolve({ received: size, done: true });
      else if (basis && !known.includes(basis))
        arrival.ending = Promise.resolve({ received: 0, lacksBasis: true });
      else await worker.checkRoom(2 * size);
      return arrival;
    });
    if (!arrival.ending && data.length > 0) {
      writePiece(arrival.file, data, offset);
      arrival.pieces.add(offset);
    }
    let received = 0;
    while (arrival.pieces.has(received)) received += uploadChunkBytes;
    if (received >= size) arrival.ending ??= store(arrival, params);
    // The ending is forgotten soon, but not before the other pieces that are on their way have been told of it.
    return arrival.ending?.finally(() => arrivals.expire(key)) ?? { received };
  }

  async function answer(
    device: string,
    { conversation, commit, known = [], offset = 0 }: FetchPackParams,
  ): Promise<FetchedPack> {
    if (commit === undefined) {
      const { branch, base, commit } = await worker.branchOf(conversation);
      return { branch: { name: branch, base, commit } };
    }
    if (![commit, ...known].every(isObjectId) || offset < 0) throw malformed();
    const key = [device, conversation, commit, known];
    const { file, ...pack } = await departures.get(key, async (file) => {
      const { gitDir, base, commit: last, mayLeave } = await worker.branchOf(conversation);
      const git = new Git(gitDir);
      // The repository's other branches are not the task's to give.
      if ((await git.text(["merge-base", commit, last], mayFindNothing)) !== commit) throw malformed();
      const shared = await knownHere(git, known);
      // The sender's own rules have chosen the files of a repository that was sent.
      if (await standInOf(git, base))
        await refuseGuarded(
          git,
          beyond(commit, [base]),
          (path) => !hasSecretName(path),
          "transfer_task_secret",
        );
      else await refuseGuarded(git, beyond(commit, shared), mayLeave, "transfer_history_secret");
      await writePack(git, file, commit, shared);
      return { file, ...describePack(file) };
    });
    const data = readPiece(file, offset);
    // A device that has every piece says so by asking for what follows the last.
    if (offset >= pack.size) departures.expire(key);
    return { piece: { ...pack, data: data.toString("base64") } };
  }

  async function serve({ id, device, send, fetch, data = "" }: PackOrder): Promise<void> {
    try {
      if (!worker.serves(device)) throw linkProblem("not_shared");
      if (send)
        link.notify("pack.result", {
          id,
          progress: await receive(device, send, Buffer.from(data, "base64")),
        });
      if (fetch) link.notify("pack.result", { id, fetched: await answer(device, fetch) });
    } catch (error) {
      link.notify("pack.result", { id, refusal: problemOf(error) });
    }
  }

  sweepScratch(folder).catch(() => {}); // The next transfer tries again.
  const unsubscribe = link.on("pack", (order) => void serve(order));
  return () => {
    unsubscribe();
    arrivals.clear();
    departures.clear();
  };
}

async function store({ git, file }: Arrival, { commit, basis, size }: SendPackParams): Promise<PackProgress> {
  try {
    await readPack(git, file, commit, basis ? [basis] : []);
    // This keeps the commit as the basis of the next send, after its task has gone.
    await git.bytes(["update-ref", "refs/sent/last", commit]);
    return { received: size, done: true };
  } finally {
    rmSync(file, { force: true });
  }
}

/** The history of a served folder may hold secrets and denied files, and a running task may just have committed one. */
async function refuseGuarded(
  git: Git,
  range: string[],
  mayLeave: (path: string) => boolean,
  code: "transfer_task_secret" | "transfer_history_secret",
): Promise<void> {
  const objects = await objectsIn(git, range);
  const secrets = await findSecrets({ git }, objects);
  const [path] =
    objects.find(([name, { id, isFile }]) => secrets.has(id) || (isFile && !mayLeave(name))) ?? [];
  if (path !== undefined) throw transferProblem(code, { path });
}

function writePiece(path: string, data: Buffer, offset: number): void {
  const file = openSync(path, "r+");
  try {
    for (let done = 0; done < data.length; ) done += writeSync(file, data, done, undefined, offset + done);
  } finally {
    closeSync(file);
  }
}

function malformed() {
  return transferProblem("transfer_damaged", { detail: "a malformed request" });
}
