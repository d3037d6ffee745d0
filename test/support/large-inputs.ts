/** Inputs of any size, for timing features on large ones. */

import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Chat } from "@myai-relay/client/chat/chat.ts";
import { memoryStorage } from "@myai-relay/client/chat/platform.ts";
import { makeLink } from "./link.ts";
import type { Model } from "./model.ts";
import type { Host } from "./programs.ts";

export const sampleAnswer = `Here is **the change**, with \`reduce\` started from zero so that an empty cart works:

\`\`\`ts
export function total(items: Item[]): number {
  return items.reduce((sum, item) => sum + item.price, 0);
}
\`\`\`

- It returns 0 for no items.
- Nothing else changes for the callers.

`;

/**
 * Has a new device ask questions that all start with `title`, and the model answer each.
 * Give the model a small window: each request holds as much of the conversation as fits.
 */
export async function writeConversation(host: Host, model: Model, title: string, messages: number) {
  const link = makeLink("Writer");
  const chat = new Chat({ link, language: "en", storage: memoryStorage(), platform: {} });
  await link.pair(await host.pair());
  model.otherwise = { text: [sampleAnswer] };
  for (let turn = 1; turn <= messages / 2; turn++) {
    await chat.dispatch({ type: "send", text: `${title}, question ${turn}: why does the total throw?` });
    await chat.settled();
    model.requests.length = 0;
  }
  chat.dispose();
  link.disconnect();
}

const filesInModule = 50;
const packages = 40;

/** Writes one-line files named package3/module43/userProfile2150.ts and the like. */
export function writeProject(folder: string, files: number): void {
  for (let number = 0; number < files; number++) {
    const module = Math.floor(number / filesInModule);
    const parent = join(folder, `package${module % packages}`, `module${module}`);
    if (number % filesInModule === 0) mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `userProfile${number}.ts`), `export const value${number} = 1;\n`);
  }
}

/** Numbered lines of ASCII, such as a log has. */
export function prose(bytes: number): string {
  const line = (number: number) => `Line ${number}: the cart adds each price once, whatever the quantity.\n`;
  const lines = Array.from({ length: Math.ceil(bytes / line(0).length) }, (_, number) => line(number));
  return lines.join("").slice(0, bytes);
}

export const pdfPageBytes = 100 * 1024;
const pictureSide = 312;

/** A PDF of just under this size. As in a report, each page of 100 KiB has a picture and forty lines. */
export function pdfOf(bytes: number): Buffer {
  const pages = Array.from({ length: Math.floor(bytes / pdfPageBytes) }, (_, page) => 4 + 3 * page);
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((id) => `${id} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages.flatMap(pageObjects),
  ];
  let file = "%PDF-1.4\n";
  let index = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [position, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${position + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + index + trailer, "latin1");
}

/** A page, which is object `id`, then its text and its picture. */
function pageObjects(id: number, page: number): string[] {
  const stream = (entries: string, data: string) =>
    `<< ${entries} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const lines = Array.from(
    { length: 40 },
    (_, line) =>
      `(Page ${page + 1}, line ${line + 1}: the cart adds each price once, whatever the quantity.) '`,
  );
  const resources = `<< /Font << /F 3 0 R >> /XObject << /I ${id + 2} 0 R >> >>`;
  const size = `/Width ${pictureSide} /Height ${pictureSide}`;
  return [
    `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources ${resources} /Contents ${id + 1} 0 R >>`,
    stream("", `BT /F 10 Tf 12 TL 72 740 Td\n${lines.join("\n")}\nET 200 0 0 200 72 40 cm /I Do`),
    stream(
      `/Subtype /Image ${size} /ColorSpace /DeviceGray /BitsPerComponent 8`,
      randomBytes(pictureSide ** 2).toString("latin1"),
    ),
  ];
}
