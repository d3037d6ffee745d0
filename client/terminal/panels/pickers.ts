// The panels from which the user picks something.

import { modelTraits } from "../../chat/model-traits.ts";
import { mayChooseMode, modes } from "../../chat/offers.ts";
import type { Action, Offer } from "../../chat/port.ts";
import { findConversations } from "../../chat/search.ts";
import { groupTasks, isOpen } from "../../chat/tasks.ts";
import { conversationFacts } from "../../cli/list.ts";
import { words } from "../../cli/words.ts";
import type { Mode } from "../../link/protocol.gen.ts";
import type { ScreenContext } from "../context.ts";
import { Field } from "../field.ts";
import { bold, clean, cleanLine, cyan, dim, dotted, fit, plain, red, wrap } from "../style.ts";
import { matchesKey } from "../toolkit.ts";
import { terminalWords } from "../words.ts";
import { Menu, maxListRows, moveSelection, type Option, type Panel, renderList, textPanel } from "./menu.ts";

const maxLabelChars = 100;

/** A menu that closes once it is answered. */
function picker(screen: ScreenContext, title: string, options: () => Option[], notes?: string[]): Panel {
  const close = () => screen.show(undefined);
  const closing = (option: Option) => ({
    ...option,
    run() {
      close();
      option.run();
    },
  });
  return new Menu(screen.display, () => ({ title, notes, options: options().map(closing), cancel: close }));
}

function posting(screen: ScreenContext, label: string, action: Action, detail?: string): Option {
  return {
    label: cleanLine(label.slice(0, maxLabelChars)),
    detail: detail && cleanLine(detail),
    run: () => screen.post(action),
  };
}

export function offerPicker(screen: ScreenContext, offers: Offer[], take: (offer: Offer) => void): Panel {
  return picker(screen, terminalWords.whatNext, () =>
    offers.map((offer) => ({ label: cleanLine(offer.label), run: () => take(offer) })),
  );
}

export function modelPicker(screen: ScreenContext): Panel {
  screen.post({ type: "listModels" });
  return picker(screen, words.model, () =>
    screen.state.models.map((info) => {
      const { name } = info;
      const traits = [name === screen.state.model && "✓", ...modelTraits(info, words)];
      return posting(screen, name, { type: "setModel", model: name }, traits.filter(Boolean).join(" · "));
    }),
  );
}

export function availableModes({ state }: ScreenContext): Mode[] {
  return modes.filter((mode) => mayChooseMode(state, mode));
}

export function modePicker(screen: ScreenContext): Panel {
  return picker(screen, words.mode, () =>
    availableModes(screen).map((mode) =>
      posting(
        screen,
        words.modes[mode],
        { type: "setMode", mode },
        `${mode === screen.state.mode ? "✓" : "·"} ${words.modeHints[mode]}`,
      ),
    ),
  );
}

export function rewindPicker(screen: ScreenContext): Panel {
  const messages = screen.session.chat.items.filter((item) => item.kind === "user").reverse();
  const options = messages.map(({ text, seq }) => posting(screen, text, { type: "rewind", seq }));
  return picker(screen, terminalWords.rewindWhere, () => options, options.length > 0 ? [] : [words.notBegun]);
}

export function detachPicker(screen: ScreenContext): Panel {
  const { paths } = screen.state.codebase;
  const options = paths.map((path) => posting(screen, words.remove(path), { type: "detachPath", path }));
  return picker(screen, "@codebase", () => options, paths.length > 0 ? [] : [terminalWords.nothingAttached]);
}

/** The open tasks, with what needs the user first, and the folders in which a new one can begin. */
export function taskPicker(screen: ScreenContext): Panel {
  const options = () => [
    ...groupTasks(screen.state.conversations)
      .flatMap(({ tasks }) => tasks)
      .map((row) =>
        posting(
          screen,
          row.title || words.newChat,
          { type: "open", conversation: row.id },
          conversationFacts(row),
        ),
      ),
    ...screen.state.sharedWorkspaces.map(({ id, name, worker }) =>
      posting(screen, (worker ? words.newTaskIn : words.newChatIn)(name), { type: "new", instance: id }),
    ),
  ];
  return picker(screen, terminalWords.tasks, options, options().length > 0 ? [] : [terminalWords.noTasks]);
}

/** The host's conversations, narrowed by their titles and their messages as the user types. */
export function conversationPicker(screen: ScreenContext, initialQuery: string): Panel {
  const { display } = screen;
  const field = new Field(display);
  let active = 0;
  let known: { sources: unknown[]; rows: ReturnType<typeof findRows> } | undefined;
  const findRows = () =>
    findConversations(screen.state, field.text).toSorted(
      (a, b) => Number(isOpen(b.task)) - Number(isOpen(a.task)),
    );
  const rows = () => {
    const sources = [screen.state.conversations, screen.state.search, field.text];
    if (!known?.sources.every((source, index) => source === sources[index]))
      known = { sources, rows: findRows() };
    return known.rows;
  };
  const edit = (change: () => void) => {
    const before = field.text;
    change();
    if (field.text === before) return;
    active = 0;
    screen.post({ type: "search", query: field.text });
  };
  const close = () => {
    screen.post({ type: "search", query: "" });
    screen.show(undefined);
  };
  const note = () => {
    const { listed, search } = screen.state;
    if (!listed) return words.notListed;
    if (search && search.status !== "done") return words.searchStatus[search.status];
    if (rows().length === 0) return field.text ? words.noMatches : words.noConversations;
    return search?.more ? words.searchStatus.more : terminalWords.escapeCloses;
  };
  edit(() => field.insert(initialQuery));
  return {
    render() {
      const count = Math.max(1, Math.min(maxListRows, (display.height - 10) >> (field.text ? 1 : 0)));
      const list = renderList(rows(), active, count, (row, mark, index) => [
        mark +
          dotted(
            (index === active ? bold : plain)(
              fit(cleanLine(row.title || words.newChat), Math.ceil(display.width * 0.6)),
            ),
            dim(cleanLine(conversationFacts(row))),
          ),
        ...(row.excerpt ? [`    ${dim(cleanLine(row.excerpt))}`] : []),
      ]);
      return [...field.render(words.search, cyan), ...list, ...wrap(dim(note()), display.width, "  ")];
    },
    key(key) {
      const moved = moveSelection(key, active, rows().length);
      const chosen = rows()[active];
      if (moved !== undefined) active = moved;
      else if (!matchesKey(key, "enter")) edit(() => field.key(key));
      else if (chosen) {
        close();
        screen.post({ type: "open", conversation: chosen.id });
      }
    },
    paste: (text) => edit(() => field.insert(text)),
    cancel: close,
  };
}

/** Asks for a connection string. Nothing works without one, so Escape leaves. */
export function pairingPanel(screen: ScreenContext): Panel {
  const { session, state } = screen;
  const notes = [dim(words.pairHint), ...(state.link.error ? [red(clean(state.link.error))] : [])];
  return textPanel(screen.display, { title: words.pairTitle, notes, cancel: () => screen.leave() }, (text) =>
    session.attempt(() => session.link.pair(text)),
  );
}
