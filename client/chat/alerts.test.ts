import { expect, test } from "vitest";
import type { Conversation, Task } from "../link/protocol.gen.ts";
import { alertFor } from "./alerts.ts";
import { en } from "./words/words.ts";

const running: Conversation = { id: "a", title: "A", updatedAt: 1, creator: "phone", running: true };
const ended = (state: Task["state"], ending: Task["ending"]) => ({
  running: false,
  task: { state, ending, worker: "home" },
});

test.each<[Partial<Conversation>, Partial<Conversation>, string | undefined]>([
  [{}, { waitsFor: "question" }, en.modelAsks],
  [{ waitsFor: "question" }, { waitsFor: "question", title: "Renamed" }, undefined],
  [{ waitsFor: "question" }, { waitsFor: "approval" }, `${en.statuses.approval}.`],
  [{}, { running: false, ending: "failed" }, en.endings.failed],
  [{ running: false }, { running: false, ending: "failed" }, undefined],
  [{}, { running: false, ending: "answered" }, undefined],
  [{}, { running: false, ending: "stopped" }, undefined],
  [{}, ended("ready", "answered"), "Ready."],
  [{}, ended("failed", "check_failed"), en.endings.check_failed],
  [{}, ended("working", "interrupted"), undefined],
])("from %j to %j the user hears %j", (before, now, text) => {
  expect(alertFor({ ...running, ...before }, { ...running, ...now }, en)).toBe(text);
});
