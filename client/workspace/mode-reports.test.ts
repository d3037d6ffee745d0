import { expect, test, vi } from "vitest";
import type { Mode } from "../link/protocol.gen.ts";
import { ModeReports } from "./mode-reports.ts";
import { Fixture } from "./testing/fixture.ts";

test.each<[here: Mode, logged: Mode, handedOver: boolean, inForce: Mode]>([
  ["ask", "auto", true, "ask"],
  ["plan", "auto", true, "plan"],
  ["plan", "ask", false, "plan"],
  ["plan", "ask", true, "ask"],
  ["auto", "ask", false, "ask"],
  ["auto", "plan", false, "plan"],
])(
  "in %s mode, told %s by the host, handed over: %s, the mode is %s",
  (here, logged, handedOver, inForce) => {
    const { modes } = new Fixture().workspace;
    modes.set("chat", here);
    modes.markReported("chat");
    const deliver = vi.fn(() => new Promise<never>(() => {}));
    const { signal } = new AbortController();
    new ModeReports(modes, { deliver }, () => handedOver, signal).heard({
      conversation: "chat",
      mode: logged,
    });
    expect(modes.of("chat")).toBe(inForce);
    const correction = ["mode.set", { conversation: "chat", mode: inForce }, signal];
    expect(deliver.mock.calls).toEqual(inForce === logged ? [] : [correction]);
  },
);
