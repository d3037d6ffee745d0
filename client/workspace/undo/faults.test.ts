// Undo under full disks and kills. The disk's calls are real until a fault is armed.

import { linkSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { allowChanges, Fixture } from "../testing/fixture.ts";
import { ask, redo, restore, type Scope, undo } from "../testing/undo.ts";

/** After `calls` more calls that it covers, each fails. A killed process makes no call of any kind. */
const disk = vi.hoisted(() => ({ fault: undefined as { kind: "full" | "kill"; calls: number } | undefined }));

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  const needRoom = ["appendFileSync", "writeFileSync", "writeSync", "mkdirSync", "symlinkSync"] as const;
  const others = ["renameSync", "unlinkSync", "rmdirSync", "chmodSync", "ftruncateSync"] as const;
  const faulty = [...needRoom, ...others].map((name) => {
    const call = fs[name] as (...args: unknown[]) => unknown;
    const guarded = (...args: unknown[]) => {
      const { fault } = disk;
      const [target, data] = args as [string, string | Buffer | undefined];
      const takesRoom =
        needRoom.some((other) => other === name) &&
        data !== "" &&
        !(name === "mkdirSync" && fs.existsSync(target));
      if (!fault || (fault.kind === "full" && !takesRoom) || fault.calls-- > 0) return call(...args);
      // The first write that fails gets half way.
      if (fault.calls === -1 && name.endsWith("FileSync")) call(target, data?.slice(0, data.length >> 1));
      if (fault.calls === -1 && name === "writeSync") call(...args.with(3, 1));
      throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
    };
    return [name, guarded];
  });
  return { ...fs, ...Object.fromEntries(faulty), fdatasyncSync: () => {} };
});

async function withFault<T>(ws: Fixture, fault: typeof disk.fault, job: () => Promise<T>): Promise<T> {
  disk.fault = fault && { ...fault };
  const result = await job().finally(() => {
    disk.fault = undefined;
  });
  if (fault?.kind === "kill") await ws.reopen();
  return result;
}

test("a full disk leaves a hard-linked file whole", async () => {
  for (let calls = 0; ; calls++) {
    const ws = new Fixture({ f: "first\nlast\n" }, { rules: allowChanges });
    linkSync(ws.path("f"), ws.path("../twin"));
    const { status } = await withFault(ws, { kind: "full", calls }, () =>
      ws.edit("f", "first", "first, and more"),
    );
    if (status === "ok") return expect(ws.read("../twin")).toBe("first, and more\nlast\n");
    expect(ws.read("f")).toBe("first\nlast\n");
  }
});

test.each(["full", "kill"] as const)(
  "whenever a fault (%s) strikes a command, Undo restores or says why not",
  async (kind) => {
    for (let calls = 0; calls < 8; calls++) {
      const ws = new Fixture({ a: "a", b: "b" }, { rules: allowChanges });
      await ws.edit("b", "b", "edited");
      await withFault(ws, { kind, calls }, () => ws.runUnconfined("rm a"));
      const { left, gaps } = await undo(ws);
      expect(ws.read("a") === "a" || gaps.length > 0 || left.a === "no_copy").toBe(true);
    }
  },
);

const names = ["a", "b", "d/c"];
const name = fc.constantFrom(...names);
const fault = fc.option(fc.record({ kind: fc.constantFrom("full", "kill"), calls: fc.nat(12) }), {
  nil: undefined,
  freq: 2,
});
const commands = ["echo N > 1", "echo N >> 1", "rm -f 1", "mv 1 2", "mv ../outside 1", "rm -rf d"];
const restoring = fc.record({
  direction: fc.constantFrom("undo", "undo", "redo"),
  back: fc.nat(2),
  span: fc.nat(1),
  path: fc.option(name, { nil: undefined, freq: 2 }),
  overwrite: fc.boolean(),
  fault,
});
const step = fc.oneof(
  fc.record({ save: name }),
  fc.record({ write: name, newTurn: fc.boolean(), fault }),
  fc.record({
    command: fc.constantFrom(...commands),
    one: name,
    two: name,
    savedMeanwhile: fc.option(name),
    newTurn: fc.boolean(),
    fault,
  }),
  restoring,
  restoring,
);

test("nothing that a user saved becomes unreachable through Undo or Redo", { timeout: 120_000 }, async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 20 }), async (steps) => {
    const ws = new Fixture({ a: "saved a", b: "saved b", "d/c": "saved c" }, { rules: allowChanges });
    const tree = () => names.map((path) => ws.read(path));
    /** What Undo or Redo took off the disk, and has not been there since. */
    const owed = new Set<string | undefined>();
    const settle = () => {
      for (const content of [...tree(), undefined]) owed.delete(content);
    };
    const turns = [ws.turn];

    for (const [index, one] of steps.entries()) {
      if ("newTurn" in one && one.newTurn) turns.push(++ws.turn);
      if ("save" in one) {
        ws.write({ [one.save]: `saved ${index}` });
      } else if ("write" in one) {
        await ws.call("read_file", { path: one.write });
        await withFault(ws, one.fault, () =>
          ws.call("write_file", { path: one.write, content: `written ${index}` }),
        );
      } else if ("command" in one) {
        ws.write({ "../outside": `outside ${index}` });
        const line = one.command.replace("1", one.one).replace("2", one.two).replace("N", `ran ${index}`);
        // To the client, a save by another program during a command looks just like this.
        const meanwhile = one.savedMeanwhile ? `; echo saved during ${index} > ${one.savedMeanwhile}` : "";
        await withFault(ws, one.fault, () => ws.runUnconfined(line + meanwhile));
      } else {
        const { direction, back, span, path, overwrite } = one;
        const scope: Scope = { turns: turns.slice(0, turns.length - back).slice(-1 - span), path, overwrite };
        const before = tree();
        const hadNothingToRedo = (await ask(ws, "redo", scope)).files.length === 0;
        await withFault(ws, one.fault, () => restore(ws, direction, scope));
        if (direction === "undo" && hadNothingToRedo && !one.fault && index % 2 === 0) {
          await redo(ws, { ...scope, overwrite: true });
          expect(tree()).toEqual(before);
        }
        for (const content of before) owed.add(content);
      }
      settle();
    }

    for (const direction of ["redo", "undo", "redo", "undo"] as const) {
      for (const turn of turns) {
        for (let round = 0; owed.size > 0 && round < steps.length; round++) {
          const { restored, left } = await restore(ws, direction, { turns: [turn], overwrite: true });
          settle();
          if (restored.length === 0 && !Object.values(left).includes("saved_during")) break;
        }
      }
    }
    expect([...owed]).toEqual([]);
    await ws.workspace.close();
  });
  const numRuns = Number(process.env.UNDO_RUNS ?? 40);
  await fc.assert(property, {
    seed: Number(process.env.UNDO_SEED ?? 16),
    numRuns,
    endOnFailure: numRuns > 40,
  });
});
