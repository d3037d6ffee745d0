// What the chat's controller and its screens say to each other. All of it is plain JSON, apart from a file's bytes.

import type {
  Approval,
  Check,
  Compaction,
  Conversation,
  Cut,
  Device,
  EndReason,
  Exit,
  FileChange,
  Invitation,
  Mode,
  ModelInfo,
  Phase,
  Question,
  SandboxReport,
  SharedWorkspace,
  Source,
  Status,
  Task,
  Undo,
} from "../link/protocol.gen.ts";
import type { ProjectState } from "../workspace/claude/types.ts";
import type { BackgroundCommand } from "../workspace/types.ts";
import type { ChangeList, ChangeReview, FetchedWork, RestorePreview } from "./changes.ts";
import type { SearchView } from "./search.ts";

/** All that a screen knows of the controller. */
export interface Port {
  post(action: Action): void;
  /** Returns the function that ends the subscription. */
  subscribe(listener: (update: ChatUpdate) => void): () => void;
}

/** The fields of each action, by its type. Each file in `features` adds its own actions. */
export interface Actions {
  /** Asks for a snapshot. A screen posts it first. */
  ready: object;
}

export type Action = { [T in keyof Actions]: { type: T } & Actions[T] }[keyof Actions];

export type ChatUpdate =
  | { type: "snapshot"; state: ChatState; items: Item[] }
  | { type: "state"; patch: Partial<ChatState> }
  /** Replaces the whole transcript. */
  | { type: "items"; items: Item[] }
  /** Replaces the item with this key. A new one goes before the key `before`, else last. */
  | { type: "put"; item: Item; before?: string }
  | { type: "remove"; keys: string[] }
  /** Streams text into a field of an item. */
  | { type: "append"; key: string; field: StreamedField; text: string }
  | ({ type: "notice" } & Notice)
  /** A turn needs the user, or went wrong. With an `offer`, it is about a conversation that is not open. */
  | { type: "attention"; text: string; offer?: Offer }
  /** Adds text to the composer, if given, and moves the focus there. */
  | { type: "compose"; text?: string }
  | { type: "mentions"; query: string; entries: MentionEntry[] };

export type SideName = "for" | "against";
export type StreamedField = "text" | "thinking" | "output" | SideName;

/** A passing message, already in the user's language. */
export interface Notice {
  level: "info" | "error";
  text: string;
  offer?: Offer;
}

/** Something that the user can do now. */
export interface Offer {
  label: string;
  action: Action;
}

/** Absent values are null, so that a patch can clear them through JSON. */
export interface ChatState {
  can: Capabilities;
  link: LinkView;
  /** The host's list or, while the host is out of reach, the last one known. */
  conversations: Conversation[];
  /** False until a list has come, in this run or an earlier one. */
  listed: boolean;
  search: SearchView | null;
  /** The key of the item that a search led to, until a screen has scrolled to it. */
  found: string | null;
  /** The conversations that hold a draft or a message which the host does not have. */
  unsent: Unsent[];
  /** The open conversation. It is in `conversations` once its first message has reached the host. */
  conversation: string;
  /** True until the open conversation's log has arrived. */
  loading: boolean;
  /** The conversation has messages before the first item, which `loadEarlier` fetches. */
  hasEarlier: boolean;
  phase: Phase;
  /** The cause of a retry or, when idle, why the last turn could not be saved. */
  phaseDetail: string;
  /** The model waits for the answer to a question. */
  asking: boolean;
  /** What the user asked of the turn, until the host has it. */
  turnRequest: TurnRequest | null;
  /** False in another device's workspace conversation that was not handed over. */
  mayAct: boolean;
  /** Why not, if the host knows better than that. */
  refusal: string;
  /** The workspace of the open conversation. A plain chat has none. */
  workspace: { name: string; local: boolean; online: boolean; worker?: boolean } | null;
  /** The open conversation, if it is a task. */
  task: TaskView | null;
  sharedWorkspaces: SharedWorkspace[];
  model: string;
  models: ModelInfo[];
  /** The window's use in tokens, by the model server's own counts. */
  window: { used: number; size: number } | null;
  mode: Mode;
  /** The next message is a question to argue for and against. */
  debate: boolean;
  /** The next message replaces an earlier one. */
  replacing: boolean;
  /** The composer's text when the conversation opens. */
  draft: string;
  chips: Chip[];
  autoAttach: boolean;
  /** Messages of the open conversation that the host has not stored yet. */
  waiting: WaitingMessage[];
  /** Those of the local workspace, in any conversation, else those that the host relays for the open one. */
  approvals: ApprovalView[];
  background: BackgroundCommand[];
  codebase: CodebaseView;
  commands: CommandInfo[];
  /** What the banner says of the local project's own files. */
  project: { awaiting: boolean; problems: number } | null;
  review: Review | null;
  changeReview: ChangeReview | null;
  restorePreview: RestorePreview | null;
  fetched: FetchedWork | null;
  phone: PhoneView | null;
  /** The IDs of the devices to which the open conversation was handed over. */
  handedTo: string[];
}

export interface TaskView extends Task {
  /** What the worker is being asked to do with it. */
  closing?: "merge" | "discard";
}

export interface Unsent {
  conversation: string;
  /** The start of the text. */
  title: string;
  status: "draft" | "waiting" | "refused";
}

export type TurnRequest = "stop" | "continue" | "retry" | "compact" | "answer";

export type Review = Omit<ProjectState, "commands">;

/** What the platform can do. A screen offers nothing else. */
export interface Capabilities {
  insert: boolean;
  openFile: boolean;
  openDiff: boolean;
  autoAttach: boolean;
  mentions: boolean;
  handOver: boolean;
  /** Send the workspace to a worker, and bring a task back. */
  transfer: boolean;
  saveToWorkspace: boolean;
}

export interface LinkView {
  state: "unpaired" | "disconnected" | "connecting" | "connected" | "reconnecting" | "offline";
  /** The name of the host's machine. */
  host?: string;
  /** This device's ID. */
  device?: string;
  /** The address that carries the link. */
  via?: string;
  /** One sentence with the cause and the next step, in the user's language. */
  error?: string;
}

/** Something that goes with the next message. */
export interface Chip {
  id: string;
  name: string;
  /** `auto` follows the editor's active file. */
  kind: "text" | "file" | "auto";
  thumbnail?: string;
}

export interface WaitingMessage {
  id: string;
  text: string;
  attachments: AttachmentView[];
  debate?: boolean;
  /** From 0 to 1, while its files are on their way. */
  uploaded?: number;
  /** Why the host refused it. */
  error?: string;
  awaitsWorkspace?: boolean;
  /** It would not outlast a restart. */
  unsaved?: boolean;
}

export type Choice = "once" | "file" | "tool" | "rule" | "auto" | "refuse";

export interface ApprovalView {
  call: string;
  conversation: string;
  approval: Approval;
  hash: string;
  /** It is the local workspace that asks. */
  local: boolean;
  /** Empty where this device may only watch. */
  choices: Choice[];
  /** What the choice `rule` saves. */
  rules?: string[];
  /** An answer is on its way to the workspace. */
  answered?: boolean;
  /** The answer waits for the link or for the workspace, and can be taken back. */
  withdrawable?: boolean;
}

export interface CodebaseView {
  /** The lasting attachments. */
  paths: string[];
  progress: { done: number; total: number } | null;
}

export interface MentionEntry {
  path: string;
  folder: boolean;
}

export interface CommandInfo {
  name: string;
  /** Names the argument, for a command that takes one. */
  hint?: string;
  description: string;
}

export interface PhoneView {
  handOver: boolean;
  /** The other devices that the conversation can go to. */
  devices: Device[];
  invitation: Invitation | null;
}

export type Item = UserItem | AnswerItem | ToolItem | DebateItem | SourcesItem | EndItem | MarkItem;

export interface AttachmentView {
  name: string;
  indexed?: boolean;
  /** A small picture, in base64. */
  thumbnail?: string;
}

export interface UserItem {
  kind: "user";
  key: string;
  seq: number;
  text: string;
  attachments: AttachmentView[];
  plan: boolean;
}

/** One step's text. It keeps its key when the finished message replaces the streamed one. */
export interface AnswerItem {
  kind: "answer";
  key: string;
  text: string;
  thinking: string;
  streaming: boolean;
  /** Only on a finished message that calls no tool. */
  model?: string;
  tokensPerSecond?: number;
  cut?: Cut;
  /** The task call whose agent wrote it. */
  task?: string;
}

/** A call is also awaiting approval while `ChatState.approvals` names it. */
export interface ToolItem {
  kind: "tool";
  /** The call's ID. */
  key: string;
  name: string;
  args: unknown;
  status: "queued" | "running" | Status;
  output: string;
  /** Present while an ask_user call waits. */
  questions?: Question[];
  changes?: FileChange[];
  sources?: Source[];
  sandbox?: SandboxReport;
  exit?: Exit;
  /** The task call whose agent made it. */
  task?: string;
}

export interface DebateItem extends Record<SideName, SideView> {
  kind: "debate";
  key: string;
  /** The `seq` of the question, and its text. */
  question: number;
  text: string;
  /** The running turn is this debate's. */
  running: boolean;
  noSides: boolean;
}

export interface SideView {
  /** Empty until the side has begun. */
  model: string;
  text: string;
  writing: boolean;
  cut?: Cut;
  error?: string;
}

/** What @codebase brought in for a turn. */
export interface SourcesItem {
  kind: "sources";
  key: string;
  sources: Source[];
}

/** Closes a turn. */
export interface EndItem extends ChangeList {
  kind: "end";
  key: string;
  /** The `seq` of the message that began the turn. */
  turn: number;
  reason: EndReason;
  error?: string;
  check?: Check;
  /** The turn was asked for a plan. */
  plan: boolean;
  /** A rewind withdrew the turn. Only its list of files stays, as its changes do. */
  withdrawn?: boolean;
}

/** Something that happened between messages. */
export type MarkItem = { key: string } & (
  | ({ kind: "compaction" } & Compaction)
  | ({ kind: "undo" } & Undo)
  | { kind: "model"; model: string }
  | { kind: "notice"; code: string; text: string }
);
