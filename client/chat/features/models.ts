import type { Unsubscribe } from "../../link/emitter.ts";
import type { ModelList, NewConversation } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import type { Start } from "../drafts.ts";
import { keepCopy } from "../platform.ts";
import { WordedError } from "../worded-error.ts";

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
    this.show(chat.storage.get("models"));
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
    const remembered = this.chat.storage.get<string>("model");
    const gone = this.names.length > 0 && !this.names.some((name) => name === remembered);
    return this.choices.model ?? (gone ? undefined : remembered);
  }

  /** How the open conversation would begin. */
  get start(): NewConversation {
    return { model: this.chosen, instance: this.choices.shared?.instance ?? (this.chat.local && "own") };
  }

  erase(): void {
    for (const key of ["model", "models"]) this.chat.storage.update(key, undefined);
    this.show(undefined);
  }

  private get choices(): Start {
    return this.chat.drafts.of(this.chat.open.id).start ?? {};
  }

  private get names(): string[] {
    return this.chat.store.state.models.map(({ name }) => name);
  }

  private load(): void {
    const { kind } = this.chat.link.state;
    // A model server that is down is reported by the turn that needs it.
    if (kind === "connected") this.list().catch(() => {});
  }

  private async list(): Promise<void> {
    const list = await this.chat.link.request("models.list", {});
    this.show(list);
    this.chat.refresh();
    keepCopy(this.chat.storage, "models", list);
  }

  private show(list: ModelList | undefined): void {
    this.defaultModel = list?.default ?? "";
    this.chat.store.set({ models: list?.models ?? [] });
  }

  /** Without a name, it lists the models. */
  private async choose(model: string): Promise<void> {
    const { open, link, store, storage, words } = this.chat;
    if (!this.names.includes(model)) await this.list();
    const list = words.modelsAre(this.names.join(", "));
    if (!model) return store.notify("info", list);
    if (!this.names.includes(model)) throw new WordedError(`${words.unknownModel(model)} ${list}`);
    if (open.begun) await link.request("model.set", { conversation: open.id, model });
    else void this.chat.updateDraft({ start: { ...this.choices, model } }, open.id);
    storage.update("model", model);
    this.chat.refresh();
    const blind = store.state.models.some(({ name, vision }) => name === model && !vision);
    if (blind && open.transcript.hasPictures) store.notify("info", words.picturesUnseen(model));
  }
}
