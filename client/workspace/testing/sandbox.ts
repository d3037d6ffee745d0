import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished, vi } from "vitest";
import { findSandbox } from "../sandbox/sandbox.ts";
import type { WorkspaceOptions } from "../types.ts";
import { type Files, Fixture, temporaryFolder, writeFiles } from "./fixture.ts";

/** The tests of the sandbox are written for bubblewrap. */
export const hasSandbox = process.platform === "linux" && typeof (await findSandbox()) !== "string";

export function autoFixture(files: Files = {}, options: Partial<WorkspaceOptions> = {}): Fixture {
  return new Fixture(files, { mode: "auto", ...options });
}

/** A made-up home folder, for as long as the test runs. */
export function useHome(files: Files = {}): string {
  const home = temporaryFolder();
  writeFiles(home, { ".gitconfig": "[user]\nname = Zoé Test\nemail = zoe@example.test\n", ...files });
  vi.stubEnv("HOME", home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return home;
}

/** Puts a bubblewrap that the system refuses at the front of PATH. */
export function useNoSandbox(): void {
  const folder = temporaryFolder();
  writeFiles(folder, {
    bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n",
  });
  execFileSync("chmod", ["+x", `${folder}/bwrap`]);
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Runs a shell line as the user would, outside the sandbox. */
export function asUser(cwd: string, line: string): string {
  return execFileSync("/bin/sh", ["-c", line], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** A web server on this machine's loopback, which answers with `text` and notes what it is asked. */
export async function localServer(text: string): Promise<{ port: number; requests: string[] }> {
  const requests: string[] = [];
  const server = createServer((request, reply) => {
    requests.push(`${request.headers.host}${request.url}`);
    reply.end(text);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { port: (server.address() as AddressInfo).port, requests };
}
