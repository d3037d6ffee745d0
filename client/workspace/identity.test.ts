import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { workspaceId } from "./identity.ts";
import { storeSeed } from "./seed.ts";
import { temporaryFolder } from "./testing/fixture.ts";
import { released, releasedId, releasedState } from "./testing/released-state.ts";
import { Workspace } from "./workspace.ts";

vi.mock("node:os", async (original) => ({ ...(await original<object>()), hostname: vi.fn() }));
const nameMachine = (name: string) => vi.mocked(hostname).mockReturnValue(name);

test("a new client's IDs are random, differ by folder, and outlast the hostname", () => {
  nameMachine("laptop");
  const stateDir = join(temporaryFolder(), "state");
  const id = workspaceId("/shop", stateDir);
  const others = [
    workspaceId("/blog", stateDir),
    workspaceId("/shop", temporaryFolder()),
    releasedId("laptop", "/shop"),
  ];
  expect(others).not.toContain(id);
  nameMachine("laptop-2.local");
  expect(workspaceId("/shop", stateDir)).toBe(id);
});

test("a client of version 0.1 keeps the ID of a folder that it next opens under a new hostname", () => {
  nameMachine(released.hostname);
  const [withFiles, pairedElsewhere] = [releasedState().stateDir, temporaryFolder()];
  workspaceId("/other", withFiles);
  storeSeed(pairedElsewhere, true);
  nameMachine("renamed");
  expect(workspaceId(released.folder, withFiles)).toBe(released.id);
  expect(workspaceId(released.folder, pairedElsewhere)).toBe(released.id);
});

test("a seed that could not be written changes no ID", () => {
  nameMachine(released.hostname);
  const stateDir = temporaryFolder();
  writeFileSync(join(stateDir, "workspace-seed"), "");
  expect(workspaceId(released.folder, stateDir)).toBe(released.id);
});

test("what version 0.1 stored opens whole, also after the hostname changed", async () => {
  nameMachine(released.hostname);
  const { folder, stateDir, id } = releasedState();
  const open = () => new Workspace({ folders: [folder], stateDir, unattended: true });
  await open().close();
  nameMachine("renamed");
  const workspace = open();
  onTestFinished(() => workspace.close());

  // The host keeps the index and the conversations under this ID.
  expect(workspace.describe().id).toBe(id);
  expect(readdirSync(join(stateDir, "conversations"))).toEqual([id]);
  expect(workspace.savedRules()).toEqual(released.rules);
  for (const command of ["ls src", "echo accepted"]) {
    const order = { conversation: "new", id: command, turn: 2, name: "run_command", args: { command } };
    expect(await workspace.run(order)).toMatchObject({ status: "ok" });
  }
  expect(workspace.project.state.value.awaiting).toBeUndefined();

  const request = {
    conversation: released.conversation,
    action: "undo" as const,
    turns: [2, 11],
    latest: true,
  };
  for (const turn of [11, 2]) {
    const { hash } = (await workspace.changes(request)).changes;
    const { changes } = await workspace.changes({ ...request, confirm: hash });
    expect(changes).toMatchObject({ turns: [turn], gaps: [], done: true });
    expect(changes.files.filter(({ obstacle }) => obstacle)).toEqual([]);
  }
  for (const [name, text] of Object.entries(released.before))
    expect(readFileSync(join(folder, name), "utf8")).toBe(text);
  expect(existsSync(join(folder, "docs"))).toBe(false);
});
