import type { Link } from "../link/link.ts";
import type { BlobStore } from "../link/outbox.ts";
import type { Draft, Drafts } from "./drafts.ts";
import type { OpenConversation } from "./open-conversation.ts";
import type { Local, Platform, Storage } from "./platform.ts";
import type { Action, Actions, ChatState } from "./port.ts";
import type { Store } from "./store.ts";
import type { Words } from "./words/words.ts";

/** What the features of a chat share. */
export interface ChatContext {
  readonly link: Link;
  readonly store: Store;
  readonly storage: Storage;
  readonly drafts: Drafts;
  readonly blobs?: BlobStore;
  readonly platform: Platform;
  readonly words: Words;
  /** The workspace whose tools run in this process. */
  local?: Local;
  /** The conversation on screen. After an `await` it may be another one. */
  open: OpenConversation;
  /** Brings the state in line with what the features describe. */
  refresh(): void;
  /** Unlike `Chat.dispatch`, it throws if the action fails. */
  perform(action: Action): unknown;
  /** Without an ID, it opens a new conversation. */
  switchTo(id: string | undefined): void;
  /** Changes a conversation's draft, by default the open one's. It resolves to whether storage took the change. */
  updateDraft(change: Draft, conversation?: string): Promise<boolean>;
  /** Drops all that this device holds for a conversation. */
  discard(conversation: string): void;
}

export type Handlers = { [T in keyof Actions]?: (action: Actions[T]) => unknown };

/** One job of the chat. Its file adds its actions to `Actions`, and `Chat` lists it. */
export interface Feature {
  readonly actions: Handlers;
  /** Its actions count turns from the start, so the earlier ones are fetched first. */
  readonly needsWholeLog?: boolean;
  /** Its part of the state, asked for at each refresh. */
  describe?(): Partial<ChatState>;
  /** Another conversation is on screen. It takes over what was unsent in `replaced`, which the host no longer has. */
  opened?(replaced?: string): void;
  /** Drops what the feature holds for a conversation. */
  discard?(conversation: string): void;
  /** The device was unpaired: nothing of the host's or of the user's may stay. */
  erase?(): void;
  close?(): void;
}
