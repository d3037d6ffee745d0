// What read_file leaves to the host: the text of documents, and pictures for the model.
import type { Link } from "../../link/link.ts";
import { upload } from "../../link/upload.ts";
import { Queue } from "../pace.ts";
import type { HostReader } from "../types.ts";
import { hashOf } from "./text.ts";

export function hostReader(link: Link): HostReader {
  /** A long document is read in parts, and is sent only for the first. */
  let last: { hash: string; text: string } | undefined;
  const documents = new Queue();
  return {
    documentText: (name, bytes, signal) =>
      documents.run(async () => {
        const hash = hashOf(bytes);
        if (last?.hash === hash) return last.text;
        const { text } = await link.persist(async (connection) => {
          await upload(link, hash, bytes, { signal });
          return connection.request("document.read", { name, upload: hash });
        }, signal);
        last = { hash, text };
        return text;
      }),
    async sendPicture(bytes, signal) {
      const hash = hashOf(bytes);
      await upload(link, hash, bytes, { signal });
      return hash;
    },
  };
}
