import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WordedError } from "../chat/worded-error.ts";
import { terminalWords } from "./words.ts";

/** How a shell ends after Ctrl-C. */
const interruptedCode = 130;

/** Lets the user change a text in their own editor, which has the terminal meanwhile. Throws if the editor fails. */
export async function editOutside(text: string): Promise<string> {
  const editor =
    process.env.VISUAL || process.env.EDITOR || (process.platform === "win32" ? "notepad" : "vi");
  const folder = await mkdtemp(join(tmpdir(), "myai-message-"));
  const file = join(folder, "message.md");
  try {
    await writeFile(file, text);
    // The setting may hold options, as in "code --wait", so a shell reads it.
    // Without this variable, Windows would take a notepad.bat in the workspace for the editor.
    const env = { ...process.env, NoDefaultCurrentDirectoryInExePath: "1" };
    const [code, signal] = await once(
      spawn(`${editor} "${file}"`, { shell: true, stdio: "inherit", env }),
      "exit",
    );
    if (signal === "SIGINT" || code === interruptedCode) return text;
    if (code !== 0) throw new WordedError(terminalWords.editorFailed(editor));
    return new TextDecoder().decode(await readFile(file)).trimEnd();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
