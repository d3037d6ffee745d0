import { describe, expect, onTestFinished, test, vi } from "vitest";
import { approvalHash } from "../link/approval.ts";
import { Emitter } from "../link/emitter.ts";
import { linkProblem } from "../link/problems.ts";
import type { Decision, Methods, Pushes } from "../link/protocol.gen.ts";
import { maxStreamedBytes } from "./limits.ts";
import { OutputStream } from "./output-stream.ts";
import { type ServerLink, WorkspaceServer } from "./server.ts";
import { allowChanges, Fixture } from "./testing/fixture.ts";

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

/** Stands for the link and the host behind it. */
class Host {
  readonly server: WorkspaceServer;
  sent: { method: string; params: unknown }[] = [];
  awaited: string[] = [];
  up = false;
  private readonly openings = new Emitter();
  private readonly pushes = new Emitter<{ name: string; data: unknown }>();

  constructor(ws: Fixture) {
    const request = async (method: string, params: unknown) => {
      if (!this.up) throw linkProblem("dropped");
      this.sent.push({ method, params });
      return { calls: this.awaited, awaited: this.awaited.includes(Object(params).call) };
    };
    const link = {
      state: { kind: "connecting" },
      on: (push: string, listener: (data: unknown) => void) =>
        this.pushes.on(({ name, data }) => name === push && listener(data)),
      onOpen: this.openings.on,
      onState: () => () => {},
      keepAlert: () => () => {},
      request,
      deliver: async (method: string, params: unknown) => {
        if (!this.up) await new Promise<void>((opened) => this.openings.on(opened));
        return request(method, params);
      },
      notify: (method: string, params: unknown) => void request(method, params).catch(() => {}),
    };
    this.server = new WorkspaceServer(ws.workspace, link as unknown as ServerLink);
    onTestFinished(() => this.server.close());
    this.connect();
  }

  connect() {
    this.sent = [];
    this.up = true;
    this.openings.emit();
  }

  push<P extends keyof Pushes>(name: P, data: Pushes[P]) {
    this.pushes.emit({ name, data });
  }

  heard<M extends keyof Methods>(method: M) {
    return this.sent
      .filter((message) => message.method === method)
      .map(({ params }) => params as Methods[M]["params"]);
  }
}

/** A host with one call that waits for approval. */
async function waiting(name = "run_command", args: unknown = { command: "echo x >> m" }) {
  const ws = new Fixture();
  ws.user = () => undefined;
  const host = new Host(ws);
  const order = ws.order(name, args);
  host.awaited = [order.id];
  host.push("call", order);
  await eventually(() => expect(ws.asked).toHaveLength(1));
  const hash = ws.asked.map(({ call, approval }) => approvalHash(call, approval)).join();
  const decide = (change: Partial<Decision> = {}) => {
    host.push("call.decided", {
      conversation: "chat",
      call: order.id,
      hash,
      allow: true,
      device: "phone",
      ...change,
    });
    return ws.workspace.approvals.pending.value.length === 0;
  };
  return { ws, host, order, decide };
}

test("a result outlives a drop, and a repeated call does not run again", async () => {
  const ws = new Fixture({}, { rules: allowChanges });
  const host = new Host(ws);
  const order = ws.order("run_command", { command: "echo x >> m" });
  host.awaited = [order.id];
  host.push("call", order);
  host.up = false;
  host.push("call", order);
  await ws.run("true");
  host.connect();
  expect(host.sent.map(({ method }) => method)).toEqual(["workspace.offer", "call.result"]);
  expect(host.heard("call.result")).toMatchObject([{ call: order.id, status: "ok" }]);
  await ws.run("true");
  host.push("call", order);
  await ws.run("true");
  expect(ws.read("m")).toBe("x\n");
});

test("a new connection hears of a waiting approval, and cancels a call that nobody awaits", async () => {
  const { ws, host, order } = await waiting();
  host.connect();
  expect(host.heard("call.approval")).toEqual([{ call: order.id, approval: ws.asked[0]?.approval }]);
  host.awaited = [];
  host.connect();
  await eventually(() => expect(host.heard("call.result")).toMatchObject([{ status: "cancelled" }]));
  expect(host.heard("call.approval").at(-1)).toEqual({ call: order.id });
});

describe("a relayed answer", () => {
  test("counts only from the named device, for that conversation and what was shown, and once", async () => {
    const { ws, host, decide } = await waiting();
    expect(decide()).toBe(false);
    host.server.handOver("other", "phone");
    expect([decide(), decide({ conversation: "other" })]).toEqual([false, false]);
    host.server.handOver("chat", "phone");
    expect([decide({ device: "tablet" }), decide({ device: undefined }), decide({ hash: "0" })]).toEqual([
      false,
      false,
      false,
    ]);
    expect([decide(), decide()]).toEqual([true, true]);
    await eventually(() => expect(host.heard("call.result")).toHaveLength(1));
    expect(ws.read("m")).toBe("x\n");
  });

  test("stops counting once the hand-over is taken back or the device revoked", async () => {
    const { host, decide } = await waiting();
    host.server.handOver("chat", "phone");
    host.server.takeBack("chat");
    expect(decide()).toBe(false);
    host.server.shareWith(["phone", "tablet"]);
    host.push("handovers.void", { id: "phone" });
    expect(decide()).toBe(false);
    expect(host.heard("workspace.offer").at(-1)).toMatchObject({ handOvers: [], sharedWith: ["tablet"] });
    expect(decide({ device: "tablet", allow: false, reason: "Not now." })).toBe(true);
    await eventually(() => expect(host.heard("call.result")[0]?.output).toContain("Not now."));
  });

  test("never reaches outside the workspace", async () => {
    const { host, decide } = await waiting("write_file", { path: "../outside", content: "x" });
    host.server.handOver("chat", "phone");
    expect(decide()).toBe(false);
    expect(host.heard("call.approval")[0]?.approval).toMatchObject({ reason: "outside", diff: undefined });
  });
});

test("a new connection hears that an approval was answered meanwhile", async () => {
  const { ws, host, order } = await waiting("run_command", { command: "sleep 60" });
  host.up = false;
  ws.workspace.approvals.answer(order.id, { choice: "once" });
  host.connect();
  expect(host.heard("call.approval")).toEqual([{ call: order.id }]);
  await host.server.close();
  expect(host.sent.slice(-2)).toMatchObject([
    { params: { status: "cancelled" } },
    { method: "workspace.withdraw" },
  ]);
});

test.each([
  [true, "ok"],
  [false, "cancelled"],
])(
  "a call that is allowed while the host is away waits for it (still awaited: %s)",
  async (awaited, status) => {
    const { ws, host, order } = await waiting();
    host.up = false;
    ws.workspace.approvals.answer(order.id, { choice: "once" });
    await new Promise((resolve) => setTimeout(resolve, 200));
    expect(await ws.workspace.isListed("m")).toBe(false);
    if (!awaited) host.awaited = [];
    host.connect();
    await eventually(() => expect(host.heard("call.result")).toMatchObject([{ status }]));
    expect(await ws.workspace.isListed("m")).toBe(awaited);
  },
);

test("closing leaves a call that still asks to the next client", async () => {
  const { ws, host } = await waiting();
  await host.server.close();
  expect(host.sent.map(({ method }) => method)).toEqual([
    "workspace.offer",
    "call.approval",
    "workspace.withdraw",
  ]);
  expect(ws.workspace.approvals.pending.value).toEqual([]);
});

test("only a device that the whole workspace is shared with may browse it", async () => {
  const host = new Host(new Fixture({ f: "text" }));
  host.server.handOver("chat", "phone");
  host.server.shareWith(["gateway"]);
  host.push("browse", { id: 1, device: "phone", path: "f" });
  host.push("browse", { id: 2, device: "gateway", path: "f" });
  const expected = [
    { id: 1, refusal: { code: "not_shared" } },
    { id: 2, text: "text" },
  ];
  await eventually(() => expect(host.heard("browse.result")).toMatchObject(expected));
});

test("only a device that the user named may review or restore files", async () => {
  const ws = new Fixture({ f: "a" }, { rules: allowChanges });
  const host = new Host(ws);
  await ws.edit("f", "a", "b");
  host.server.handOver("chat", "phone");
  const order = { conversation: "chat", turns: [2], action: "review" as const };
  host.push("changes", { ...order, id: 1, device: "stranger" });
  host.push("changes", { ...order, id: 2, device: "phone", conversation: "other" });
  host.push("changes", { ...order, id: 3, device: "phone" });
  const refusal = { code: "undo_not_handed_over" };
  const expected = [
    { id: 1, refusal },
    { id: 2, refusal },
    { id: 3, changes: { files: [{ path: "f" }] } },
  ];
  await eventually(() => expect(host.heard("changes.result")).toMatchObject(expected));
});

test("the host is told of an undo and of a redo", async () => {
  const ws = new Fixture({ f: "a" }, { rules: allowChanges });
  const host = new Host(ws);
  await ws.edit("f", "a", "b");
  for (const action of ["undo", "redo"] as const) {
    const request = { conversation: "chat", turns: [2], action };
    await host.server.changes({ ...request, confirm: (await host.server.changes(request)).hash });
  }
  const report = { conversation: "chat", turn: 2, restored: ["f"], kept: [] };
  expect(host.heard("undo")).toEqual([report, { ...report, redo: true }]);
});

test("streamed output starts at once, and is throttled and bounded", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const pieces: string[] = [];
  const stream = new OutputStream((text) => pieces.push(text));
  for (const text of ["a\n", "b\n", "c\n"]) stream.write(text);
  expect(pieces).toEqual(["a\n"]);
  vi.runAllTimers();
  expect(pieces).toEqual(["a\n", "b\nc\n"]);
  for (let i = 0; i < 1000; i++) {
    stream.write("x".repeat(65_536));
    vi.advanceTimersByTime(50);
  }
  expect(pieces.join("").length).toBeLessThan(1.05 * maxStreamedBytes);
  expect(pieces.at(-1)).toContain("The end will show with the result");
});

test("the host is told which results hold a secret, and gets no diff of one for approval", async () => {
  const ws = new Fixture({ ".env": "KEY=hunter2\n", "a.txt": "plain\n" });
  ws.user = () => ({ choice: "once" });
  const host = new Host(ws);
  const orders = [
    ws.order("read_file", { path: "a.txt" }),
    ws.order("read_file", { path: "./.env" }),
    ws.order("edit_file", { path: ".env", old_string: "KEY=other", new_string: "x" }),
    ws.order("edit_file", { path: ".env", old_string: "KEY", new_string: "TOKEN" }),
  ];
  for (const [index, order] of orders.entries()) {
    host.awaited = [order.id];
    host.push("call", order);
    await eventually(() => expect(host.heard("call.result")).toHaveLength(index + 1));
  }
  expect(host.heard("call.result").map(({ status, secret }) => [status, secret])).toEqual([
    ["ok", undefined],
    ["ok", true],
    ["error", true],
    ["ok", true],
  ]);
  expect(ws.asked.at(-1)?.approval.diff).toContain("hunter2");
  expect(JSON.stringify(host.heard("call.approval"))).toMatch(/^(?!.*hunter2).*"secret":true/);
});
