// What front ends see of a project's own files. This file holds types only, so pages can import it too.
import type { Command, LogEvent } from "../../link/protocol.gen.ts";

/** Plain data. Its texts come from the project, so they are as untrusted as a model's. */
export interface ProjectState {
  commands: Command[];
  problems: Problem[];
  /** Absent when nothing awaits acceptance. */
  awaiting?: Awaiting;
}

export interface Problem {
  /** `broken`: it did not load. `unhonoured`: it has no effect here. `hook`: a hook failed, or has a message. */
  kind: "broken" | "unhonoured" | "hook";
  /** Relative to the first workspace folder. */
  path: string;
  line: number;
  /** In English. A problem of our own wording has its code and arguments too, and a hook's message has none. */
  message: string;
  code?: string;
  args?: Record<string, string>;
}

/** The files that would allow or run something, and the scripts that they name. */
export interface Awaiting {
  /** Short, and bound to all of `files`. */
  hash: string;
  /** What accepting turns on, one a line: `allow Bash(npm test)`, `PreToolUse hook: ./check.sh`. */
  powers: string[];
  files: { path: string; text: string }[];
}

/** A message that the user is sending from this client. */
export interface OutgoingMessage {
  conversation: string;
  id: string;
  /** It begins the conversation. */
  first: boolean;
  /** The name of the project's command that it is the expansion of. */
  command?: string;
}

export interface ProjectFiles {
  readonly state: {
    readonly value: ProjectState;
    subscribe(listener: (state: ProjectState) => void): () => void;
  };
  /** Brings `state` up to date. It is cheap when nothing changed, and never rejects. */
  reload(): Promise<void>;
  /** Rejects, having accepted nothing, unless `hash` is that of what awaits acceptance now. */
  accept(hash: string): Promise<void>;
  /** Takes back every acceptance in this workspace. */
  revoke(): Promise<void>;
  /** Writes the pipeline's files, apart from those that exist. */
  initPipeline(): Promise<{ written: string[]; kept: string[] }>;
  /** Writes a new file in `debates/`, named after the question, and returns its path. */
  saveDebate(question: string, markdown: string): Promise<string>;
  /** To be awaited before each message leaves. It runs SessionStart hooks before a first one. Never rejects. */
  beforeMessage(message: OutgoingMessage): Promise<void>;
  /** To be told each event of the open conversation, from which it learns when a command's turn begins and ends. */
  noteEvent(conversation: string, event: LogEvent): void;
}
