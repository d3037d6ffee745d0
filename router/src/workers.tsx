import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import type { Worker } from "@myai-relay/client/link/protocol.gen.ts";
import { words } from "./console-words.ts";
import { usePolled } from "./host.ts";
import { Panel } from "./panel.tsx";

/** The console's list of workers: what each serves, and to whom. */
export function Workers({ link, workers }: { link: Link; workers: Worker[] }) {
  const { online: onlineWord } = useScreen().words;
  const [devices] = usePolled(() => link.request("devices.list", {}));
  const namesOf = (ids: string[]) => devices?.flatMap(({ id, name }) => (ids.includes(id) ? [name] : []));
  return (
    <Panel title={words.workers}>
      <ul class="rows">
        {workers.map(({ device, name, online, running, folders, sharedWith }) => (
          <li key={device}>
            <div class="row-text">
              <strong>{name}</strong>
              <span class="muted">{`${online ? onlineWord : words.offline} · ${words.tasksRunning(running)}`}</span>
              {folders.map(({ id, folder, name }) => (
                <span key={id} class="muted">
                  {folder ?? name}
                </span>
              ))}
              <span class="muted">{devices && words.serves(namesOf(sharedWith)?.join(", ") ?? "")}</span>
            </div>
          </li>
        ))}
      </ul>
      {workers.length === 0 && <p class="muted">{words.noWorkers}</p>}
    </Panel>
  );
}
