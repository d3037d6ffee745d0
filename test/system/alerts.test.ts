import { afterEach, expect, test } from "vitest";
import { cleanUp } from "../support/cleanup.ts";
import { heldStep, pairPhone, show } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { call, startModel } from "../support/model.ts";
import { startHost } from "../support/programs.ts";

afterEach(cleanUp);

test("a question and a failure in a conversation that was left are told, on the devices that had it open", async () => {
  const questions = [{ question: "Which?", options: [{ label: "A" }, { label: "B" }] }];
  const question = heldStep(call("ask_user", { questions }));
  const host = await startHost({ model: await startModel([question.step]) });
  const laptop = await startLaptop(await host.pair());
  const [phone, other] = [await pairPhone(host), await pairPhone(host)];
  await laptop.chat.dispatch({ type: "send", text: "Choose" });
  const toldLaptop: string[] = [];
  laptop.chat.subscribe((update) => update.type === "attention" && toldLaptop.push(update.text));
  await eventually(() => phone.chat.state.conversations).toMatchObject([{ running: true }]);
  await show(phone.chat, laptop.chat.state.conversation);
  await phone.chat.dispatch({ type: "new" });

  question.release();
  await eventually(() => phone.told("attention")).toEqual(["“Choose”: The model has a question for you."]);
  await eventually(() => laptop.chat.state.asking).toBe(true);
  await laptop.chat.dispatch({ type: "answer", call: laptop.chat.items.at(-1)?.key ?? "", answers: ["A"] });
  await eventually(() => phone.told("attention").slice(1)).toEqual(["“Choose”: The turn failed."]);
  await eventually(() => other.chat.state.conversations).toMatchObject([{ running: false }]);
  expect(other.told("attention")).toEqual([]);
  await eventually(() => toldLaptop).toEqual(["The model has a question for you.", "The turn failed."]);
});
