import { fromBase64Url, toBase64Url } from "./bytes.ts";
import { Connection, type Delta, type Params, type Result } from "./connection.ts";
import { Credentials, type Pairing, type Slot } from "./credentials.ts";
import { dial, including, orderRoutes } from "./dial.ts";
import { Emitter, pause, type Unsubscribe } from "./emitter.ts";
import { Heartbeat } from "./heartbeat.ts";
import { type Invite, parseInvite } from "./invite.ts";
import type { Platform } from "./platform.ts";
import { hasCode, linkProblem, type Problem, problemOf } from "./problems.ts";
import { type Methods, maxNameBytes, type Pushes, type Route, type Welcome } from "./protocol.gen.ts";
import { LookUpPace, lookUpRoutes } from "./rendezvous.ts";

export type LinkState =
  | { kind: "unpaired" }
  | { kind: "connecting" }
  | { kind: "connected"; route: Route; welcome: Welcome }
  | { kind: "reconnecting" }
  /** Several rounds of dialling have failed. The link keeps trying. */
  | { kind: "offline"; problem: Problem }
  /** By the user's choice, or after a drop with autoReconnect off. */
  | { kind: "disconnected"; problem?: Problem }
  /** The host no longer admits this device. Only a new connection string helps. */
  | { kind: "refused"; problem: Problem };

export interface LinkSettings {
  heartbeatMillis: number;
  requestTimeoutMillis: number;
  autoReconnect: boolean;
}

export interface LinkOptions {
  platform: Platform;
  /** Holds the device's secret key. */
  credentials: Slot;
  deviceName: string;
}

interface Greeted {
  connection: Connection;
  welcome: Welcome;
  pairing: Pairing;
}

const helloMillis = 2000;
const roundsBeforeOffline = 3;
const firstRetryMillis = 200;
const maxRetryMillis = 10_000;
const pairingAttempts = 3;

/** A device's lasting tie to its host: it pairs, dials, notices faults and dials again. */
export class Link {
  state: LinkState = { kind: "connecting" };
  /** May be changed at any time. */
  settings: LinkSettings = { heartbeatMillis: 10_000, requestTimeoutMillis: 15_000, autoReconnect: true };
  readonly platform: Platform;

  private readonly states = new Emitter<LinkState>();
  private readonly openings = new Emitter();
  private readonly forgettings = new Emitter();
  private readonly deltas = new Emitter<Delta>();
  private readonly pushes = new Emitter<{ name: string; data: unknown }>();
  private readonly credentials: Credentials;
  private readonly deviceName: string;

  /** Ends the loop that keeps the link up. */
  private keeping = new AbortController();
  /** Ends that loop's wait before its next round. */
  private resting = new AbortController();
  private current?: Greeted & { heartbeat: Heartbeat };
  private alertHolds = 0;
  private suspectUrl?: string;
  private readonly lookUpPace = new LookUpPace();

  readonly onState = this.states.on;
  /** Fires for each new connection, before its state is announced: what a listener sends at once goes first. */
  readonly onOpen = this.openings.on;
  /** The user has unpaired this device. */
  readonly onForget = this.forgettings.on;
  readonly onDelta = this.deltas.on;

  constructor({ platform, credentials, deviceName }: LinkOptions) {
    this.platform = platform;
    this.credentials = new Credentials(credentials);
    // A UTF-16 unit takes three bytes at most, and the hello has to stay small.
    const fits = new TextEncoder().encode(deviceName).length <= maxNameBytes;
    this.deviceName = fits ? deviceName : deviceName.slice(0, maxNameBytes / 3);
    this.on("routes", ({ routes, routesAt }) => {
      if (!this.current) return;
      const { pairing, connection } = this.current;
      void this.remember(
        Object.assign(pairing, { routes: including(routes, [connection.channel.route]), routesAt }),
      );
    });
    this.on("revoked", () => this.halt({ kind: "refused", problem: linkProblem("revoked").problem }));
  }

  on<P extends keyof Pushes>(push: P, listener: (data: Pushes[P]) => void): Unsubscribe {
    return this.pushes.on(({ name, data }) => name === push && listener(data as Pushes[P]));
  }

  /** Connects with the stored pairing. It resolves once that is read; `onState` tells the rest. */
  async start(): Promise<void> {
    const signal = this.halt({ kind: "connecting" });
    this.suspectUrl = undefined;
    const pairing = await this.credentials.load();
    if (signal.aborted) return;
    if (pairing) void this.keepUp(pairing, signal);
    else this.setState({ kind: "unpaired" });
  }

  /** Pairs by a connection string and connects. If it throws, the earlier pairing and connection stand. */
  async pair(connectionString: string): Promise<void> {
    const greeted = await this.present(parseInvite(connectionString));
    await this.credentials.save(greeted.pairing);
    void this.keepUp(greeted.pairing, this.halt({ kind: "connecting" }), greeted);
  }

  disconnect(): void {
    if (this.state.kind !== "unpaired") this.halt({ kind: "disconnected" });
  }

  async forget(): Promise<void> {
    this.halt({ kind: "unpaired" });
    this.forgettings.emit();
    await this.credentials.save(undefined);
  }

  /** Checks a link that seems up, and retries at once one that is down. */
  wake(): void {
    this.current?.heartbeat.probe();
    this.lookUpPace.hurry();
    this.resting.abort();
  }

  /** Quickens the heartbeat until the returned function is called. */
  keepAlert(): Unsubscribe {
    let held = true;
    this.alertHolds++;
    this.current?.heartbeat.reschedule();
    return () => {
      if (held) this.alertHolds--;
      held = false;
    };
  }

  /** Asks once. It fails with `dropped` when the link is or goes down, and with `timeout`. */
  request<M extends keyof Methods>(method: M, params: Params<M>): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      if (!this.current) throw linkProblem("dropped");
      const timer = setTimeout(() => reject(linkProblem("timeout")), this.settings.requestTimeoutMillis);
      this.current.connection
        .request(method, params)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  }

  /** Asks on one connection after another until the host answers, so the request must be harmless to repeat. */
  deliver<M extends keyof Methods>(method: M, params: Params<M>, signal?: AbortSignal): Promise<Result<M>> {
    return this.persist((connection) => connection.request(method, params), signal);
  }

  /** Runs `job` once connected, and again on the next connection whenever it fails with `dropped`. */
  async persist<T>(job: (connection: Connection) => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (;;) {
      signal?.throwIfAborted();
      const connection = this.current?.connection;
      if (!connection || connection.isClosed) {
        await this.stateChange(signal);
        continue;
      }
      const release = this.keepAlert();
      try {
        return await job(connection);
      } catch (error) {
        if (!hasCode(error, "dropped")) throw error;
      } finally {
        release();
      }
    }
  }

  /** Sends without asking for a reply. It is lost if the link is down. */
  notify<M extends keyof Methods>(method: M, params: Params<M>): void {
    this.current?.connection.notify(method, params);
  }

  private stateChange(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        stopListening();
        signal?.removeEventListener("abort", finish);
        resolve();
      };
      const stopListening = this.onState(finish);
      signal?.addEventListener("abort", finish);
    });
  }

  private setState(state: LinkState): void {
    this.state = state;
    this.states.emit(state);
  }

  /** Ends all activity, and returns the signal of whatever comes next. */
  private halt(state: LinkState): AbortSignal {
    this.keeping.abort();
    this.resting.abort();
    this.current?.connection.close();
    this.current = undefined;
    const next = new AbortController();
    this.keeping = next;
    this.setState(state);
    return next.signal;
  }

  /** A device that the host already knows keeps its key, and so its conversations. */
  private async present(invite: Invite): Promise<Greeted> {
    const hostKey = toBase64Url(invite.hostKey);
    const stored = await this.credentials.load();
    const known = stored?.hostKey === hostKey ? stored : undefined;
    const invitedKey = await this.credentials.keyFor(invite);
    let secretKey = known?.secretKey ?? invitedKey;
    // A string that is presented again may be older than the addresses learnt since.
    const routes = including(invite.routes, known?.routes ?? []);
    for (let attempt = 1; ; attempt++) {
      try {
        const pairing = { hostKey, secretKey, routes, routesAt: 0 };
        return await this.greet(pairing, new AbortController().signal, toBase64Url(invite.secret));
      } catch (error) {
        if (hasCode(error, "revoked") && secretKey !== invitedKey) secretKey = invitedKey;
        else if (!hasCode(error, "dropped")) throw error;
        else if (attempt >= pairingAttempts) throw linkProblem("unreachable");
      }
    }
  }

  private async greet(pairing: Pairing, signal: AbortSignal, invitation?: string): Promise<Greeted> {
    const keys = { secretKey: fromBase64Url(pairing.secretKey), hostKey: fromBase64Url(pairing.hostKey) };
    const channel = await dial(this.platform, orderRoutes(pairing.routes, this.suspectUrl), keys, signal);
    // Should this connection fail, the next round tries the other routes first.
    this.suspectUrl = channel.route.url;
    const connection = new Connection(channel, {
      push: (name, data) => this.pushes.emit({ name, data }),
      delta: (delta) => this.deltas.emit(delta),
    });
    const timer = setTimeout(() => connection.close(), helloMillis + 4 * channel.roundTripMillis);
    try {
      const askedAt = performance.now();
      const welcome = await connection.request("hello", { name: this.deviceName, invitation });
      channel.roundTripMillis = Math.min(channel.roundTripMillis, performance.now() - askedAt);
      signal.throwIfAborted();
      const { routesAt, rendezvous } = welcome;
      // An address that works is kept even if the host, whose probe may be late or failing, does not list it.
      const routes = including(welcome.routes, [channel.route]);
      return { connection, welcome, pairing: { ...pairing, routes, routesAt, rendezvous } };
    } catch (error) {
      connection.close();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private async keepUp(stored: Pairing, signal: AbortSignal, first?: Greeted): Promise<void> {
    let pairing = stored;
    let greeted = first;
    for (let failedRounds = 0; !signal.aborted; greeted = undefined) {
      try {
        greeted ??= await this.greet(pairing, signal);
        pairing = greeted.pairing;
        const openedAt = performance.now();
        await this.use(greeted);
        if (signal.aborted) return;
        if (!this.settings.autoReconnect) throw linkProblem("dropped");
        this.setState({ kind: "reconnecting" });
        failedRounds = 0;
        // A connection that fails at once must not make this loop spin.
        await pause(openedAt + firstRetryMillis - performance.now(), signal);
      } catch (error) {
        if (signal.aborted || !this.noteFailure(problemOf(error), ++failedRounds)) return;
        const moved = await this.lookUp(pairing, signal);
        if (moved) pairing = moved;
        else await this.rest(failedRounds, signal);
      }
    }
  }

  /** Resolves when the connection has closed. */
  private async use(greeted: Greeted): Promise<void> {
    const { connection, welcome, pairing } = greeted;
    const heartbeat = new Heartbeat(
      connection,
      () => this.settings.heartbeatMillis,
      () => this.alertHolds > 0,
    );
    const current = { ...greeted, heartbeat };
    this.current = current;
    this.lookUpPace.hostFound();
    this.openings.emit();
    this.setState({ kind: "connected", route: connection.channel.route, welcome });
    void this.remember(pairing);
    await connection.closed;
    if (this.current === current) this.current = undefined;
  }

  /** Shows a failure, and says whether to try again. */
  private noteFailure(problem: Problem, failedRounds: number): boolean {
    const refused = problem.code === "revoked" || problem.code === "not_paired";
    if (refused) this.halt({ kind: "refused", problem });
    else if (!this.settings.autoReconnect) this.halt({ kind: "disconnected", problem });
    else if (failedRounds >= roundsBeforeOffline) this.setState({ kind: "offline", problem });
    return !refused && this.settings.autoReconnect;
  }

  private async rest(failedRounds: number, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    this.resting = new AbortController();
    const ceiling = Math.min(maxRetryMillis, firstRetryMillis * 2 ** (failedRounds - 1));
    await pause(ceiling * (0.5 + Math.random() / 2), this.resting.signal);
  }

  /** Asks the rendezvous where the host has gone. */
  private async lookUp(pairing: Pairing, signal: AbortSignal): Promise<Pairing | undefined> {
    if (!pairing.rendezvous || !this.lookUpPace.takeTurn()) return undefined;
    const { rendezvous, secretKey, hostKey, routesAt } = pairing;
    const record = await lookUpRoutes(
      rendezvous,
      this.platform.x25519(fromBase64Url(secretKey), fromBase64Url(hostKey)),
      routesAt,
      signal,
      this.lookUpPace.watching(this.platform.fetch),
    );
    return record && { ...pairing, routes: record.routes, routesAt: record.at };
  }

  /** Stores new routes, unless another window has meanwhile forgotten or replaced the pairing. */
  private async remember(pairing: Pairing): Promise<void> {
    try {
      const stored = await this.credentials.load();
      const outdated =
        stored?.secretKey === pairing.secretKey && JSON.stringify(stored) !== JSON.stringify(pairing);
      if (outdated) await this.credentials.save(pairing);
    } catch {
      // The routes are a cache, which the next welcome brings again.
    }
  }
}
