import type { Link } from "@myai-relay/client/link/link.ts";
import type { ComponentChildren } from "preact";
import { useLinkState } from "./host.ts";
import type { Pairer } from "./pairer.ts";
import { words } from "./words.ts";

/** What the console last saw of the host is no longer true once the link is down. */
export function WhileConnected({ link, children }: { link: Link; children: ComponentChildren }) {
  if (useLinkState(link).kind === "connected") return <>{children}</>;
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
