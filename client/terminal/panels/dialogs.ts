// The controller's dialogs: the preview of a restore, work that was brought back, the review of a project's files, and the phone.

import { countChanges, type FetchedWork, type RestorePreview } from "../../chat/changes.ts";
import type { PhoneView, Review } from "../../chat/port.ts";
import { restoreChoices } from "../../chat/restore-choices.ts";
import { revealHidden } from "../../chat/text.ts";
import { timeAgo } from "../../chat/ui/common/format.ts";
import { describeFiles } from "../../cli/project.ts";
import { cliWords, words } from "../../cli/words.ts";
import { isLoopback } from "../../link/platform.ts";
import type { Invitation } from "../../link/protocol.gen.ts";
import type { ScreenContext } from "../context.ts";
import { renderFiles, renderReview } from "../render/items.ts";
import { encodeQR } from "../render/libraries.ts";
import { bold, cleanLine, dim, hasColour, red, type Style, wrap, yellow } from "../style.ts";
import { terminalWords } from "../words.ts";
import { Menu, type Option, type Panel } from "./menu.ts";

const quietZoneModules = 2;

export function restorePanel(screen: ScreenContext, preview: RestorePreview): Panel {
  const { title, direction, notes, files, unlisted, preset } = preview;
  const { width } = screen.display;
  let overwrite = preset.overwrite === true;
  const { free, doubtful, blocked } = restoreChoices(preview, overwrite, words);
  const list = (listed: typeof files, rest?: typeof unlisted) =>
    renderFiles({ files: listed, unlisted: rest }, words.restoreKinds, width, listed.length);
  const section = (heading: string, style: Style, listed: typeof files) =>
    listed.length > 0 ? [...wrap(style(heading), width), ...list(listed)] : [];
  screen.print([
    ...wrap(bold(cleanLine(title)), width),
    ...list(free, unlisted),
    ...section(words.mayBeOthers, yellow, doubtful),
    ...section(words.cannotRestore, red, blocked),
    ...notes.flatMap((note) => wrap(dim(revealHidden(note)), width)),
  ]);
  return new Menu(screen.display, () => {
    const { included, options } = restoreChoices(preview, overwrite, words);
    const restores = included.files.length > 0;
    const include: Option = {
      key: "a",
      label: `${overwrite ? "☑" : "☐"} ${words.includeOthers(doubtful.length)}`,
      run: () => {
        overwrite = !overwrite;
      },
    };
    const offered = options.filter(({ disabled }) => !disabled);
    // "/rewind 2 files" has named its choice already.
    const named = offered.filter(
      ({ choice }) => preset.files === choice.files && preset.conversation === choice.conversation,
    );
    const ways = (named.length > 0 && preset.files !== preset.conversation ? named : offered).map(
      ({ label, choice }, _, all): Option => ({
        key: all.length === 1 ? "y" : undefined,
        label,
        run: () => screen.post({ type: "confirmRestore", ...choice }),
      }),
    );
    const cancel = () => screen.post({ type: "cancelRestore" });
    return {
      title: restores
        ? words.restoreCounts(countChanges(included))
        : files.length > 0
          ? cleanLine(title)
          : words.noFilesToRestore,
      notes: restores ? [words.reversible[direction]] : [],
      options: [
        ...ways,
        ...(doubtful.length > 0 ? [include] : []),
        { key: "n", label: words.cancel, run: cancel },
      ],
      cautious: true,
      cancel,
    };
  });
}

export function fetchedPanel(screen: ScreenContext, work: FetchedWork): Panel {
  const { files, applicable, needingConsent } = work;
  screen.print(renderReview(work, screen.display.width));
  const cancel = () => screen.post({ type: "closeFetched" });
  const apply = (key: string, label: string, consent: boolean): Option => ({
    key,
    label,
    run: () => screen.post({ type: "applyTask", consent }),
  });
  return new Menu(screen.display, () => ({
    title: files.length > 0 ? cliWords.askToApply : words.nothingToApply,
    notes: applicable > 0 ? [words.undoCoversApply] : [],
    options: [
      ...(applicable > 0 ? [apply("y", words.applyTask, false)] : []),
      ...(needingConsent > 0 ? [apply("a", words.applyWithConsent(needingConsent), true)] : []),
      { key: "n", label: words.close, run: cancel },
    ],
    cautious: true,
    cancel,
  }));
}

export function reviewPanel(screen: ScreenContext, review: Review): Panel {
  const { awaiting } = review;
  screen.print(describeFiles(review).join("\n\n").split("\n"));
  const cancel = () => screen.post({ type: "closeReview" });
  const later = () => {
    cancel();
    screen.post({ type: "dismissProject" });
  };
  const accept = awaiting && {
    key: "y",
    label: words.accept,
    run: () => screen.post({ type: "trust", hash: awaiting.hash }),
  };
  return new Menu(screen.display, () => ({
    title: words.projectFiles,
    options: [
      ...(accept ? [accept] : []),
      { key: "n", label: accept ? words.notNow : words.close, run: later },
    ],
    cautious: true,
    cancel,
  }));
}

export function phonePanel(screen: ScreenContext, { handOver, devices, invitation }: PhoneView): Panel {
  const { display } = screen;
  const cancel = () => screen.post({ type: "closePhone" });
  const title = handOver ? words.continueOnPhone : words.pairPhone;
  if (invitation) {
    const code = qrCode(invitation.link);
    const fits = (code[0]?.length ?? 0) <= display.width;
    // The code comes last, with one line under it, so that it shows whole on a short terminal.
    screen.print([
      ...[bold(title), ...invitationNotes(invitation, handOver)].flatMap((text) => wrap(text, display.width)),
      cleanLine(invitation.link),
      ...(fits ? code.map((row) => (hasColour ? `\x1b[97;40m${row}\x1b[0m` : row)) : []),
    ]);
    const hint = () => {
      if (isLoopback(invitation.link)) return yellow(words.loopbackOnly);
      return fits && code.length + 4 <= display.height ? words.scanHint : terminalWords.codeTooLarge;
    };
    return {
      render: () => wrap(`${hint()} ${dim(terminalWords.escapeCloses)}`, display.width),
      key() {},
      cancel,
    };
  }
  return new Menu(display, () => ({
    title,
    notes: [words.handOverHint],
    options: [
      ...devices.map((device): Option => {
        const { id, name, online, lastSeen } = device;
        const handed = screen.state.handedTo.includes(id);
        const presence = online ? words.online : words.lastSeen(timeAgo(lastSeen, words.language));
        return {
          label: `${handed ? words.takeBack : words.handOver} · ${cleanLine(name)}`,
          detail: cleanLine(`${id} · ${presence} · ${words.origin(device)}`),
          run: () => {
            screen.post(handed ? { type: "takeBack" } : { type: "handOver", device: id });
            cancel();
          },
        };
      }),
      { key: "p", label: words.pairAnother, run: () => screen.post({ type: "invitePhone" }) },
    ],
    cautious: true,
    cancel,
  }));
}

function invitationNotes({ link, expiresAt }: Invitation, handOver: boolean): string[] {
  const until = new Date(expiresAt).toLocaleString(words.language, {
    weekday: "long",
    hour: "numeric",
    minute: "2-digit",
  });
  const validity = `${words.validUntil(until)} ${words.servedBy(new URL(link).host)}`;
  return [...(handOver ? [words.handOverHint] : []), validity].map(dim);
}

/** Each character is two modules high. The light modules are the ones drawn. */
function qrCode(text: string): string[] {
  const modules = encodeQR(text, "raw", { ecc: "low", border: quietZoneModules });
  return modules.flatMap((row, y) =>
    y % 2
      ? []
      : row.map((dark, x) => "█▄▀ ".charAt(Number(dark) + 2 * Number(modules[y + 1]?.[x] ?? false))).join(""),
  );
}
