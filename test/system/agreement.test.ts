// Three devices act at random in one conversation, through faults. SEED=n repeats a run, and RUNS=n makes more.

import { setTimeout as sleep } from "node:timers/promises";
import type { Chat } from "@myai-relay/client/chat/chat.ts";
import { Feed } from "@myai-relay/client/link/feed.ts";
import type { Mode } from "@myai-relay/client/link/protocol.gen.ts";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask, pairPhone, show } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const firstSeed = Number(process.env.SEED ?? 1);
const seeds = Array.from({ length: Number(process.env.RUNS ?? 3) }, (_, index) => firstSeed + index);
const weights = {
  send: 8,
  allow: 6,
  ask: 2,
  auto: 4,
  plan: 2,
  approvePlan: 2,
  edit: 2,
  stop: 2,
  handOver: 2,
  takeBack: 1,
  reload: 2,
  cut: 2,
  mend: 6,
  restartHost: 1,
};
type Kind = keyof typeof weights;
const move = fc.record({
  kind: fc.constantFrom(
    ...Object.entries(weights).flatMap(([kind, weight]) => Array<Kind>(weight).fill(kind as Kind)),
  ),
  device: fc.constantFrom(0, 1, 2),
  pauseMillis: fc.constantFrom(0, 0, 10, 40),
});

/** The model answers each message by writing a new file. */
async function startWorld() {
  const model = await startModel();
  model.otherwise = ({ messages }) =>
    messages.at(-1)?.role === "tool"
      ? { text: "Done." }
      : call("write_file", { path: `${model.requests.length}.txt`, content: "x" });
  model.steps.push("Hello.");
  let host = await startHost({ model });
  const laptop = await startLaptop(await host.pair());
  const phones = [await pairPhone(host), await pairPhone(host)] as const;
  const [shared, other] = [[phones[0].id], phones[1].id];
  laptop.server.shareWith(shared);
  await ask(laptop.chat, "Begin");
  const { conversation } = laptop.chat.state;
  for (const { chat } of phones) await show(chat, conversation);

  const sent = ["Begin"];
  const allowed = new Set<string>();
  const breaches: string[] = [];
  let chosenAtLaptop: Mode = "ask";
  /** Judges each call that ran by the modes that the laptop showed meanwhile. */
  const watchCalls = () => {
    const { workspace, chat } = laptop;
    const run = workspace.run.bind(workspace);
    workspace.run = async (order, options) => {
      const shown = new Set([chat.state.mode]);
      const stopWatching = chat.subscribe(() => shown.add(chat.state.mode));
      const outcome = await run(order, options);
      stopWatching();
      const permitted = shown.has("auto") || (shown.has("ask") && allowed.has(order.id));
      if (outcome.status === "ok" && !permitted) breaches.push(`${order.id} ran in ${[...shown]}`);
      return outcome;
    };
    chat.subscribe(
      () => chat.state.mode === "auto" && chosenAtLaptop !== "auto" && breaches.push("auto came by itself"),
    );
  };
  watchCalls();

  const devices = [laptop, ...phones] as const;
  const play = async (kind: Kind, index: 0 | 1 | 2) => {
    const { chat, link } = devices[index];
    const send = (replaces?: number) => {
      sent.push(`Message ${sent.length}`);
      return chat.dispatch({ type: "send", text: sent.at(-1) as string, replaces });
    };
    const setMode = (mode: Mode) => {
      if (index === 0) chosenAtLaptop = mode;
      void chat.dispatch({ type: "setMode", mode });
    };
    const moves: Record<Kind, () => unknown> = {
      send,
      edit: async () => {
        await send(chat.items.findLast((item) => item.kind === "user")?.seq);
        // The edit of a turn that changed files first offers to restore them.
        await chat.dispatch({ type: "confirmRestore", files: false, overwrite: false, conversation: true });
      },
      allow: () => {
        for (const { call, hash } of chat.state.approvals) {
          allowed.add(call);
          void chat.dispatch({ type: "decide", call, hash, choice: "once" });
        }
      },
      ask: () => setMode("ask"),
      auto: () => setMode("auto"),
      plan: () => setMode("plan"),
      approvePlan: () => chat.dispatch({ type: "approvePlan" }),
      stop: () => void chat.dispatch({ type: "stop" }),
      handOver: () => laptop.server.handOver(conversation, other),
      takeBack: () => laptop.server.takeBack(conversation),
      reload: async () => {
        if (index !== 0) return Object.assign(devices[index], { chat: devices[index].reload(chat) });
        return laptop.reload(shared).then(watchCalls);
      },
      cut: () => link.disconnect(),
      mend: () => link.state.kind === "disconnected" && link.start(),
      restartHost: async () => {
        host = await host.restart({}, "SIGKILL");
        for (const device of devices) device.link.wake();
      },
    };
    await moves[kind]();
  };
  return { host: () => host, devices, conversation, play, sent, breaches };
}

/** The host withholds the text of turns that an edit withdrew, so a later reader has only their files' names. */
function screenOf({ items, state: { mode, phase, loading } }: Chat) {
  const comparable = items.map((item) =>
    item.kind === "end" && item.withdrawn ? item.files.map(({ path }) => path) : item,
  );
  return { items: comparable, mode, phase, loading };
}

test.each(seeds)(
  "every screen ends as the log has it, and nothing ran against the mode: seed %i",
  async (seed) => {
    const { host, devices, conversation, play, sent, breaches } = await startWorld();
    for (const { kind, device, pauseMillis } of fc.sample(move, { seed, numRuns: 60, unbiased: true })) {
      await play(kind, device);
      await sleep(pauseMillis);
    }
    for (const index of [0, 1, 2] as const) await play("mend", index);
    const witness = await pairPhone(host());
    await show(witness.chat, conversation);
    const atRest = ({ state }: Chat) =>
      state.link.state === "connected" && state.phase === "idle" && state.waiting.every(({ error }) => error);
    await eventually(async () => {
      await play("allow", 0);
      const screens = devices.map(({ chat }) => ({ ...screenOf(chat), atRest: atRest(chat) }));
      expect(screens).toEqual(devices.map(() => ({ ...screenOf(witness.chat), atRest: true })));
      return true;
    }).toBe(true);
    expect(breaches).toEqual([]);

    // Each message is in the log once, or on the screen that sent it with the reason why not.
    const log = new Feed((await pairPhone(host())).link, conversation, {
      update() {},
      delta() {},
      deleted() {},
    });
    await eventually(() => log.live).toBeDefined();
    // A message that has just left a screen reaches this feed a moment later.
    await eventually(() => {
      const messages = [
        ...log.events.flatMap((event) => (event.type === "user" ? [event] : [])),
        ...devices.flatMap(({ chat }) => chat.state.waiting),
      ].filter(({ id }) => !id.startsWith("approval-"));
      const withheld = messages.filter(({ text }) => text === "").length;
      const missing = sent.filter((text) => !messages.some((message) => message.text === text));
      expect([messages.length, missing.length]).toEqual([sent.length, withheld]);
      return true;
    }).toBe(true);
  },
);
