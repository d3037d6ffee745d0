import { Button } from "@myai-relay/client/chat/ui/common/controls.tsx";
import { useScreen } from "@myai-relay/client/chat/ui/context.ts";
import { InvitationView } from "@myai-relay/client/chat/ui/dialogs/invitation.tsx";
import { describeLogged } from "@myai-relay/client/chat/words/errors.ts";
import type { Link } from "@myai-relay/client/link/link.ts";
import type { HostStatus, Invitation } from "@myai-relay/client/link/protocol.gen.ts";
import { useEffect, useState } from "preact/hooks";
import { words } from "./console-words.ts";
import { EndpointUse } from "./endpoint-use.tsx";
import { usePolled } from "./host.ts";
import { DeviceRow, Panel } from "./panel.tsx";
import { formatBytes } from "./sizes.ts";
import { Disk, ExtensionDownload } from "./upkeep.tsx";
import { language } from "./words.ts";
import { Workers } from "./workers.tsx";

/** The host at a glance, for its admin. */
export function Console({ link }: { link: Link }) {
  const [status] = usePolled(() => link.deliver("status", {}));
  if (!status) return null;
  return (
    <div class="panels console">
      <div>
        <Invite link={link} routes={JSON.stringify(status.routes)} />
        <ExtensionDownload link={link} routes={JSON.stringify(status.routes)} />
        <Devices link={link} />
      </div>
      <div>
        <Addresses status={status} />
        <Workers link={link} workers={status.workers ?? []} />
        <Models link={link} status={status} />
        <EndpointUse link={link} />
        <Projects link={link} />
        <Disk link={link} />
      </div>
    </div>
  );
}

/** The code is replaced when it is used, when it expires and when the host's addresses change. */
function Invite({ link, routes }: { link: Link; routes: string }) {
  const [invitation, setInvitation] = useState<Invitation>();
  const [round, renew] = useState({});
  const [guest, setGuest] = useState(false);
  useEffect(() => {
    const replaced = new AbortController();
    link.deliver("invite", { guest }, replaced.signal).then(setInvitation, () => {});
    return () => replaced.abort();
  }, [link, routes, round, guest]);
  useEffect(() => {
    if (!invitation) return undefined;
    const timer = setTimeout(() => renew({}), invitation.expiresAt - Date.now());
    const unsubscribe = link.on("paired", (pairing) => pairing.invitation === invitation.id && renew({}));
    return () => {
      clearTimeout(timer);
      unsubscribe();
    };
  }, [link, invitation]);
  return (
    <Panel title={words.pairDevice}>
      {invitation && Boolean(invitation.guest) === guest && (
        <InvitationView invitation={invitation} copyLabel={words.copyForExtension} />
      )}
      <label>
        <input type="checkbox" checked={guest} onChange={() => setGuest(!guest)} /> {words.forGuest}
      </label>
    </Panel>
  );
}

function Addresses({ status }: { status: HostStatus }) {
  const direct = status.routes.filter(({ kind }) => kind === "direct");
  return (
    <Panel title={words.tunnels}>
      <ul class="rows">
        {status.tunnels.map(({ name, state, url, detail, detailInFrench, latencyMillis }) => (
          <li key={name} data-tunnel={state}>
            <div class="row-text">
              <strong>{name}</strong>
              <span class="muted">
                {[url, (language === "fr" && detailInFrench) || detail].filter(Boolean).join(" · ")}
              </span>
            </div>
            <span class="dot" />
            {words.tunnelStates[state] ?? state}
            {state === "up" && latencyMillis !== undefined && ` · ${latencyMillis} ms`}
          </li>
        ))}
        {direct.map(({ url }) => (
          <li key={url}>
            <div class="row-text">
              <strong>{words.directAddress}</strong>
              <span class="muted">{url}</span>
            </div>
          </li>
        ))}
      </ul>
      {status.tunnels.length === 0 && <p class="muted">{words.noTunnels}</p>}
      <p class="muted">{`myai-relay ${status.version} · ${words.activity(status.devicesOnline, status.turnsRunning)}`}</p>
    </Panel>
  );
}

function Models({ link, status }: { link: Link; status: HostStatus }) {
  const shared = useScreen().words;
  const [list, change] = usePolled(() => link.request("models.list", {}));

  return (
    <Panel title={words.models}>
      {status.modelError && (
        <p class="error">
          {describeLogged({ error: status.modelError, cause: status.modelCause }, language)}
        </p>
      )}
      <ul class="rows">
        {list?.models.map(({ name, size, tools, vision, cloud, loaded }) => {
          const traits = [
            size > 0 && formatBytes(size),
            !tools && shared.noTools,
            vision && words.vision,
            cloud && shared.cloud,
          ];
          return (
            <li key={name}>
              <div class="row-text">
                <strong>{name}</strong>
                <span class="muted">
                  {[name === list.default && words.defaultModel, ...traits].filter(Boolean).join(" · ")}
                </span>
              </div>
              {loaded && <span class="badge">{words.loaded}</span>}
              {loaded && (
                <Button onClick={() => change(link.request("models.unload", { id: name }))}>
                  {words.unload}
                </Button>
              )}
            </li>
          );
        })}
      </ul>
      <p class="muted">{words.modelServer(status.modelServer)}</p>
    </Panel>
  );
}

function Projects({ link }: { link: Link }) {
  const [projects = []] = usePolled(() => link.request("codebase.list", {}));
  return (
    <Panel title={words.projects}>
      <ul class="rows">
        {projects.map(({ name, device, paths, files, bytes }) => (
          <li key={`${device} ${name}`}>
            <div class="row-text">
              <strong>{`${name} (${device})`}</strong>
              <span class="muted">
                {[
                  paths.map((path) => (path === "." ? words.wholeProject : path)).join(", "),
                  words.files(files),
                  formatBytes(bytes),
                ].join(" · ")}
              </span>
            </div>
          </li>
        ))}
      </ul>
      {projects.length === 0 && <p class="muted">{words.noProjects}</p>}
    </Panel>
  );
}

function Devices({ link }: { link: Link }) {
  const [all = [], change] = usePolled(() => link.request("devices.list", {}));
  const [former = [], changeFormer] = usePolled(() => link.request("devices.former", {}));
  const devices = all.filter(({ admin }) => !admin);
  return (
    <Panel title={words.devices}>
      <ul class="rows">
        {devices.map((device) => (
          <DeviceRow
            key={device.id}
            device={device}
            devices={devices}
            revokeLabel={words.revoke}
            onRename={(name) => change(link.request("devices.rename", { id: device.id, name }))}
            onRevoke={() => change(link.request("devices.revoke", { id: device.id }))}
          />
        ))}
        {former.map(({ id, name }) => (
          <li key={id}>
            <div class="row-text">
              <strong>{name}</strong>
              <span class="muted">{`${id} · ${words.revokedOwner}`}</span>
            </div>
            {devices
              .filter((device) => device.name === name && !device.guest && !device.restricted)
              .map((device) => (
                <Button
                  key={device.id}
                  onClick={() => changeFormer(link.request("devices.transfer", { from: id, to: device.id }))}
                >
                  {words.giveTo(`${device.name} (${device.id})`)}
                </Button>
              ))}
          </li>
        ))}
      </ul>
      {devices.length === 0 && <p class="muted">{words.noDevices}</p>}
    </Panel>
  );
}
