import { expect, test } from "vitest";
import manifest from "../package.json";
import french from "../package.nls.fr.json";
import english from "../package.nls.json";

test.each([
  ["English", english],
  ["French", french],
])("the manifest's texts are exactly those in %s", (_, texts) => {
  const used = [...JSON.stringify(manifest).matchAll(/"%([^%]+)%"/g)].map(([, key]) => key);
  expect(Object.keys(texts).sort()).toEqual(used.sort());
});

test("a project's settings can reach only the rules that restrict", () => {
  const reachable = Object.entries(manifest.contributes.configuration.properties)
    .filter(([, { scope }]) => scope !== "application")
    .map(([name]) => name);
  expect(reachable).toEqual(["myaiRelay.permissions.ask", "myaiRelay.permissions.deny"]);
});
