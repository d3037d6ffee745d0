import type { Worker } from "../link/protocol.gen.ts";
import type { Storage } from "./platform.ts";

/** What the user has prepared in one conversation, and has not sent. */
export interface Draft {
  text?: string;
  /** How many chips it has. The blob store keeps their contents. */
  chips?: number;
  debate?: boolean;
  /** The `seq` of the message that it is to replace. */
  replaces?: number;
  /** No message was ever sent in the conversation, so the host cannot know it. */
  isNew?: boolean;
  /** How the conversation is to begin. */
  start?: Start;
}

export interface Start {
  model?: string;
  plan?: boolean;
  /** A workspace that is shared with this device. Without it, the conversation works in the local one, if any. */
  shared?: {
    instance: string;
    name: string;
    /** The worker to which the first message sends the local workspace. */
    home?: Pick<Worker, "device" | "inbox" | "name">;
  };
}

const key = "drafts";

/** Each conversation's draft. They outlast the program, and tabs share them. */
export class Drafts {
  private drafts: Record<string, Draft>;

  constructor(private readonly storage: Storage) {
    this.drafts = storage.get(key) ?? {};
  }

  of(conversation: string): Draft {
    return this.drafts[conversation] ?? {};
  }

  get all(): [conversation: string, draft: Draft][] {
    return Object.entries(this.drafts);
  }

  /** Takes effect at once, and resolves to whether storage took it too. A field that is empty or false is removed. */
  async update(conversation: string, change: Draft): Promise<boolean> {
    const fields = Object.entries({ ...this.of(conversation), ...change }).filter(([, value]) => value);
    const apply = ({ [conversation]: _, ...others }: Record<string, Draft>) =>
      fields.length > 0 ? { ...others, [conversation]: Object.fromEntries(fields) } : others;
    this.drafts = apply(this.drafts);
    try {
      await this.storage.update(key, apply(this.storage.get(key) ?? {}));
      return true;
    } catch {
      return false;
    }
  }

  remove(conversation: string): void {
    const fields = Object.keys(this.of(conversation));
    if (fields.length > 0)
      void this.update(conversation, Object.fromEntries(fields.map((field) => [field, undefined])));
  }
}

export function isBlank({ text, chips }: Draft): boolean {
  return !text?.trim() && !chips;
}
