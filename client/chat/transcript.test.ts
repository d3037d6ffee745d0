import fc from "fast-check";
import { expect, test } from "vitest";
import type { Assistant, Live, LogEvent, Stream } from "../link/protocol.gen.ts";
import type { ChatUpdate } from "./port.ts";
import { Transcript } from "./transcript.ts";
import { View } from "./view.ts";

type Payload = LogEvent extends infer E ? (E extends unknown ? Omit<E, "seq" | "at"> : never) : never;

/** A transcript, and a screen that knows it only through JSON. */
function setUp() {
  const view = new View();
  const screen = new View();
  const updates: ChatUpdate[] = [];
  const transcript = new Transcript(view, (update) => {
    view.apply(update);
    screen.apply(JSON.parse(JSON.stringify(update)));
    updates.push(update);
  });
  let seq = 0;
  const log = (payload: Payload) => transcript.add({ ...payload, seq: ++seq, at: 0 });
  log({ type: "start", model: "small", system: "" });
  return {
    transcript,
    screen,
    updates,
    log,
    say: (text: string) => log({ type: "user", id: text, device: "d", text }),
    answer: (text: string, more: Partial<Assistant> = {}) => {
      const usage = { promptTokens: 90, outputTokens: 10, outputMillis: 500, window: 1000 };
      log({ type: "assistant", model: "small", text, saw: seq, usage, ...more });
    },
    live: (streams: Stream[], calls: Live["calls"] = []) =>
      transcript.setLive({ phase: "writing", streams, calls, mayAct: true, workspaceOnline: true }),
    outline: () => screen.items.map((item) => ("text" in item ? item.text : item.kind)),
  };
}

test("streamed text reaches a screen once, in pieces, through any reconnects", () => {
  const steps = fc.array(fc.record({ text: fc.string({ minLength: 1 }), missed: fc.boolean() }), {
    minLength: 1,
  });
  const property = fc.property(steps, (pieces) => {
    const { transcript, updates, say, live, outline } = setUp();
    say("go");
    let whole = "";
    let id = 1;
    live([{ id, kind: "text", text: "" }]);
    for (const { text, missed } of pieces) {
      whole += text;
      if (missed) live([{ id: ++id, kind: "text", text: whole }]);
      else transcript.addDelta(id, text);
    }
    expect(outline()).toEqual(["go", whole]);
    expect(updates.map((update) => (update.type === "append" ? update.text : "")).join("")).toBe(whole);
  });
  fc.assert(property, { seed: 1 });
});

test("the finished message replaces the streamed one, and fills the meter", () => {
  const { transcript, screen, say, answer, live } = setUp();
  say("go");
  live([{ id: 1, kind: "text", text: "Hel" }]);
  const key = screen.items[1]?.key;
  answer("Hello");
  live([]);
  expect(screen.items.slice(1)).toMatchObject([
    { key, text: "Hello", streaming: false, model: "small", tokensPerSecond: 20 },
  ]);
  expect(transcript.window).toEqual({ used: 100, size: 1000 });
});

test("what was streamed before a retry of the model server is dropped", () => {
  const { say, live, outline } = setUp();
  say("go");
  live([{ id: 1, kind: "text", text: "First try" }]);
  live([]);
  expect(outline()).toEqual(["go"]);
  live([{ id: 2, kind: "text", text: "Second" }]);
  expect(outline()).toEqual(["go", "Second"]);
});

test("a steering message follows the step that did not see it", () => {
  const { say, answer, live, outline } = setUp();
  say("go");
  say("steer");
  live([{ id: 1, kind: "text", text: "Reading" }]);
  answer("Reading", { saw: 2, calls: [{ id: "c", name: "read_file", args: {} }] });
  answer("Steered");
  expect(outline()).toEqual(["go", "Reading", "tool", "steer", "Steered"]);
});

test("a rewind withdraws everything but changes of model", () => {
  const { transcript, log, say, answer, outline } = setUp();
  say("go");
  answer("Wrong");
  log({ type: "turn_end", reason: "answered" });
  log({ type: "model_change", model: "large" });
  log({ type: "rewind", from: 3 });
  answer("Right");
  expect(outline()).toEqual(["go", "model", "Right"]);
  expect(transcript.model).toBe("large");
});

test("a call runs, ends, and its files are listed with the turn until undone", () => {
  const { transcript, screen, log, say, answer, live } = setUp();
  say("go");
  answer("", { calls: ["c1", "c2"].map((id) => ({ id, name: "run_command", args: {} })) });
  live([{ id: 1, kind: "output", call: "c1", text: "one " }], [{ id: "c1" }]);
  transcript.addDelta(1, "two");
  expect(screen.items.slice(1)).toMatchObject([
    { status: "running", output: "one two" },
    { status: "queued" },
  ]);

  log({ type: "tool_result", call: "c1", status: "ok", output: "", changes: [{ path: "a", diff: "1" }] });
  log({
    type: "tool_result",
    call: "c2",
    status: "ok",
    output: "",
    changes: [{ path: "a", diff: "2" }, { path: "b" }],
  });
  log({ type: "turn_end", reason: "answered" });
  log({ type: "undo", turn: 2, restored: ["a"] });
  expect(screen.items.at(-2)).toMatchObject({
    turn: 2,
    files: [
      { path: "a", diffs: ["1", "2"], undone: true },
      { path: "b", undone: false },
    ],
  });
});
