import { expect, test, vi } from "vitest";
import type { Link } from "./link.ts";
import { Outbox } from "./outbox.ts";

test("a message stays when the device's storage fails as it is sent", async () => {
  const request = vi.fn();
  const link = { on: () => () => {}, persist: (job: (connection: unknown) => unknown) => job({ request }) };
  const slot = { read: () => Promise.reject(new Error("Storage is denied")), write: async () => {} };
  const outbox = new Outbox(link as unknown as Link, slot);
  const stored = vi.fn();
  outbox.onStored(stored);

  await outbox.add({ conversation: "c", id: "m", text: "Keep me" });

  const problem = { code: "unexpected_on_device", args: { detail: "Storage is denied" } };
  await expect.poll(() => outbox.entries).toMatchObject([{ message: { text: "Keep me" }, problem }]);
  expect(stored).not.toHaveBeenCalled();
});
