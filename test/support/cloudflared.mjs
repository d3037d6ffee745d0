#!/usr/bin/env node
// Stands in for a quick tunnel: logs as cloudflared does, and forwards a loopback port to --url.
// It writes its process id beside its configuration. After SIGUSR2 it lives on and forwards nothing.

import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const flag = (name) => process.argv[process.argv.indexOf(name) + 1];
const target = new URL(flag("--url"));
const log = (text) => console.error(`2026-08-01T10:00:00Z INF ${text}`);

let dead = false;
process.on("SIGUSR2", () => {
  dead = true;
});
writeFileSync(`${flag("--config")}.pid`, String(process.pid));

const server = createServer((visitor) => {
  const origin = connect(Number(target.port), target.hostname);
  pipeline(visitor, origin, visitor, () => {});
  if (dead) visitor.destroy();
});
server.listen(0, "127.0.0.1", () => {
  log("|  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |");
  log(`|  http://127.0.0.1:${server.address().port}  |`);
  log("Registered tunnel connection connIndex=0");
});
