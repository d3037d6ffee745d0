// Tells a program of a failure in the form that its API has for errors, so that it shows the sentence to its user.
import type { ServerResponse } from "node:http";
import { describeProblem, type Language, type Problem } from "../link/problems.ts";

/** Any other problem is that of a gateway that did not get an answer. */
const statuses: Record<string, number> = {
  bad_request: 400,
  body_invalid: 400,
  key_wrong: 401,
  address_refused: 403,
  cloud_model_refused: 403,
  foreign_host: 403,
  foreign_origin: 403,
  path_not_carried: 403,
  restricted: 403,
  server_tool_refused: 403,
  unload_refused: 403,
  stream_too_large: 413,
  too_many_streams: 429,
};

const errorTypes: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  413: "request_too_large",
  429: "rate_limit_error",
};

export function sendFailure(
  response: ServerResponse,
  path: string,
  problem: Problem,
  language: Language,
): void {
  const status = statuses[problem.code] ?? 502;
  const message = `My_AI Relay: ${describeProblem(problem, language)}`;
  const isOllama = path === "/" || path.startsWith("/api/");
  // One form suits both Anthropic's clients and OpenAI's.
  const detailed = {
    type: "error",
    error: { type: errorTypes[status] ?? "api_error", code: problem.code, message },
  };
  const body = JSON.stringify(isOllama ? { error: message } : detailed);
  if (!response.headersSent) {
    response.writeHead(status, { "content-type": "application/json; charset=utf-8" }).end(body);
    return;
  }
  // The status has gone out. Some clients overlook a broken connection, and others an error in the stream, so both come.
  const type = String(response.getHeader("content-type"));
  const last = type.includes("event-stream")
    ? `event: error\ndata: ${body}\n\n`
    : type.includes("ndjson")
      ? `${body}\n`
      : "";
  // Ending the socket sends what it still holds. The standalone program would drop that on `destroy`.
  response.write(last, () => response.socket?.end());
}
