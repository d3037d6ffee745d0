import { randomId } from "../link/bytes.ts";
import type { NewConversation } from "../link/protocol.gen.ts";
import type { Chips, Enclosure } from "./chips.ts";
import type { Desk } from "./desk.ts";
import type { Mail } from "./mail.ts";
import type { Project, Wording } from "./project.ts";
import type { Session } from "./session.ts";
import type { Store } from "./store.ts";

/** Where a message goes. It is fixed at Send, since the user may open another conversation before it leaves. */
export interface Destination {
  session: Session;
  /** How the conversation would begin. */
  start: NewConversation;
  desk?: Desk;
  /** The conversation works in the desk's workspace. */
  local: boolean;
  plan: boolean;
}

/** Turns what the user typed into messages. What cannot be sent goes back to the composer. */
export class Sender {
  /** Keeps messages in the order of sending, however long each takes to prepare. */
  private sending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly project: Project,
    private readonly chips: Chips,
    private readonly mail: Mail,
    private readonly destination: () => Destination,
  ) {}

  send(text: string): Promise<void> {
    return this.withChips(text, this.word(text, this.store.state.debate));
  }

  debate(text: string): Promise<void> {
    return this.withChips(`/debate ${text}`, { text, debate: true });
  }

  /** Sends words of the chat's own, and leaves the chips for the user's next message. */
  say(text: string): Promise<void> {
    return this.inOrder(this.destination(), { text }, []);
  }

  /** Replaces the message numbered `seq`, and keeps its attachments. */
  edit(seq: number, text: string): Promise<void> {
    const to = this.destination();
    const event = to.session.feed.events[seq - 1];
    const { attachments = [], debate } = event?.type === "user" ? event : {};
    const kept = attachments.map(({ name, language, text, image }) => ({
      name,
      language,
      text,
      upload: image,
    }));
    return this.orReturn(text, () => this.inOrder(to, this.word(text, debate), kept, seq));
  }

  async unsend(id: string): Promise<void> {
    const message = await this.mail.unsend(id);
    if (!message) return;
    for (const enclosure of message.enclosures) this.chips.add(enclosure);
    this.store.publish({ type: "compose", text: message.text });
  }

  /** Puts `text` back in the composer if `job` fails. */
  private async orReturn(text: string, job: () => Promise<void>): Promise<void> {
    try {
      await job();
    } catch (error) {
      this.store.publish({ type: "compose", text });
      throw error;
    }
  }

  private async word(text: string, debate: boolean | undefined): Promise<Wording> {
    const wording = await this.project.expand(text);
    return { ...wording, debate: debate && !wording.command };
  }

  private withChips(typed: string, wording: Wording | Promise<Wording>): Promise<void> {
    return this.orReturn(typed, () =>
      this.chips.spend((enclosures) => this.inOrder(this.destination(), wording, enclosures)),
    );
  }

  private inOrder(
    to: Destination,
    wording: Wording | Promise<Wording>,
    enclosures: Enclosure[] | Promise<Enclosure[]>,
    replaces?: number,
  ): Promise<void> {
    const prepared = Promise.all([wording, enclosures, this.sending]);
    const sent = prepared.then(([worded, enclosed]) => this.post(to, worded, enclosed, replaces));
    this.sending = Promise.allSettled([this.sending, sent]).then(() => {});
    return sent;
  }

  private async post(
    { session, start, desk, local, plan }: Destination,
    { command, ...wording }: Wording,
    enclosures: Enclosure[],
    replaces?: number,
  ): Promise<void> {
    if (!(wording.typed ?? wording.text).trim() && enclosures.length === 0) return;
    const ids = { conversation: session.id, id: randomId() };
    const workspace = desk?.local.workspace;
    workspace?.setPlan(session.id, plan);
    const hooks = local && workspace?.project.beforeMessage({ ...ids, first: !session.begun, command });
    // A question asked right after choosing a folder is about that folder.
    const ready = Promise.allSettled([desk?.attaching, hooks]);
    // With `start`, a conversation that was deleted meanwhile would come back without its past.
    const opening = session.feed.last === 0 ? start : undefined;
    await this.mail.send({ ...ids, ...wording, start: opening, plan, replaces }, enclosures, ready);
  }
}
