import { expect, test } from "vitest";
import type { Task } from "../link/protocol.gen.ts";
import { listOffers } from "./offer-list.ts";
import type { ChatState, EndItem, Item, WaitingMessage } from "./port.ts";
import { View } from "./view.ts";
import { en } from "./words/words.ts";

const words = { ...en, labelled: (label: string, text: string) => `${label}: ${text}`, stopIndexing: "" };
const initial = new View().state;
const can = { ...initial.can, transfer: true };
const idle: ChatState = { ...initial, can, loading: false, link: { state: "connected" } };

const end = (reason: EndItem["reason"], rest?: Partial<EndItem>): Item => ({
  kind: "end",
  key: reason,
  turn: 2,
  reason,
  plan: false,
  files: [],
  ...rest,
});
const task = (state: Task["state"], sent = false) => ({ task: { state, worker: "home", sent } });
const waiting = (rest?: Partial<WaitingMessage>) => ({
  waiting: [{ id: "1", text: "Hello", attachments: [], ...rest }],
});

test.each<[string, Partial<ChatState>, Item[], string[]]>([
  ["an answer", {}, [end("answered")], []],
  ["a plan", {}, [end("answered", { plan: true })], ["approvePlan"]],
  ["a failure", {}, [end("failed")], ["continue", "retry"]],
  ["a failure that was continued", {}, [end("failed"), end("answered")], []],
  ["a withdrawn turn", {}, [end("stopped", { withdrawn: true })], []],
  ["a copy that the log has yet to replace", { loading: true }, [end("failed")], []],
  ["a request that the host has yet to take", { turnRequest: "retry" }, [end("failed")], []],
  ["a conversation that is only watched", { mayAct: false }, [end("failed")], []],
  ["a closed task", task("discarded"), [end("failed")], []],
  [
    "a sent task that failed",
    task("failed", true),
    [end("stopped")],
    ["continue", "bringBack", "reviewChanges"],
  ],
  ["a message on its way", waiting(), [end("failed")], []],
  ["an upload", waiting({ uploaded: 0.5 }), [], ["unsend"]],
  ["a refused message", waiting({ error: "No." }), [end("stopped")], ["continue", "resend", "unsend"]],
])("what is offered after %s", (_, state, items, expected) => {
  expect(listOffers({ ...idle, ...state }, items, words).map(({ action }) => action.type)).toEqual(expected);
});
