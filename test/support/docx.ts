/** DOCX files of any unpacked size, made without ever holding that much. */

import { constants, crc32, deflateRawSync } from "node:zlib";

export const paragraph = (text: string) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;

/** The body is `markup`, `times` over. `statedBytes` has the archive lie about its size. */
export function docxOf(markup: string, times = 1, statedBytes?: number): Buffer {
  const [start, body, end] = ['<w:document xmlns:w="w"><w:body>', markup, "</w:body></w:document>"].map(
    (text) => Buffer.from(text),
  ) as [Buffer, Buffer, Buffer];
  const parts = [start, ...Array<Buffer>(times).fill(body), end];
  const checksum = parts.reduce((sum, part) => crc32(part, sum), 0);
  const size = statedBytes ?? parts.reduce((sum, part) => sum + part.length, 0);
  const packed = Buffer.concat([
    block(start),
    ...Array<Buffer>(times).fill(block(body)),
    deflateRawSync(end),
  ]);
  return zipOf("word/document.xml", packed, checksum, size);
}

/** Deflated so that any other block can follow it. */
export function block(bytes: Buffer): Buffer {
  return deflateRawSync(bytes, { finishFlush: constants.Z_FULL_FLUSH });
}

function zipOf(name: string, packed: Buffer, checksum: number, size: number): Buffer {
  const [version, deflated] = [20, 8];
  const entry = [u16(version, 0, deflated, 0, 0), u32(checksum, packed.length, size), u16(name.length, 0)];
  const file = Buffer.concat([u32(0x04034b50), ...entry, Buffer.from(name), packed]);
  const index = Buffer.concat([
    u32(0x02014b50),
    u16(version),
    ...entry,
    u16(0, 0, 0),
    u32(0, 0),
    Buffer.from(name),
  ]);
  return Buffer.concat([
    file,
    index,
    u32(0x06054b50),
    u16(0, 0, 1, 1),
    u32(index.length, file.length),
    u16(0),
  ]);
}

const u16 = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
