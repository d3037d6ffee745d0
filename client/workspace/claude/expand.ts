// Pages import this file too, so it uses nothing of Node's.

/** `/name arguments`. A path such as /etc/hosts is no command. */
export function parseCommand(typed: string): { name: string; args: string } | undefined {
  const [, name, args = ""] =
    /^\/([\p{L}\p{M}\p{N}_][\p{L}\p{M}\p{N}_:.-]*)(?:\s+(.*))?$/su.exec(typed.trim()) ?? [];
  return name === undefined ? undefined : { name: name.normalize(), args };
}

/**
 * Fills in `$ARGUMENTS`, `$ARGUMENTS[N]` and `$N`, in one pass, so that what the user typed stays as typed.
 *
 * Projects count `$N` in two ways. It counts from 1, unless the template uses `$0` or `$ARGUMENTS[N]`.
 */
export function expandTemplate(template: string, args: string): string {
  const words = splitWords(args);
  const first = /\$0(?!\w|[.,]\d)|\$ARGUMENTS\[\d+\]/.test(template) ? 0 : 1;
  let used = false;
  const text = template.replace(
    /\$ARGUMENTS\[(\d+)\]|\$ARGUMENTS\b|\$(\d+)(?!\w|[.,]\d)/g,
    (placeholder, index?: string, position?: string) => {
      const number = index ?? position;
      const value = number === undefined ? args : words[Number(number) - first];
      used ||= value !== undefined;
      return value ?? placeholder;
    },
  );
  return used || args === "" ? text : `${text}\n\nARGUMENTS: ${args}`;
}

/** Quotes group words, but an apostrophe within a word is only that. */
function splitWords(text: string): string[] {
  return [...text.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
}

/** `file` is the command's path below the folder of commands. */
export function commandName(file: string): string {
  return file.replace(/\.md$/i, "").replaceAll("/", ":").replaceAll(" ", "-").normalize();
}
