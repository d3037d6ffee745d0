import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { Endpoint, markHeader } from "@myai-relay/client/endpoint/endpoint.ts";
import { pause } from "@myai-relay/client/link/emitter.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { ProblemError } from "@myai-relay/client/link/problems.ts";
import * as vscode from "vscode";
import { describeError, notify } from "./notify.ts";
import { onSettingChange, openSettings, settings, toggleSetting } from "./settings.ts";
import { language, words } from "./words/words.ts";

/** How soon a window takes the port over from one that has closed. */
const takeOverMillis = 2000;
const probeMillis = 5000;

/** Keeps the endpoint open while its setting is on. Of several windows, one has the port, and the others stand by. */
export class EndpointSwitch {
  private readonly item = vscode.window.createStatusBarItem("endpoint", vscode.StatusBarAlignment.Right, 99);
  private readonly subscription = onSettingChange(() => this.apply(), "endpoint");
  private wanted = new AbortController();
  private running = Promise.resolve();

  constructor(private readonly link: Link) {
    this.item.name = words.endpointName;
    this.item.command = "myaiRelay.toggleEndpoint";
    this.apply();
  }

  async toggle(): Promise<void> {
    if (!(await toggleSetting("endpoint.enabled"))) return;
    const url = `http://${address()}`;
    notify("info", words.endpointOn(url), {
      label: words.copyAddress,
      run: () => vscode.env.clipboard.writeText(url),
    });
  }

  async close(): Promise<void> {
    this.subscription.dispose();
    this.wanted.abort();
    await this.running;
    this.item.dispose();
  }

  private apply(): void {
    this.wanted.abort();
    this.wanted = new AbortController();
    const { signal } = this.wanted;
    if (settings().get("endpoint.enabled") === true)
      this.running = this.running.then(() => this.serve(address(), signal));
  }

  private async serve(listen: string, signal: AbortSignal): Promise<void> {
    let failures = 0;
    while (!signal.aborted) {
      try {
        const endpoint = await Endpoint.open(this.link, { listen, language });
        failures = 0;
        this.show(listen);
        if (!signal.aborted) await once(signal, "abort");
        await endpoint.close();
      } catch (error) {
        const isInUse = error instanceof ProblemError && error.problem.code === "listen_in_use";
        const cause = isInUse && (await isEndpoint(listen)) ? undefined : describeError(error);
        // A window that is closing has the port for a moment, and no longer answers.
        failures = cause ? failures + 1 : 0;
        this.show(listen, failures > 1 ? cause : undefined);
        if (cause && failures === 2)
          notify("error", cause, { label: words.openSettings, run: () => openSettings("endpoint") });
        await pause(takeOverMillis, signal);
      }
    }
    this.item.hide();
  }

  private show(listen: string, failure?: string): void {
    this.item.text = `$(${failure ? "warning" : "server"}) ${listen}`;
    this.item.tooltip = `${failure ?? words.endpointOn(`http://${listen}`)}\n${words.clickToTurnOff}`;
    this.item.show();
  }
}

function address(): string {
  return `127.0.0.1:${settings().get("endpoint.port")}`;
}

/** Whether another window, or myai-agent, is what has the port. A port that has just been freed is no fault either. */
async function isEndpoint(listen: string): Promise<boolean> {
  try {
    const probe = request(`http://${listen}/`, {
      method: "OPTIONS",
      signal: AbortSignal.timeout(probeMillis),
    });
    const [response] = (await once(probe.end(), "response")) as [IncomingMessage];
    response.destroy();
    return markHeader in response.headers;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ECONNREFUSED";
  }
}
