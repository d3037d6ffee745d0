import type { Unsubscribe } from "../../link/emitter.ts";
import type { NewConversation } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";

declare module "../port.ts" {
  interface Actions {
    listModels: object;
    setModel: { model: string };
  }
}

/** The host's models, and which one the open conversation uses. */
export class Models {
  private defaultModel = "";
  readonly close: Unsubscribe;

  constructor(private readonly chat: ChatContext) {
    this.close = chat.link.onState(() => this.load());
    this.load();
  }

  readonly actions = {
    listModels: () => this.list(),
    setModel: ({ model }) => this.choose(model),
  } satisfies Handlers;

  describe() {
    return { model: this.chat.open.transcript.model || this.chosen || this.defaultModel };
  }

  /** For a conversation that has not begun, the model chosen last is used again, as long as the host has it. */
  get chosen(): string | undefined {
    const remembered = this.chat.storage.get("model");
    return this.chat.open.choices.model ?? this.names.find((name) => name === remembered);
  }

  /** How the open conversation would begin. */
  get start(): NewConversation {
    const { instance = this.chat.local && "own" } = this.chat.open.choices;
    return { model: this.chosen, instance };
  }

  private get names(): string[] {
    return this.chat.store.state.models.map(({ name }) => name);
  }

  private load(): void {
    const { kind } = this.chat.link.state;
    if (kind === "unpaired") this.chat.store.set({ models: [] });
    // A model server that is down is reported by the turn that needs it.
    if (kind === "connected") this.list().catch(() => {});
  }

  private async list(): Promise<void> {
    const list = await this.chat.link.request("models.list", {});
    this.defaultModel = list.default;
    this.chat.store.set({ models: list.models });
    this.chat.refresh();
  }

  /** Without a name, it lists the models. */
  private async choose(model: string): Promise<void> {
    const { open, link, store, storage, words } = this.chat;
    if (!this.names.includes(model)) await this.list();
    const list = words.modelsAre(this.names.join(", "));
    if (!model) return store.notify("info", list);
    if (!this.names.includes(model)) throw new Error(`${words.unknownModel(model)} ${list}`);
    if (open.begun) await link.request("model.set", { conversation: open.id, model });
    open.choices.model = model;
    storage.update("model", model);
    this.chat.refresh();
  }
}
