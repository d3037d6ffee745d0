/** One server as its file describes it. Its texts may hold variables, which are filled in when it starts. */
export interface ServerDefinition {
  name: string;
  /** The file that lists it. */
  path: string;
  line: number;
  /** It is in the user's own list, and so needs no acceptance. */
  own: boolean;
  address: ProgramAddress | HttpAddress;
  /** The defaults of VS Code's `inputs`, by ID. */
  inputs: Record<string, string>;
  /** How long it may stay silent. */
  timeoutSeconds: number;
}

export interface ProgramAddress {
  type: "stdio";
  command: string;
  args: string[];
  env: Record<string, string>;
  envFile?: string;
  cwd?: string;
}

export interface HttpAddress {
  type: "http" | "sse";
  url: string;
  headers: Record<string, string>;
}

/** A server's tool. All but its name is the server's word, and so untrusted. */
export interface RemoteTool {
  /** mcp__SERVER__TOOL. */
  name: string;
  /** What the server calls it. */
  ownName: string;
  description: string;
  properties: Record<string, unknown>;
  required: string[];
}
