import { describeError } from "@myai-relay/client/chat/link-view.ts";
import type { Storage } from "@myai-relay/client/chat/platform.ts";
import { toBase64Url } from "@myai-relay/client/link/bytes.ts";
import { dial } from "@myai-relay/client/link/dial.ts";
import { Emitter } from "@myai-relay/client/link/emitter.ts";
import { type Invite, parseInvite } from "@myai-relay/client/link/invite.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { language, words } from "./words.ts";

/** What is remembered of the connection string with which this device paired. */
interface Origin {
  hostKey: string;
  /** A hash of the invitation. A home-screen app starts with the same one each time. */
  invitation: string;
}

/** Pairs the page by a connection string, whether scanned, pasted or in its address. */
export class Pairer {
  /** The string being tried, or the last that failed. */
  pending = "";
  busy = false;
  error = "";

  private readonly changes = new Emitter();
  readonly onChange = this.changes.on;

  constructor(
    private readonly link: Link,
    private readonly storage: Storage,
  ) {}

  /** Whether this page came from the very host with which it is paired, not from a static site or another host. */
  get servedByHost(): boolean {
    return !this.busy && this.origin !== undefined && this.origin.hostKey === this.storage.get("servingHost");
  }

  private get origin(): Origin | undefined {
    return this.storage.get("origin");
  }

  /** Connects with the stored pairing, and with `text` if there is one. */
  async start(text: string): Promise<void> {
    // A first pairing leaves the link "connecting", so the chat shows at once.
    const known = this.origin !== undefined;
    if (known || !text) await this.link.start();
    if (text) await this.pair(text);
    if (!known && this.error) await this.link.start();
  }

  async pair(text: string): Promise<void> {
    this.report(text, true);
    try {
      const invite = parseInvite(text);
      const origin = await this.originOf(invite);
      if (this.isWanted(origin)) {
        await this.link.pair(text);
        this.storage.update("origin", origin);
        void this.checkServingHost(invite);
      }
      this.report("", false);
    } catch (error) {
      this.report(text, false, describeError(error, language));
    }
  }

  private isWanted({ hostKey, invitation }: Origin): boolean {
    const old = this.origin;
    if (!old || this.link.state.kind === "unpaired" || this.link.state.kind === "refused") return true;
    // Anyone can send a link to this page, and following it would move the user's next words to their host.
    return old.hostKey === hostKey ? old.invitation !== invitation : confirm(words.replaceHost);
  }

  private async originOf({ hostKey, secret }: Invite): Promise<Origin> {
    return {
      hostKey: toBase64Url(hostKey),
      invitation: toBase64Url(await this.link.platform.sha256(secret)),
    };
  }

  /** Any connection string can name this site. Only a handshake through it shows that its host is behind it. */
  private async checkServingHost({ hostKey, routes }: Invite): Promise<void> {
    const here = routes.filter(({ url }) => new URL(url).origin === location.origin);
    const keys = { hostKey, secretKey: crypto.getRandomValues(new Uint8Array(32)) };
    const channel = await dial(this.link.platform, here, keys, new AbortController().signal).catch(
      () => undefined,
    );
    if (channel) this.storage.update("servingHost", toBase64Url(hostKey));
    channel?.close();
  }

  private report(pending: string, busy: boolean, error = ""): void {
    Object.assign(this, { pending, busy, error });
    this.changes.emit();
  }
}
