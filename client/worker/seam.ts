/** Where a task's work is. */
export interface TaskBranch {
  gitDir: string;
  /** The branch's name, such as `myai/add-a-test-1a2b3c`. */
  branch: string;
  /** The full name of a ref that holds `commit`. Once the task is closed, that is no longer the branch. */
  ref: string;
  base: string;
  commit: string;
  /** Whether a path, from the top of the repository, lies in the served folder and may leave it by its name. */
  mayLeave(path: string): boolean;
}

/** What a worker offers to the code that moves git data to it and from it. Each method throws problems. */
export interface TransferSeam {
  /** Whether the user named the device after --share. */
  serves(device: string): boolean;
  /** The bare repository for what a device sends under an ID. It is made on first use. */
  repository(device: string, id: string): Promise<string>;
  /** Throws if so many more bytes would pass a limit of the disk. */
  checkRoom(bytes: number): Promise<void>;
  /** Commits the task's work first, unless a call is running. */
  branchOf(conversation: string): Promise<TaskBranch>;
}
