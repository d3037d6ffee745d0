import { type ChildProcess, spawn } from "node:child_process";
import { sleepInhibitors } from "../link/protocol.gen.ts";
import { findProgram } from "./shell/launch.ts";

const executionState =
  "(Add-Type -PassThru -Name Power -MemberDefinition " +
  "'[DllImport(\"kernel32\")] public static extern int SetThreadExecutionState(int flags);')" +
  "::SetThreadExecutionState(0x80000001); [Console]::In.ReadToEnd()";

/** Each holds off idle sleep until its input closes, so none outlives the client. */
const inhibitors: typeof sleepInhibitors = {
  ...sleepInhibitors,
  win32: [
    [
      "powershell",
      "-NoProfile",
      "-EncodedCommand",
      Buffer.from(executionState, "utf16le").toString("base64"),
    ],
  ],
};

/** Keeps this machine from sleeping, where the system has a way to ask for that. */
export class SleepBlocker {
  private child?: ChildProcess;

  hold(): void {
    if (!this.child) this.start(inhibitors[process.platform] ?? []);
  }

  release(): void {
    this.child?.stdin?.destroy();
    this.child = undefined;
  }

  /** If the system refuses the first command, the next is tried. */
  private start([first = [], ...others]: string[][]): void {
    const [name, ...args] = first;
    const program = name && findProgram(name);
    if (!program) return;
    // With no terminal, it cannot ask for a password.
    const detached = process.platform !== "win32";
    const child = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], detached, windowsHide: true });
    child.on("error", () => {}).on("exit", () => this.child === child && this.start(others));
    this.child = child;
  }
}
