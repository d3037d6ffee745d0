import type { Action, ChatState } from "../chat/port.ts";
import type { Display } from "./display.ts";
import type { Panel } from "./panels/menu.ts";
import type { Session } from "./session.ts";

/** What the screen lends to its panels and its commands. */
export interface ScreenContext {
  readonly display: Display;
  readonly session: Session;
  readonly state: ChatState;
  post(action: Action): void;
  /** Adds lines, which are clean already, to the scrollback. */
  print(lines: string[]): void;
  /** Shows a panel that the user asked for, or closes it. */
  show(panel: Panel | undefined): void;
  leave(): void;
}
