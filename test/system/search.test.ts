// The search of messages, from the chat's controller to the real host.

import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Chat } from "@myai-relay/client/chat/chat.ts";
import { findConversations } from "@myai-relay/client/chat/search.ts";
import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { ask, pairPhone } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

const found = ({ state }: Chat) =>
  findConversations(state, state.search?.query ?? "").map(({ title, excerpt }) => [title, excerpt]);

test("a search finds titles and messages, follows an edit, and says when only titles were searched", async () => {
  const model = await startModel(["Take the train to Zürich.", "Noted.", "Walk."]);
  const host = await startHost({ model });
  const { chat, link } = await pairPhone(host);
  await ask(chat, "Holidays");
  const holidays = chat.state.conversation;
  await chat.dispatch({ type: "new" });
  await ask(chat, "Été à Zürich: projet 2027");
  await Promise.all(["z", "zu", "noted", "zurich "].map((query) => chat.dispatch({ type: "search", query })));
  expect(chat.state.search).toMatchObject({ query: "zurich ", status: "done" });
  const byTitle = ["Été à Zürich: projet 2027", undefined];
  const byText = ["Holidays", "Take the train to Zürich."];
  expect(found(chat)).toEqual([byTitle, byText]);

  await host.process.stop();
  await eventually(() => chat.state.search?.status).toBe("offline");
  expect(found(chat)).toEqual([byTitle]);
  await rm(join(host.stateDir, "search.db"));
  await host.restart();
  await eventually(() => found(chat)).toEqual([byTitle, byText]);

  await link.request("send", { conversation: holidays, id: "edit", text: "Holidays nearby", replaces: 2 });
  await eventually(() => found(chat)).toEqual([byTitle]);
  await chat.dispatch({ type: "search", query: " " });
  expect(chat.state.search).toBeNull();
});
