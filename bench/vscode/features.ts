/** Each function times one feature through the sidebar, on an input of the given size. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { tempDir } from "../../test/support/cleanup.ts";
import { pdfOf, prose, writeConversation, writeProject } from "../../test/support/large-inputs.ts";
import { call, type Step } from "../../test/support/model.ts";
import type { Window } from "../../test/support/vscode.ts";
import { newChat, type Sight, type Stage, timeUntil } from "./stage.ts";

/** Milliseconds, by what was timed. */
export type Times = Record<string, number>;

/** Resolves with the window to close, once the input is made. `measure` can then be run at any round trip. */
export type Feature = (stage: Stage, size: number) => Promise<{ window: Window; measure(): Promise<Times> }>;

const approval = { selector: ".approval" };
let answers = 0;

const inChat = (window: Window, sight: Sight, action: () => Promise<unknown>) =>
  timeUntil(window.chat.locator("body"), sight, action);

/** Has the model take these steps and then answer. Returns the sight of that answer. */
function script({ model }: Stage, ...steps: Step[]): Sight {
  const text = `That was answer number ${++answers}.`;
  model.steps = [...steps, text];
  return { selector: ".answer:has(.answer-foot)", text };
}

async function send(window: Window, text: string, sight: Sight): Promise<number> {
  await window.composer.fill(text);
  return inChat(window, sight, () => window.press("Enter"));
}

async function click(window: Window, name: string, sight: Sight): Promise<number> {
  await window.button(name).focus();
  return inChat(window, sight, () => window.press("Enter"));
}

export const conversation: Feature = async (stage, messages) => {
  const title = `Conversation ${++answers}`;
  await writeConversation(stage.host, stage.model, title, messages);
  const window = await stage.openChat(await tempDir());
  const measure = async () => {
    await window.chat.locator(".top").getByRole("button").first().click();
    await window.chat.locator(".entry-open", { hasText: title }).focus();
    return {
      "Opening it": await inChat(window, { selector: ".answer" }, () => window.press("Enter")),
      "A further question, up to its answer": await send(window, "And now?", script(stage)),
    };
  };
  return { window, measure };
};

export const project: Feature = async (stage, files) => {
  const folder = await tempDir();
  writeProject(folder, files - 1);
  const window = await stage.openChat(folder);
  const type = (text: string) => () => window.page.keyboard.insertText(text);
  const option = (text: string) => ({ selector: "[role=option]", text });
  const runCommand = async (command: string) => {
    const answer = script(stage, call("run_command", { command }));
    return (await send(window, "Run it", approval)) + (await click(window, "Allow once", answer));
  };
  const measure = async () => {
    await window.composer.focus();
    const menu = await inChat(window, option("package1"), type("@"));
    const match = await inChat(window, option("userProfile1234.ts"), type("usrprof1234.ts"));
    const commands = [await runCommand("echo one > out.txt"), await runCommand("echo two > out.txt")];
    await window.composer.fill("@");
    await window.chat.getByRole("option").first().waitFor();
    const attaching = await inChat(window, script(stage), async () => {
      await window.press("Enter");
      await type("Where is value1234?")();
      await window.press("Enter");
    });
    return {
      "Opening the @ menu": menu,
      "Finding a file in it": match,
      "A turn that runs a command, allowed at once": commands[0] as number,
      "The next such turn": commands[1] as number,
      "Attaching it all, up to the first answer": attaching,
      "The next question": await send(window, "And value4321?", script(stage)),
    };
  };
  return { window, measure };
};

export const paste: Feature = async (stage, bytes) => {
  const window = await stage.openChat(await tempDir());
  const measure = async () => {
    await window.composer.focus();
    await window.page.evaluate((text) => navigator.clipboard.writeText(text), prose(bytes));
    const sendable = { selector: ".composer [type=submit]:enabled" };
    return {
      "Pasting it": await inChat(window, sendable, () => window.press("Control+v")),
      "Sending it, up to the answer": await inChat(window, script(stage), () => window.press("Enter")),
    };
  };
  return { window, measure };
};

export const pdf: Feature = async (stage, bytes) => {
  const folder = await tempDir({ "first.pdf": pdfOf(5 * 2 ** 20) });
  const window = await stage.openChat(folder);
  const attach = async (name: string) => {
    await window.command("Attach a file…");
    await window.quickInput.getByText("..", { exact: true }).waitFor();
    const chip = { selector: ".composer .chip", text: name };
    return {
      "Attaching it, up to its chip": await inChat(window, chip, () => window.enter(join(folder, name))),
      "Sending it, up to the answer": await send(window, "What does page 7 say?", script(stage)),
    };
  };
  // A host compiles its PDF engine once.
  await attach("first.pdf");
  await newChat(window);
  await writeFile(join(folder, "report.pdf"), pdfOf(bytes));
  return { window, measure: () => attach("report.pdf") };
};

/** VS Code itself checks TypeScript for errors, and does not check Python. */
export const editPython: Feature = (stage, bytes) =>
  edit(stage, "cart.py", prose(bytes).replace(/^/gm, "# "));
export const editTypeScript: Feature = (stage, bytes) =>
  edit(stage, "cart.ts", `${prose(bytes).replace(/^/gm, "// ")}\nexport let total: number;`);

/** How long the user reads an edit before allowing it. */
const readingMillis = 2000;

async function edit(stage: Stage, path: string, text: string): ReturnType<Feature> {
  const window = await stage.openChat(await tempDir({ [path]: `${text}\ntotal = 1;\n` }));
  const change = (from: number) =>
    call("edit_file", { path, old_string: `total = ${from}`, new_string: `total = ${from + 1}` });
  const measure = async () => {
    const answer = script(stage, change(1));
    const asked = await send(window, "Change the total", approval);
    await window.page.waitForTimeout(readingMillis);
    await window.button("Open the diff").focus();
    const changedLine = { selector: ".monaco-diff-editor .line-insert" };
    const diff = await timeUntil(window.page.locator("body"), changedLine, () => window.press("Enter"));
    const allowed = await click(window, "Allow once", answer);
    const next = script(stage, change(2));
    await send(window, "Once more", approval);
    return {
      "From the question to the approval": asked,
      "Opening the diff editor": diff,
      "From Allow to the answer": allowed,
      "The same for a second edit": await click(window, "Allow once", next),
    };
  };
  return { window, measure };
}
