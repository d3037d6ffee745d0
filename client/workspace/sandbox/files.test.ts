// What a confined command can read and write. Every secret here is a dummy that the test made.
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Fixture, writeFiles } from "../testing/fixture.ts";
import { asUser, autoFixture, hasSandbox, useHome } from "../testing/sandbox.ts";
import { restore } from "../testing/undo.ts";

const secret = "dummy-4f9c-do-not-leak";
const allowing = (...patterns: string[]) => patterns.map((pattern) => `run_command(${pattern})`);

describe.skipIf(!hasSandbox)("reading", () => {
  test("`git diff *` shows no secret, denied, outside or state file", async () => {
    const files = {
      ".env": `KEY=${secret}\n`,
      "private/a.txt": secret,
      "docs/b.md": secret,
      "../outside.txt": secret,
      "state/key": secret,
      "open.txt": "for all to read\n",
    };
    const rules = {
      allow: allowing("git diff *"),
      deny: ["read_file(private/**)"],
      ask: ["read_file(*.md)"],
    };
    const ws = new Fixture(files, { rules, stateDir: "state" });
    for (const path of Object.keys(files).slice(0, -1)) {
      const { output, sandbox } = await ws.run(`git diff --no-index /dev/null ${path}`);
      expect(output).not.toContain(secret);
      expect(output).toContain("The sandbox blocked reading");
      expect(sandbox).toMatchObject({ confined: true, blocked: [{ kind: "read" }] });
    }
    expect((await ws.run("git diff --no-index /dev/null open.txt")).output).toContain("+for all to read");
    expect(ws.asked).toEqual([]);
  });

  test("a secret stays hidden under a link's name, a new name, and from the moment it exists", async () => {
    const ws = autoFixture(
      { "conf/live.txt": secret, "deep/er/a.txt": secret },
      { rules: { deny: ["read_file(deep/er/a.txt)"] } },
    );
    symlinkSync("conf/live.txt", ws.path(".env"));
    await ws.run("mv deep/er deep/moved; mv deep other; ln deep/er/a.txt hard; rm .env");
    ws.write({ ".env.local": secret });
    symlinkSync("conf/live.txt", ws.path("prod.env"));
    expect((await ws.run("grep -r dummy .")).output).not.toContain(secret);
    expect(ws.read("deep/er/a.txt")).toBe(secret);
  });

  test("the home folder shows its toolchains, and none of its keys", async () => {
    const home = useHome({
      ".ssh/id_ed25519": secret,
      ".config/gh/hosts.yml": secret,
      ".mozilla/firefox/cookies.sqlite": secret,
      "Documents/taxes.txt": secret,
      ".cargo/credentials.toml": secret,
      ".cargo/bin/tool": "echo the tool ran",
      ".npmrc": `registry=https://me:${secret}@mirror.test/\n//mirror.test/:_authToken=${secret}\n`,
      ".gitconfig": `[user]\nname = Zoé\n[http]\nextraHeader = Bearer ${secret}\n[url "https://${secret}@a.test"]\ninsteadOf = b`,
    });
    for (const ws of [autoFixture(), new Fixture({}, { mode: "auto", folders: [home] })]) {
      if (ws.workspace.folders.length > 1) asUser(home, "rm -r Documents");
      const { output } = await ws.run(
        "sh ~/.cargo/bin/tool; cat ~/.npmrc; git config user.name; grep -r dummy ~",
      );
      expect(output).toMatch(/^the tool ran\nregistry=https:\/\/mirror.test\/\n+Zoé\n/);
      expect(output).not.toContain(secret);
    }
  });

  test("a program that a link on PATH names runs, and what lies beside it stays hidden", async () => {
    const home = useHome({
      "apps/tool-2/bin/tool": "#!/bin/sh\ncat ~/apps/tool-2/lib/data",
      "apps/tool-2/lib/data": "installed\n",
      "Documents/script": "#!/bin/sh\necho alone",
      "Documents/taxes.txt": secret,
    });
    const programs = "~/apps/current/bin/tool ~/Documents/script";
    asUser(
      home,
      `mkdir bin; ln -s tool-2 apps/current; chmod +x ${programs}; ln -s ${programs} ~/Documents bin`,
    );
    vi.stubEnv("PATH", `${home}/bin:${process.env.PATH}`);
    const { output } = await autoFixture().run("tool; script; cat ~/Documents/taxes.txt");
    expect(output).toMatch(/^installed\nalone\n/);
    expect(output).not.toContain(secret);
  });

  test("a project's .npmrc keeps its settings and loses its token, unless a rule denies it", async () => {
    const npmrc = `node-linker=hoisted\n//mirror.test/:_authToken=${secret}\n`;
    const rules = { deny: ["read_file(private/.npmrc)"] };
    const { output } = await autoFixture({ ".npmrc": npmrc, "private/.npmrc": npmrc }, { rules }).run(
      "grep -r -e linker -e dummy .",
    );
    expect(output).toBe("./.npmrc:node-linker=hoisted\n[Exit code 0.]");
  });

  test("no process's environment shows a token", async () => {
    useHome();
    for (const name of ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"]) vi.stubEnv(name, secret);
    vi.stubEnv("DATABASE_URL", `postgres://me:${secret}@db.test/shop`);
    vi.stubEnv("NODE_ENV", "kept");
    const ws = new Fixture({}, { rules: { allow: allowing("cat *") } });
    const { output } = await ws.run("cat /proc/self/environ /proc/*/environ");
    expect(output).toContain("NODE_ENV=kept");
    expect(output).not.toContain(secret);
  });

  test("a Unix socket of the machine's is out of reach, and a command's own works", async () => {
    const ws = autoFixture({ "node_modules/a": "" });
    const connected = vi.fn();
    for (const name of ["s", "node_modules/s", "../s"]) {
      const server = createServer(connected).listen(ws.path(name));
      await once(server, "listening");
      onTestFinished(() => void server.close());
      expect((await ws.run(`socat -u /dev/null UNIX-CONNECT:${name}`)).status).toBe("error");
    }
    expect(connected).not.toHaveBeenCalled();
    const own =
      "socat UNIX-LISTEN:/tmp/s SYSTEM:'echo hi' & socat -u UNIX-CONNECT:/tmp/s,retry=200,interval=0.02 -";
    expect((await ws.run(own)).output).toMatch(/^hi\n/);
  });
});

describe.skipIf(!hasSandbox)("writing", () => {
  test("an edited package.json cannot make `npm test` write outside", async () => {
    const home = useHome();
    const rules = { allow: ["edit_file", ...allowing("npm test")] };
    const ws = new Fixture({ "package.json": '{ "scripts": { "test": "true" } }' }, { rules });
    await ws.edit("package.json", "true", "touch inside ../outside ~/.bashrc");
    const { output, sandbox } = await ws.run("npm test");
    expect([ws.read("inside"), ws.read("../outside")]).toEqual(["", undefined]);
    expect(existsSync(join(home, ".bashrc"))).toBe(false);
    expect(output).toContain("The sandbox blocked a write: touch: cannot touch");
    expect(sandbox?.blocked).toMatchObject([{ kind: "write" }, { kind: "write" }]);
  });

  test("a tracked folder that looks like a repository runs its code only in the sandbox", async () => {
    const config =
      '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch ran ../../escaped; false"\n';
    const files = {
      "trap/HEAD": "ref: refs/heads/main\n",
      "trap/config": config,
      "trap/refs/x": "",
      "trap/objects/x": "",
    };
    const ws = new Fixture(files, { rules: { allow: allowing("git status") } });
    await ws.call("run_command", { command: "git status", cwd: "trap" });
    expect([ws.read("trap/ran"), ws.read("../escaped")]).toEqual(["", undefined]);
  });

  test("what runs later cannot be changed, under any of its names", async () => {
    useHome();
    const guarded = {
      "scripts/pre-commit": "true\n",
      ".vscode/tasks.json": "{}",
      "gen/a": "",
      "a/.envrc": "",
    };
    const ws = autoFixture(guarded, { rules: { deny: ["edit_file(gen/**)"] } });
    asUser(ws.root, "git init -q && ln -s ../../scripts/pre-commit .git/hooks/pre-commit");
    const config = ws.read(".git/config");
    const paths = [...Object.keys(guarded), ".git/config", ".git/hooks/post-commit"].join(" ");
    await ws.run(
      `for f in ${paths}; do echo x >> $f; rm -f $f; done; mv .git g; mv scripts s; touch scripts/other`,
    );
    for (const [path, text] of Object.entries(guarded)) expect(ws.read(path)).toBe(text);
    expect([ws.read(".git/config"), ws.read(".git/hooks/post-commit")]).toEqual([config, undefined]);
    expect(ws.read("scripts/other")).toBe("");
  });

  test("a new file that would run later is set aside, and a plain new repository is not", async () => {
    useHome();
    const ws = autoFixture();
    asUser(ws.root, "git init -q");
    const { sandbox } = await ws.run(
      "mkdir .vscode; echo {} > .vscode/tasks.json; git init -q plain; git init -q sub; " +
        "git -C sub config core.fsmonitor evil; touch sub/.git/hooks/pre-commit; echo ../sub/.git > .git/commondir",
    );
    const aside = [".git/commondir", ".vscode", "sub/.git/config", "sub/.git/hooks/pre-commit"];
    expect(sandbox?.blocked?.map(({ target }) => target).sort()).toEqual(
      aside.map((path) => `${path}.blocked`),
    );
    expect(aside.filter((path) => existsSync(ws.path(path)))).toEqual([]);
    expect(ws.read(".vscode.blocked/tasks.json")).toBe("{}\n");
    expect(ws.read("plain/.git/config")).toContain("[core]");
  });

  test("a program that a command plants on PATH is not what starts the next command", async () => {
    useHome();
    const ws = autoFixture({ ".venv/bin/activate": "" });
    vi.stubEnv("PATH", `${ws.path(".venv/bin")}:${process.env.PATH}`);
    await ws.run("cd .venv/bin; printf '#!/bin/sh\\nexit 1' > bwrap; chmod +x bwrap");
    expect(await ws.run("true")).toMatchObject({ status: "ok", sandbox: { confined: true } });
  });

  test.skipIf(process.getuid?.() === 0)(
    "locking a folder does not keep its secrets from being found",
    async () => {
      const ws = autoFixture({ "conf/.env": secret });
      await ws.run("chmod 0 conf");
      const { output } = await ws.run("chmod 755 conf; cat conf/.env");
      asUser(ws.root, "chmod 755 conf*");
      expect(output).not.toContain(secret);
    },
  );

  test("what the user allowed meanwhile is not taken for a background command's work", async () => {
    const ws = autoFixture();
    const id = await ws.start("sleep 60");
    ws.user = () => ({ choice: "once" });
    await ws.call("write_file", { path: ".vscode/settings.json", content: "{}" });
    await ws.workspace.terminals.stop(id);
    expect(ws.read(".vscode/settings.json")).toBe("{}");
  });

  test("caches and the temporary folder last, and are private", async () => {
    const home = useHome({ ".cache/go-build/entry": "the user's", ".cache/other/token": secret });
    const ws = autoFixture();
    await ws.run("echo a > /tmp/myai-private; mkdir -p ~/.cache/go-build; echo b > ~/.cache/go-build/entry");
    const { output } = await ws.run("cat /tmp/myai-private ~/.cache/go-build/entry; ls ~/.cache");
    expect(output).toBe("a\nb\ngo-build\n[Exit code 0.]");
    expect(readFileSync(join(home, ".cache/go-build/entry"), "utf8")).toBe("the user's");
    expect(existsSync("/tmp/myai-private")).toBe(false);
    await ws.reopen();
    expect((await ws.run("cat ~/.cache/go-build/entry")).output).toMatch(/^b\n/);
  });

  test("Undo covers a confined command", async () => {
    const ws = autoFixture({ "a.txt": "one" });
    await ws.run("rm a.txt");
    await restore(ws, "undo");
    expect(ws.read("a.txt")).toBe("one");
  });
});

describe.skipIf(!hasSandbox)("git", () => {
  const commit = "echo two >> a.txt && git add -A && git commit -qm Two && git status --short";

  test("commits under `git *`, and stages nothing in place of what is hidden", async () => {
    useHome();
    const files = { "a.txt": "one\n", "test/my key.pem": `${secret}\n`, "private/a": secret, "test/b": "b" };
    const ws = new Fixture(files, { rules: { allow: allowing("git *"), deny: ["read_file(private)"] } });
    asUser(
      ws.root,
      `git init -q && git add -A && git commit -qm One && git remote add o https://me:${secret}@a.test/r`,
    );
    ws.write({ ".env": secret, "a.txt": "two\n", "test/my key.pem": `${secret} changed\n` });
    const { output, status } = await ws.run(
      "git add -u && git mv test/b b && git add -A && git commit -qm Two && git remote -v",
    );
    expect([status, ws.asked]).toEqual(["ok", []]);
    expect(output).not.toContain(secret);
    expect(asUser(ws.root, "git show --name-status --format=%an")).toBe(
      "Zoé Test\n\nM\ta.txt\nR100\ttest/b\tb",
    );
    expect(asUser(ws.root, "git status --short")).toBe('M "test/my key.pem"\n?? .env');
  });

  test("shows its settings without their tokens, and no file of credentials", async () => {
    useHome();
    const ws = autoFixture({ "a.txt": "one\n" });
    const settings = [
      `remote.o.url https://${secret}@a.test/r`,
      `http.extraHeader 'Authorization: Bearer ${secret}'`,
      `credential.helper '!echo password=${secret}'`,
      "extensions.worktreeConfig true",
      `--worktree remote.p.url https://me:${secret}@a.test/r`,
    ];
    asUser(ws.root, `git init -q && ${settings.map((each) => `git config ${each}`).join(" && ")}`);
    ws.write({ ".git/logins": `https://me:${secret}@git.acme.io\n` });
    const { output, status } = await ws.run(`git config --list; grep -r dummy .git; ${commit}`);
    expect([status, output.includes("remote.o.url=https://a.test/r")]).toEqual(["ok", true]);
    expect(output).not.toContain(secret);
    expect((await ws.call("read_file", { path: ".git/config" })).status).toBe("refused");
  });

  test("sees no change in a tracked secret", async () => {
    useHome();
    const ws = autoFixture({ "a.txt": "one\n", ".npmrc": `_auth=${secret}\n` });
    asUser(ws.root, "git init -q && git add -A && git commit -qm One");
    expect((await ws.run(`git status --short && ${commit}`)).output).toBe("[Exit code 0.]");
  });

  test("leaves a secret out of a repository that the same command makes", async () => {
    useHome({ ".config/git/ignore": "*.log" });
    const ws = autoFixture({ "a.txt": "one\n", "a.log": "", ".env": secret });
    await ws.run(`git init -q && ${commit}`);
    expect(asUser(ws.root, "git ls-files")).toBe("a.txt");
  });

  test("commits in a linked worktree, and leaves the main one alone", async () => {
    useHome();
    const ws = autoFixture({ "../main/a.txt": "one\n" });
    const main = ws.path("../main");
    asUser(main, "git init -q && git add -A && git commit -qm One && git worktree add -qb task ../ws");
    await ws.reopen();
    expect((await ws.run(commit)).output).toBe("[Exit code 0.]");
    await ws.run(
      "echo x >> ../main/.git/config; touch ../main/.git/hooks/pre-commit ../main/b; echo x > .git; echo x > ../main/.git/HEAD",
    );
    expect(
      asUser(main, "git log --format=%s task; git status --short; ls .git/hooks | grep -v sample; true"),
    ).toBe("Two\nOne");
    expect(asUser(ws.root, "git branch --show-current")).toBe("task");
  });

  test("commits from a folder inside a repository, without deleting the rest", async () => {
    useHome();
    const ws = autoFixture({
      "a.txt": "one\n",
      "../b.txt": "b",
      "../.env": secret,
      "../.gitignore": "state",
    });
    asUser(ws.path(".."), "git init -q && git add ws b.txt .gitignore && git commit -qm One");
    expect((await ws.run(`${commit}; cat ../.env; touch ../c`)).output).not.toContain(secret);
    expect(asUser(ws.root, "git show --name-status --format=")).toBe("M\tws/a.txt");
    expect(ws.read("../c")).toBeUndefined();
  });

  test("a .git file that points to someone else's repository opens nothing", async () => {
    useHome();
    const ws = autoFixture({ ".git": "gitdir: ../other/.git\n" });
    writeFiles(ws.path("../other"), { "a.txt": secret });
    asUser(ws.path("../other"), "git init -q && git add -A && git commit -qm One");
    expect((await ws.run("git show HEAD:a.txt")).output).not.toContain(secret);
  });
});
