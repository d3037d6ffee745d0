import type { Link } from "@myai-relay/client/link/link.ts";
import manifest from "../static/manifest.json";
import { appleStandalone } from "./device.ts";

/** An invitation with less time left is replaced, since the app is opened a while after it is added. */
const renewalMillis = 5 * 60_000;

/**
 * Lets the browser add the page to the home screen. Apple gives such an app storage of its own, so
 * there the app's start address carries an invitation, with which it pairs on its first launch.
 * Safari keeps the first manifest that it reads, so it gets none before that invitation is here.
 */
export function offerInstall(link: Link): void {
  const element = Object.assign(document.createElement("link"), { rel: "manifest" });
  const offer = (href: string) => {
    element.href = href;
    document.head.append(element);
  };
  if (appleStandalone !== false) {
    offer("manifest.json");
    return;
  }
  let expiresAt = 0;
  link.onState(async ({ kind }) => {
    if (kind !== "connected" || expiresAt - Date.now() > renewalMillis) return;
    const invitation = await link.request("invite", {}).catch(() => undefined);
    if (!invitation) return;
    expiresAt = invitation.expiresAt;
    offer(manifestStartingWith(new URL(invitation.link).hash));
  });
}

/** The manifest is made here and never sent, so the invitation stays on the phone. */
function manifestStartingWith(fragment: string): string {
  const absolute = (address: string) => new URL(address, location.href).href;
  const text = JSON.stringify({
    ...manifest,
    start_url: absolute(manifest.start_url + fragment),
    icons: manifest.icons.map((icon) => ({ ...icon, src: absolute(icon.src) })),
  });
  return URL.createObjectURL(new Blob([text], { type: "application/manifest+json" }));
}
