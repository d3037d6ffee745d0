import type { RequestListener } from "node:http";
import { brotliCompressSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { hook, ProjectFixture, settings } from "../testing/project.ts";
import { startSite } from "../testing/site.ts";
import { isPrivate } from "./addresses.ts";
import { download } from "./download.ts";
import { realNetwork } from "./page.ts";

const html = `<html><head><title>T</title><style>p{}</style></head><body><nav>Menu</nav><h1>Été</h1>
<p>See <a href="/next">this</a>.</p><script>run()</script><pre><code>a &lt; b</code></pre></body></html>`;

const pages: RequestListener = ({ url = "" }, response) => {
  const send = (type: string, body: string | Buffer, more = {}) =>
    response.writeHead(200, { "content-type": type, ...more }).end(body);
  if (url === "/page") send("text/html; charset=iso-8859-1", Buffer.from(html, "latin1"));
  else if (url === "/long") send("text/plain", "é".repeat(20_000));
  else if (url === "/bomb")
    send("text/plain", gzipSync(Buffer.alloc(6 << 20, "a")), { "content-encoding": "gzip" });
  else if (url === "/binary") send("image/png; charset=utf-8", Buffer.alloc(9));
  else if (url === "/brotli") send("text/plain", brotliCompressSync("Été"), { "content-encoding": "br" });
  else if (url.startsWith("/to?"))
    response.writeHead(302, { location: url === "/to?again" ? url : url.slice(4) }).end();
  else response.writeHead(404).end("Gone");
};

/** Names stand for these addresses, and nothing is looked up or sent. A path /to?URL redirects. */
function imagine(names: Record<string, string[]>) {
  const resolve = vi.spyOn(realNetwork, "resolve").mockImplementation(async (name) => names[name] ?? []);
  const sent = vi.spyOn(realNetwork, "download").mockImplementation(async ({ search }) => ({
    status: search ? 302 : 200,
    location: search.slice(1) || undefined,
    contentType: "",
    body: Buffer.from("Hello"),
  }));
  onTestFinished(() => void vi.restoreAllMocks());
  return { resolve, reached: () => sent.mock.calls.flatMap(([, addresses]) => addresses) };
}

const questions = (ws: ProjectFixture) =>
  ws.asked.map(({ approval }) => `${approval.reason} ${approval.path}`);

test("a page comes as Markdown, and what is no page gives a clear error", async () => {
  const site = await startSite(pages);
  const ws = new ProjectFixture({}, { rules: { allow: [`web_fetch(${site.host})`] } });
  const read = (path: string) => ws.output("web_fetch", { url: site.url + path });
  expect(await read("/page")).toBe(`# Été\n\nSee [this](${site.url}/next).\n\n\`\`\`\na < b\n\`\`\``);
  expect(await read("/none")).toBe(`${site.url}/none answered 404. Gone`);
  expect(await read("/bomb")).toBe("The page is over the limit of 5 MiB.");
  expect(await read("/binary")).toContain("is image/png; charset=utf-8, and not text");
  expect(await read("/brotli")).toBe("Été");
  expect(await read("/to?again")).toContain("redirects more than 10 times");
  expect(await read("/to?file:///a")).toContain("Only http:// and https://");
  expect(await ws.output("web_fetch", { url: "README.md" })).toContain("use read_file");
});

test("a long page is read in parts, with one request and one question", async () => {
  const site = await startSite(pages);
  const ws = new ProjectFixture();
  ws.user = () => ({ choice: "once" });
  const url = `${site.url}/long`;
  expect(await ws.output("web_fetch", { url })).toMatch(/^é{16384}\n.*offset: 16384\.\]$/);
  expect(await ws.output("web_fetch", { url, offset: 16384 })).toBe("é".repeat(3616));
  expect([site.seen, ws.asked.length]).toEqual([["/long"], 1]);
});

test("a redirect to another host asks again, also in auto mode, and a refusal sends nothing", async () => {
  const [first, second] = [await startSite(pages), await startSite(pages)];
  const ws = new ProjectFixture({}, { mode: "auto" });
  ws.user = ({ approval }) => ({ choice: approval.path?.startsWith(first.url) ? "rule" : "refuse" });
  const url = `${first.url}/to?/to?${second.url}/page`;
  expect((await ws.call("web_fetch", { url })).status).toBe("refused");
  expect(questions(ws)).toEqual([`private ${url}`, `private ${second.url}/page`]);
  expect([second.seen, ws.workspace.savedRules()]).toEqual([[], [`web_fetch(${first.host})`]]);
});

test("a request goes to the address that was judged, and not to a second look-up", async () => {
  const site = await startSite(pages);
  const reply = await download(
    new URL(`http://pinned.localhost:${site.port}/none`),
    ["127.0.0.1"],
    new AbortController().signal,
  );
  expect(reply.status).toBe(404);
});

test("not even the name is looked up before the user agrees", async () => {
  const { resolve } = imagine({});
  const ws = new ProjectFixture();
  await ws.call("web_fetch", { url: "https://data.example.test/a" });
  expect([questions(ws), resolve.mock.calls]).toEqual([["web https://data.example.test/a"], []]);
});

test("no wide rule, and no rule of a project, reaches a private address", async () => {
  const { reached } = imagine({
    "open.test": ["8.8.8.8"],
    "inner.test": ["10.0.0.5"],
    "both.test": ["::1", "8.8.4.4"],
  });
  const allow = ["WebFetch", "WebFetch(domain:inner.test)", "WebFetch(domain:10.0.0.5)"];
  const ws = await ProjectFixture.accepted(settings({ permissions: { allow } }), {
    rules: { allow: ["web_fetch", "web_fetch(*:*)"] },
  });
  const hosts = [
    "inner.test",
    "open.test/to?http://inner.test",
    "0xa.5",
    "[::ffff:10.0.0.5]",
    "a.localhost.",
    "0",
  ];
  for (const host of hosts)
    expect((await ws.call("web_fetch", { url: `http://${host}/` })).status).toBe("refused");
  expect(questions(ws).slice(0, 3)).toEqual([
    ...Array(2).fill("private http://inner.test/ (10.0.0.5)"),
    "private http://10.0.0.5/",
  ]);
  expect(await ws.output("web_fetch", { url: "http://both.test" })).toBe("Hello");
  expect(reached()).toEqual(["8.8.8.8", "8.8.4.4"]);
});

test("restrictions, a guessed call, a token in the address and a hook's condition all come before an allow rule", async () => {
  const { reached } = imagine({ "a.test": ["8.8.8.8"] });
  const project = settings({
    permissions: { deny: ["WebFetch(domain:b.test)"] },
    hooks: { PreToolUse: hook("exit 2", "WebFetch", { if: "WebFetch(domain:d.test)" }) },
  });
  const ws = await ProjectFixture.accepted(project, {
    rules: { allow: ["web_fetch"], deny: ["network(c.test)"] },
  });
  for (const rest of ["B.test.:81", "c.test", "d.test", `a.test/ghp_${"a1B2".repeat(9)}`])
    expect((await ws.call("web_fetch", { url: `https://${rest}` })).status).toBe("refused");
  expect((await ws.callWith({ guessed: true }, "web_fetch", { url: "https://a.test" })).status).toBe(
    "refused",
  );
  expect([ws.asked.length, reached()]).toEqual([2, []]);
  expect((await ws.callWith({ plan: true }, "web_fetch", { url: "https://a.test" })).output).toBe("Hello");
});

test("private addresses are known in each of their forms", () => {
  const closed =
    "127.0.0.1 10.1.1.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 nonsense";
  expect(closed.split(" ").filter((address) => !isPrivate(address))).toEqual([]);
  expect(["8.8.8.8", "172.32.0.1", "2606:4700::1111"].filter(isPrivate)).toEqual([]);
  fc.assert(
    fc.property(fc.ipV4(), fc.constantFrom("::ffff:", "::", "64:ff9b::"), (address, prefix) =>
      isPrivate(prefix + address),
    ),
    { seed: 1 },
  );
});
