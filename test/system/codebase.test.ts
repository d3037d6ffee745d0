import { mkdir, readdir, readFile, rename, rm, symlink, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { openWorkspace } from "../../client/workspace/open.ts";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { openEditor } from "../support/editor.ts";
import { call, type Model, startModel } from "../support/model.ts";
import { dist, launch, startAll, startHost } from "../support/programs.ts";
import { startProxy } from "../support/proxy.ts";

afterEach(cleanUp);

type Files = Record<string, string | Uint8Array>;

const project = {
  "src/auth/tokens.ts":
    "// Reset links last an hour.\r\nexport function verifyResetToken(token: string) {\r\n  return age(token) < 3600;\r\n}\r\n",
  "src/mail é/envoi du courrier.py": "\ufeffdef envoyer():\n    # Relance après l’échéance\n    pass\n",
  "src/cart.ts": "export function totalPrice() {}\n",
};
const privateKey = `-----BEGIN PRIVATE KEY-----\\n${"QUJD".repeat(16)}\\n-----END PRIVATE KEY-----`;

const lastPrompt = (model: Model) => model.requests.at(-1)?.messages.at(-1)?.content ?? "";

async function allBytesIn(dir: string): Promise<string> {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return (await Promise.all(files.map((file) => readFile(file, "latin1").catch(() => "")))).join("");
}

/** An editor with a folder open, behind a proxy. */
async function startEditor(files: Files, ...otherFolders: string[]) {
  const model = await startModel();
  model.otherwise = "Done.";
  const proxy = await startProxy();
  const host = await startHost({ model, args: ["--advertise", proxy.url] });
  proxy.target = host.port;
  const folder = await tempDir(files);
  const editor = await openEditor(host, folder, ...otherFolders);
  const path = (name: string) => join(folder, name);
  return {
    ...{ host, proxy, path, ...editor },
    /** The files that the index has for a query. */
    async found(query: string, asker = editor) {
      model.steps.push(call("search_codebase", { query }));
      const results = (await asker.ask("Hello")).filter((event) => event.type === "tool_result");
      expect(results).toMatchObject([{ status: "ok" }]);
      return results.flatMap(({ sources = [] }) => sources.map((source) => source.path)).sort();
    },
    /** Reports paths as a watcher does. */
    async changed(...names: string[]) {
      for (const name of names) editor.codebase.changed(path(name));
      await editor.codebase.settled();
    },
  };
}

describe("myai-agent", () => {
  test("search_codebase is offered once something is attached", async () => {
    const { agent, model } = await startAll(["One.", "Two."], project);
    await agent.run("Hello");
    await agent.run("--attach", "src", "Hello");
    const offers = model.requests.map(({ tools }) => JSON.stringify(tools).includes("search_codebase"));
    expect(offers).toEqual([false, true]);
  });

  test("the right chunk reaches the model, in later runs and after a restart too", async () => {
    const { agent, model, host } = await startAll(
      ["One.", "Two.", call("search_codebase", { query: "total price" }), "Three."],
      project,
    );
    expect((await agent.run("--attach", "src", "How long is a reset token valid?")).code).toBe(0);
    expect(lastPrompt(model)).toContain("src/auth/tokens.ts (whole file)");
    expect(lastPrompt(model)).toContain(
      "export function verifyResetToken(token: string) {\n  return age(token) < 3600;\n}",
    );
    expect(lastPrompt(model)).not.toContain("totalPrice");

    await host.restart();
    await agent.run("Où est la relance apres echeance ?");
    expect(lastPrompt(model)).toContain("src/mail é/envoi du courrier.py (whole file)");
    await agent.run("Hello");
    expect(model.results()[0]).toContain("export function totalPrice() {}");
  });

  test("a later run forgets deleted and renamed files", async () => {
    const { agent, model } = await startAll(["One.", "Two."], {
      "gone.txt": "apple one",
      "old.txt": "apple two",
    });
    await agent.run("--attach", ".", "apple");
    expect(lastPrompt(model)).toMatch(/gone\.txt.*old\.txt/s);
    await rm(join(agent.workspace, "gone.txt"));
    await rename(join(agent.workspace, "old.txt"), join(agent.workspace, "new.txt"));
    await agent.run("apple");
    expect(lastPrompt(model)).toContain("new.txt");
    expect(lastPrompt(model)).not.toMatch(/gone|old/);
  });

  test("the model finds its own edits", async () => {
    const edit = call("edit_file", { path: "a.txt", old_string: "green", new_string: "red" });
    const { agent, model } = await startAll([edit], { "a.txt": "apple green\n" });
    // The edit reaches the index a moment after its result. Each query differs, to pass the loop guard.
    model.otherwise = () =>
      lastPrompt(model).includes("apple red")
        ? { text: "Found." }
        : call("search_codebase", { query: `apple ${model.requests.length}` });
    const { stdout } = await agent.run("--attach", ".", "--allow", "edit_file", "Hello");
    expect(stdout).toContain("Found.");
  });

  test("what cannot be attached is named, with the cause", async () => {
    const { agent, model } = await startAll([], {
      ".env": "A=1",
      "a.png": "\0",
      "node_modules/a/b.js": "x",
      "a.docx": "cut",
    });
    const causes = {
      absent: "no such file",
      ".env": "likely secret",
      "a.png": "is binary",
      "node_modules/a": "dependencies",
      "a.docx": "damaged",
      [await tempDir()]: "outside the workspace",
    };
    for (const [path, cause] of Object.entries(causes)) {
      const { code, stderr } = await agent.run("--attach", path, "Hello");
      expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
    }
    expect(model.requests).toEqual([]);
  });
});

describe("an editor", () => {
  test("ignored, heavy, binary, minified and secret files never leave it", async () => {
    const { codebase, host, proxy, path, changed } = await startEditor({
      ".gitignore": "out/\n",
      "kept.ts": "const a = 1;",
    });
    await codebase.attach(".");
    const bulk = "zanzibar\n".repeat(10_000);
    const hidden = {
      "out/a.js": bulk,
      "node_modules/a.js": bulk,
      "a.bin": `\0${bulk}`,
      "bundle.js": bulk.replaceAll("\n", ";"),
      ".env": bulk,
      "account.json": `{"key": "${privateKey}"}\n${bulk}`,
    };
    const sentBefore = proxy.bytes.up;
    for (const name of ["out", "node_modules"]) await mkdir(path(name));
    for (const [name, text] of Object.entries(hidden)) await writeFile(path(name), text);
    await symlink(path(".env"), path("link.txt"));
    await changed(...Object.keys(hidden), "link.txt");
    const report = await codebase.reindex();

    expect(report).toMatchObject({ files: 2, sent: 0 });
    expect(report.skipped.map(({ path, reason }) => `${path}: ${reason}`).sort()).toEqual([
      ".env: secret",
      "a.bin: binary",
      "account.json: secret",
      "bundle.js: minified",
    ]);
    expect(proxy.bytes.up - sentBefore).toBeLessThan(bulk.length / 10);
    expect(await allBytesIn(host.stateDir)).not.toContain("zanzibar");
  });

  test("a template of settings is searched, and a secret beside it is named", async () => {
    const { codebase, found } = await startEditor({
      "app/.env.dist": "FRUIT=",
      "app/.env-production": "FRUIT=1",
    });
    const { skipped } = await codebase.attach("app");
    expect(skipped).toMatchObject([{ path: "app/.env-production", reason: "secret" }]);
    expect(await found("fruit")).toEqual(["app/.env.dist"]);
  });

  test("the index follows saves, renames, deletions and ignore rules", async () => {
    const { codebase, path, found, changed } = await startEditor({
      "a.txt": "fruit",
      "dir/b.txt": "fruit",
      "c.txt": "stone",
    });
    await codebase.attach(".");
    await writeFile(path("c.txt"), "fruit salad");
    await writeFile(path("d.txt"), "fruit tart");
    await rm(path("a.txt"));
    await changed("c.txt", "d.txt", "a.txt");
    expect(await found("fruit")).toEqual(["c.txt", "d.txt", "dir/b.txt"]);

    await rename(path("dir"), path("moved"));
    await changed("dir", "moved");
    expect(await found("fruit")).toEqual(["c.txt", "d.txt", "moved/b.txt"]);

    await rm(path("moved"), { recursive: true });
    await changed("moved");
    await writeFile(path(".gitignore"), "d.txt");
    await changed(".gitignore");
    expect(await found("fruit")).toEqual(["c.txt"]);
  });

  test("an ignored folder and another root can be attached by name, and stay current", async () => {
    const other = await tempDir({ "far.txt": "fruit far" });
    const { codebase, path, found, changed } = await startEditor(
      { ".gitignore": "out", "out/a.txt": "fruit" },
      other,
    );
    await codebase.attach("out");
    await codebase.attach(other);
    await writeFile(path("out/b.txt"), "fruit too");
    await changed("out/b.txt");
    expect(await found("fruit")).toEqual([join(other, "far.txt"), "out/a.txt", "out/b.txt"]);
  });

  test("a workspace that is opened again on the same connection knows what was attached since", async () => {
    const { link, stateDir, path, codebase } = await startEditor(project);
    await codebase.attach("src");
    const again = openWorkspace(link, { folders: [path(".")], stateDir });
    defer(again.close);
    await again.codebase.settled();
    expect(again.codebase.state.value.paths).toEqual(["src"]);
  });

  test("removing a chip, or revoking the device, erases the content", async () => {
    const { codebase, host, found, link } = await startEditor({
      "a/a.txt": "fruit zanzibar",
      "b/b.txt": "fruit timbuktu",
    });
    await codebase.attach("a");
    await codebase.attach("b");
    expect(await allBytesIn(host.stateDir)).toContain("zanzibar");
    await codebase.detach("a");
    expect(codebase.state.value.paths).toEqual(["b"]);
    expect(await allBytesIn(host.stateDir)).not.toContain("zanzibar");
    expect(await found("fruit")).toEqual(["b/b.txt"]);

    await host.run("devices", "revoke", link.state.kind === "connected" ? link.state.welcome.device.id : "");
    expect(await readdir(join(host.stateDir, "projects"))).toEqual([]);
  });

  test("another device can neither read nor change the project", async () => {
    const { codebase, host, workspace, found } = await startEditor({ "a.txt": "fruit" });
    await codebase.attach(".");
    const stranger = await openEditor(host, ...workspace.folders);
    expect((await stranger.link.request("codebase.get", { workspace: workspace.id })).paths).toEqual([]);
    expect(await found("fruit", stranger)).toEqual([]);
    await stranger.link.request("codebase.detach", { workspace: workspace.id, path: "." });
    await expect(stranger.link.request("codebase.list", {})).rejects.toThrow("console");
    expect(await found("fruit")).toEqual(["a.txt"]);
  });

  test("an upload goes on after a drop, and an unchanged or renamed file is not sent again", async () => {
    const text = (number: number) => `file${number}\n${"some words\n".repeat(5000)}`;
    const files = Object.fromEntries(
      Array.from({ length: 200 }, (_, number) => [`src/${number}.txt`, text(number)]),
    );
    const size = Object.values(files).join("").length;
    const { codebase, proxy, path, found } = await startEditor({
      ...files,
      "src/\uff5e": "tilde",
      "src/😀": "smile",
    });
    proxy.tamper = (chunk) => {
      if (proxy.bytes.up > size * 0.7) {
        proxy.tamper = undefined;
        proxy.cut();
      }
      return chunk;
    };
    const report = await codebase.attach("src");
    expect([report.files, proxy.tamper]).toEqual([202, undefined]);
    // The report is that of the pass after the drop.
    expect(report.sent).toBeLessThan(190);
    await codebase.settled();

    const sentBefore = proxy.bytes.up;
    await codebase.reindex();
    expect(proxy.bytes.up - sentBefore).toBeLessThan(1000);
    await rename(path("src/7.txt"), path("src/zz.txt"));
    expect((await codebase.reindex()).sent).toBe(0);
    expect(await found("file7")).toContain("src/zz.txt");
  });

  async function cancelAtFirstProgress({ codebase, proxy }: Awaited<ReturnType<typeof startEditor>>) {
    const controller = new AbortController();
    // A round trip then outlasts the wait for the first progress.
    proxy.delayMillis = 200;
    const stopListening = codebase.state.subscribe(({ progress }) => progress && controller.abort());
    await expect(codebase.attach(".", controller.signal)).rejects.toMatchObject({ name: "AbortError" });
    stopListening();
    proxy.delayMillis = 0;
    await codebase.settled();
    expect(codebase.state.value).toEqual({ paths: [], progress: null });
  }

  test("nothing stays attached after a cancellation that comes when all files are on their way", async () => {
    await cancelAtFirstProgress(await startEditor(project));
  });

  test("a large project can be cancelled, and its huge file and link cycle are skipped", async () => {
    const files = Object.fromEntries(
      Array.from({ length: 2500 }, (_, number) => [`d${number % 50}/${number}.txt`, `n${number}`]),
    );
    const editor = await startEditor({ ...files, "huge.log": "" });
    const { codebase, path } = editor;
    await truncate(path("huge.log"), 50 << 20);
    await symlink(path("."), path("d0/cycle"));

    await cancelAtFirstProgress(editor);

    expect(await codebase.attach(".")).toMatchObject({
      files: 2500,
      skipped: [{ path: "huge.log", reason: "large" }],
    });
  });
});

describe("myai-relay search", () => {
  const search = async (...args: string[]) =>
    launch(dist("myai-relay"), ["search", "--state-dir", await tempDir(), ...args]);

  test("answers a query, or each line of its input", async () => {
    const folder = await tempDir(project);
    const one = await (await search(folder, "reset token", "--json", "--limit", "1")).exited;
    expect(JSON.parse(one.stdout)).toEqual([
      { path: "src/auth/tokens.ts", start: 1, end: 4, score: expect.any(Number) },
    ]);

    const many = await search(folder, "--json");
    many.child.stdin.end("price\r\n\nzebra\néchéance");
    const lines = (await many.exited).stdout.trimEnd().split("\n");
    expect(lines.map((line) => JSON.parse(line)[0]?.path)).toEqual([
      "src/cart.ts",
      undefined,
      undefined,
      "src/mail é/envoi du courrier.py",
    ]);
  });

  test("names a folder that does not exist", async () => {
    expect(await (await search("absent", "query")).exited).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("absent does not exist"),
    });
  });
});
