import { readFileSync } from "node:fs";
import { attempt } from "../errors.ts";
import { writeState } from "../files/write.ts";
import { compileRule, type Rule } from "./rules.ts";
import type { ToolTraits } from "./traits.ts";

/** The allow rules that approvals saved, one a line. The file is read each time, as other windows share it. */
export class SavedRules {
  constructor(
    private readonly path: string,
    private readonly tools: ToolTraits[],
  ) {}

  texts(): string[] {
    return (attempt(() => readFileSync(this.path, "utf8")) ?? "").split(/\r?\n/).filter(Boolean);
  }

  /** A line that is no rule allows nothing. */
  compiled(): Rule[] {
    return this.texts().flatMap((text) => attempt(() => compileRule(text, "allow", this.tools)) ?? []);
  }

  add(rules: string[]): void {
    this.write([...new Set([...this.texts(), ...rules])]);
  }

  remove(rule: string): void {
    this.write(this.texts().filter((other) => other !== rule));
  }

  private write(rules: string[]): void {
    writeState(this.path, rules.map((rule) => `${rule}\n`).join(""));
  }
}
