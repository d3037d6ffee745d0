// Windows has no process groups, and forgets a process's ancestors once they end. Only a job object holds all that
// a command started, and Node cannot make one. One PowerShell process therefore keeps the jobs of all commands.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { powerShellOptions } from "./windows-shells.ts";

const answerMillis = 20_000;

/**
 * Answers each line with a number. "NAME PID" puts that process in a new job, and sets the process's hidden console
 * to UTF-8, since programs write in their console's code page. "NAME" ends the job's processes, and answers how many
 * there were besides the first and its console, or -1 if there is no such job. Windows ends every job's processes
 * when the keeper ends, which it does with the client. PowerShell 5.1 compiles only C# 5.
 */
const keeperSource = `
using System; using System.Collections.Generic; using System.Diagnostics; using System.Runtime.InteropServices;
public static class JobKeeper {
  const int Limits = 9, ProcessList = 3, KillOnClose = 0x2000, MayAssignAndWait = 0x100101, Utf8 = 65001, MaxListed = 1024;
  [DllImport("kernel32")] static extern IntPtr CreateJobObjectW(IntPtr security, IntPtr name);
  [DllImport("kernel32")] static extern bool SetInformationJobObject(IntPtr job, int kind, int[] data, int bytes);
  [DllImport("kernel32")] static extern bool QueryInformationJobObject(IntPtr job, int kind, [Out] IntPtr[] data, int bytes, IntPtr used);
  [DllImport("kernel32")] static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);
  [DllImport("kernel32")] static extern bool TerminateJobObject(IntPtr job, int code);
  [DllImport("kernel32")] static extern IntPtr OpenProcess(int access, bool inherit, int pid);
  [DllImport("kernel32")] static extern bool CloseHandle(IntPtr handle);
  [DllImport("kernel32")] static extern int WaitForSingleObject(IntPtr handle, int millis);
  [DllImport("kernel32")] static extern bool AttachConsole(int pid);
  [DllImport("kernel32")] static extern bool FreeConsole();
  [DllImport("kernel32")] static extern bool SetConsoleOutputCP(int codePage);
  static Dictionary<string, IntPtr> jobs = new Dictionary<string, IntPtr>();
  static Dictionary<string, int> roots = new Dictionary<string, int>();

  static int Adopt(string name, int pid) {
    IntPtr job = CreateJobObjectW(IntPtr.Zero, IntPtr.Zero), process = OpenProcess(MayAssignAndWait, false, pid);
    int[] limits = new int[IntPtr.Size == 8 ? 36 : 28];
    limits[4] = KillOnClose;
    SetInformationJobObject(job, Limits, limits, 4 * limits.Length);
    if (AssignProcessToJobObject(job, process)) { jobs[name] = job; roots[name] = pid; } else CloseHandle(job);
    FreeConsole();
    for (int tries = 0; tries < 400 && !AttachConsole(pid) && WaitForSingleObject(process, 5) > 0; tries++) {}
    SetConsoleOutputCP(Utf8);
    FreeConsole();
    CloseHandle(process);
    return 0;
  }

  static int End(string name) {
    if (!jobs.ContainsKey(name)) return -1;
    IntPtr[] list = new IntPtr[MaxListed];
    QueryInformationJobObject(jobs[name], ProcessList, list, IntPtr.Size * MaxListed, IntPtr.Zero);
    List<Process> others = new List<Process>();
    for (int i = 8 / IntPtr.Size; i < MaxListed && list[i] != IntPtr.Zero; i++) {
      if ((int)list[i] == roots[name]) continue;
      try {
        Process other = Process.GetProcessById((int)list[i]);
        if (other.ProcessName != "conhost") others.Add(other);
      } catch (SystemException) {}
    }
    TerminateJobObject(jobs[name], 1);
    foreach (Process other in others) using (other) try { other.WaitForExit(400); } catch (SystemException) {}
    CloseHandle(jobs[name]);
    jobs.Remove(name);
    roots.Remove(name);
    return others.Count;
  }

  public static void Serve() {
    for (string line; (line = Console.In.ReadLine()) != null; ) {
      string[] words = line.Split(' ');
      Console.Out.WriteLine(words.Length == 2 ? Adopt(words[0], int.Parse(words[1])) : End(words[0]));
    }
  }
}`;

/** Where the keeper cannot run, as under a policy that restricts PowerShell, commands run in no job. */
export class WindowsJobs {
  /** A command must not start before this, or its first children would be outside its job. Never rejects. */
  readonly ready: Promise<unknown>;

  private readonly keeper;
  private readonly waiting: ((answer: number) => void)[] = [];
  private gone = false;

  constructor(powerShell: string) {
    const script = `Add-Type '${keeperSource.replaceAll("'", "''")}'; [JobKeeper]::Serve()`;
    this.keeper = spawn(powerShell, [...powerShellOptions, "-InputFormat", "None", "-Command", script], {
      cwd: dirname(powerShell),
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    });
    const { stdin, stdout } = this.keeper;
    this.keeper.on("error", () => this.giveUp()).on("close", () => this.giveUp());
    stdin.on("error", () => {});
    createInterface(stdout).on(
      "line",
      (line) => /^-?\d+$/.test(line) && this.waiting.shift()?.(Number(line)),
    );
    // Only the timer of an open question keeps the client running.
    for (const handle of [this.keeper, stdin as Socket, stdout as Socket]) handle.unref?.();
    this.ready = this.ask("none");
  }

  /** Call it as soon as the process exists. Only what the process starts afterwards is in the job. */
  async adopt(name: string, pid: number): Promise<void> {
    await this.ask(`${name} ${pid}`);
  }

  /** Ends a job's processes. Returns how many there were besides the first, or nothing if there is no such job. */
  async end(name: string): Promise<number | undefined> {
    const others = await this.ask(name);
    return others < 0 ? undefined : others;
  }

  private async ask(line: string): Promise<number> {
    if (this.gone) return -1;
    const timer = setTimeout(() => this.giveUp(), answerMillis);
    this.keeper.stdin.write(`${line}\n`);
    const answer = await new Promise<number>((resolve) => this.waiting.push(resolve));
    clearTimeout(timer);
    return answer;
  }

  private giveUp(): void {
    this.gone = true;
    for (const resolve of this.waiting.splice(0)) resolve(-1);
  }
}
