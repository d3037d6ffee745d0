// The host's QR code, in a terminal that is too small for all of its card.

import { afterEach, expect, test } from "vitest";
import { cleanUp, tempDir } from "../support/cleanup.ts";
import { startModel } from "../support/model.ts";
import { dist } from "../support/programs.ts";
import { openTerminal } from "../support/terminal.ts";

afterEach(cleanUp);

test.runIf(process.platform === "linux")(
  "the card says which size it needs, and 30 rows show the code",
  async () => {
    const relay = [dist("myai-relay"), "--state-dir", await tempDir()];
    const flags = ["--tunnels", "none", "--listen", "127.0.0.1:0", "--ollama", (await startModel()).url];
    const host = await openTerminal([...relay, ...flags], { rows: 20 });
    expect(await host.shows(/needs \d+ rows.*myai-relay console/s)).not.toContain("█");

    const pair = await openTerminal([...relay, "pair"], { rows: 30 });
    const codeRows = (text: string) => text.match(/^█.*█$/gm);
    expect(codeRows(await pair.shows("Scan this."))).toEqual(codeRows(pair.text()));
    expect(pair.text()).toContain(`\n${pair.scan()}\n`);
  },
);
