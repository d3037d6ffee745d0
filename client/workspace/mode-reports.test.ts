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

test.each<[chosen: Mode[], handedOver: boolean, inForce: Mode]>([
  [["auto", "plan"], true, "auto"],
  [["auto", "plan"], false, "plan"],
  [["auto", "ask", "plan"], true, "ask"],
  [["auto"], true, "auto"],
  [[], true, "ask"],
])("after %j, an approval elsewhere, handed over: %s, leads to %s mode", (chosen, handedOver, inForce) => {
  const { modes } = new Fixture().workspace;
  for (const mode of chosen) modes.set("chat", mode);
  modes.markReported("chat");
  const agrees = modes.follow({ conversation: "chat", mode: "ask", resumes: true }, handedOver);
  expect([modes.of("chat"), agrees]).toEqual([inForce, inForce === "ask"]);
});

test("a program without auto mode does not return to the auto mode of an earlier one", () => {
  const { modes } = new Fixture().workspace;
  for (const mode of ["auto", "plan"] as const) modes.set("chat", mode);
  modes.withdrawAuto("chat");
  modes.approvePlan("chat");
  expect(modes.of("chat")).toBe("ask");
});
