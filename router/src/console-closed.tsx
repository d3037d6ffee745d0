import { lateModule } from "@myai-relay/client/chat/ui/common/late.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { useLinkState } from "./host.ts";
import type { Pairer } from "./pairer.ts";
import { words } from "./words.ts";

/** A phone never needs it. */
const useConsole = lateModule(() => import("./console.tsx"));

/** What the console last saw of the host is no longer true once the link is down. */
export function ConsoleWhileConnected({ link }: { link: Link }) {
  const Console = useConsole()?.Console;
  if (useLinkState(link).kind === "connected") return Console ? <Console link={link} /> : null;
  return <p class="empty muted late">{words.consoleAway}</p>;
}

/** Stands where a phone has its ways to pair. Only a command on the host opens the console. */
export function ConsoleClosed({ pairer }: { pairer: Pairer }) {
  return (
    <p class="error" role="alert">
      {pairer.error}
    </p>
  );
}
