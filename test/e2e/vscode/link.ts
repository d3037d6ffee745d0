import { expect, test } from "vitest";
import { heldText } from "../../support/held-text.ts";
import { call } from "../../support/model.ts";
import { setText } from "../../support/vscode.ts";
import {
  ask,
  connectDirectly,
  eventually,
  host,
  lastPrompt,
  model,
  pair,
  proxy,
  read,
  scenarios,
  script,
  setSettings,
  sshd,
  stopHost,
  via,
  window,
  write,
} from "./stage.ts";

/** What VS Code has stored for the extension. In a browser, a reload loses what has not reached IndexedDB. */
function storedState(): Promise<string> {
  return window.page.evaluate(async () => {
    const result = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => request.addEventListener("success", () => resolve(request.result)));
    let state = "";
    for (const { name = "" } of await indexedDB.databases()) {
      if (!name.startsWith("vscode-web-state-db")) continue;
      const database = await result(indexedDB.open(name));
      state += await result(
        database.transaction("ItemTable").objectStore("ItemTable").get("myai-relay.myai-relay"),
      );
      database.close();
    }
    return state;
  });
}

scenarios("the link", () => {
  test("a link that goes silent mid-answer moves to the tunnel, and no word is lost", async () => {
    await connectDirectly();
    const words = Array.from({ length: 150 }, (_, index) => `w${index} `);
    const answer = heldText(words.slice(0, 7).join(""), words.slice(7));
    model.steps = [{ ...answer.step, gapMillis: 20 }];
    await window.send("Count");
    await window.chat.getByText("w5 w6").waitFor();
    proxy.arrivals = "refuse";
    proxy.stall();
    answer.release();
    await via(sshd.url).waitFor();
    await window.answered("w149");
    expect(await window.chat.locator(".answer .markdown").innerText()).toBe(words.join("").trim());
  });

  test("a message typed while the host is offline waits, and is sent on its return", async () => {
    const restart = await stopHost();
    await window.shows("Host offline");
    const answered = script();
    await window.send("Are you back?");
    await window.chat.getByText("it will be sent when the link is back").waitFor();
    await window.screenshot("offline");
    await restart();
    await answered();
  });

  test("the settings pace the health check, bound requests, and turn reconnecting off", async () => {
    await setSettings({
      "myaiRelay.autoReconnect": false,
      "myaiRelay.requestTimeoutSeconds": 1,
      "myaiRelay.healthCheckIntervalSeconds": 600,
    });
    await connectDirectly();
    // A change of settings sends a ping that has little time. Its reply comes before this answer.
    await ask("Still there?");
    proxy.stall();
    await window.command("Share this workspace with a device…");
    await window.notification("did not answer in time").waitFor();

    await window.clearNotifications();
    proxy.cut();
    await window.shows("Disconnected");
    await window.button("Connect").click();
    await window.shows("Connected");

    await connectDirectly();
    await setSettings({ "myaiRelay.autoReconnect": false, "myaiRelay.healthCheckIntervalSeconds": 1 });
    proxy.stall();
    await window.shows("Disconnected");
    await setSettings({});
    await window.command("Connect");
    await window.shows("Connected");
  });

  test("Forget and revocation each unpair the window, and a new string pairs it again", async () => {
    await window.command("Forget saved connection");
    await window.modal.getByRole("button", { name: "Forget" }).click();
    await window.shows("Not paired");
    await pair();

    for (const { id, name } of await host.json("devices")) {
      if (name.startsWith("VS Code")) await host.run("devices", "revoke", id);
    }
    await window.chat.getByText("This access was revoked").waitFor();
    await window.command("Paste connection string…");
    await window.enter(await host.pair());
    await window.shows("Connected");
    await ask("Still there?", call("list_dir"));
    await window.card("list_dir", "ok").waitFor();
  });

  test("a reload keeps the pairing, the conversation, the draft, its files and Undo", async () => {
    await setSettings({ "myaiRelay.permissions.allow": ["edit_file"] });
    await write("kept.txt", "before\n");
    await ask(
      "Change it",
      call("edit_file", { path: "kept.txt", old_string: "before", new_string: "after" }),
    );
    const buffer = Buffer.from("attached before the reload");
    await window.chat.locator("input[type=file]").setInputFiles({ name: "early.txt", mimeType: "", buffer });
    await window.chat.locator(".composer .chip", { hasText: "early.txt" }).waitFor();
    await setText(window.composer, "half a thought");
    await eventually(storedState).toContain("half a thought");

    await window.reload();
    await window.shows("Connected");
    await window.button("Undo").click();
    await window.confirmRestore();
    await eventually(() => read("kept.txt")).toBe("before\n");
    expect(await window.composer.inputValue()).toBe("half a thought");
    expect(await window.notification("secondary sidebar").count()).toBe(0);
    await ask("Look again", call("read_file", { path: "kept.txt" }));
    expect(model.results().at(-1)).toContain("before");
    expect(lastPrompt()).toContain("attached before the reload");
  });
});
