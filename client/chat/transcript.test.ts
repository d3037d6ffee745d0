import fc from "fast-check";
import { expect, test } from "vitest";
import type { Assistant, Live, LogEvent, Stream } from "../link/protocol.gen.ts";
import type { ChatUpdate } from "./port.ts";
import { Transcript } from "./transcript.ts";
import { View } from "./view.ts";
import { wordsFor } from "./words/words.ts";

type Payload = LogEvent extends infer E ? (E extends unknown ? Omit<E, "seq" | "at"> : never) : never;

/** A transcript, and a screen that knows it only through JSON. */
function setUp(words = wordsFor("en")) {
  const view = new View();
  const screen = new View();
  const updates: ChatUpdate[] = [];
  const transcript = new Transcript(
    view,
    (update) => {
      view.apply(update);
      screen.apply(JSON.parse(JSON.stringify(update)));
      updates.push(update);
    },
    words,
  );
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

test("an answer that the host follows with the check is a finished one, unlike a step with the model's call", () => {
  const { screen, say, answer } = setUp();
  say("go");
  answer("I will test", { calls: [{ id: "a", name: "run_command", args: {} }] });
  answer("Fixed", { calls: [{ id: "b", name: "run_command", args: {}, check: true }] });
  const answers = screen.items.filter((item) => item.kind === "answer");
  expect(answers.map(({ model }) => model)).toEqual([undefined, "small"]);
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

test("an answered question is shown in the user's language, and other output as it is", () => {
  const { screen, log, say, answer } = setUp(wordsFor("fr"));
  say("go");
  const calls = [
    { id: "a", name: "ask_user", args: { questions: [] } },
    { id: "b", name: "run_command", args: { command: "quiz" } },
  ];
  answer("", { calls });
  for (const { id } of calls)
    log({ type: "tool_result", call: id, status: "ok", output: "Base\nAnswer: SQLite" });
  expect(screen.items.flatMap((item) => (item.kind === "tool" ? item.output : []))).toEqual([
    "Base\nRéponse\u00a0: SQLite",
    "Base\nAnswer: SQLite",
  ]);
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

test("an agent's stream, calls and changes belong to its task, and its files to the turn", () => {
  const { screen, log, say, answer, live } = setUp();
  say("go");
  answer("", { calls: [{ id: "task", name: "task", args: {} }] });
  const inner = (payload: Payload) =>
    log({ type: "subagent", task: "task", event: { ...payload, seq: 1, at: 0 } });
  inner({ type: "user", id: "", device: "", text: "the task's prompt" });
  live([{ id: 1, kind: "text", text: "Edit" }]);
  expect(screen.items.at(-1)).toMatchObject({ text: "Edit", task: "task" });

  const usage = { promptTokens: 5, outputTokens: 5, outputMillis: 1, window: 50 };
  const calls = [{ id: "edit", name: "edit_file", args: {} }];
  inner({ type: "assistant", model: "large", text: "Editing", saw: 1, usage, calls });
  inner({ type: "tool_result", call: "edit", status: "ok", output: "", changes: [{ path: "a" }] });
  inner({ type: "turn_end", reason: "answered" });
  log({ type: "tool_result", call: "task", status: "ok", output: "Edited" });
  answer("Done");
  log({ type: "turn_end", reason: "answered" });
  expect(screen.items.map((item) => ("task" in item ? `task ${item.kind}` : item.kind))).toEqual([
    "user",
    "tool",
    "task answer",
    "task tool",
    "answer",
    "end",
  ]);
  expect(screen.items.at(-1)).toMatchObject({ turn: 2, files: [{ path: "a" }] });
});

test("a side's stream survives a reconnect, and a withdrawn retry brings its first argument back", () => {
  const { transcript, screen, log, say, live } = setUp();
  const side = { question: 2, side: "for", model: "small" } as const;
  log({ type: "user", id: "q", device: "d", text: "A or B?", debate: true });
  log({ type: "debating", ...side });
  live([{ id: 1, kind: "text", text: "A" }]);
  live([{ id: 2, kind: "text", text: "A is" }]);
  transcript.addDelta(2, " good");
  expect(screen.items).toMatchObject([{ kind: "user" }, { for: { text: "A is good", writing: true } }]);
  log({ type: "argument", ...side, text: "A is good", cut: "stopped" });
  log({ type: "turn_end", reason: "stopped" });

  say("later");
  log({ type: "turn_end", reason: "stopped" });
  log({ type: "debating", ...side });
  log({ type: "argument", ...side, text: "A is best" });
  log({ type: "turn_end", reason: "answered" });
  expect(screen.items[1]).toMatchObject({ for: { text: "A is best" } });
  log({ type: "rewind", from: 6 });
  expect(screen.items).toMatchObject([{ kind: "user" }, { running: false, for: { text: "A is good" } }]);
});

test("an event of an unknown type is shown as such, and the conversation goes on", () => {
  const { log, say, answer, outline } = setUp();
  say("go");
  log({ type: "of_the_future" } as unknown as Payload);
  answer("Done.");
  expect(outline()).toEqual(["go", expect.stringContaining("unknown type (of_the_future)"), "Done."]);
});
