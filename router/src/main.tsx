import { Chat } from "@myai-relay/client/chat/chat.ts";
import { memoryStorage } from "@myai-relay/client/chat/platform.ts";
import type { Port } from "@myai-relay/client/chat/port.ts";
import { mountChat } from "@myai-relay/client/chat/ui/mount.tsx";
import type { Place } from "@myai-relay/client/chat/ui/screen.tsx";
import { browserPlatform, wakeOnBrowserEvents } from "@myai-relay/client/link/browser.ts";
import { Link } from "@myai-relay/client/link/link.ts";
import { ConsoleClosed, ConsoleWhileConnected } from "./console-closed.tsx";
import { appleStandalone, deviceName } from "./device.ts";
import { HomeScreenRequest } from "./home-screen.tsx";
import { offerInstall } from "./install.ts";
import { Pairer } from "./pairer.ts";
import { Pairing } from "./pairing.tsx";
import { Settings } from "./settings.tsx";
import { lastingBlobs, lastingCopies, lastingStorage } from "./storage.ts";
import { keepPageCached } from "./update.ts";
import { stayAboveKeyboard } from "./viewport.ts";
import { language, words } from "./words.ts";

/** Safari asks before it downloads, and reads the file only then. */
const downloadMillis = 10 * 60_000;

/** Enough to fill the tallest screen. */
const turnsAtOnce = 20;

const isForConsole = (fragment: string) => fragment.split("&").includes("console");

/** Returns the connection string in the address, and takes it out of the address bar and the history.
 * The history keeps only whether this tab is the console. */
function takeFragment(): string {
  const { hash, pathname } = location;
  if (hash) history.replaceState({ console: isForConsole(hash) }, "", pathname);
  return hash;
}

function reloadWith(fragment: string): void {
  history.replaceState(history.state, "", location.pathname + fragment);
  location.reload();
}

function download(name: string, markdown: string): void {
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), downloadMillis);
}

/** Reloads once that disturbs nothing: no typing, no form that is half filled in, no message on its way. */
function reloadWhenIdle(chat: Chat, pairer: Pairer): void {
  const check = () => {
    const { chips, waiting } = chat.state;
    const typing =
      !document.hidden && document.activeElement?.matches("input, textarea:not(:placeholder-shown)");
    const filling = document.querySelector("form.editor, form.line-form, form.questions");
    if (!typing && !filling && !pairer.busy && chips.length + waiting.length === 0)
      reloadWith(pairer.pending.replace(/^[^#]*/, ""));
  };
  chat.subscribe(check);
  pairer.onChange(check);
  document.addEventListener("visibilitychange", check);
  check();
}

function start(root: HTMLElement): void {
  const fragment = takeFragment();
  // The console is an admin, so its key must not outlast the tab.
  const admin = history.state?.console === true;
  const storage = admin ? memoryStorage() : lastingStorage;
  const link = new Link({
    platform: browserPlatform,
    deviceName: admin ? words.console : deviceName(),
    credentials: {
      read: async () => storage.get("credentials"),
      write: async (text) => void storage.update("credentials", text),
    },
  });
  const pairer = new Pairer(link, storage);
  const stores = admin ? {} : { blobs: lastingBlobs, copies: lastingCopies };
  const chat = new Chat({ link, language, storage, ...stores, turnsAtOnce, platform: { save: download } });
  const port: Port = { post: (action) => void chat.dispatch(action), subscribe: chat.subscribe };
  const place: Place = admin
    ? {
        title: words.console,
        icon: "server",
        content: <ConsoleWhileConnected link={link} />,
      }
    : { title: words.thisDevice, icon: "phone", content: <Settings link={link} pairer={pairer} /> };

  const started = pairer.start(fragment);
  mountChat(root, port, {
    language,
    pairing: admin ? <ConsoleClosed pairer={pairer} /> : <Pairing pairer={pairer} />,
    pairingWords: admin ? { pairTitle: words.console, pairHint: words.consoleClosed } : undefined,
    places: [place],
    banner: !admin && appleStandalone === false && <HomeScreenRequest link={link} storage={storage} />,
    ownsHistory: true,
    startAt: admin ? 0 : undefined,
  });
  stayAboveKeyboard(root);
  wakeOnBrowserEvents(link);
  addEventListener("storage", () => chat.storageChanged());
  // A link that is opened in this very tab changes only the fragment.
  addEventListener("hashchange", () => reloadWith(location.hash));
  if (!admin) offerInstall(link);
  void started.then(() => {
    if (pairer.error && link.state.kind !== "unpaired") chat.notify("error", pairer.error);
    const servedByHost = () => pairer.servedByHost;
    // A console that could not pair may be a cached page that is too old.
    if (!admin || pairer.error) void keepPageCached(link, servedByHost, () => reloadWhenIdle(chat, pairer));
  });
}

const root = document.getElementById("root") as HTMLElement;
// A static site cannot send the header that forbids framing, under which a tap could be stolen.
if (window.top === window) start(root);
else root.textContent = words.framed;
