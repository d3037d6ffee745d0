import { Button, Confirm, IconButton, LineForm } from "@myai-relay/client/chat/ui/common/controls.tsx";
import { DeviceName } from "@myai-relay/client/chat/ui/common/device-name.tsx";
import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import type { Device } from "@myai-relay/client/link/protocol.gen.ts";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { words } from "./words.ts";

export function Panel({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="panel" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

interface DeviceRowProps {
  device: Device;
  /** All paired devices, among which are those that go with this one. */
  devices: Device[];
  revokeLabel: string;
  onRename(name: string): void;
  onRevoke(): void;
}

export function DeviceRow({ device, devices, revokeLabel, onRename, onRevoke }: DeviceRowProps) {
  const shared = useScreen().words;
  const [mode, setMode] = useState<"rename" | "revoke">();
  const done = () => setMode(undefined);
  if (mode === "rename") {
    const rename = (name: string) => {
      if (name) onRename(name);
      done();
    };
    return (
      <li>
        <LineForm
          label={words.name}
          submit={shared.save}
          initial={device.name}
          onSubmit={rename}
          onCancel={done}
        />
      </li>
    );
  }
  return (
    <li>
      <DeviceName device={device} />
      <IconButton icon="edit" label={shared.rename} onClick={() => setMode("rename")} />
      {mode === "revoke" ? (
        <Confirm
          question={words.confirmRevoke(device.name, invitees(device, devices).join(", "))}
          label={revokeLabel}
          onConfirm={onRevoke}
          onCancel={done}
        />
      ) : (
        <Button onClick={() => setMode("revoke")}>{revokeLabel}</Button>
      )}
    </li>
  );
}

/** Names the devices that one invited, directly or not. */
function invitees(inviter: Device, devices: Device[]): string[] {
  const found = new Set([inviter]);
  for (const { id } of found) for (const device of devices) if (device.inviter === id) found.add(device);
  return [...found].slice(1).map(({ name }) => name);
}
