import { offerToRunOutside } from "../../calls.ts";
import type { ToolItem } from "../../port.ts";
import { revealHidden } from "../../text.ts";
import { Button } from "../common/controls.tsx";
import { useScreen } from "../context.ts";

/** What the sandbox kept a command from doing, or why the machine has no sandbox. */
export function SandboxNote({ item, mayAct }: { item: ToolItem; mayAct: boolean }) {
  const { words, post } = useScreen();
  const { blocked = [], missing } = item.sandbox ?? {};
  if (blocked.length === 0 && !missing) return null;
  const offer = mayAct && offerToRunOutside(item, words);
  return (
    <div class="sandbox-note">
      {missing && <p>{words.sandbox.missing[missing]}</p>}
      {blocked.map(({ kind, target }) => (
        <p key={kind + target}>
          {words.sandbox.blocked[kind]} <code>{revealHidden(target)}</code>
        </p>
      ))}
      {offer && <Button onClick={() => post(offer.action)}>{offer.label}</Button>}
    </div>
  );
}
