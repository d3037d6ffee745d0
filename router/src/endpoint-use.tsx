import { timeAgo } from "@myai-relay/client/chat/ui/common/format.ts";
import { plural } from "@myai-relay/client/chat/words/plural.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import { usePolled } from "./host.ts";
import { Panel } from "./panel.tsx";
import { language } from "./words.ts";

const en = {
  title: "Use by other programs",
  none: "No device has used the endpoint, VS Code’s chat or completion since the host started.",
  requests: (count: number) => plural(count, "request"),
  completions: (count: number) => plural(count, "completion"),
  running: (count: number) => `${count} running`,
};

const fr: typeof en = {
  title: "Usage par d’autres programmes",
  none: "Aucun appareil n’a utilisé le point d’accès, le chat de VS Code ou la complétion depuis le démarrage de l’hôte.",
  requests: (count) => plural(count, "demande"),
  completions: (count) => plural(count, "complétion"),
  running: (count) => `${count} en cours`,
};

const words = language === "fr" ? fr : en;

/** What each device has asked of the model server outside conversations. */
export function EndpointUse({ link }: { link: Link }) {
  const [uses = []] = usePolled(() => link.request("stream.use", {}));
  return (
    <Panel title={words.title}>
      <ul class="rows">
        {uses.map(({ device, name, requests, completions, running, millis, lastModel, lastAt }) => (
          <li key={device}>
            <div class="row-text">
              <strong>{name}</strong>
              <span class="muted">
                {[
                  requests > 0 && words.requests(requests),
                  completions > 0 && words.completions(completions),
                  millis < 120_000 ? `${Math.round(millis / 1000)} s` : `${Math.round(millis / 60_000)} min`,
                  lastModel,
                  timeAgo(lastAt, language),
                ]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
            </div>
            {running > 0 && <span class="badge">{words.running(running)}</span>}
          </li>
        ))}
      </ul>
      {uses.length === 0 && <p class="muted">{words.none}</p>}
    </Panel>
  );
}
