import { Button, CopyButton } from "@myai-relay/client/chat/ui/common/controls.tsx";
import type { Link } from "@myai-relay/client/link/link.ts";
import type { Welcome } from "@myai-relay/client/link/protocol.gen.ts";
import { useState } from "preact/hooks";
import { appleStandalone } from "./device.ts";
import { HomeScreenSteps } from "./home-screen.tsx";
import { useAttempt, usePolled } from "./host.ts";
import type { Pairer } from "./pairer.ts";
import { Pairing } from "./pairing.tsx";
import { DeviceRow, Panel } from "./panel.tsx";
import { words } from "./words.ts";

/** What a phone can set for itself. */
export function Settings({ link, pairer }: { link: Link; pairer: Pairer }) {
  const [devices = [], change] = usePolled(() => link.request("devices.list", {}));
  const ownId = link.state.kind === "connected" ? link.state.welcome.device.id : undefined;
  const device = devices.find(({ id }) => id === ownId);
  const unpair = async (id: string) => {
    // The host cuts a revoked device off, perhaps before it has answered.
    await link.request("devices.revoke", { id }).catch((error) => {
      if (link.state.kind !== "refused") throw error;
    });
    await link.forget();
  };
  return (
    <div class="panels">
      {device && (
        <Panel title={words.name}>
          <ul class="rows">
            <DeviceRow
              device={device}
              devices={devices}
              revokeLabel={words.unpair}
              onRename={(name) => change(link.request("devices.rename", { id: device.id, name }))}
              onRevoke={() => change(unpair(device.id))}
            />
          </ul>
        </Panel>
      )}
      {link.state.kind === "connected" && !link.state.welcome.device.guest && (
        <Notifications link={link} welcome={link.state.welcome} />
      )}
      {!matchMedia("(display-mode: standalone)").matches && (
        <Panel title={words.homeScreen}>
          <p>{appleStandalone === false ? words.safariForgets : words.homeScreenHint}</p>
          {appleStandalone === false && (
            <div class="buttons">
              <HomeScreenSteps link={link} />
            </div>
          )}
        </Panel>
      )}
      <Panel title={words.pairAgain}>
        <Pairing pairer={pairer} />
      </Panel>
    </div>
  );
}

function Notifications({ link, welcome }: { link: Link; welcome: Welcome }) {
  const attempt = useAttempt();
  const [topic, setTopic] = useState(welcome.notifications);
  const toggle = async () => {
    const { url } = await link.request("notifications.set", { on: !topic });
    welcome.notifications = url;
    setTopic(url);
  };
  return (
    <Panel title={words.notifications}>
      <p>{words.notificationsHint}</p>
      {topic && (
        <p>
          {words.subscribeHint} <code>{topic}</code>
        </p>
      )}
      <div class="buttons">
        <Button onClick={() => attempt(toggle())}>{topic ? words.turnOff : words.turnOn}</Button>
        {topic && <CopyButton text={topic} label={words.copyTopic} />}
      </div>
    </Panel>
  );
}
