import { describe, expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { eventually, host, model, proxy, read, setSettings, sshd, window, write } from "./stage.ts";

const cart = `export function total(items, discount = 0) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return Math.round(sum * (1 - discount));
}
`;

const cartTest = `import assert from "node:assert";
import { total } from "./cart.mjs";

assert.equal(total([{ price: 450, quantity: 3 }]), 1350);
console.log("1 test passed");
`;

describe("first launch", () => {
  test("the chat is offered the secondary sidebar, and moves there", async () => {
    await window.notification("secondary sidebar").getByRole("button", { name: "Move the chat…" }).click();
    await window.page.getByRole("option", { name: "New Secondary Side Bar Entry" }).click();
    await window.page.locator(".part.auxiliarybar", { hasText: "My_AI Relay" }).waitFor();
    await window.button("Paste connection string…").waitFor();

    await window.command("Move chat to the secondary sidebar");
    await window.page.getByRole("option", { name: "New Panel Entry" }).waitFor();
    await window.quickField.press("Escape");
    await window.quickInput.waitFor({ state: "hidden" });
    await window.button("Paste connection string…").waitFor();
    await eventually(() => window.page.locator(".part.auxiliarybar").innerText()).toMatch(/My_AI Relay/i);
  });

  test("through an SSH tunnel: paste, ask, approve, and the file has changed", async () => {
    await write("src/cart.mjs", cart);
    await write("src/cart.test.mjs", cartTest);
    proxy.arrivals = "refuse";
    await eventually(async () => (await host.json("status")).tunnels[0]?.state).toBe("up");
    const link = await host.pair();
    await window.command("Open chat");
    await window.button("Paste connection string…").click();
    await window.enter(link.slice(0, -20));
    await window.quickInput.getByText("cut short").waitFor();
    await window.enter(` "${link}" `);
    await window.chat.getByText(`Connected via ${new URL(sshd.url).host}`).waitFor();

    await window.openFile("src/cart.mjs");
    await window.widenChat();
    model.steps = [
      {
        thinking: "The total is computed in the cart module.",
        ...call("read_file", { path: "src/cart.mjs" }),
      },
      {
        text: "`total` adds each price once, whatever the quantity.",
        ...call("edit_file", {
          path: "src/cart.mjs",
          old_string: "item.price;",
          new_string: "item.price * item.quantity;",
        }),
      },
      call("run_command", { command: "node src/cart.test.mjs" }),
      "Fixed, and the test passes:\n\n```js\nfor (const item of items) {\n  sum += item.price * item.quantity;\n}\n```",
    ];
    await window.send("The cart total is wrong when I buy three of something. Fix it.");
    await window.card("read_file", "ok").waitFor();
    await window.card("edit_file", "approval").getByText("item.quantity").waitFor();
    await window.shows("Awaiting approval");
    expect(await read("src/cart.mjs")).toBe(cart);
    await window.screenshot("approval-light");
    await setSettings({ "workbench.colorTheme": "Dark Modern" });
    await window.chat.locator("body.vscode-dark").waitFor({ state: "attached" });
    await window.screenshot("approval-dark");
    await window.button("Allow once").click();
    await window.card("run_command", "approval").waitFor();
    await window.button("Allow once").click();
    await window.answered("the test passes");

    expect(await read("src/cart.mjs")).toBe(cart.replace("item.price;", "item.price * item.quantity;"));
    expect(model.results().at(-1)).toContain("1 test passed");
    await window.chat.locator(".hljs-keyword").first().waitFor();
    await window.editor.getByText("quantity").waitFor();
    await window.card("run_command", "ok").getByText("node src/cart.test.mjs").click();
    await window.screenshot("done-dark");
    await setSettings({});
    await window.chat.locator("body.vscode-light").waitFor({ state: "attached" });
    await window.screenshot("done-light");
  });
});
