import { statSync } from "node:fs";
import { cleanUp, tempDir } from "../../test/support/cleanup.ts";
import { dist } from "../../test/support/programs.ts";
import { startVsCode } from "../../test/support/vscode.ts";

const runs = 5;

try {
  const code = await startVsCode();
  const project = await tempDir({ "a.txt": "a\n" });
  const times: number[] = [];
  for (let run = 0; run < runs; run++) {
    const window = await code.openWindow(project);
    await window.run("Developer: Show Running Extensions");
    const row = window.page.locator(".runtime-extensions-editor .extension", { hasText: "My_AI Relay" });
    await window.page.setViewportSize({ width: 1280, height: 2000 });
    times.push(Number(/(\d+)ms/.exec(await row.locator(".activation-time").innerText())?.[1]));
    await window.page.close();
  }
  const median = [...times].sort((a, b) => a - b)[runs >> 1];
  console.log(`VSIX: ${Math.round(statSync(dist("myai-relay.vsix")).size / 1000)} kB (target: under 2,000)`);
  console.log(
    `Activation, as VS Code reports it: median ${median} ms of ${times.join(", ")} (target: under 100)`,
  );
} finally {
  await cleanUp();
}
