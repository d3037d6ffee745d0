import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SleepBlocker } from "./awake.ts";
import { temporaryFolder } from "./testing/fixture.ts";

test.runIf(process.platform === "linux")(
  "the weaker lock is taken when the stronger is refused",
  async () => {
    const folder = temporaryFolder();
    const program = join(folder, "systemd-inhibit");
    const script =
      '#!/bin/sh\n[ "$1" = --what=idle ] || exit 1\necho held >"$0.log"\n"$4"\necho released >"$0.log"\n';
    writeFileSync(program, script, { mode: 0o700 });
    vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    const log = expect.poll(() => readFileSync(`${program}.log`, "utf8"));
    const blocker = new SleepBlocker();
    blocker.hold();
    await log.toBe("held\n");
    blocker.release();
    await log.toBe("released\n");
  },
);
