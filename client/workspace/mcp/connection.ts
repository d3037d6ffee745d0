// Imported only when a server is first used, since the SDK takes time to start.

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import util from "node:util";
import type {
  CallToolResult,
  jsonSchemaValidator,
  RequestOptions,
  Transport,
} from "@modelcontextprotocol/client";
import { pause } from "../../link/emitter.ts";
import client from "../../package.json" with { type: "json" };
import { attempt, errorCode, ToolError } from "../errors.ts";
import { readSettings } from "../files/encoding.ts";
import { expandHome } from "../files/paths.ts";
import { maxMcpReplyBytes, maxMcpTools, maxTimeoutSeconds, mebibyte } from "../limits.ts";
import { unlessAborted } from "../pace.ts";
import { environment, findWithEndings } from "../shell/launch.ts";
import { Credentials } from "./credentials.ts";
import { fullName } from "./names.ts";
import { type Program, ProgramTransport } from "./program.ts";
import { Client, ProtocolError, SSEClientTransport, StreamableHTTPClientTransport } from "./sdk.ts";
import type { HttpAddress, ProgramAddress, RemoteTool, ServerDefinition } from "./types.ts";
import { filledAddress } from "./variables.ts";

const maxQuotedChars = 1000;
const farewellMillis = 500;

/** Results go to the model as text, so nothing relies on their matching a schema. */
const acceptAnything: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

/** One run of a server, or one session with it. After a fault it is closed, and a new one takes its place. */
export class Connection {
  readonly credentials = new Credentials();
  private client?: Client;
  private transport?: Transport;
  private listed?: RemoteTool[];
  /** What came over HTTP since the last message was sent. The older transport has one reply for all its answers. */
  private bytes = 0;
  /** Its reason, if that is a text, is the rest of a sentence about the server. */
  private readonly ended = new AbortController();

  constructor(
    private readonly server: ServerDefinition,
    private readonly folders: [string, ...string[]],
  ) {}

  get isClosed(): boolean {
    return this.ended.signal.aborted;
  }

  /** Most servers know only `initialize`, and some exit at anything else, so the newer handshake is tried second. */
  async open(): Promise<void> {
    const address = filledAddress(this.server, this.folders[0]);
    await this.request(this.ended.signal, async (options) => {
      try {
        await this.connect(address, "legacy", options);
      } catch (error) {
        if (!(error instanceof ProtocolError) && statusOf(error) !== 400) throw error;
        await this.transport?.close();
        await this.connect(address, "auto", options);
      }
    }).catch(async (error) => {
      await this.close();
      throw error;
    });
  }

  async tools(signal: AbortSignal, fresh = false): Promise<RemoteTool[]> {
    if (this.listed && !fresh) return this.listed;
    const reply = await this.request(signal, async (options) =>
      this.client?.getServerCapabilities()?.tools
        ? this.client.listTools(undefined, { ...options, cacheMode: "refresh" })
        : undefined,
    );
    this.listed = (reply?.tools ?? [])
      .slice(0, maxMcpTools)
      .map(({ name, description = "", inputSchema }) => ({
        name: fullName(this.server.name, name),
        ownName: name,
        description,
        properties: inputSchema.properties ?? {},
        required: inputSchema.required ?? [],
      }));
    return this.listed;
  }

  /** A call is never sent twice. */
  call(tool: RemoteTool, args: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    return this.request(signal, (options) =>
      (this.client as Client).callTool({ name: tool.ownName, arguments: args }, options),
    );
  }

  async close(why = "was stopped"): Promise<void> {
    this.ended.abort(why);
    const { transport } = this;
    if (transport instanceof StreamableHTTPClientTransport) {
      const told = new AbortController();
      void transport
        .terminateSession()
        .catch(() => {})
        .then(() => told.abort());
      await pause(farewellMillis, told.signal);
    }
    await transport?.close().catch(() => {});
  }

  private async connect(
    address: ServerDefinition["address"],
    mode: "legacy" | "auto",
    options: RequestOptions,
  ) {
    this.ended.signal.throwIfAborted();
    const session = new Client(
      { name: "myai-relay", version: client.version },
      {
        capabilities: { roots: {} },
        versionNegotiation: { mode },
        jsonSchemaValidator: acceptAnything,
        logger: {},
      },
    );
    session.setRequestHandler("roots/list", () => ({
      roots: this.folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) })),
    }));
    this.transport =
      address.type === "stdio" ? new ProgramTransport(this.program(address)) : this.overHttp(address);
    await session.connect(this.transport, options);
    session.onclose = () => this.ended.abort("closed the connection");
    this.client = session;
  }

  /** The user's own server starts in the home folder, where no project's files can stand in for its package. */
  private program({ command, args, env, envFile, cwd }: ProgramAddress): Program {
    const [root] = this.folders;
    const { own } = this.server;
    const folder = resolve(own ? homedir() : root, expandHome(cwd ?? "."));
    if (!attempt(() => statSync(folder).isDirectory()))
      throw new Error(`its cwd, ${folder}, is not a folder`);
    const fromFile = envFile && util.parseEnv(readSettings(resolve(folder, expandHome(envFile))));
    // Windows would look for a bare name in the project first, and so might a PATH that holds the project's venv.
    const isSought = basename(command) === command && (process.platform === "win32" || (own && !env.PATH));
    const path = isSought
      ? findWithEndings(command, extname(command) ? [""] : [".exe", ".cmd"])
      : expandHome(command);
    if (!path) throw new Error(`its command, ${command}, is not on PATH`);
    const variables = { ...environment(), CLAUDE_PROJECT_DIR: root, ...fromFile, ...env };
    this.credentials.learnNamed(variables);
    this.credentials.learnWords(args);
    return { argv: [path, ...args], cwd: folder, env: variables };
  }

  private overHttp({ type, url, headers }: HttpAddress): Transport {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new Error("its url is no http:// or https:// address");
    if (new URL(url).username) throw new Error('its url holds a login, which belongs in its "headers"');
    this.credentials.learnNamed({ ...environment(), ...headers });
    this.credentials.learnWords([url]);
    const options = { requestInit: { headers }, fetch: this.boundedFetch };
    return new (type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options);
  }

  /** Ends the connection as soon as a reply is too large, or breaks off. The SDK would wait for its timeout. */
  private readonly boundedFetch = async (url: string | URL, init?: RequestInit): Promise<Response> => {
    const isMessage = init?.method === "POST";
    const carriesAllAnswers = !isMessage && this.server.address.type === "sse";
    if (isMessage) this.bytes = 0;
    const response = await fetch(url, init);
    if (!response.body) return response;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, output) => {
        this.bytes += chunk.length;
        if (this.bytes <= maxMcpReplyBytes) output.enqueue(chunk);
        else void this.close(`sent more than ${maxMcpReplyBytes / mebibyte} MiB at once`);
      },
    });
    response.body.pipeTo(counter.writable).then(
      () => {
        if (carriesAllAnswers && response.ok) void this.close("closed the connection");
      },
      (error) => {
        if (carriesAllAnswers || (isMessage && error instanceof TypeError))
          void this.close("broke off its reply");
      },
    );
    return new Response(counter.readable, response);
  };

  private async request<T>(signal: AbortSignal, send: (options: RequestOptions) => Promise<T>): Promise<T> {
    const seconds = this.server.timeoutSeconds;
    const stopAfter = (limit: number, why: string) => setTimeout(() => void this.close(why), limit * 1000);
    const silence = stopAfter(seconds, `did not answer within ${seconds} s, and was stopped`);
    const total = stopAfter(
      maxTimeoutSeconds,
      `did not finish within ${maxTimeoutSeconds} s, and was stopped`,
    );
    const options = {
      signal,
      timeout: 2 * maxTimeoutSeconds * 1000,
      onprogress: () => void silence.refresh(),
    };
    try {
      return await unlessAborted(send(options), this.ended.signal);
    } catch (error) {
      // The user's Stop, and an error that the server sent as its answer, leave the server in working order.
      if (signal.aborted && !this.isClosed) throw error;
      const failure = new ToolError(`The MCP server ${this.server.name} ${this.explain(error)}`);
      if (!(error instanceof ProtocolError) || this.isClosed) await this.close();
      throw failure;
    } finally {
      clearTimeout(silence);
      clearTimeout(total);
    }
  }

  /** What a server or a library says of a failure often quotes the entry's credentials. */
  private explain(error: unknown): string {
    const program = this.transport instanceof ProgramTransport ? this.transport : undefined;
    const ending = program?.failure ?? this.ended.signal.reason;
    const said = this.credentials.conceal(program?.stderr.trim() ?? "");
    if (ending) return `${ending}.${said ? ` Its last words:\n${said}\n` : ""}`;
    const status = statusOf(error);
    if (status === 401 || status === 403)
      return `answered ${status}. It needs a token in the "headers" of its entry in ${this.server.path}: signing in with a browser is not supported.`;
    // Node's fetch wraps a failure of the network in a TypeError. The standalone program's puts the code on that error.
    const { message, cause = error instanceof TypeError && errorCode(error) ? error : undefined } =
      error as Error;
    if (cause) return `cannot be reached (${errorCode(cause) ?? (cause as Error).message}).`;
    return `failed: ${this.credentials.conceal(message).slice(0, maxQuotedChars).replace(/\.$/, "")}.`;
  }
}

function statusOf(error: unknown): unknown {
  const { status, code } = Object(error);
  return status ?? code;
}
