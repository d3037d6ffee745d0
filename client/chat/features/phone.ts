import type { Unsubscribe } from "../../link/emitter.ts";
import type { Access, Device, Pairing } from "../../link/protocol.gen.ts";
import type { ChatContext, Handlers } from "../context.ts";
import { keepCopy } from "../platform.ts";
import type { PhoneView } from "../port.ts";

declare module "../port.ts" {
  interface Actions {
    /** Opens the phone panel: with `handOver`, to continue this conversation there. */
    openPhone: { handOver: boolean };
    invitePhone: object;
    handOver: { device: string };
    takeBack: object;
    closePhone: object;
  }
}

const maxWelcomed = 50;

/** The panel that pairs a phone and hands it a conversation. */
export class Phone {
  /** Resolves once the pairings that this device had missed are told, or cannot be fetched. */
  caughtUp?: Promise<void>;
  private readonly subscriptions: Unsubscribe[];

  constructor(private readonly chat: ChatContext) {
    this.subscriptions = [
      chat.link.on("access", (access) => this.welcome(access)),
      chat.link.on("paired", (pairing) => {
        this.paired(pairing);
        this.announce(pairing.device);
      }),
      chat.link.onState(() => this.catchUpOnPairings()),
    ];
    this.catchUpOnPairings();
  }

  readonly actions = {
    openPhone: ({ handOver }) => this.open(handOver),
    invitePhone: () => this.invite(),
    handOver: ({ device }) => this.chat.local?.server.handOver(this.chat.open.id, device),
    takeBack: () => this.chat.local?.server.takeBack(this.chat.open.id),
    closePhone: () => this.chat.store.set({ phone: null }),
  } satisfies Handlers;

  describe() {
    const { local, open } = this.chat;
    const handOvers = local?.server.sharing.value.handOvers ?? [];
    return {
      handedTo: handOvers.filter(({ conversation }) => conversation === open.id).map(({ device }) => device),
    };
  }

  close(): void {
    for (const unsubscribe of this.subscriptions) unsubscribe();
  }

  /** Tells of the devices that were paired while this one was away. After a failure, the next connection asks again. */
  private catchUpOnPairings(): void {
    const { link } = this.chat;
    if (link.state.kind !== "connected" || link.state.welcome.device.guest) return;
    this.caughtUp = link.request("pairings.unseen", {}).then(
      (devices) => {
        for (const device of devices) this.announce(device);
      },
      () => {},
    );
  }

  private announce(device: Device): void {
    const { link, store, words } = this.chat;
    store.notify("info", words.paired(device.name, words.origin(device)));
    link.notify("pairings.seen", { id: device.id });
  }

  /** Opens a conversation that was just handed to this device, unless the user is busy with another. */
  private welcome({ latest: conversation, latestAt = 0 }: Access): void {
    const { storage, store, open, words } = this.chat;
    const welcomed = storage.get<number[]>("welcomed") ?? [];
    if (!conversation || welcomed.includes(latestAt)) return;
    keepCopy(storage, "welcomed", [...welcomed, latestAt].slice(-maxWelcomed));
    if (conversation === open.id) return;
    const { draft, waiting, chips, phase } = store.state;
    const offer = { label: words.open, action: { type: "open", conversation } } as const;
    if (draft || waiting.length + chips.length > 0 || phase !== "idle")
      store.notify("info", words.handedHere, offer);
    else this.chat.switchTo(conversation);
  }

  private async open(toContinue: boolean): Promise<void> {
    if (toContinue) this.chat.open.requireBegun();
    const { conversation, workspace } = this.chat.store.state;
    // A plain chat is open to every device, so it needs no hand-over.
    const handOver = toContinue && workspace?.local === true;
    const self = this.chat.link.state.kind === "connected" ? this.chat.link.state.welcome.device.id : "";
    const all = await this.chat.link.request("devices.list", {});
    const devices = all
      .filter(({ id, admin, guest }) => id !== self && !admin && !guest)
      .sort((a, b) => b.lastSeen - a.lastSeen);
    const invitation = handOver && devices.length > 0 ? null : await this.chat.link.request("invite", {});
    if (conversation === this.chat.store.state.conversation)
      this.chat.store.set({ phone: { handOver, devices, invitation } });
  }

  private async invite(): Promise<void> {
    this.update({ invitation: await this.chat.link.request("invite", {}) });
  }

  /** A device that scanned the panel's code is what the user was waiting for. */
  private paired({ device, invitation }: Pairing): void {
    const { phone, conversation } = this.chat.store.state;
    if (phone?.invitation?.id !== invitation) return;
    if (!phone.handOver) {
      this.actions.closePhone();
      return;
    }
    this.update({
      invitation: null,
      devices: [device, ...phone.devices.filter(({ id }) => id !== device.id)],
    });
    this.chat.local?.server.handOver(conversation, device.id);
  }

  private update(change: Partial<PhoneView>): void {
    const { phone } = this.chat.store.state;
    if (phone) this.chat.store.set({ phone: { ...phone, ...change } });
  }
}
