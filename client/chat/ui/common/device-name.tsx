import type { Device } from "../../../link/protocol.gen.ts";
import { useScreen } from "../context.ts";
import { timeAgo } from "./format.ts";

export function DeviceName({ device }: { device: Device }) {
  const { id, name, online, lastSeen } = device;
  const { words } = useScreen();
  const presence = online ? words.online : words.lastSeen(timeAgo(lastSeen, words.language));
  return (
    <div class="row-text">
      <strong>{name}</strong>
      <span class="muted">{`${id} · ${presence} · ${words.origin(device)}`}</span>
    </div>
  );
}
