// What VS Code 1.104 added for providers of language models. The extension also runs in 1.90, whose types lack it.
import * as vscode from "vscode";

export interface ModelInformation {
  id: string;
  name: string;
  family: string;
  version: string;
  detail?: string;
  maxInputTokens: number;
  maxOutputTokens: number;
  capabilities: { imageInput: boolean; toolCalling: boolean };
  /** Puts the model in the chat's picker at once. */
  isUserSelectable: boolean;
}

export interface RequestMessage {
  role: number;
  content: readonly unknown[];
}

export interface ResponseOptions {
  tools?: readonly { name: string; description: string; inputSchema?: object }[];
  toolMode?: number;
}

export const requiredToolMode = 2;

export interface ModelProvider {
  onDidChangeLanguageModelChatInformation: vscode.Event<void>;
  provideLanguageModelChatInformation(options: { silent: boolean }): Promise<ModelInformation[]>;
  provideLanguageModelChatResponse(
    model: ModelInformation,
    messages: readonly RequestMessage[],
    options: ResponseOptions,
    progress: vscode.Progress<unknown>,
    token: vscode.CancellationToken,
  ): Promise<void>;
  provideTokenCount(model: ModelInformation, text: string | RequestMessage): Promise<number>;
}

export interface ModelApi {
  lm: { registerLanguageModelChatProvider(vendor: string, provider: ModelProvider): vscode.Disposable };
  LanguageModelTextPart: new (value: string) => { value: string };
  LanguageModelToolCallPart: new (
    callId: string,
    name: string,
    input: object,
  ) => { callId: string; name: string; input: object };
  LanguageModelToolResultPart: new (
    callId: string,
    content: unknown[],
  ) => { callId: string; content: unknown[] };
  LanguageModelPromptTsxPart: new (value: unknown) => { value: unknown };
}

/** Undefined in an editor that is older. */
export function modelApi(): ModelApi | undefined {
  const api = vscode as unknown as Partial<ModelApi>;
  return api.lm?.registerLanguageModelChatProvider ? (api as ModelApi) : undefined;
}
