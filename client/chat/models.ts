import type { Link } from "../link/link.ts";
import type { Directory } from "./directory.ts";
import type { Storage } from "./platform.ts";
import type { Session } from "./session.ts";
import type { Store } from "./store.ts";
import type { Words } from "./words/words.ts";

/** Which model a conversation uses. */
export class Models {
  constructor(
    private readonly link: Link,
    private readonly store: Store,
    private readonly storage: Storage,
    private readonly directory: Directory,
    private readonly words: Words,
  ) {}

  /** For a conversation that has not begun, the model chosen last is used again, as long as the host has it. */
  chosen(session: Session): string | undefined {
    const remembered = this.storage.get("model");
    return session.choices.model ?? this.names.find((name) => name === remembered);
  }

  current(session: Session): string {
    return session.transcript.model || this.chosen(session) || this.directory.defaultModel;
  }

  /** Without a name, it lists the models. */
  async choose(session: Session, model: string): Promise<void> {
    if (!this.names.includes(model)) await this.directory.listModels();
    const list = this.words.modelsAre(this.names.join(", "));
    if (!model) return this.store.notify("info", list);
    if (!this.names.includes(model)) throw new Error(`${this.words.unknownModel(model)} ${list}`);
    if (session.begun) await this.link.request("model.set", { conversation: session.id, model });
    session.choices.model = model;
    this.storage.update("model", model);
  }

  private get names(): string[] {
    return this.store.state.models.map(({ name }) => name);
  }
}
