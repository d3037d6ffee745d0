import { isAbsolute, join } from "node:path";
import type { CommandDefinition } from "../claude/definitions.ts";
import { expandTemplate } from "../claude/expand.ts";
import { ToolError } from "../errors.ts";
import { statFile } from "../files/documents.ts";
import { within } from "../files/paths.ts";
import { readableText, readStart } from "../files/readable.ts";
import { firstBytes } from "../files/text.ts";
import { kibibyte, maxReadBytes, maxSkillListBytes } from "../limits.ts";
import type { ToolContext } from "./context.ts";
import { defineTool } from "./tool.ts";

/** What stands around a skill's name and description in the list. */
const framingBytes = 5;

const usableSkills = ({ project, policy }: Pick<ToolContext, "project" | "policy">) =>
  project.skills.filter(({ name, forModel }) => forModel && !policy.deniesNamed("skill", name));

export const skill = defineTool({
  name: "skill",
  description: "Load the instructions of a skill that fits the task, then follow them. Skills:",
  parameters: {
    name: { type: "string", required: true },
    file: { type: "string" },
  },
  access: "skill",
  claudeNames: ["Skill"],

  /** The more skills there are, the less is said of each. */
  listing(setting) {
    const skills = usableSkills(setting);
    const lines = skills.map(({ name, description }) => {
      const room = Math.floor(maxSkillListBytes / skills.length) - Buffer.byteLength(name) - framingBytes;
      return room > 0 ? `\n- ${name}: ${firstBytes(description, room)}` : `\n- ${name}`;
    });
    return firstBytes(lines.join(""), maxSkillListBytes) || undefined;
  },

  async run(context, { name: given, file }) {
    const { project, policy } = context;
    const name = given.replace(/^\//, "").normalize();
    const found = project.skills.find((each) => each.name === name);
    if (!found?.skillFolder) {
      const known = usableSkills(context)
        .map((each) => each.name)
        .join(", ");
      const advice = known ? `Use one of: ${known}.` : "There are none here.";
      throw new ToolError(`There is no skill ${JSON.stringify(name.slice(0, 100))}. ${advice}`);
    }
    const question = policy.named("skill", name);
    if (question) await context.ask(question, { command: `/${name}` });
    if (file && !/^(\.\/)?SKILL\.md$/i.test(file)) return readBundled(context, found.skillFolder, file);
    return load(context, found);
  },
});

function load({ project, order }: ToolContext, { name, forModel, template }: CommandDefinition): string {
  if (!forModel) throw new ToolError(`Refused: only the user can start /${name}.`, "refused");
  project.turns.noteInvoked(order, name);
  return expandTemplate(template, "");
}

/** A skill in the home folder is outside the workspace, where read_file would ask and a worker would refuse. */
function readBundled({ boundary, policy, editor }: ToolContext, folder: string, file: string): string {
  const target = boundary.resolve(isAbsolute(file) ? file : join(folder, file));
  const isInside = within(boundary.resolve(folder).real, target.real) !== undefined;
  if (!isInside || !policy.isOpenAnywhere(target))
    throw new ToolError(`Refused: ${file} is not one of the skill's open files. Use read_file.`, "refused");
  const size = statFile(target)?.size;
  if (size === undefined) throw new ToolError(`The skill has no file ${file}.`);
  const readable = readableText(target.real, readStart(target.real, maxReadBytes), editor);
  if (!readable) throw new ToolError(`${file} is not text.`);
  const note = `\n[Cut at ${maxReadBytes / kibibyte} KiB. read_file can read the rest of ${target.shown}.]`;
  return readable.text + (size > maxReadBytes ? note : "");
}
