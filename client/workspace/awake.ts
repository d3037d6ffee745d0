import { type ChildProcess, spawn } from "node:child_process";
import { findProgram } from "./shell/launch.ts";

const executionState =
  "(Add-Type -PassThru -Name Power -MemberDefinition " +
  "'[DllImport(\"kernel32\")] public static extern int SetThreadExecutionState(int flags);')" +
  "::SetThreadExecutionState(0x80000001); [Console]::In.ReadToEnd()";

/** Each holds off idle sleep until its input closes, so none outlives the client. */
const inhibitors: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  linux: ["systemd-inhibit", "--what=sleep:idle", "--who=My_AI Relay", "--why=A turn is running", "cat"],
  darwin: ["caffeinate", "-i", "cat"],
  win32: [
    "powershell",
    "-NoProfile",
    "-EncodedCommand",
    Buffer.from(executionState, "utf16le").toString("base64"),
  ],
};

/** Keeps this machine from sleeping, where the system has a way to ask for that. */
export class SleepBlocker {
  private child?: ChildProcess;

  hold(): void {
    const [name, ...args] = inhibitors[process.platform] ?? [];
    const program = name && findProgram(name);
    if (this.child || !program) return;
    this.child = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], windowsHide: true });
    this.child.on("error", () => {});
  }

  release(): void {
    this.child?.stdin?.destroy();
    this.child = undefined;
  }
}
