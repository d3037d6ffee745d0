// How the page pairs, installs, outlives its origin and serves as the console.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { types } from "../../router/headers.json";
import { cleanUp, defer, tempDir } from "../support/cleanup.ts";
import { eventually } from "../support/eventually.ts";
import { startLaptop } from "../support/laptop.ts";
import { createLookupModel } from "../support/lookup-model.ts";
import { call, startModel } from "../support/model.ts";
import { readTopic, startNtfy } from "../support/ntfy.ts";
import { desktop, launchChromium, PhonePage, phone, readQrCode } from "../support/page.ts";
import { dist, launch, startHost } from "../support/programs.ts";
import { startProxy } from "../support/proxy.ts";
import { startRealOllama } from "../support/real-ollama.ts";
import { startSshd } from "../support/sshd.ts";

let browser: Browser;
beforeAll(async () => {
  // Under this name loopback is no secure context, like an address on a LAN.
  browser = await launchChromium(["--host-resolver-rules=MAP relay.test 127.0.0.1"]);
});
afterEach(cleanUp);
afterAll(() => browser.close());

async function serve(listener: RequestListener): Promise<number> {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** What a camera would see of the terminal: one byte of light for each pixel. */
function photograph(terminal: string, side: number): Buffer {
  const lines = terminal.match(/[█▀▄][█▀▄ ]+/g) ?? [];
  const scale = Math.floor(side / (lines[0]?.length ?? side));
  const pixels = Buffer.alloc(side * side, 255);
  for (const index of pixels.keys()) {
    const [column, row] = [Math.floor((index % side) / scale), Math.floor(index / side / scale)];
    const glyph = lines[row >> 1]?.[column] ?? "█";
    if (glyph !== "█" && glyph !== (row % 2 ? "▄" : "▀")) pixels[index] = 0;
  }
  return pixels;
}

test("the QR code on the terminal pairs the page, through a camera app or the page's own scanner", async () => {
  const model = await startModel(["Hello from home."]);
  const folder = await tempDir();
  const command = `'${dist("myai-relay")}' --state-dir '${folder}/state' --tunnels none --listen 127.0.0.1:0 --ollama ${model.url}`;
  const terminal = launch("script", ["-qfec", `exec ${command}`, "/dev/null"]);
  defer(() => terminal.stop());
  await terminal.printed(/It admits one device/);
  await writeFile(
    join(folder, "qr.pgm"),
    Buffer.concat([Buffer.from("P5 480 480 255\n"), photograph(terminal.stdout, 480)]),
  );
  terminal.stdout = "";
  const first = await PhonePage.pair(browser, readQrCode(join(folder, "qr.pgm")));
  expect(first.page.url()).not.toContain("#");
  expect(await first.page.evaluate("navigation.entries().map(({ url }) => url).join()")).not.toContain("#");
  await first.send("Hi");
  await first.waitForAnswer("Hello from home.");

  await terminal.printed(/It admits one device/);
  const frame = [
    Buffer.from("YUV4MPEG2 W480 H480 F10:1 C420\nFRAME\n"),
    photograph(terminal.stdout, 480),
    Buffer.alloc(480 * 240, 128),
  ];
  await writeFile(join(folder, "camera.y4m"), Buffer.concat(frame));
  const withCamera = await launchChromium([
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    `--use-file-for-fake-video-capture=${folder}/camera.y4m`,
  ]);
  defer(() => withCamera.close());
  const second = await PhonePage.open(withCamera, first.page.url());
  await second.button("Scan").click();
  await second.waitForLink("connected");
  expect([...first.problems, ...second.problems]).toEqual([]);
});

test("on plain HTTP, an unpaired page names what is wrong with a string, and pairs by a pasted one", async () => {
  const proxy = await startProxy();
  const origin = proxy.url.replace("127.0.0.1", "relay.test");
  const host = await startHost({ model: await startModel(["Over the LAN."]), args: ["--advertise", origin] });
  proxy.target = host.port;
  const link = await host.pair();
  const screen = await PhonePage.open(browser, link.slice(0, -20));
  await screen.waitForText("cut short");
  expect(await screen.page.evaluate(() => isSecureContext)).toBe(false);
  await screen.screenshot("page-390-unpaired");
  expect(await screen.accessibilityFaults()).toEqual([]);

  await screen.button("Paste").click();
  await screen.page.getByLabel("Connection string").fill(` "${link.slice(0, 70)} ${link.slice(70)}" `);
  await screen.button("Connect").click();
  await screen.send("Hi");
  await screen.waitForAnswer("Over the LAN.");

  const other = await PhonePage.open(browser, link);
  await other.waitForText("Another device has already used");
  await host.run("devices", "revoke", (await host.json("devices"))[0].id);
  await screen.waitForText("revoked");
  expect(screen.problems).toEqual([]);
});

test("with its origin dead, the page opens, finds the host at another address and updates itself", async () => {
  const [origin, spare] = [await startProxy(), await startProxy()];
  const host = await startHost({
    model: await startModel(["Still here."]),
    args: ["--advertise", origin.url, "--advertise", spare.url],
  });
  origin.target = spare.target = host.port;
  const screen = await PhonePage.pair(browser, await host.pair());
  await screen.waitUntilCached();
  await eventually(() => screen.page.evaluate(() => Object.keys(localStorage).join())).toContain(
    "servingHost",
  );
  const version = () => screen.page.evaluate(() => document.documentElement.dataset.version).catch(() => "");
  const current = await version();

  origin.target = await serve((_, response) => response.writeHead(530).end("error code: 1033"));
  origin.cut();
  await screen.page.reload();
  await screen.send("Anyone?");
  await screen.waitForAnswer("Still here.");
  await screen.waitForText(`Connected via ${new URL(spare.url).host}`);

  // The cache as an earlier release would have left it.
  await screen.page.evaluate(async (current) => {
    const [name = ""] = await caches.keys();
    const [now, old] = [await caches.open(name), await caches.open(name.replace(`${current}`, "old"))];
    for (const request of await now.keys()) {
      const response = (await now.match(request)) as Response;
      const html = request.url.endsWith(".html") && (await response.text()).replace(`${current}`, "old");
      await old.put(request, html ? new Response(html, response) : response);
    }
    await caches.delete(name);
  }, current);
  await screen.page.reload();
  await eventually(version).toBe(current);
  await screen.waitForAnswer("Still here.");
  expect(await screen.page.evaluate(() => caches.keys())).toEqual([expect.stringContaining(`${current}`)]);
  expect(screen.problems).toEqual([]);
});

test("after the host has moved, the cached page finds it through the rendezvous, and notifications arrive", async () => {
  const ntfy = await startNtfy();
  const model = await startModel([call("run_command", { command: "true" })]);
  const host = await startHost({ model, args: ["--rendezvous", ntfy], config: `notifications = "${ntfy}"` });
  const screen = await PhonePage.pair(browser, await host.pair());
  await screen.waitUntilCached();
  const stored = await screen.page.evaluate(() => localStorage.getItem("myai-relay.credentials"));
  const [rendezvous = ""] = stored?.match(new RegExp(`${ntfy}/[\\w-]+`)) ?? [];
  await host.process.stop();
  const records = (await readTopic(rendezvous)).length;
  const moved = await host.restart({ port: 0 });
  // A page that finds no news asks ever more rarely.
  await eventually(async () => (await readTopic(rendezvous)).length).toBeGreaterThan(records);
  await screen.page.reload();
  await screen.waitForText(`Connected via 127.0.0.1:${moved.port}`);

  await (await screen.showHistory()).getByText("This device").click();
  await screen.button("Turn on").click();
  const topic = await screen.page.locator(".panel code").innerText();
  const laptop = await startLaptop(await moved.pair());
  await laptop.chat.dispatch({ type: "send", text: "Go" });
  await eventually(() => readTopic(topic)).toHaveLength(1);
  expect(screen.problems).toEqual([]);
});

test.each([
  [99, "This client is older than the host"],
  [1, "The host is older than this client"],
])(
  "when a host says that it speaks version %i, the page says which side to update",
  async (version, advice) => {
    const host = await startHost({ model: await startModel() });
    const screen = await PhonePage.open(browser, "about:blank");
    await screen.page.routeWebSocket(/\/ws\?/, (socket) =>
      socket.close({ code: 4001, reason: `${version}` }),
    );
    await screen.page.goto(await host.pair());
    await screen.waitForText(advice);
  },
);

test("the same files work from a folder of a static site, and a link for another host asks first", async () => {
  const port = await serve(async ({ url = "" }, response) => {
    const file = await readFile(
      new URL(`../../router/page/${url.replace("/site/", "")}`, import.meta.url),
    ).catch(() => undefined);
    response
      .writeHead(file ? 200 : 404, { "content-type": types[extname(url) as keyof typeof types] ?? "" })
      .end(file);
  });
  const [site, direct] = [`http://127.0.0.1:${port}`, await startProxy()];
  const options = { model: await startModel(), args: ["--router-url", `${site}/site`] };
  // Naming the site as its own address must not let a host replace the site's page.
  const claiming = [...options.args, "--advertise", site, "--advertise", direct.url];
  const [mine, stranger] = [await startHost({ ...options, args: claiming }), await startHost(options)];
  direct.target = mine.port;
  const screen = await PhonePage.pair(browser, await mine.pair());
  await screen.waitUntilCached();
  const session = await screen.page.context().newCDPSession(screen.page);
  const { installabilityErrors } = await session.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  const asked = screen.page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await screen.page.evaluate((link) => location.assign(link), await stranger.pair());
  await asked;
  await screen.waitForText(`Connected via ${new URL(direct.url).host}`);
  expect(await screen.page.evaluate(() => Object.keys(localStorage).join())).not.toContain("servingHost");
  expect(await stranger.json("devices")).toEqual([]);
});

test("a home-screen app with storage of its own starts paired, each time", async () => {
  const host = await startHost({ model: await startModel() });
  const safari = await PhonePage.open(browser, "about:blank");
  await safari.page.addInitScript(() => Object.assign(navigator, { standalone: false }));
  await safari.page.goto(await host.pair());
  await safari.page.locator("link[rel=manifest]").waitFor({ state: "attached" });
  const { data = "" } = await (await safari.page.context().newCDPSession(safari.page)).send(
    "Page.getAppManifest",
  );
  const startUrl = JSON.parse(data).start_url;
  await safari.waitForText("Safari erases its pairing after seven days");
  await safari.button("How").click();
  await safari.button("Copy for the app").waitFor();
  await safari.page.keyboard.press("Escape");
  await safari.button("Not now").click();
  await safari.page.reload();
  await safari.waitForLink("connected");
  expect(await safari.page.locator(".home-screen").count()).toBe(0);

  const app = await PhonePage.pair(browser, startUrl);
  await app.page.goto("about:blank");
  await app.page.goto(startUrl);
  await app.waitForLink("connected");
  expect(await host.json("devices")).toHaveLength(2);

  await (await app.showHistory()).getByText("This device").click();
  await app.button("Unpair").waitFor();
  await app.screenshot("page-390-device");
  expect(await app.accessibilityFaults()).toEqual([]);
  await app.button("Unpair").click();
  await app.button("Unpair").click();
  await app.waitForText("Connect to your host");
  expect(await host.json("devices")).toHaveLength(1);
  expect([...safari.problems, ...app.problems]).toEqual([]);
});

test("the console shows the host, pairs and revokes devices, and stores nothing", async () => {
  const [sshd, ollama] = [await startSshd(), await startRealOllama(await tempDir())];
  defer(() => Promise.all([sshd.stop(), ollama.stop()]));
  await createLookupModel(ollama.url, {
    name: "coder",
    afterUser: ["Hello."],
    afterTool: ["Done."],
    tools: true,
    window: 8192,
  });
  const host = await startHost({ model: ollama, config: sshd.config });
  // With no PATH the command finds no browser to start, and leaves the file to us.
  execFileSync(dist("myai-relay"), ["console", "--state-dir", host.stateDir], { env: { PATH: "" } });
  const admin = await PhonePage.pair(browser, pathToFileURL(join(host.stateDir, "console.html")).href, {
    ...desktop,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await admin.button("Copy for the VS Code extension").click();
  await eventually(admin.clipboard).toContain("#d=");
  const copied = await admin.clipboard();
  const laptop = await startLaptop(copied, { "cart.ts": "export const total = 0;\n" });
  await laptop.codebase.attach(".");
  await admin.waitForText("shop (Laptop)");

  await eventually(() => admin.readShownQrCode().catch(() => copied)).not.toBe(copied);
  const scanner = await PhonePage.open(browser, host.url, phone);
  await scanner.page.locator("input[type=file]").setInputFiles(await admin.screenshot("page-console-qr"));
  await scanner.waitForLink("connected");
  const row = admin.page.locator(".rows li", { hasText: "(Chrome)" });
  await row.getByRole("button", { name: "Rename" }).click();
  await admin.page.getByRole("textbox", { name: "Name" }).fill("My phone");
  await admin.page.keyboard.press("Enter");
  await admin.waitForText("My phone");
  await laptop.chat.dispatch({ type: "send", text: "Say hello" });
  await laptop.chat.settled();
  await admin.button("Unload").waitFor();
  await admin.page.locator('[data-tunnel="up"]', { hasText: sshd.url }).waitFor();
  await admin.screenshot("page-1440-console");
  expect(await admin.accessibilityFaults()).toEqual([]);

  await admin.button("Unload").click();
  await admin.button("Unload").waitFor({ state: "detached" });

  const revoke = admin.page
    .locator(".rows li", { hasText: "My phone" })
    .getByRole("button", { name: "Revoke" });
  await revoke.click();
  await revoke.click();
  await scanner.waitForText("revoked");
  expect(
    await admin.page.evaluate(() => [localStorage.length, sessionStorage.length, location.hash]),
  ).toEqual([0, 0, ""]);
  await admin.openConversation("Say hello");
  await admin.waitForAnswer("Hello.");
  expect(admin.problems).toEqual([]);
});
