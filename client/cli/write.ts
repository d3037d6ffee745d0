import type { LogEvent } from "../link/protocol.gen.ts";

const controls = /[^\P{Cc}\n\t\r]/gu;
/** Harmless in a file, but on a screen they hide or move text. */
const screenControls = /[\r\u202a-\u202e\u2066-\u2069]/g;

/** Writes untrusted text so that it cannot steer a terminal. */
export function write(stream: NodeJS.WriteStream, text: string): void {
  const plain = text.replace(controls, "");
  stream.write(stream.isTTY ? plain.replace(screenControls, "") : plain);
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function printEvent(event: LogEvent): void {
  const spell = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(`${JSON.stringify(event).replace(controls, spell).replace(screenControls, spell)}\n`);
}
