import { expect, test } from "vitest";
import { linkProblem } from "../link/problems.ts";
import { describeError } from "./link-view.ts";
import { WordedError } from "./worded-error.ts";

test.each([
  new DOMException("No room", "QuotaExceededError"),
  new Error("No room"),
  new TypeError("No room"),
  Object.assign(new Error("No room"), { code: "ENOSPC" }),
  "No room",
])("a failure of the device is told in the user's language, with its detail: %s", (error) =>
  expect(describeError(error, "fr")).toBe(
    "Une erreur s’est produite sur cet appareil (No room) : réessayez.",
  ),
);

test("problems and the screens' own sentences stand alone", () => {
  const errors = new AggregateError([linkProblem("timeout"), new WordedError("Aucun plan.")]);
  expect(describeError(errors, "fr")).toBe("L’hôte n’a pas répondu à temps : réessayez. Aucun plan.");
});
