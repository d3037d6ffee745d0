import { chat } from "@myai-relay/client/endpoint/chat.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { hasCode } from "@myai-relay/client/link/problems.ts";
import type { ChatMessage, DirectModel } from "@myai-relay/client/link/protocol.gen.ts";
import * as vscode from "vscode";
import { signalOf } from "./cancellation.ts";
import {
  type ModelApi,
  type ModelInformation,
  type ModelProvider,
  modelApi,
  type RequestMessage,
  type ResponseOptions,
  requiredToolMode,
} from "./model-api.ts";
import { toChatMessages } from "./model-messages.ts";
import { describeError } from "./notify.ts";

/** As in the manifest's languageModelChatProviders. */
const vendor = "myai-relay";
/** The part of a window that is kept for the reply: a quarter, up to this. */
const maxOutputTokens = 8192;
/** A count that errs on the high side makes VS Code shorten a prompt early, and not the server refuse it. */
const bytesPerToken = 3;
const imageTokens = 1000;
/** Ollama cannot force a call, so the model is told. */
const mustCall: ChatMessage = { role: "user", text: "Answer by calling one of the tools." };

/** Offers the host's models to VS Code's own chat and to other extensions, where the editor has that API. */
export function provideModels(link: Link): vscode.Disposable {
  const api = modelApi();
  if (!api) return vscode.Disposable.from();
  const changes = new vscode.EventEmitter<void>();
  const lasting = ["connected", "unpaired", "refused", "disconnected"];
  return vscode.Disposable.from(
    changes,
    api.lm.registerLanguageModelChatProvider(vendor, new HomeModels(api, link, changes.event)),
    { dispose: link.onState(({ kind }) => lasting.includes(kind) && changes.fire()) },
  );
}

class HomeModels implements ModelProvider {
  private known: ModelInformation[] = [];

  constructor(
    private readonly api: ModelApi,
    private readonly link: Link,
    readonly onDidChangeLanguageModelChatInformation: vscode.Event<void>,
  ) {}

  /** The last list stands through an outage, or the chat would move to another vendor's model. */
  async provideLanguageModelChatInformation({ silent }: { silent: boolean }): Promise<ModelInformation[]> {
    const { state } = this.link;
    if (state.kind === "unpaired" || state.kind === "refused") this.known = [];
    if (state.kind !== "connected") return this.known;
    try {
      const models = await this.link.request("models.direct", {});
      this.known = models.map((model) => informationOf(model, state.welcome.host));
    } catch (error) {
      if (hasCode(error, "restricted")) this.known = [];
      if (!silent) throw new Error(describeError(error));
    }
    return this.known;
  }

  async provideLanguageModelChatResponse(
    model: ModelInformation,
    history: readonly RequestMessage[],
    options: ResponseOptions,
    progress: vscode.Progress<unknown>,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const { api } = this;
    const tools = (options.tools ?? []).map(({ name, description, inputSchema }) => ({
      name,
      description,
      parameters: inputSchema ?? { type: "object", properties: {} },
    }));
    const messages = toChatMessages(api, history);
    if (options.toolMode === requiredToolMode && tools.length > 0) messages.push(mustCall);
    try {
      for await (const { text, call } of chat(
        this.link,
        { model: model.id, messages, tools },
        signalOf(token),
      )) {
        if (text) progress.report(new api.LanguageModelTextPart(text));
        if (call) progress.report(new api.LanguageModelToolCallPart(call.id, call.name, call.args as object));
      }
    } catch (error) {
      if (!token.isCancellationRequested) throw new Error(describeError(error));
    }
  }

  async provideTokenCount(_model: ModelInformation, counted: string | RequestMessage): Promise<number> {
    const tokensOf = (text: string) => Math.ceil(Buffer.byteLength(text) / bytesPerToken);
    if (typeof counted === "string") return tokensOf(counted);
    return toChatMessages(this.api, [counted])
      .map(
        ({ text, calls = [], images = [] }) =>
          tokensOf(text + JSON.stringify(calls)) + images.length * imageTokens,
      )
      .reduce((sum, tokens) => sum + tokens, 0);
  }
}

function informationOf({ name, window, vision }: DirectModel, host: string): ModelInformation {
  const output = Math.min(maxOutputTokens, Math.floor(window / 4));
  const [family = name, version = "latest"] = name.split(":");
  return {
    id: name,
    name,
    family,
    version,
    detail: host,
    maxInputTokens: window - output,
    maxOutputTokens: output,
    // The host prompts a model whose template has no tools, and reads its calls from the text.
    capabilities: { imageInput: vision, toolCalling: true },
    isUserSelectable: true,
  };
}
