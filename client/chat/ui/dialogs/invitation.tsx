import { useEffect, useState } from "preact/hooks";
import { isLoopback } from "../../../link/platform.ts";
import type { Invitation } from "../../../link/protocol.gen.ts";
import { CopyButton } from "../common/controls.tsx";
import { useScreen } from "../context.ts";

const quietZoneModules = 4;

export function InvitationView({ invitation, copyLabel }: { invitation: Invitation; copyLabel: string }) {
  const { words } = useScreen();
  const { link, expiresAt } = invitation;
  const until = new Date(expiresAt).toLocaleString(words.language, {
    weekday: "long",
    hour: "numeric",
    minute: "2-digit",
  });
  return (
    <div class="invitation">
      <QrCode text={link} />
      {isLoopback(link) ? <p class="warning">{words.loopbackOnly}</p> : <p>{words.scanHint}</p>}
      <CopyButton text={link} label={copyLabel} />
      <p class="muted">
        {words.validUntil(until)} {words.servedBy(new URL(link).host)}
      </p>
    </div>
  );
}

function QrCode({ text }: { text: string }) {
  const { words } = useScreen();
  const [rows, setRows] = useState<boolean[][]>([]);
  useEffect(() => {
    void import("qr").then(({ encodeQR }) =>
      setRows(encodeQR(text, "raw", { ecc: "low", border: quietZoneModules })),
    );
  }, [text]);
  const squares = rows.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg class="qr" viewBox={`0 0 ${rows.length} ${rows.length}`} role="img" aria-label={words.qrCode}>
      <path d={squares.join("")} />
    </svg>
  );
}
