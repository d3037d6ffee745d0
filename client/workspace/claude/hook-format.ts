import type { Rule } from "../access/rules.ts";
import { attempt } from "../errors.ts";
import { defaultTimeoutSeconds, maxTimeoutSeconds } from "../limits.ts";
import { quoteWord } from "../shell/launch.ts";
import { type Hook, type HookEvent, hookEvents } from "./definitions.ts";
import { atLine, type Field, type Report } from "./fields.ts";
import { matcherPattern } from "./hooks.ts";
import { claudeProblem } from "./problems.ts";
import { translateRule } from "./vocabulary.ts";

/** Reads the `hooks` key of the settings or of an agent. Throws if any hook is broken. */
export function readHooks(hooks: Field, report: Report, events: readonly HookEvent[] = hookEvents): Hook[] {
  return hooks.entries().flatMap((groups) => {
    const event = events.find((known) => known === groups.key);
    if (event) return groups.items().flatMap((group) => readGroup(event, group, report));
    report.unhonoured(groups.line, claudeProblem("hook_event", { event: groups.key }));
    return [];
  });
}

function readGroup(event: HookEvent, group: Field, report: Report): Hook[] {
  const matcher = group.get("matcher").text().trim();
  if (!attempt(() => matcherPattern(matcher))) throw group.get("matcher").broken("key_not_pattern");
  if (!group.get("hooks").present) throw group.broken("key_without_hooks");
  group.reportOthers(["matcher", "hooks", "description"], report);
  return group
    .get("hooks")
    .items()
    .flatMap((hook) => {
      const type = hook.get("type").text() || "command";
      if (type !== "command") {
        report.unhonoured(hook.line, claudeProblem("hook_type", { type }));
        return [];
      }
      hook.reportOthers(["type", "command", "args", "timeout", "description", "if"], report);
      const condition = readCondition(hook.get("if"), event, report);
      if (condition?.length === 0) return [];
      const { line } = hook.get("command");
      return {
        event,
        matcher,
        condition,
        command: readCommand(hook),
        timeoutSeconds: readTimeout(hook.get("timeout"), report),
        path: report.path,
        line,
      };
    });
}

/** A condition that no call can meet has no rules. */
function readCondition(field: Field, event: HookEvent, report: Report): Rule[] | undefined {
  if (field.text().trim() === "") return undefined;
  const rules = atLine(field.line, () => translateRule(field.text(), "deny", report.path, report.tools));
  if (Array.isArray(rules) && event !== "SessionStart") return rules;
  report.unhonoured(field.line, claudeProblem("hook_condition", { condition: field.text() }));
  return [];
}

/** With `args`, the command is a program, and only the project's folder is filled in. */
function readCommand(hook: Field): string {
  const command = hook.get("command").text();
  if (command.trim() === "" || command.includes("\0")) throw hook.get("command").broken("key_not_command");
  if (!hook.get("args").present) return command;
  const words = [
    command,
    ...hook
      .get("args")
      .items()
      .map((arg) => arg.text()),
  ];
  return words
    .map(quoteWord)
    .join(" ")
    .replace(/\$\{CLAUDE_PROJECT_DIR\}/g, `'"$&"'`);
}

function readTimeout(timeout: Field, report: Report): number {
  const seconds = timeout.present ? Number(timeout.text()) : defaultTimeoutSeconds;
  if (!(seconds > 0)) throw timeout.broken("key_not_seconds");
  if (seconds > maxTimeoutSeconds)
    report.unhonoured(timeout.line, claudeProblem("hook_timeout", { seconds, limit: maxTimeoutSeconds }));
  return Math.min(seconds, maxTimeoutSeconds);
}
