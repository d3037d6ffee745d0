import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { matchesHost } from "../access/hosts.ts";
import { compileRules } from "../access/rules.ts";
import { temporaryFolder } from "../testing/fixture.ts";
import { allTools } from "../tools/registry.ts";
import { confinedEnvironment, withoutCredentials } from "./credentials.ts";
import { openSeatbelt } from "./seatbelt.ts";

test("ordinary variables stay, and those that look like secrets go", () => {
  const kept = ["PATH", "PWD", "GIT_AUTHOR_NAME", "KEYBOARD", "TOKENIZERS_PARALLELISM", "GOPATH", "CI"];
  const dropped = ["NPM_TOKEN", "OPENAI_API_KEY", "MYSQL_PWD", "npm_config__authToken", "SSH_AUTH_SOCK"];
  const left = confinedEnvironment(Object.fromEntries([...kept, ...dropped].map((name) => [name, "1"])));
  expect([...kept, ...dropped].filter((name) => name in left)).toEqual(kept);
});

test("no login in a URL survives in a settings file", () => {
  const word = fc.stringMatching(/^[a-z0-9%._-]{1,12}$/);
  const property = fc.property(word, word, fc.constantFrom("\n", "\r\n"), (user, password, end) => {
    const text = `[global]${end}index-url = https://${user}:${password}@mirror.test/simple${end}`;
    expect(withoutCredentials(text)).toBe(`[global]${end}index-url = https://mirror.test/simple${end}`);
  });
  fc.assert(property, { seed: 17 });
});

test.each([
  ["a.test", "a.test", true],
  ["A.test:443", "a.test", true],
  ["a.test", "a.test:22", false],
  ["*.a.test", "b.a.test", true],
  ["*.a.test", "evila.test", false],
  [undefined, "a.test:22", true],
  [undefined, "localhost:80", false],
  ["localhost:5432", "localhost:5432", true],
])("whether the allow rule for %s covers %s is %s", (pattern, host, covers) => {
  expect(matchesHost(pattern, host, true)).toBe(covers);
});

test("a rule for the sandbox that cannot hold is refused by name", () => {
  expect(() => compileRules({ allow: ["network(https://a.test/)"] }, allTools)).toThrow("names no host");
  expect(() => compileRules({ allow: ["unconfined"] }, allTools)).toThrow("must name a command");
  expect(() => compileRules({ deny: ["unconfined(rm *)"] }, allTools)).toThrow("can only allow");
});

test.skipIf(process.platform === "win32")("the Seatbelt profile names the view and the proxy", async () => {
  const [scratch, root] = [temporaryFolder(), temporaryFolder()];
  const enclosure = await openSeatbelt({ scratch, store: `${scratch}/store`, serveProxy: async () => 4321 });
  onTestFinished(() => enclosure.close());
  const paths = { readable: [], writable: [root], readOnly: [`${root}/.envrc`], hidden: [`${root}/.env`] };
  const { around } = enclosure.wrap({ ...paths, links: new Map(), copies: new Map() }, {});
  const line = around(["/bin/sh", "-c", "make"], root).join(" ");
  const rules = (kind: string) =>
    line
      .split(/^(?=\()/m)
      .filter((rule) => rule.startsWith(`(${kind}`))
      .join();
  expect(line).toContain("/usr/bin/sandbox-exec");
  expect(line).toContain("localhost:4321");
  expect(rules("allow file-write*")).toContain(`"${root}"`);
  expect(rules("deny file-write*")).toContain(`"${root}/.envrc"`);
  expect(rules("deny file-read*")).toContain(`"${root}/.env"`);
});
