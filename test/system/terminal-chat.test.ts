// The chat of myai-agent, on a real pseudo-terminal.

import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { approvalOn, heldStep, pairPhone, show } from "../support/devices.ts";
import { eventually } from "../support/eventually.ts";
import { makeLink } from "../support/link.ts";
import { call, type Step, startModel } from "../support/model.ts";
import { makeAgent, startAll, startHost, startHostBehindProxies } from "../support/programs.ts";
import {
  agentCommand,
  keys,
  openChat,
  openTerminal,
  quote,
  type TerminalOptions,
} from "../support/terminal.ts";
import { makeRepository, startWorker } from "../support/worker.ts";

afterEach(cleanUp);

const edit = (from: string, to: string) =>
  call("edit_file", { path: "a.txt", old_string: from, new_string: to });
const count = (text: string, part: string) => text.split(part).length - 1;

async function start(steps: Step[], files = {}, args: string[] = [], options: TerminalOptions = {}) {
  const model = await startModel(steps);
  const [host, agent] = await Promise.all([startHost({ model }), makeAgent(files)]);
  const chat = await openChat(agent, ["--connect", await host.pair(), ...args], options);
  const said = () =>
    model.requests
      .at(-1)
      ?.messages.filter(({ role }) => role === "user")
      .map(({ content }) => content);
  return {
    model,
    host,
    agent,
    chat,
    said,
    read: (path: string) => readFile(join(agent.workspace, path), "utf8"),
  };
}

describe.runIf(process.platform === "linux")("the terminal chat", () => {
  test("edits and runs with one key each, keeps a grant, folds output, and undoes, redoes and rewinds", async () => {
    const command = "seq 101 130; until [ -e go ]; do sleep 0.05; done; rm go; exit 3";
    const question = { question: "Which?", options: [{ label: "Red" }, { label: "Blue" }] };
    const { chat, agent, model, read } = await start(
      [
        edit("one", "two"),
        call("run_command", { command }),
        call("ask_user", { questions: [question] }),
        "Some **bold** text.\n\n```js\nconst answer = 42;\n```",
        edit("two", "three"),
        call("run_command", { command: "touch unwanted" }),
        "Again.",
      ],
      { "a.txt": "one\n" },
    );

    chat.type("Change it\r");
    await chat.answer("Allow for this file", "f");
    expect([chat.colourOf("- one"), chat.colourOf("+ two")]).toEqual([1, 2]);
    await chat.answer(/Run this command.*Allow once/s, "y");
    await chat.shows(/│ 130\n.*Running tools/s);
    await writeFile(join(agent.workspace, "go"), "");
    await chat.answer("2  Blue", "2");
    await chat.idle("1 file changed");
    expect(chat.text()).toMatch(/… 20 more lines \(Ctrl-O\)\n {2}│ 121\n.*│ 130\n {2}✗ Exit code 3/s);
    expect(chat.text()).toMatch(/^Some bold text\.$.*^const answer = 42;$/ms);
    expect(chat.colourOf("const answer")).toBe(5);
    expect(count(chat.text(), "+ two")).toBe(1);
    expect(chat.screen()).toMatch(/● Connected.* · scripted:latest · Mode: Ask · \d+% of 32k$/);
    expect(model.results().at(-1)).toContain("Blue");
    expect(chat.bells).toBeGreaterThanOrEqual(3);
    chat.type(keys.ctrl("o"));
    await chat.shows(() => chat.text().includes("\n101\n102\n"));

    chat.type("Once more\r");
    await chat.answer(/touch unwanted.*Refuse with a reason/s, "r");
    await chat.answer("Tell the model why", "not today\r");
    await chat.idle(/Again\..*1 file changed/s);
    expect(await read("a.txt")).toBe("three\n");
    expect(model.results().at(-1)).toContain("not today");

    await chat.answer("", "/diff\r");
    await chat.answer(/Changes of this conversation.*- one.*\+ three/s, "/undo\r");
    await chat.answer("y  Undo", "y");
    await chat.answer("Restored a.txt", "/redo\r");
    expect(await read("a.txt")).toBe("two\n");
    await chat.answer("y  Redo", "y");
    await chat.answer("Redid a.txt", "/rewind\r");
    await chat.answer("2  Change it", "2");
    await chat.answer("1  Files and conversation", "1");
    await chat.shows(/withdrawn.*› Change it/s);
    expect(await read("a.txt")).toBe("one\n");
  });

  test("takes several lines, a paste, $EDITOR and completions, and keeps the draft and the history", async () => {
    const env = { EDITOR: "sed -i s/rough/polished/" };
    const { chat, agent, said } = await start(["One.", "Two."], { "src/notes.txt": "the notes\n" }, [], {
      env,
    });

    chat.type(`rough${keys.ctrl("j")}${keys.paste("all:\r\n\tcc é\r\n")}${keys.ctrl("g")}`);
    await chat.answer("› polished", " @not");
    await chat.answer("❯ notes.txt", `${keys.tab}${keys.enter}`);
    await chat.idle("One.");
    expect(said()?.[0]).toContain("polished\nall:\n\tcc é @src/notes.txt");

    chat.type(`half a thought${keys.ctrl("c")}`);
    await chat.answer(/Ctrl-C again.*› half a thought/s, keys.ctrl("c"));
    expect((await chat.exited).code).toBe(0);
    await chat.shows(/To go on: myai-agent --resume.\S+$/);
    expect(chat.emulator.modes.bracketedPasteMode).toBe(false);

    const again = await openChat(agent, ["--continue"]);
    await again.answer(/One\..*› half a thought/s, `${keys.ctrl("u")}${keys.up}${keys.up}`);
    await again.answer("› polished", keys.enter);
    await again.idle("Two.");
    expect(said()).toHaveLength(2);
  });

  test("a message steers the turn, typing never answers an approval, and Escape stops", async () => {
    async function* text() {
      yield "First step.";
      await chat.shows("First step."); // The step is drawn while it is still being written.
    }
    const [first, second] = [heldStep({ ...edit("one", "two"), text: text() }), heldStep({ text: "Never." })];
    const { chat, model, said, read } = await start([first.step, second.step], { "a.txt": "one\n" });

    chat.type("Go\r");
    await eventually(() => model.requests).toHaveLength(1);
    await chat.answer("Reading the prompt", "Use tabs\ran");
    await chat.shows((screen) => /┃ Use tabs.*› an/s.test(screen) && !screen.includes("Sending"));
    first.release();
    await chat.answer("Tab Awaiting approval", "y");
    await chat.answer("› any", keys.tab);
    expect(await read("a.txt")).toBe("one\n");
    await chat.answer("Allow once", "y");
    await eventually(said).toEqual([expect.stringContaining("Go"), "Use tabs"]);
    await chat.answer("Reading the prompt", keys.escape);
    await chat.shows(/■ Stopped\..*Tab Continue.*› any/s);
    expect(chat.text()).toMatch(/┃ Go.*First step\..*┃ Use tabs/s);
    for (const once of ["First step.", "Use tabs"]) expect(count(chat.text(), once), once).toBe(1);
    await eventually(() => model.cancelled).toBe(1);
  });

  test("words and pastes go to the prompt while an approval shows, and only a key on its own answers", async () => {
    const { chat, agent, model } = await start([call("run_command", { command: "touch made" }), "Done."]);
    const isMade = () => existsSync(join(agent.workspace, "made"));

    chat.type("Go\r");
    for (const [typed, draft] of [
      ["also this", "also this"],
      ["wait, a moment", "wait, a moment"],
      ["\rmaybe", "maybe"],
      [`${keys.paste("log")}y`, "logy"],
    ] as const) {
      await chat.answer("Allow once", typed);
      await chat.answer(new RegExp(`Tab Awaiting approval.*› ${draft}\\n`, "s"), keys.ctrl("u"));
    }
    await chat.shows("Allow once");
    expect([isMade(), model.requests.length]).toEqual([false, 1]);
    chat.type("y\r");
    await chat.idle("Done.");
    expect(isMade()).toBe(true);
  });

  test("an approval shows each space of a long line, and a path on one line", async () => {
    const command = `rm -rf ./${"b".repeat(66)} /x`;
    const content = `${" ".repeat(80)}deep()\n`;
    const { chat } = await start([
      call("run_command", { command }),
      call("write_file", { path: "a\n  $ ls", content }),
    ]);

    chat.type("Go\r");
    await chat.answer(/\$ rm -rf \.\/b{66}\n {2}↪ {2}\/x\n.*Allow once/s, "n\r");
    await chat.shows(/Write a␊ {2}\$ ls\n +1 \+\n +↪ {11}deep\(\)\n.*Allow once/s);
  });

  test("Ctrl-C in the editor ends only the editor, two chats both keep their drafts, and Escape twice clears", async () => {
    const env = { EDITOR: "echo editing; cat; :" };
    const { chat, agent } = await start([], {}, [], { env });
    const other = await openChat(agent);

    chat.type(`first${keys.ctrl("g")}`);
    await chat.answer("editing", keys.ctrl("c"));
    await chat.answer(/editing.*› first/s, keys.ctrl("c").repeat(2));
    expect((await chat.exited).code).toBe(0);
    expect(chat.emulator.modes.bracketedPasteMode).toBe(false);
    other.type(`second${keys.ctrl("c").repeat(2)}`);
    await other.exited;

    const next = await openChat(agent);
    await next.answer(/› first\n\n {2}second/, keys.escape);
    await next.answer("Esc again", keys.escape);
    await next.answer("› Ask", keys.up);
    await next.shows(/› first\n\n {2}second/);

    const mistyped = await openTerminal([...agentCommand(agent), "--resume", "nope"], {
      cwd: agent.workspace,
    });
    await mistyped.shows("no conversation with the ID nope");
    expect((await mistyped.exited).code).toBe(1);
  });

  test("no escape from a model, a file or a command reaches the terminal", async () => {
    const hostile = "\x1b]0;title\x07\x1b[8m\x1b[2J\x9b2J\u202e\r\b";
    const { chat } = await start(
      [
        { ...call("run_command", { command: `cat a.txt; false # ${hostile}` }), thinking: hostile },
        call("write_file", { path: `b${hostile}.txt`, content: hostile }),
        call(`mcp__${hostile}`, { path: hostile }),
        call("ask_user", {
          questions: [
            { question: hostile, options: [{ label: `A${hostile}`, description: hostile }, { label: "B" }] },
          ],
        }),
        `${hostile} &#27;[8m [link](http://a/${hostile})\n\n\`\`\`${hostile}\n${hostile}\n\`\`\`\n\nThe end.`,
      ],
      { "a.txt": hostile },
      ["--allow", "write_file"],
    );

    chat.type(`${keys.paste(`Go ${hostile}`)}\r`);
    await chat.answer(/‹U\+001B›.*Allow once/s, "y");
    await chat.answer("2  B", "1");
    await chat.idle("The end.");
    await chat.answer("", `${keys.ctrl("o")}/diff\r`);
    await chat.answer("Changes of", "@b");
    await chat.answer(/❯ b.*\.txt/, `${keys.ctrl("u")}/list\r`);
    await chat.shows("❯ Go");
    for (const sequence of ["\x1b]", "\x1b[8m", "\x1b[2J", "\x9b", "\u202e", "\b"])
      expect(chat.raw()).not.toContain(sequence);
  });

  test("survives 40 columns, a resize and a suspend, in French and without colour, and keeps the scrollback", async () => {
    const wide = "日本語のテキスト🎉".repeat(6);
    const lines = Array.from({ length: 30 }, (_, index) => `Ligne ${index}.`);
    const { agent } = await startAll([{ text: [...lines, wide].join("\n\n"), gapMillis: 2 }, "Encore."]);
    const env = { LC_ALL: "fr_FR.UTF-8", NO_COLOR: "1", PS1: "shell> ", ENV: "" };
    const chat = await openTerminal(["sh", "-i"], { cwd: agent.workspace, env, columns: 100, rows: 20 });

    await chat.answer("shell>", `echo before-$((6*7)); ${quote(agentCommand(agent))}\r`);
    await chat.answer("Connecté", `Écris\r${wide}`);
    await chat.shows(/Ligne 29.*日本語.*› 日本語.*% de 32k/s);
    // A frame of the spinner could be drawn for the old width, and arrive after the resize.
    await chat.shows((screen) => !screen.includes("Échap arrête le tour"));
    chat.resize(40, 20);
    await chat.shows(/^─{40}\n› 日本語[^─]*\n─{40}\n● /m);
    chat.type(keys.ctrl("z"));
    await chat.answer(/shell>$/, "fg\r");
    await chat.answer(/fg\n.*› 日本語/s, keys.enter);
    await chat.shows("Encore.");

    const text = chat.text();
    for (const once of ["before-42", "› ", "Connecté", ...lines])
      expect([once, count(text, once)]).toEqual([once, 1]);
    // tmux would keep a copy of the prompt for an erase that starts in the first column.
    expect(count(chat.raw(), "\x1b[J")).toBe(count(chat.raw(), "\x1b[C\x1b[J"));
    // biome-ignore lint/suspicious/noControlCharactersInRegex: it looks for the codes of colours.
    expect(chat.raw()).not.toMatch(/\x1b\[(\d+;)*[349][0-8](;\d+)*m/);
  });

  test("pairs from the prompt, and sends a message that was typed while the link was down", async () => {
    const model = await startModel(["Back."]);
    const { host, proxies } = await startHostBehindProxies({ model });
    const agent = await makeAgent();
    const chat = await openTerminal(agentCommand(agent), { cwd: agent.workspace });

    await chat.answer("Connect to your host", "nonsense\r");
    await chat.answer("not a whole connection string", `${keys.paste(await host.pair())}\r`);
    await chat.shows("Connected via");
    for (const proxy of proxies) Object.assign(proxy, { arrivals: "refuse" }).cut();
    await chat.answer(/Reconnecting|Host offline/, "Still there?\r");
    await chat.shows("it will be sent when the link is back");
    for (const proxy of proxies) proxy.arrivals = "pass";
    await chat.idle("Back.");
    expect(count(chat.text(), "Still there?")).toBe(1);
  });

  test("finds a conversation by its messages, and takes turns with a single run", async () => {
    const held = heldStep({ text: "From the chat." });
    const { agent, model } = await startAll([
      "About walruses.",
      "About owls.",
      held.step,
      "From the script.",
    ]);
    await agent.run("First");
    await agent.run("Second");

    await eventually(async () => (await agent.run("/list", "walruses")).stdout).toMatch(
      /^\S+\tFirst\t.*walruses.*\n$/,
    );
    const chat = await openChat(agent, ["--resume"]);
    await chat.answer(/❯ Second.*First/s, "walrus");
    await chat.answer(/❯ First.*About walruses/s, keys.enter);
    await chat.answer(/◆ First.*┃ First.*About walruses/s, "More\r");
    await eventually(() => model.requests).toHaveLength(3);
    await chat.shows("Reading the prompt");
    const script = agent.start("--continue", "And more");
    await script.printed(/Waiting for the other myai-agent/);
    held.release();
    expect((await script.exited).stdout).toBe("From the script.\n");
    await chat.idle(/From the chat.*┃ And more.*From the script/s);

    const lost = await openTerminal([...agentCommand(agent), "--resume", "AAAAAAAAAAAAAAAA"], {
      cwd: agent.workspace,
    });
    expect(await lost.exited).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("no conversation with the ID"),
    });
  });

  test("plans, debates, and continues on a phone", async () => {
    const write = call("write_file", { path: "b.txt", content: "b" });
    const { chat, host, agent } = await start([
      "The plan.",
      "Carried out.",
      "Tabs are good.",
      "Tabs are bad.",
      write,
      "Written.",
    ]);

    chat.type(keys.shiftTab);
    await chat.answer("Mode: Auto", keys.shiftTab);
    await chat.answer("Mode: Plan", "Think\r");
    await chat.answer("Tab Approve the plan", `${keys.tab}${keys.enter}`);
    await chat.idle(/Carried out.*Mode: Ask/s);
    chat.type("/debate Tabs?\r");
    await chat.idle(
      /For · scripted.*Tabs are good.*Against · scripted.*Tabs are bad.*Tab Save to workspace/s,
    );

    chat.type("/phone\r");
    await chat.shows(/[█▀▄ ]{40}\n.*Esc closes/s);
    const [link = ""] = /http:\S+#d=\S+/.exec(chat.text()) ?? [];
    expect(chat.scan()).toBe(link);
    await makeLink("Scanner").pair(link);
    await chat.answer("Take back · Scanner", "1");
    const phone = await pairPhone(host);
    chat.type("/phone\r");
    const [, key = ""] = /(\d) {2}Hand over · Phone/.exec(await chat.shows("Hand over · Phone")) ?? [];
    chat.type(key);
    await chat.answer("Handed over to another device", "Write\r");
    await chat.shows("Allow once");
    await show(phone.chat, phone.chat.state.conversations[0]?.id ?? "");
    await phone.chat.dispatch({ type: "decide", ...(await approvalOn(phone.chat)), choice: "once" });
    await chat.idle("Written.");
    expect(existsSync(join(agent.workspace, "b.txt"))).toBe(true);
  });

  test("takes a mode and an attachment by name, shows what is attached, and knows /clear", async () => {
    const { chat } = await start(["Hello."], { "src/a.txt": "alpha\n" });
    chat.type("/mode plan\r");
    await chat.answer("Mode: Plan", "/attach src\r");
    await chat.answer(/Mode: Plan.*@src/s, "/detach src/\r");
    await chat.shows((screen) => /Mode: Plan/.test(screen) && !screen.includes("@src"));
    chat.type("Hi\r");
    await chat.idle("Hello.");
    chat.type("/clear\r");
    await chat.shows(/Hello\..*◆ New chat/s);
  });

  test("keeps the index current while files change", async () => {
    const { chat, agent, model } = await start([], { "a.txt": "alpha\n" }, ["--attach", "."]);
    let asked = 0;
    model.otherwise = ({ messages }) =>
      messages.at(-1)?.role === "user"
        ? call("search_codebase", { query: "walrus alpha" })
        : { text: `Answer ${asked}.` };
    const search = async () => {
      chat.type(`/new\rLook ${++asked}\r`);
      await chat.idle(`Answer ${asked}.`);
      return model.results().join();
    };

    await eventually(search).toContain("alpha");
    await mkdir(join(agent.workspace, "new/deep"), { recursive: true });
    await writeFile(join(agent.workspace, "new/deep/b.txt"), "the walrus sleeps\n");
    await eventually(search).toContain("the walrus sleeps");
    await writeFile(join(agent.workspace, "new/deep/b.txt"), "the walrus wakes\n");
    await eventually(search).toContain("the walrus wakes");
  });

  test("leaving, or closing the terminal, stops a turn whose tools run here", async () => {
    const never = heldStep({ text: "Never." }).step;
    const { chat, model, host, agent } = await start([never, never]);
    chat.type("Go\r");
    await eventually(() => model.requests).toHaveLength(1);
    await chat.answer("Reading the prompt", keys.ctrl("d"));
    expect((await chat.exited).code).toBe(0);
    await eventually(async () => (await host.json("status")).turnsRunning).toBe(0);

    const closed = await openChat(agent);
    closed.type("Go\rmy draft");
    await eventually(() => model.requests).toHaveLength(2);
    await closed.shows(/Reading the prompt.*my draft/s);
    await closed.stop("SIGKILL");
    await eventually(() => model.cancelled).toBe(2);
    await (await openChat(agent)).shows("› my draft");
  });

  test("merges a task of a served folder, and sends a conversation home and brings its work back", async () => {
    const model = await startModel([
      edit("one", "two"),
      "Done at home.",
      "Begun here.",
      edit("one", "three"),
      "Done again.",
    ]);
    const [host, served, own] = await Promise.all([
      startHost({ model }),
      makeRepository({ "a.txt": "one\n" }),
      makeRepository({ "a.txt": "one\n" }, "own"),
    ]);
    const chat = await openChat({ stateDir: await tempDir(), workspace: own }, [
      "--connect",
      await host.pair(),
      "--name",
      "laptop",
    ]);
    await startWorker(host, ["--share", "laptop", "--mode", "auto", served]);

    chat.type("/tasks\r");
    await chat.answer("New task in shop", keys.enter);
    await chat.answer(/· shop/, "Change it\r");
    await chat.answer(/Done at home.*Tab Review.*Ready · home/s, `${keys.tab}${keys.enter}`);
    await chat.answer("Tab Merge into main", `${keys.tab}${keys.enter}`);
    await chat.answer("Merged into main", "/new\rBegin\r");
    expect(await readFile(join(served, "a.txt"), "utf8")).toBe("two\n");

    await chat.idle("Begun here.");
    chat.type("/home\r");
    await chat.answer(/Begun here.*Runs on home/s, "Go on\r");
    await chat.answer(/Done again.*Tab .*Review/s, "/fetch\r");
    await chat.answer(/\+ three.*y {2}Apply/s, "y");
    await eventually(() => readFile(join(own, "a.txt"), "utf8")).toBe("three\n");
  });
});
