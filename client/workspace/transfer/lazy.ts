import { Queue } from "../pace.ts";
import type { Workspace } from "../workspace.ts";
import type { TransferLink } from "./carriage.ts";
import { transferProblem } from "./problems.ts";
import type { Transfers } from "./types.ts";

/** A workspace's transfers. Their code is loaded at the first use, so that it does not slow the launch. */
export function transfersOf(workspace: Workspace, link: TransferLink): Transfers {
  const load = () => import("./transfers.ts");
  const access = async () => {
    const { policy, ...parts } = workspace.forTransfers;
    const readable = await policy().catch(() => undefined);
    if (!readable) throw transferProblem("transfer_rules_unreadable");
    return { ...parts, policy: readable };
  };
  // Each of these reads a task's record, and then writes it.
  const inOrder = new Queue();
  return {
    send: async (worker, options = {}) => (await load()).send(link, await access(), worker, options),
    move: async (params) => (await import("./carriage.ts")).moveConversation(link, params),
    fetch: (conversation, options = {}) =>
      inOrder.run(async () => (await load()).fetch(link, await access(), conversation, options)),
    apply: (request) => inOrder.run(async () => (await load()).apply(await access(), request)),
    appliedTurns: async (conversation) =>
      (await load()).appliedTurns(workspace.forTransfers.records, conversation),
    restore: async (request, options) => ({
      ...(await workspace.changes(request, options)).changes,
      events: 0,
    }),
  };
}
