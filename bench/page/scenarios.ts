import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { randomId } from "@myai-relay/client/link/bytes.ts";
import { tempDir } from "../../test/support/cleanup.ts";
import { startLaptop } from "../../test/support/laptop.ts";
import { pdfOf, prose, sampleAnswer, writeConversation } from "../../test/support/large-inputs.ts";
import { makeLink } from "../../test/support/link.ts";
import { call } from "../../test/support/model.ts";
import type { PhonePage } from "../../test/support/page.ts";
import {
  flingUp,
  medianOf,
  millis,
  newChat,
  paintedAt,
  type Scenario,
  type Stage,
  smoothness,
  time,
  timeEach,
  turnEnd,
} from "./stage.ts";

const runs = 5;
const smallWindow = 8192;
const largeWindow = 1 << 20;

const pressEnter = ({ page }: PhonePage) => page.keyboard.press("Enter");
const keystroke = ({ page }: PhonePage) => medianOf(runs, () => time(page, () => page.keyboard.press("x")));

async function send(screen: PhonePage): Promise<string> {
  const times = await timeEach(screen.page, () => pressEnter(screen), [".bubble", ".answer-foot"]);
  return times.map(millis).join(" / ");
}

/** Has the model write these pieces, about 200 a second. */
async function stream({ model }: Stage, screen: PhonePage, pieces: string[]): Promise<string> {
  model.steps.push({ text: pieces, gapMillis: 4 });
  await screen.send("Once more");
  await paintedAt(screen.page, '[data-phase="writing"]');
  return smoothness(screen.page, () => turnEnd(screen.page));
}

async function open(screen: PhonePage, withoutCopy = false): Promise<number> {
  await newChat(screen);
  if (withoutCopy) await screen.page.evaluate(() => localStorage.removeItem("myai-relay.copies"));
  const entry = (await screen.showHistory()).locator(".entry-open").first();
  return time(screen.page, () => entry.click(), ".answer");
}

async function exportTime(screen: PhonePage): Promise<number> {
  const start = performance.now();
  await Promise.all([screen.page.waitForEvent("download"), screen.button(/Export/).dispatchEvent("click")]);
  return performance.now() - start;
}

const conversation: Scenario = {
  title: "A conversation, in messages",
  sizes: [1000, 10_000],
  window: smallWindow,
  async prepare(stage, messages) {
    await writeConversation(stage.host, stage.model, "Long", messages);
    // The host cuts off a reply that repeats itself.
    const answer = Array.from({ length: 60 }, (_, part) => `Part ${part}.\n\n${sampleAnswer}`).join("");
    const tokens = (answer.match(/\s*\S+/g) ?? []).slice(0, 2000);
    return async (screen) => {
      const { page } = screen;
      const fromHost = await medianOf(runs, () => open(screen, true));
      const fromCopy = await medianOf(runs, () => open(screen));
      await screen.composer.fill("And why?");
      const answering = await time(page, () => pressEnter(screen), ".column:not(:has(> .waiting))");
      await turnEnd(page);
      return {
        "Open it (target 300 ms)": fromHost,
        "Open it again, from the page's copy": fromCopy,
        "Send, until stored": millis(answering),
        "Stream 2,000 tokens *": await stream(stage, screen, tokens),
        "Scroll back 150 screens *": await smoothness(page, () => flingUp(page, 300)),
        "Then a keystroke": await screen.composer.focus().then(() => keystroke(screen)),
        // It comes last, as it fetches all that is left of the conversation.
        "Export it, until saved": millis(await exportTime(screen)),
      };
    };
  },
};

const list: Scenario = {
  title: "A list, in conversations",
  sizes: [100, 1000],
  window: smallWindow,
  async prepare({ host, model }, count) {
    const link = makeLink("Writer");
    await link.pair(await host.pair());
    model.otherwise = "Noted.";
    for (let number = 0; number < count; number++) {
      const text = `Why does total ${number} throw on an empty cart?`;
      await link.request("send", { conversation: randomId(), start: {}, id: randomId(), text });
    }
    return async (screen) => {
      const { page } = screen;
      await page.reload({ waitUntil: "commit" });
      await page.locator(".top > button").evaluate((menu: HTMLElement) => menu.click());
      const listed = await paintedAt(page, ".entry");
      await page.keyboard.press("Escape");
      const showing = await time(page, () => screen.showHistory(), ".entry");
      await page.getByRole("searchbox").focus();
      return {
        "Reload, until listed": millis(listed),
        "Show it": millis(showing),
        "A keystroke of a search": await medianOf(runs, () => time(page, () => page.keyboard.press("Space"))),
      };
    };
  },
};

const paste: Scenario = {
  title: "A paste, in KiB",
  sizes: [102, 1023],
  window: largeWindow,
  async prepare({ model }, kibibytes) {
    model.otherwise = "Read.";
    return async (screen) => {
      const { page } = screen;
      await page.evaluate((text) => navigator.clipboard.writeText(text), prose(kibibytes * 1024));
      await screen.composer.focus();
      // A long paste becomes a chip.
      const pasted = "#composer:not(:placeholder-shown), .composer .chip";
      const pasting = await time(page, () => page.keyboard.press("Control+v"), pasted);
      return {
        "Paste it": millis(pasting),
        "A keystroke after it": await keystroke(screen),
        "Send, until shown / answered": await send(screen),
      };
    };
  },
};

const message: Scenario = {
  title: "A message kept as text, in KiB",
  sizes: [102, 1023],
  window: largeWindow,
  async prepare({ model }, kibibytes) {
    model.otherwise = "Read.";
    return async (screen) => {
      const { page } = screen;
      await screen.composer.evaluate(
        (area: HTMLTextAreaElement, text) => {
          area.value = text;
          area.dispatchEvent(new Event("input"));
          area.focus();
        },
        prose(kibibytes * 1024),
      );
      return {
        "A keystroke in it": await keystroke(screen),
        "Send, until shown / answered": await send(screen),
        "Unfold it": millis(await time(page, () => page.locator(".bubble button").click())),
      };
    };
  },
};

const pdf: Scenario = {
  title: "A PDF, in MiB",
  sizes: [2.5, 25],
  window: smallWindow,
  async prepare(stage, mebibytes) {
    stage.model.otherwise = "Read.";
    const folder = await tempDir();
    const attach = async (screen: PhonePage, bytes: number) => {
      const path = join(folder, "report.pdf");
      await writeFile(path, pdfOf(bytes));
      const picker = screen.page.locator(".composer input[type=file]");
      const attaching = await time(screen.page, () => picker.setInputFiles(path), ".composer .chip");
      await screen.composer.fill("What does page 2 say?");
      return {
        "Attach it": millis(attaching),
        "Send, until shown / answered": await send(screen),
      };
    };
    // A host compiles its PDF reader once.
    const first = await stage.pair();
    await attach(first, 5 * 2 ** 20);
    await first.close();
    return (screen) => attach(screen, mebibytes * 2 ** 20);
  },
};

const sourceLines = (count: number) =>
  Array.from({ length: count }, (_, line) => `export const total${line} = items.reduce(add, ${line});\n`);

const code: Scenario = {
  title: "A code block in an answer, in lines",
  sizes: [500, 5000],
  window: largeWindow,
  async prepare(stage, lines) {
    const perPiece = lines / 500;
    const source = sourceLines(lines);
    const pieces = Array.from({ length: 500 }, (_, piece) =>
      source.slice(piece * perPiece, (piece + 1) * perPiece).join(""),
    );
    return async (screen) => ({
      "Stream it in 500 pieces *": await stream(stage, screen, ["```ts\n", ...pieces, "```\n"]),
      "Open it": await medianOf(runs, () => open(screen)),
      "Scroll through it *": await smoothness(screen.page, () => flingUp(screen.page, 120)),
    });
  },
};

const approval: Scenario = {
  title: "A diff in an approval, in lines",
  sizes: [1000, 10_000],
  window: largeWindow,
  async prepare({ host, model }, lines) {
    const laptop = await startLaptop(await host.pair());
    return async (screen) => {
      const { page } = screen;
      const devices: { id: string }[] = await host.json("devices");
      laptop.server.shareWith(devices.map(({ id }) => id));
      await (await screen.showHistory()).getByText("New chat in shop").click();
      const content = sourceLines(lines).join("");
      model.steps.push(call("write_file", { path: `${randomId()}.ts`, content }), "Written.");
      await screen.composer.fill("Write it");
      const asking = await time(page, () => pressEnter(screen), ".approval .diff");
      const scrolling = await smoothness(page, () => flingUp(page, 120));
      const allow = page.locator(".approval .primary");
      return {
        "Send, until it is shown": millis(asking),
        "Scroll through it *": scrolling,
        "Allow, until answered": millis(await time(page, () => allow.click(), ".answer-foot")),
      };
    };
  },
};

export const scenarios: Record<string, Scenario> = {
  conversation,
  list,
  paste,
  message,
  pdf,
  code,
  approval,
};
