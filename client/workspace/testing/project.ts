import type { CallOrder } from "../../link/protocol.gen.ts";
import type { WorkspaceOptions } from "../types.ts";
import { type Files, Fixture } from "./fixture.ts";

export const settingsPath = ".claude/settings.json";

export const settings = (value: object): Files => ({ [settingsPath]: JSON.stringify(value, null, 2) });

export const hook = (command: string, matcher = "", more: object = {}) => [
  { matcher, hooks: [{ type: "command", command, ...more }] },
];

export const agent = (name: string, head = ""): Files => ({
  [`.claude/agents/${name}.md`]: `---\nname: ${name}\ndescription: The ${name}.\n${head}\n---\nYou are the ${name}.\n`,
});

/** A workspace with a .claude folder. */
export class ProjectFixture extends Fixture {
  static async accepted(files: Files, options?: Partial<WorkspaceOptions>): Promise<ProjectFixture> {
    const fixture = new ProjectFixture(files, options);
    await fixture.accept();
    return fixture;
  }

  get project() {
    return this.workspace.project;
  }

  async state() {
    await this.project.reload();
    return this.project.state.value;
  }

  async problems(): Promise<string[]> {
    const { problems } = await this.state();
    return problems.map(({ kind, path, line, message }) => `${kind} ${path}:${line} ${message}`);
  }

  async accept(): Promise<void> {
    await this.project.accept((await this.state()).awaiting?.hash ?? "");
  }

  /** A call with more of the host's word on it, such as the agent that makes it. */
  callWith(more: Partial<CallOrder>, name: string, args: unknown = {}) {
    return this.workspace.run({ ...this.order(name, args), ...more });
  }

  /** Whether a command ran, would have had to ask, or was refused outright. */
  async verdict(command: string, more: Partial<CallOrder> = {}): Promise<"runs" | "asks" | "refused"> {
    const askedBefore = this.asked.length;
    const { status } = await this.callWith(more, "run_command", { command });
    if (this.asked.length > askedBefore) return "asks";
    return status === "refused" ? "refused" : "runs";
  }
}
