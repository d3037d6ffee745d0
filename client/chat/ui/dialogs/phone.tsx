import type { PhoneView } from "../../port.ts";
import { Button, Dialog } from "../common/controls.tsx";
import { DeviceName } from "../common/device-name.tsx";
import { useScreen } from "../context.ts";
import { InvitationView } from "./invitation.tsx";

export function PhoneDialog({ phone, handedTo }: { phone: PhoneView; handedTo: string[] }) {
  const { words, post } = useScreen();
  const { handOver, devices, invitation } = phone;
  return (
    <Dialog
      title={handOver ? words.continueOnPhone : words.pairPhone}
      onClose={() => post({ type: "closePhone" })}
    >
      {handOver && <p class="muted">{words.handOverHint}</p>}
      {handOver && (
        <ul class="rows">
          {devices.map((device) => (
            <li key={device.id}>
              <DeviceName device={device} />
              {handedTo.includes(device.id) ? (
                <Button onClick={() => post({ type: "takeBack" })}>{words.takeBack}</Button>
              ) : (
                <Button look="primary" onClick={() => post({ type: "handOver", device: device.id })}>
                  {words.handOver}
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
      {invitation ? (
        <InvitationView invitation={invitation} copyLabel={words.copyLink} />
      ) : (
        <Button onClick={() => post({ type: "invitePhone" })}>{words.pairAnother}</Button>
      )}
    </Dialog>
  );
}
