import { execFile } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { writeState } from "../workspace/files/write.ts";
import { findProgram } from "../workspace/shell/launch.ts";
import { serveWords } from "./serve-words.ts";
import { launchdList, type Service, scheduledTask, serviceName, systemdUnit } from "./service-files.ts";

export interface ServiceManager {
  /** Replaces an earlier service, and starts this one. Returns what to tell the user. */
  install(service: Service): Promise<string[]>;
  /** Returns whether there was one. */
  uninstall(): Promise<boolean>;
}

export async function serviceManager(): Promise<ServiceManager> {
  if (process.platform === "linux") return systemd();
  if (process.platform === "darwin") return launchd();
  if (process.platform === "win32") return taskScheduler();
  throw new Error(serveWords.unsupported);
}

/** Runs a program of the system, and returns why it failed, if it did. */
function failureOf(name: string, args: string[]): Promise<string | undefined> {
  const program = findProgram(name);
  if (!program) return Promise.resolve(`${name}: ENOENT`);
  return new Promise((resolve) => {
    execFile(program, args, (error, _, stderr) =>
      resolve(error ? stderr.trim() || error.message : undefined),
    );
  });
}

async function insist(name: string, args: string[], advice = ""): Promise<void> {
  const failure = await failureOf(name, args);
  if (failure) throw new Error(`${serveWords.managerFailed(name, failure)} ${advice}`);
}

/** Root's service belongs to the system, and anyone else's to that user. */
async function systemd(): Promise<ServiceManager> {
  const isRoot = process.getuid?.() === 0;
  const scope = isRoot ? [] : ["--user"];
  const failure = await failureOf("systemctl", [...scope, "show", "--property=Version"]);
  if (failure) throw new Error(serveWords.noSystemd(failure));
  const unit = `${serviceName}.service`;
  const file = join(isRoot ? "/etc/systemd/system" : join(homedir(), ".config/systemd/user"), unit);
  const systemctl = (...args: string[]) => insist("systemctl", [...scope, ...args]);
  return {
    async install(service) {
      // Without this, a service of the system has no home folder.
      const variables: Service["variables"] = isRoot
        ? [...service.variables, ["HOME", homedir()]]
        : service.variables;
      writeState(file, systemdUnit({ ...service, variables }));
      await systemctl("daemon-reload");
      await systemctl("enable", unit);
      await systemctl("restart", unit);
      const lingers = isRoot || !(await failureOf("loginctl", ["--no-ask-password", "enable-linger"]));
      const log = `journalctl ${isRoot ? "-u" : "--user-unit"} ${serviceName}`;
      return [lingers ? serveWords.startsAtBoot : serveWords.needsLinger, serveWords.log(log)];
    },
    async uninstall() {
      if (!existsSync(file)) return false;
      await systemctl("disable", "--now", unit);
      rmSync(file);
      await systemctl("daemon-reload");
      return true;
    },
  };
}

function launchd(): ServiceManager {
  const file = join(homedir(), "Library", "LaunchAgents", `${serviceName}.plist`);
  const uninstall = async () => {
    if (!existsSync(file)) return false;
    await failureOf("launchctl", ["unload", file]); // It may not be loaded.
    rmSync(file);
    return true;
  };
  return {
    uninstall,
    async install(service) {
      const log = join(service.stateDir, "worker.log");
      await uninstall();
      writeState(file, launchdList(service, log));
      await insist("launchctl", ["load", file]);
      return [serveWords.startsAtLogin, serveWords.log(log)];
    },
  };
}

/** A Windows service has to answer the service manager, which a script cannot do. */
function taskScheduler(): ServiceManager {
  const named = ["/TN", serviceName];
  const schtasks = (...args: string[]) =>
    insist("schtasks", [...args, ...named], serveWords.needsAdministrator);
  const stop = () => failureOf("schtasks", ["/End", ...named]); // It may not be running.
  return {
    async install(service) {
      const file = join(service.stateDir, "worker-task.xml");
      const user = [process.env.USERDOMAIN, userInfo().username].filter(Boolean).join("\\");
      writeState(file, Buffer.from(`\ufeff${scheduledTask(service, user)}`, "utf16le"));
      await stop();
      await schtasks("/Create", "/F", "/XML", file).finally(() => rmSync(file));
      await schtasks("/Run");
      return [serveWords.startsAtBoot];
    },
    async uninstall() {
      if (await failureOf("schtasks", ["/Query", ...named])) return false;
      await stop();
      await schtasks("/Delete", "/F");
      return true;
    },
  };
}
