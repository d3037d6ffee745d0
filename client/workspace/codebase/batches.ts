import type { Connection } from "../../link/connection.ts";
import { type BatchFile, maxPageFiles, uploadChunkBytes } from "../../link/protocol.gen.ts";
import { SendWindow } from "../../link/window.ts";

/** On its way a file counts as this much more, since storing many small ones takes the host longer than one large. */
const fileOverheadBytes = 256;

/** Packs files into requests, and keeps a few of those in flight. */
export class Batches {
  /** How many files the host had after the last batch that it answered. */
  hostFiles?: number;

  private files: BatchFile[] = [];
  private bodies: Buffer[] = [];
  private removed: string[] = [];
  private bytes = 0;
  private readonly window: SendWindow;

  constructor(
    private readonly connection: Connection,
    private readonly workspace: string,
  ) {
    this.window = new SendWindow(connection.channel.roundTripMillis);
  }

  async add(path: string, body: Buffer): Promise<void> {
    if (this.bytes + body.length > uploadChunkBytes || this.files.length === maxPageFiles) await this.send();
    this.files.push({ path, size: body.length });
    this.bodies.push(body);
    this.bytes += body.length;
  }

  /** Has the host take a file from its uploads. It fails if the host finds no text there. */
  async addUploaded(path: string, upload: string): Promise<void> {
    await this.flush();
    await this.store([{ path, size: 0, upload }], []);
  }

  async remove(path: string): Promise<void> {
    if (this.removed.length === maxPageFiles) await this.send();
    this.removed.push(path);
  }

  /** Resolves once the host has everything. */
  async flush(): Promise<void> {
    await this.send();
    await this.window.drain();
  }

  private async send(): Promise<void> {
    if (this.files.length === 0 && this.removed.length === 0) return;
    const reply = this.store(this.files, this.removed, Buffer.concat(this.bodies));
    const cost = this.bytes + this.files.length * fileOverheadBytes;
    [this.files, this.bodies, this.removed, this.bytes] = [[], [], [], 0];
    await this.window.add(cost, reply);
  }

  private async store(files: BatchFile[], removed: string[], body?: Buffer): Promise<void> {
    const stored = await this.connection.request(
      "codebase.store",
      { workspace: this.workspace, files, removed },
      body,
    );
    this.hostFiles = stored.files;
  }
}
