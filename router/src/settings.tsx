import type { Link } from "@myai-relay/client/link/link.ts";
import { usePolled } from "./host.ts";
import type { Pairer } from "./pairer.ts";
import { Pairing } from "./pairing.tsx";
import { DeviceRow, Panel } from "./panel.tsx";
import { words } from "./words.ts";

/** What a phone can set for itself. */
export function Settings({ link, pairer }: { link: Link; pairer: Pairer }) {
  const [devices, change] = usePolled(() => link.request("devices.list", {}));
  const ownId = link.state.kind === "connected" ? link.state.welcome.device.id : undefined;
  const device = devices?.find(({ id }) => id === ownId);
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
              revokeLabel={words.unpair}
              onRename={(name) => change(link.request("devices.rename", { id: device.id, name }))}
              onRevoke={() => change(unpair(device.id))}
            />
          </ul>
        </Panel>
      )}
      {!matchMedia("(display-mode: standalone)").matches && (
        <Panel title={words.homeScreen}>
          <p>{words.homeScreenHint}</p>
        </Panel>
      )}
      <Panel title={words.pairAgain}>
        <Pairing pairer={pairer} />
      </Panel>
    </div>
  );
}
