// Carries packs through the link, to a worker and back. After a cut, a transfer goes on from where it was.

import { open } from "node:fs/promises";
import type { Connection } from "../../link/connection.ts";
import { pause } from "../../link/emitter.ts";
import type { Link } from "../../link/link.ts";
import { hasCode } from "../../link/problems.ts";
import {
  type FetchPackParams,
  type MoveParams,
  type PackProgress,
  type SendPackParams,
  type TaskBranch,
  uploadChunkBytes,
} from "../../link/protocol.gen.ts";
import { SendWindow } from "../../link/window.ts";
import { unlessAborted } from "../pace.ts";
import { maxPackBytes, workerPatienceMillis } from "./limits.ts";
import { isObjectId } from "./objects.ts";
import { describePack, readPiece } from "./packs.ts";
import { transferProblem } from "./problems.ts";
import type { TransferOptions } from "./types.ts";

export type TransferLink = Pick<Link, "persist">;

/** The host runs 16 slow requests of a connection at once, and reads no further until one has ended. */
const maxBytesInFlight = 12 * uploadChunkBytes;
const retryMillis = 200;

/** The worker has restarted, and has lost what it had of a pack. */
class StartAgain extends Error {}

/** Returns false if the worker lacks the pack's basis. */
export async function sendPack(
  link: TransferLink,
  file: string,
  about: Pick<SendPackParams, "inbox" | "repository" | "commit" | "basis">,
  { signal, onProgress }: TransferOptions,
): Promise<boolean> {
  const params = { ...about, ...describePack(file) };
  let begun = false;
  return persist(link, signal, async (connection, alive) => {
    // The first try does not ask how far the worker is, which would cost a round trip.
    const resumes = begun;
    begun = true;
    let last: PackProgress = resumes
      ? await connection.request("pack.send", { ...params, offset: 0 })
      : { received: 0 };
    const isOver = () => last.done || last.lacksBasis;
    await inPieces(
      connection,
      last.received,
      (offset) => offset < params.size && !isOver(),
      async (offset) => {
        signal?.throwIfAborted();
        const progress = await connection.request(
          "pack.send",
          { ...params, offset },
          readPiece(file, offset),
        );
        alive();
        if (!isOver()) last = progress;
        onProgress?.(last.received, params.size);
      },
    );
    if (!isOver()) throw new StartAgain();
    return !last.lacksBasis;
  });
}

export async function moveConversation(link: TransferLink, params: MoveParams): Promise<void> {
  await persist(link, undefined, (connection) => connection.request("task.move", params));
}

/** A worker that is away is reported at once. */
export async function askForBranch(
  link: TransferLink,
  conversation: string,
  signal?: AbortSignal,
): Promise<TaskBranch> {
  const { branch } = await link.persist(
    (connection) => connection.request("pack.fetch", { conversation }),
    signal,
  );
  if (!isObjectId(branch?.base) || !isObjectId(branch.commit))
    throw transferProblem("transfer_damaged", { detail: "no commit" });
  return branch;
}

export async function fetchPack(
  link: TransferLink,
  file: string,
  params: FetchPackParams,
  { signal, onProgress }: TransferOptions,
): Promise<void> {
  const handle = await open(file, "w", 0o600);
  const held = new Set<number>();
  let pack: { checksum: string; size: number } | undefined;
  try {
    await persist(link, signal, async (connection, alive) => {
      const take = async (offset: number) => {
        signal?.throwIfAborted();
        if (held.has(offset)) return;
        const { piece } = await connection.request("pack.fetch", { ...params, offset });
        const data = Buffer.from(piece?.data ?? "", "base64");
        if (!piece || !(piece.size <= maxPackBytes) || data.length > uploadChunkBytes)
          throw transferProblem("transfer_damaged", { detail: "too large" });
        if (pack && pack.checksum !== piece.checksum) throw new StartAgain();
        pack ??= piece;
        await handle.write(data, 0, data.length, offset);
        held.add(offset);
        alive();
        onProgress?.(Math.min(held.size * uploadChunkBytes, pack.size), pack.size);
      };
      try {
        await take(0);
        await inPieces(connection, 0, (offset) => offset < (pack?.size ?? 0), take);
        connection.notify("pack.fetch", { ...params, offset: pack?.size });
      } catch (error) {
        if (error instanceof StartAgain) {
          held.clear();
          pack = undefined;
        }
        throw error;
      }
    });
    await handle.truncate(pack?.size);
  } finally {
    await handle.close();
  }
}

/** Runs `job` for each piece's offset. When it returns or throws, no piece is on its way. */
async function inPieces(
  connection: Connection,
  start: number,
  isDue: (offset: number) => boolean,
  job: (offset: number) => Promise<void>,
) {
  const window = new SendWindow(connection.channel.roundTripMillis, maxBytesInFlight);
  const jobs: Promise<void>[] = [];
  try {
    for (let offset = start; isDue(offset); offset += uploadChunkBytes) {
      const done = job(offset);
      jobs.push(done);
      await window.add(uploadChunkBytes, done);
    }
    await window.drain();
  } finally {
    await Promise.allSettled(jobs);
  }
}

/** As `Link.persist`, but it also waits a while for a worker that has gone. The job calls `alive` when it gets on. */
async function persist<T>(
  link: TransferLink,
  signal: AbortSignal = new AbortController().signal,
  job: (connection: Connection, alive: () => void) => Promise<T>,
): Promise<T> {
  let goneSince: number | undefined;
  const alive = () => {
    goneSince = undefined;
  };
  for (;;) {
    try {
      return await unlessAborted(
        link.persist((connection) => job(connection, alive), signal),
        signal,
      );
    } catch (error) {
      // A host that has just restarted does not know yet with whom the worker is shared.
      const isGone = hasCode(error, "workspace_silent", "workspace_away", "not_shared");
      if (!isGone && !(error instanceof StartAgain)) throw error;
      goneSince ??= performance.now();
      if (performance.now() - goneSince > workerPatienceMillis) throw transferProblem("transfer_worker_gone");
      await pause(retryMillis, signal);
    }
  }
}
