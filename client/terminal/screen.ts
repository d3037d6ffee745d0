import { listBanners } from "../chat/banners.ts";
import type { Chat } from "../chat/chat.ts";
import { listOffers } from "../chat/offer-list.ts";
import { describeWaiting } from "../chat/offers.ts";
import type { Action, ChatState, ChatUpdate, Notice, Offer, ToolItem, WaitingMessage } from "../chat/port.ts";
import { spellCommand } from "../cli/spell-command.ts";
import { cliWords, words } from "../cli/words.ts";
import { Composer } from "./composer.ts";
import type { ScreenContext } from "./context.ts";
import type { Content, Display } from "./display.ts";
import type { Field } from "./field.ts";
import { approvalPanel, questionPanel } from "./panels/asking.ts";
import { fetchedPanel, phonePanel, restorePanel, reviewPanel } from "./panels/dialogs.ts";
import { Incoming, type Prompt } from "./panels/incoming.ts";
import type { Panel } from "./panels/menu.ts";
import { availableModes, conversationPicker, offerPicker, pairingPanel } from "./panels/pickers.ts";
import { renderMessage, renderNote, renderReview } from "./render/items.ts";
import { Scrollback } from "./scrollback.ts";
import type { Session } from "./session.ts";
import { renderActivity, renderStatus, spinnerMillis } from "./status.ts";
import { clean, cleanLine, cyan, dim, dotted, fit, red, wrap, yellow } from "./style.ts";
import { matchesKey } from "./toolkit.ts";
import { terminalWords } from "./words.ts";

/** Keys that come this soon after a question were typed before it could be read, and go to the prompt. */
const typeAheadMillis = 300;
/** The end of a longer turn rings the bell, as the user may have looked away. */
const longTurnMillis = 10_000;
const listWords = { ...words, labelled: cliWords.labelled, stopIndexing: terminalWords.stopIndexing };

/** The chat on a terminal. It draws the controller's state, and turns keys into the controller's actions. */
export class Screen implements ScreenContext, Content {
  /** Resolves when the user leaves. */
  readonly left: Promise<void>;
  leave = () => {};

  private readonly chat: Chat;
  private readonly scrollback: Scrollback;
  private readonly composer: Composer;
  private readonly unsubscribe: () => void;
  private ticker?: ReturnType<typeof setTimeout>;
  /** The panel that the user opened, and the one for a dialog of the controller's, with the state that it shows. */
  private picker?: Panel;
  private dialog?: { source: unknown; panel: Incoming };
  /** An approval, or a question of the model's. */
  private asking?: { id: string; panel: Incoming };
  private readonly prompt: Prompt = {
    isInUse: () => this.composer.text !== "" || this.picker !== undefined,
    shows: (panel) => panel === this.panel,
    key: (key) => this.composer.key(key),
    paste: (text) => this.composer.paste(text),
    redraw: () => this.display.drawSoon(),
  };
  private noticeOffer?: Offer;
  /** What the last key does if it is pressed again. */
  private again?: "leave" | "clear";
  private lastKey = "";
  private phaseSince = performance.now();
  private turnSince?: number;

  constructor(
    readonly display: Display,
    field: Field,
    readonly session: Session,
  ) {
    this.chat = session.chat;
    this.left = new Promise((resolve) => {
      this.leave = resolve;
    });
    this.scrollback = new Scrollback(display, this.chat);
    this.composer = new Composer(this, field);
    this.unsubscribe = this.chat.subscribe((update) => this.apply(update));
    session.transfer.subscribe(() => display.drawSoon());
    display.content = this;
    display.drawSoon();
  }

  get state(): ChatState {
    return this.chat.state;
  }

  post(action: Action): void {
    if (action.type === "send") this.noticeOffer = undefined;
    void this.chat.dispatch(action);
  }

  print(lines: string[]): void {
    this.scrollback.print(lines);
  }

  show(panel: Panel | undefined): void {
    this.picker = panel;
    this.display.drawSoon();
  }

  pickConversation(): void {
    this.show(conversationPicker(this, ""));
  }

  close(): void {
    const { conversation, waiting } = this.state;
    this.unsubscribe();
    clearTimeout(this.ticker);
    this.composer.close();
    const notes = [
      waiting.length > 0 && terminalWords.leftUnsent,
      this.composer.text.trim() !== "" && terminalWords.draftKept,
      this.chat.items.length > 0 && terminalWords.toResume(spellCommand(conversation, "")),
    ];
    this.print(notes.flatMap((note) => (note ? dim(clean(note)) : [])));
  }

  key(key: string): void {
    const interrupts = matchesKey(key, "ctrl+c");
    const { panel, again, composer } = this;
    const transfer = this.session.transfer.value;
    const isRepeat = key === this.lastKey;
    this.lastKey = key;
    this.again = undefined;
    if (matchesKey(key, "ctrl+z")) this.display.suspend();
    else if (matchesKey(key, "ctrl+o")) this.scrollback.unfold();
    // A Stop that waits for the link leaves its question open, which must not keep the user from leaving.
    else if (interrupts && this.state.turnRequest === "stop") this.interrupt(again === "leave");
    else if (panel && (interrupts || matchesKey(key, "escape"))) panel.cancel();
    else if (panel) panel.key(key);
    else if (composer.completionKey(key)) return;
    else if (transfer && (interrupts || matchesKey(key, "escape"))) transfer.cancel();
    else if (interrupts) this.interrupt(again === "leave");
    else if (matchesKey(key, "escape")) this.escape(again === "clear");
    else if (matchesKey(key, "ctrl+d") && composer.isEmpty) this.leave();
    else if (matchesKey(key, "ctrl+g")) this.session.attempt(() => composer.editOutside());
    else if (matchesKey(key, "shift+tab")) this.cycleMode(isRepeat);
    else if (matchesKey(key, "tab")) this.openOffers();
    else composer.key(key);
  }

  paste(text: string): void {
    const { panel } = this;
    if (panel) panel.paste?.(text);
    else this.composer.paste(text);
  }

  render(): string[] {
    const { state, asking, dialog } = this;
    const { width } = this.display;
    const transcript = this.scrollback.render();
    (dialog ?? asking)?.panel.advance();
    const { panel } = this;
    const { field, completions } = panel
      ? { field: panel.render(), completions: [] }
      : this.composer.render();
    const activity = asking ? [] : renderActivity(state, performance.now() - this.phaseSince, width);
    const notes = [...activity, ...(panel && !this.again ? [] : this.renderNotes(width))];
    if (state.phase !== "idle" || state.loading || asking) this.keepDrawing();
    return [
      ...transcript,
      ...state.waiting.flatMap((message) => this.renderWaiting(message, width)),
      "",
      ...notes,
      ...field,
      ...(completions.length > 0 ? completions : renderStatus(state, width)),
    ];
  }

  private get panel(): Panel | undefined {
    const shown = (incoming?: { panel: Incoming }) => (incoming?.panel.waits ? undefined : incoming?.panel);
    return shown(this.dialog) ?? this.picker ?? shown(this.asking);
  }

  private apply(update: ChatUpdate): void {
    this.scrollback.apply(update);
    this.composer.apply(update);
    if (update.type === "notice") this.showNotice(update);
    // What the open conversation needs shows for itself, so only news of another one comes with an offer.
    if (update.type === "attention" && update.offer) {
      this.showNotice({ level: "info", ...update });
      this.display.ring();
    }
    if (update.type === "state") this.followState(update.patch);
    if (update.type !== "append") this.followAsking();
    this.display.drawSoon();
  }

  private showNotice({ level, text, offer }: Notice): void {
    const { width } = this.display;
    this.print(level === "error" ? wrap(red(clean(text)), width, red("✗ ")) : renderNote(text, width));
    this.noticeOffer = offer;
  }

  private followState({ phase, conversation, changeReview }: Partial<ChatState>): void {
    const now = performance.now();
    if (conversation) [this.noticeOffer, this.turnSince] = [undefined, undefined];
    if (phase || conversation) this.phaseSince = now;
    if (phase === "idle" && now - (this.turnSince ?? now) > longTurnMillis) this.display.ring();
    if (phase) this.turnSince = phase === "idle" ? undefined : (this.turnSince ?? now);
    if (changeReview) this.print(renderReview(changeReview, this.display.width));
    const { link, restorePreview, fetched, review, phone } = this.state;
    const dialog = <T>(source: T | null | false, open: (screen: ScreenContext, source: T) => Panel) =>
      source &&
      (source === this.dialog?.source
        ? this.dialog
        : { source, panel: new Incoming(open(this, source), this.prompt) });
    this.dialog =
      dialog(link.state === "unpaired" && link, pairingPanel) ||
      dialog(restorePreview, restorePanel) ||
      dialog(fetched, fetchedPanel) ||
      dialog(review, reviewPanel) ||
      dialog(phone, phonePanel) ||
      undefined;
    if (link.state === "unpaired") this.dialog?.panel.focus();
  }

  private followAsking(): void {
    const { approvals, asking, mayAct, turnRequest, loading } = this.state;
    const approval = approvals.find(({ choices, answered }) => choices.length > 0 && !answered);
    const question =
      asking && mayAct && turnRequest !== "answer"
        ? this.chat.items.findLast((item): item is ToolItem => item.kind === "tool" && !!item.questions)
        : undefined;
    const id = loading ? undefined : (approval?.hash ?? question?.key);
    if (id === this.asking?.id) return;
    this.asking = undefined;
    this.phaseSince = performance.now();
    const panel = approval ? approvalPanel(this, approval) : question && questionPanel(this, question);
    if (!id || !panel) return;
    if (approval) this.scrollback.printApproval(approval);
    this.asking = { id, panel: new Incoming(panel, this.prompt, typeAheadMillis) };
    this.display.ring();
  }

  /** Stops the turn. With none to stop, or if it does not stop, the second press in a row leaves. */
  private interrupt(again: boolean): void {
    const { phase, turnRequest, mayAct } = this.state;
    if (phase !== "idle" && mayAct && turnRequest !== "stop") this.post({ type: "stop" });
    else if (again) this.leave();
    else this.again = "leave";
  }

  /** Stops the turn. With none to stop, the second press in a row empties the prompt. */
  private escape(again: boolean): void {
    const clears = this.state.phase === "idle" && this.composer.text !== "";
    this.post({ type: "stop" });
    if (!clears) return;
    if (again) this.composer.clear();
    else this.again = "clear";
  }

  private cycleMode(again: boolean): void {
    const modes = availableModes(this);
    const mode = modes[modes.indexOf(this.state.mode) + 1] ?? "ask";
    // A plan returns to the mode before it, and auto mode that was only passed on the way was not chosen.
    if (again && mode === "plan") this.post({ type: "setMode", mode: "ask" });
    this.post({ type: "setMode", mode });
  }

  private get offers(): Offer[] {
    return [
      ...(this.noticeOffer ? [this.noticeOffer] : []),
      ...listOffers(this.state, this.chat.items, listWords),
    ];
  }

  private openOffers(): void {
    const { offers } = this;
    const waiting = this.dialog ?? this.asking;
    if (waiting) waiting.panel.focus();
    else if (offers.length > 0) {
      const take = (offer: Offer) => {
        if (offer === this.noticeOffer) this.noticeOffer = undefined;
        this.post(offer.action);
      };
      this.show(offerPicker(this, offers, take));
    }
  }

  private keepDrawing(): void {
    this.ticker ??= setTimeout(() => {
      this.ticker = undefined;
      this.display.drawSoon();
    }, spinnerMillis);
  }

  /** What stands between the conversation and the prompt. */
  private renderNotes(width: number): string[] {
    const { state, asking, offers } = this;
    const watched = asking ? undefined : state.approvals[0];
    const transfer = this.session.transfer.value;
    const banners = [
      ...(transfer ? [terminalWords.transferring(transfer.title, transfer.percent)] : []),
      ...listBanners(state, words).map(({ text }) => text),
      ...(watched ? [watched.answered ? words.answerOnItsWay : words.answerAtWorkspace] : []),
      ...(this.again ? [terminalWords.pressAgain[this.again]] : []),
    ];
    const tab =
      asking || this.dialog
        ? yellow(state.approvals.length > 0 ? words.statuses.approval : words.statuses.question)
        : dotted(...offers.map(({ label }) => cleanLine(label)));
    return [
      ...banners.flatMap((text) => wrap(yellow(clean(text)), width, yellow("! "))),
      ...(tab ? [fit(`${cyan("Tab")} ${tab}`, width)] : []),
    ];
  }

  private renderWaiting(message: WaitingMessage, width: number): string[] {
    const { status } = describeWaiting(message, this.state, words);
    return [
      "",
      ...renderMessage(message, width),
      ...wrap((message.error ? red : dim)(clean(status)), width, "  "),
    ];
  }
}
