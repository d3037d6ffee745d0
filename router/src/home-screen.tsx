import type { Storage } from "@myai-relay/client/chat/platform.ts";
import { keepCopy } from "@myai-relay/client/chat/platform.ts";
import { Button, CopyButton, Dialog, IconButton } from "@myai-relay/client/chat/ui/common/controls.tsx";
import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { useEffect, useState } from "preact/hooks";
import { useLinkState } from "./host.ts";
import { words } from "./words.ts";

const dismissedKey = "homeScreenDismissed";

/** Safari erases a site's storage after seven days without a visit, but not that of an app on the home screen. */
export function HomeScreenRequest({ link, storage }: { link: Link; storage: Storage }) {
  const { notNow } = useScreen().words;
  const state = useLinkState(link);
  const [dismissed, setDismissed] = useState(storage.get(dismissedKey) === true);
  const dismiss = () => {
    setDismissed(true);
    keepCopy(storage, dismissedKey, true);
  };
  // A guest cannot invite the app, which would therefore start unpaired.
  if (dismissed || state.kind !== "connected" || state.welcome.device.guest) return null;
  return (
    <div class="banner home-screen">
      <p role="status">{words.safariForgets}</p>
      <HomeScreenSteps link={link} />
      <IconButton icon="close" label={notNow} onClick={dismiss} />
    </div>
  );
}

export function HomeScreenSteps({ link }: { link: Link }) {
  const [open, setOpen] = useState(false);
  const [invitation, setInvitation] = useState<string>();
  // Safari lets a page copy only during a tap, so the string has to be here before.
  useEffect(() => {
    setInvitation(undefined);
    if (open)
      link.request("invite", {}).then(
        ({ link }) => setInvitation(link),
        () => {},
      );
  }, [link, open]);
  return (
    <>
      <Button onClick={() => setOpen(true)}>{words.showHow}</Button>
      {open && (
        <Dialog title={words.homeScreen} onClose={() => setOpen(false)}>
          <p>{words.homeScreenHint}</p>
          {invitation && <p>{words.appHasOwnStorage}</p>}
          {invitation && <CopyButton text={invitation} label={words.copyForApp} />}
        </Dialog>
      )}
    </>
  );
}
