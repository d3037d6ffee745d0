import { networkInterfaces } from "node:os";
import type { Unsubscribe } from "./emitter.ts";
import type { Link } from "./link.ts";

const pollMillis = 1000;

/** Has the link check itself when the machine wakes or its addresses change. Node has an event for neither. */
export function wakeOnSystemChanges(link: Link): Unsubscribe {
  let addresses = JSON.stringify(networkInterfaces());
  let polledAt = Date.now();
  const timer = setInterval(() => {
    const current = JSON.stringify(networkInterfaces());
    const slept = Date.now() - polledAt > 5 * pollMillis;
    if (slept || current !== addresses) link.wake();
    addresses = current;
    polledAt = Date.now();
  }, pollMillis);
  timer.unref();
  return () => clearInterval(timer);
}
