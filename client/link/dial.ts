import { Channel, type Keys } from "./channel.ts";
import { isLoopback, type Platform } from "./platform.ts";
import { hasCode, linkProblem, type ProblemError } from "./problems.ts";
import type { Route, RouteKind } from "./protocol.gen.ts";

/** How long the routes before it have to themselves. A failure starts the next route at once. */
const headStartMillis: Record<RouteKind, number> = { direct: 100, tunnel: 150, revealing: 1000 };
const preference: Record<RouteKind, number> = { direct: 0, tunnel: 1, revealing: 3 };
const suspectPreference = 2;

/** The order of dialling. `suspect` is the address that just failed. */
export function orderRoutes(routes: Route[], suspect?: string): Route[] {
  const rank = ({ url, kind }: Route) => Math.max(preference[kind], url === suspect ? suspectPreference : 0);
  return [...routes].sort((a, b) => rank(a) - rank(b));
}

/** The routes, followed by those of `others` that they lack. */
export function including(routes: Route[], others: Route[]): Route[] {
  return [...routes, ...others.filter((other) => !routes.some(({ url }) => url === other.url))];
}

/** Races the routes, staggered in their order, and keeps the first to complete the handshake. */
export function dial(platform: Platform, routes: Route[], keys: Keys, signal: AbortSignal): Promise<Channel> {
  return new Promise((resolve, reject) => {
    const waiting = routes.filter((route) => platform.canDial(route));
    const racing = new Set<Channel>();
    let bestError = linkProblem("unreachable");
    let timer: ReturnType<typeof setTimeout> | undefined;

    const finish = (winner?: Channel) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      waiting.length = 0;
      if (winner) resolve(winner);
      else reject(bestError);
      for (const channel of racing) if (channel !== winner) channel.close();
      racing.clear();
    };
    const giveUp = () => finish();

    const lose = (channel: Channel, error: ProblemError) => {
      if (!racing.delete(channel)) return;
      // Away from the host, loopback is this machine, and what answers there says nothing about the host.
      const telling = routes.length === 1 || !isLoopback(channel.route.url);
      if (telling && !hasCode(error, "unreachable")) bestError = error;
      startNext();
    };

    const startNext = () => {
      clearTimeout(timer);
      const route = waiting.shift();
      if (!route) return racing.size === 0 ? giveUp() : undefined;
      const channel = new Channel(platform, route, keys);
      racing.add(channel);
      channel.opened.then(
        () => racing.has(channel) && finish(channel),
        (error: ProblemError) => lose(channel, error),
      );
      if (waiting[0]) timer = setTimeout(startNext, headStartMillis[waiting[0].kind]);
    };

    if (signal.aborted) return giveUp();
    signal.addEventListener("abort", giveUp);
    startNext();
  });
}
