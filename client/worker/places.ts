// Decides where a new task works.

import { existsSync, mkdirSync, readdirSync, realpathSync, utimesSync } from "node:fs";
import { rm, stat } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import type { PrepareOrder, SentRepository } from "../link/protocol.gen.ts";
import { within, withSlashes } from "../workspace/files/paths.ts";
import { hashOf } from "../workspace/files/text.ts";
import { Queue } from "../workspace/pace.ts";
import { repositoriesOf } from "../workspace/sandbox/layout.ts";
import { Git } from "../workspace/transfer/git.ts";
import { sizeOf } from "./disk.ts";
import { checkedOutBranch, resolveName } from "./git.ts";
import { closedTaskMillis } from "./limits.ts";
import { workerProblem } from "./problems.ts";
import type { TaskRecord } from "./records.ts";

type Place = Pick<TaskRecord, "workspace" | "root" | "worktree">;

const maxSlugLength = 32;

/** The end of a task's branch, and the name of its folder: some words of the title, and a mark of the conversation. */
export function taskName({ title = "", conversation }: Pick<PrepareOrder, "title" | "conversation">): string {
  const words =
    title
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const slug = `${words.join("-")}-`.slice(0, maxSlugLength + 1).replace(/[^-]*$/, "");
  return `${slug.length > 1 ? slug : "task-"}${hashOf(conversation).slice(0, 6)}`;
}

/** The worker's folder of worktrees and sent repositories. It is beside the state folder, inside which no tool may work. */
export class Places {
  readonly folder: string;
  /** An empty folder, which stands for the inbox's workspace. */
  readonly inbox: string;
  private readonly repositories: string;
  private readonly making = new Queue();

  constructor(stateDir: string) {
    mkdirSync(`${stateDir}-tasks`, { recursive: true, mode: 0o700 });
    this.folder = realpathSync.native(`${stateDir}-tasks`);
    const made = (name: string) => {
      mkdirSync(join(this.folder, name), { recursive: true });
      return join(this.folder, name);
    };
    [this.inbox, this.repositories] = [made("inbox"), made("repositories")];
  }

  /** A folder that is not in its repository's last commit has no place in a worktree, so its tasks work in place. */
  async inFolder(folder: string, workspace: string, order: PrepareOrder): Promise<Place> {
    const inPlace = { workspace, root: folder };
    const [repository] = repositoriesOf([folder]);
    if (!repository) return inPlace;
    const git = new Git(folder);
    const inside = relative(repository.top, folder);
    const [base, tree, into] = await Promise.all([
      resolveName(git, "HEAD"),
      resolveName(git, `HEAD:${withSlashes(inside)}`),
      checkedOutBranch(git),
    ]);
    if (!base || !tree) return inPlace;
    const { path, branch } = this.names(order, basename(repository.top));
    const worktree = { gitDir: repository.common, path, branch, base, checkout: repository.top, into };
    return { workspace, root: join(path, inside), worktree };
  }

  async inSent(sent: SentRepository | undefined, order: PrepareOrder): Promise<Place> {
    if (!sent || !/^[0-9a-f]{40,64}$/.test(sent.commit)) throw workerProblem("worker_lacks_repository");
    const gitDir = await this.repository(order.device, sent.id);
    const base = await resolveName(
      new Git(gitDir, undefined, { GIT_DIR: gitDir }),
      `${sent.commit}^{commit}`,
    );
    const { path, branch } = this.names(
      order,
      sent.name.replace(/^[. ]+|[. ]+$|[\\/:*?"<>|\p{Cc}]/gu, "") || "project",
    );
    const root = join(path, sent.folder ?? "");
    if (!base || within(path, root) === undefined) throw workerProblem("worker_lacks_repository");
    return { workspace: sentId(order.device, sent.id), root, worktree: { gitDir, path, branch, base } };
  }

  /** Its folder is named `.git`, by which the sandbox knows git's own files. */
  repository(device: string, id: string): Promise<string> {
    const folder = join(this.repositories, sentId(device, id));
    const gitDir = join(folder, ".git");
    return this.making.run(async () => {
      if (!existsSync(join(gitDir, "objects")))
        await new Git(this.repositories).bytes(["init", "--quiet", "--bare", "--template=", gitDir]);
      utimesSync(folder, new Date(), new Date());
      return gitDir;
    });
  }

  sizeOfRepositories(): Promise<number> {
    return sizeOf(this.repositories);
  }

  /** Removes the sent repositories that have been unused for long, and in which no branch or closed task is left. */
  async tidy(now = Date.now()): Promise<void> {
    for (const name of readdirSync(this.repositories)) {
      const folder = join(this.repositories, name);
      await this.making.run(async () => {
        if (now - (await stat(folder)).mtimeMs < closedTaskMillis) return;
        const git = new Git(folder, undefined, { GIT_DIR: join(folder, ".git") });
        if (!(await git.text(["for-each-ref", "refs/heads", "refs/myai"])))
          await rm(folder, { recursive: true });
      });
    }
  }

  /** The worktree has the project's own name, which screens and tools show. */
  private names(order: PrepareOrder, project: string) {
    const name = taskName(order);
    return { path: join(this.folder, "worktrees", name, project), branch: `myai/${name}` };
  }
}

function sentId(device: string, id: string): string {
  return hashOf(`${device}\0${id}`).slice(0, 16);
}
