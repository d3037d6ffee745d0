import type { Link } from "../link/link.ts";
import type { Pairing } from "../link/protocol.gen.ts";
import type { Local } from "./platform.ts";
import type { PhoneView } from "./port.ts";
import type { Store } from "./store.ts";

/** The panel that pairs a phone and hands it a conversation. */
export class Phone {
  constructor(
    private readonly link: Link,
    private readonly store: Store,
  ) {}

  async open(handOver: boolean): Promise<void> {
    const { conversation } = this.store.state;
    const self = this.link.state.kind === "connected" ? this.link.state.welcome.device.id : "";
    const all = await this.link.request("devices.list", {});
    const devices = all
      .filter(({ id, admin }) => id !== self && !admin)
      .sort((a, b) => b.lastSeen - a.lastSeen);
    const invitation = handOver && devices.length > 0 ? null : await this.link.request("invite", {});
    if (conversation === this.store.state.conversation)
      this.store.set({ phone: { handOver, devices, invitation } });
  }

  async invite(): Promise<void> {
    this.update({ invitation: await this.link.request("invite", {}) });
  }

  close(): void {
    this.store.set({ phone: null });
  }

  /** A device that scanned the panel's code is what the user was waiting for. */
  paired({ device, invitation }: Pairing, local: Local | undefined): void {
    const { phone, conversation } = this.store.state;
    if (phone?.invitation?.id !== invitation) return;
    if (!phone.handOver) {
      this.close();
      return;
    }
    this.update({
      invitation: null,
      devices: [device, ...phone.devices.filter(({ id }) => id !== device.id)],
    });
    local?.server.handOver(conversation, device.id);
  }

  private update(change: Partial<PhoneView>): void {
    const { phone } = this.store.state;
    if (phone) this.store.set({ phone: { ...phone, ...change } });
  }
}
