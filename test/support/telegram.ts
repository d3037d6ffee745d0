/** Steers the stand-in Bot API of gateway/telegram/bottest, and plays a user of the bot. */

import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";
import { defer } from "./cleanup.ts";
import { eventually } from "./eventually.ts";
import { startLaptop } from "./laptop.ts";
import { type ModelOptions, type Step, startModel } from "./model.ts";
import { dist, launch, startHost } from "./programs.ts";

export interface Message {
  id: number;
  chat: number;
  text: string;
  rich?: { blocks: { type: string }[]; skip_entity_detection: boolean };
  buttons: { text: string; callback_data: string }[][];
}

interface State {
  messages: Message[];
  calls: { method: string; params: Record<string, string>; at: string; status: number }[];
  menus: Record<string, string[]>;
  violations: string[];
  unconfirmed: number;
}

interface Fault {
  method: string;
  times?: number;
  status: number;
  description?: string;
  retryAfter?: number;
}

interface Sender {
  id?: number;
  chat?: number;
  language?: string;
}

export const owner = 7;
export const labels = (message: Message) => message.buttons.map((row) => row.map(({ text }) => text));

let built: Promise<unknown> | undefined;

/** At clean-up, the test fails if a rule of the API was broken. */
export async function startTelegram() {
  const program = dist(`test/bot-api-${process.env.VITEST_POOL_ID}`);
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  built ??= promisify(execFile)("go", ["build", "-o", program, "./gateway/telegram/bottest/serve"], { cwd });
  await built;
  const [, url = "", token = ""] = await launch(program, []).printed(/(\S+) (\S+)\n/);

  const post = (path: string, body: object) =>
    fetch(url + path, { method: "POST", body: JSON.stringify(body) });
  const state = async () => (await (await fetch(`${url}/state`)).json()) as State;
  defer(async () => expect.soft((await state()).violations).toEqual([]));
  const parties = ({ id = owner, chat = id, language = "en" }: Sender) => ({
    from: { id, is_bot: false, first_name: "Owner", language_code: language },
    chat: { id: chat, type: chat > 0 ? "private" : "group" },
  });
  let lastRead = 0;

  /** Waits until a message holds a text, and returns it as it then stands. */
  async function find(text: string, where: (message: Message) => boolean): Promise<Message> {
    const candidates = async () => (await state()).messages.filter(where);
    await eventually(async () => (await candidates()).map((message) => message.text)).toContainEqual(
      expect.stringContaining(text),
    );
    return (await candidates()).find((message) => message.text.includes(text)) as Message;
  }

  return {
    url,
    token,
    state,
    config: (more = "") =>
      `[telegram]\ntoken = "${token}"\nallowed_users = [${owner}]\napi_url = "${url}"\n${more}`,
    texts: async () => (await state()).messages.map(({ text }) => text),
    fail: (fault: Fault) => post("/fault", { times: 1, ...fault }),
    write: (text: string | undefined, sender: Sender = {}) =>
      post("/update", { message: { message_id: 1, date: 1, text, ...parties(sender) } }),
    press(message: Message, label: string, sender: Sender = {}) {
      const data = message.buttons.flat().find(({ text }) => text.includes(label))?.callback_data;
      if (!data) throw new Error(`No button "${label}" among ${labels(message)}`);
      const { from, chat } = parties(sender);
      const query = { id: "1", from, data, message: { message_id: message.id, date: 1, chat } };
      return post("/update", { callback_query: query });
    },
    /** The next message with this text, after the last one that was read: so order is checked too. */
    async read(text: string) {
      const message = await find(text, ({ id }) => id > lastRead);
      lastRead = message.id;
      return message;
    },
    rewritten: (message: Message, text: string) => find(text, ({ id }) => id === message.id),
    buttonsOf: (message: Message) =>
      eventually(async () => labels((await state()).messages[message.id - 1] as Message).flat()),
    alerts: async () =>
      (await state()).calls.flatMap(({ method, params }) =>
        method === "answerCallbackQuery" ? [params.text ?? ""] : [],
      ),
  };
}

export type Telegram = Awaited<ReturnType<typeof startTelegram>>;

/** A host whose gateway is on. */
export async function startGateway(steps: Step[] = [], config = "", options?: ModelOptions) {
  const telegram = await startTelegram();
  const model = await startModel(steps, options);
  const host = await startHost({ model, config: telegram.config(config) });
  await host.process.printed(/gateway is on/);
  const [{ id: device }] = await host.json("devices");
  const openLaptop = async (files?: Record<string, string>) => startLaptop(await host.pair(), files);
  return { telegram, model, host, device: device as string, openLaptop };
}
