/** A real OpenSSH server on loopback, through which a host can tunnel. */

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, connect, createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

const SSHD = "/usr/sbin/sshd";

export interface SshTunnel {
  /** Text for the end of config.toml. The tunnel runs even with `--tunnels none`. */
  config: string;
  /** The tunnel's public address, which leads to the host's /ws. */
  url: string;
}

export interface Sshd extends SshTunnel {
  /** Returns a tunnel through the same server at a new address. */
  anotherTunnel(): Promise<SshTunnel>;
  /** Stops listening. A connection that is open lasts until its host ends. */
  stop(): Promise<void>;
}

export async function startSshd(): Promise<Sshd> {
  const dir = await mkdtemp(join(tmpdir(), "myai-sshd-"));
  const hostKey = await makeKey(join(dir, "host_key"));
  const userKey = await makeKey(join(dir, "user_key"));
  const port = await unusedPort();
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey "${hostKey.path}"`,
    `AuthorizedKeysFile "${userKey.path}.pub"`,
    "PidFile none",
    "StrictModes no",
    "UsePAM no",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "AllowTcpForwarding remote",
    "ForceCommand false",
  ];
  await writeFile(join(dir, "sshd_config"), `${settings.join("\n")}\n`);
  const stopServer = await runSshd(join(dir, "sshd_config"));

  async function anotherTunnel(): Promise<SshTunnel> {
    const publicPort = await unusedPort();
    const url = `http://127.0.0.1:${publicPort}`;
    const table = {
      name: "sshd",
      server: `127.0.0.1:${port}`,
      user: userInfo().username,
      host_key: hostKey.fingerprint,
      key_file: userKey.path,
      bind: `localhost:${publicPort}`,
      url,
    };
    const lines = Object.entries(table).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    return { config: `[[tunnel.ssh]]\n${lines.join("")}`, url };
  }

  async function stop(): Promise<void> {
    await stopServer();
    await rm(dir, { recursive: true, force: true });
  }

  return { ...(await anotherTunnel()), anotherTunnel, stop };
}

/** Resolves once sshd listens, with the function that stops it. */
async function runSshd(configFile: string): Promise<() => Promise<void>> {
  // Run by root, sshd needs this folder, which only its system service makes.
  if (userInfo().uid === 0) await mkdir("/run/sshd", { recursive: true });
  const server = spawn(SSHD, ["-D", "-e", "-f", configFile], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  let log = "";
  await new Promise<void>((resolve, reject) => {
    server.stderr.on("data", (chunk) => {
      log += chunk;
      if (log.includes("Server listening")) resolve();
    });
    exited.then(() => reject(new Error(`sshd ended: ${log}`)), reject);
  });
  return async () => {
    server.kill();
    await exited;
    server.stderr.destroy();
  };
}

async function makeKey(path: string): Promise<{ path: string; fingerprint: string }> {
  const { stdout } = await promisify(execFile)("ssh-keygen", ["-t", "ed25519", "-N", "", "-f", path]);
  return { path, fingerprint: /SHA256:\S+/.exec(stdout)?.[0] ?? "" };
}

/**
 * Returns a loopback port for a program that cannot choose its own. For a minute the system gives it only to a
 * program that names it, because a connection that the server closed first lingers on it.
 */
export async function unusedPort(): Promise<number> {
  const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(connect(port, "127.0.0.1").resume(), "close");
  await once(server.close(), "close");
  return port;
}
