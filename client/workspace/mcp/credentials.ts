// The passwords and tokens that a server was given. Most have no form by which the test for secrets would know them.

import { isCredential } from "../sandbox/credentials.ts";

/** A shorter value is a setting such as "false". */
const minLength = 6;

export class Credentials {
  private readonly values = new Set<string>();

  /** Takes variables or headers. */
  learnNamed(named: Record<string, string | undefined>): void {
    for (const [name, value = ""] of Object.entries(named)) {
      if (isCredential(name, value)) this.add(value.replace(/^(bearer|basic|token) +/i, ""));
      this.learnWithin(value);
    }
  }

  /** Takes a program's arguments, or an address. */
  learnWords(words: string[]): void {
    for (const [i, word] of words.entries()) {
      const option = words[i - 1] ?? "";
      if (/^-[\w-]+$/.test(option) && isCredential(option, "") && !word.startsWith("-")) this.add(word);
      this.learnWithin(word);
    }
  }

  areIn(text: string): boolean {
    return [...this.values].some((value) => text.includes(value));
  }

  conceal(text: string): string {
    const longestFirst = [...this.values].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((rest, value) => rest.replaceAll(value, "[secret]"), text);
  }

  /** Finds the password in an address, and values such as those of `?key=…` and `--token=…`. */
  private learnWithin(text: string): void {
    this.add(/:\/\/[^\s/@:]*:([^\s/@]+)@/.exec(text)?.[1] ?? "");
    for (const [, name = "", value = ""] of text.matchAll(/(?<![\w-])([\w-]+)=([^&;]+)/g))
      if (isCredential(name, "")) this.add(value);
  }

  private add(value: string): void {
    if (value.trim().length >= minLength) this.values.add(value.trim());
  }
}
