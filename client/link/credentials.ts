import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { randomBytes } from "@noble/hashes/utils.js";
import { fromBase64Url, toBase64Url } from "./bytes.ts";
import type { Invite } from "./invite.ts";
import type { Route } from "./protocol.gen.ts";

/** One lasting text: an entry of SecretStorage or localStorage, or a file. */
export interface Slot {
  read(): Promise<string | undefined>;
  write(text: string): Promise<void>;
}

/** What a device needs to reach its host. Keys are in base64url. */
export interface Pairing {
  hostKey: string;
  secretKey: string;
  routes: Route[];
  routesAt: number;
  rendezvous?: string;
}

/** Stored as JSON, so a field may be added but never renamed. */
interface Stored {
  /** Opens nothing by itself: a key takes the seed and an invitation. */
  seed: string;
  pairing?: Pairing;
}

/** A device's lasting secrets. Several windows may share the slot, so it is read anew each time. */
export class Credentials {
  private saving = Promise.resolve();

  constructor(private readonly slot: Slot) {}

  async load(): Promise<Pairing | undefined> {
    return (await this.read())?.pairing;
  }

  save(pairing: Pairing | undefined): Promise<void> {
    const write = async () =>
      this.slot.write(JSON.stringify({ seed: await this.seed(), pairing } satisfies Stored));
    this.saving = this.saving.then(write, write);
    return this.saving;
  }

  /**
   * The key with which this device presents an invitation. It is the same each
   * time, so a pairing whose welcome was lost can be tried again, and different
   * for each invitation, so a revoked device can be invited anew.
   */
  async keyFor({ hostKey, secret }: Invite): Promise<string> {
    return toBase64Url(hkdf(sha256, fromBase64Url(await this.seed()), hostKey, secret, 32));
  }

  private async seed(): Promise<string> {
    const stored = await this.read();
    if (stored) return stored.seed;
    const seed = toBase64Url(randomBytes(32));
    await this.slot.write(JSON.stringify({ seed } satisfies Stored));
    return seed;
  }

  private async read(): Promise<Stored | undefined> {
    const text = await this.slot.read();
    return text ? JSON.parse(text) : undefined;
  }
}
