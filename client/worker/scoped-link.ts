import { Emitter } from "../link/emitter.ts";
import type { Link } from "../link/link.ts";
import type { OfferParams, Pushes } from "../link/protocol.gen.ts";
import type { ServerLink } from "../workspace/server.ts";

export type Push = { [Name in keyof Pushes]: { name: Name; data: Pushes[Name] } }[keyof Pushes];

/**
 * One connection serves a folder and all of its tasks, and each has a `WorkspaceServer` of its own. This is the
 * link that such a server sees: it hears only the pushes that it is given, and its offer is a part of the whole one.
 */
export function scopedLink(link: Link, wholeOffer: (part: OfferParams) => OfferParams) {
  const pushes = new Emitter<Push>();
  const outgoing = <P>(method: string, params: P) =>
    method === "workspace.offer" ? (wholeOffer(params as OfferParams) as P) : params;
  const scoped: ServerLink = {
    get state() {
      return link.state;
    },
    on: (name, listener) => pushes.on((push) => push.name === name && listener(push.data as never)),
    onOpen: link.onOpen,
    onState: link.onState,
    // To withdraw would end the whole connection's workspace.
    request: (method, params) =>
      method === "workspace.withdraw"
        ? Promise.resolve({} as never)
        : link.request(method, outgoing(method, params)),
    notify: (method, params) => link.notify(method, outgoing(method, params)),
    deliver: (method, params, signal) => link.deliver(method, params, signal),
    persist: (job, signal) => link.persist(job, signal),
    keepAlert: () => link.keepAlert(),
  };
  return { link: scoped, give: (push: Push) => pushes.emit(push) };
}
