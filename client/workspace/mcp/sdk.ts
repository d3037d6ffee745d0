// What is used of the official SDK. A bundle holds this module packed: see ../pack-libraries.mjs.
export {
  Client,
  deserializeMessage,
  ProtocolError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
export { default as spawnOnWindows } from "cross-spawn";
