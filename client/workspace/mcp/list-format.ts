// Reads a list of servers: .mcp.json, .vscode/mcp.json or the user's own. Any of them may hold comments.

import { type DocumentNode, evaluate, type MemberNode, parse, type ValueNode } from "@humanwhocodes/momoa";
import type { ProblemError } from "../../link/wording.ts";
import { joinRules } from "../access/rules.ts";
import type { Definition } from "../claude/definitions.ts";
import { Broken, type Report } from "../claude/fields.ts";
import { claudeProblem } from "../claude/problems.ts";
import { defaultTimeoutSeconds, maxMcpServers, maxTimeoutSeconds } from "../limits.ts";
import { maxServerNameLength, serverName } from "./names.ts";
import { mcpProblem } from "./problems.ts";
import type { ServerDefinition } from "./types.ts";
import { filledAddress } from "./variables.ts";

const keys =
  "type command args env envFile cwd url headers timeout disabled description gallery version".split(" ");

/** Throws if the file cannot be parsed. A server that is broken is reported, and the others load. */
export function readServerList(text: string, report: Report, root: string, own: boolean): Definition {
  const top = text.trim() === "" ? [] : membersOf(parseJson(text).body);
  const named = (...names: string[]) => top.filter((member) => names.includes(keyOf(member)));
  const lists = named("mcpServers", "servers");
  if (lists.length === 0 && top.length > named("inputs", "$schema").length)
    throw new Broken(mcpProblem("mcp_no_list"));
  const declared = named("inputs")
    .flatMap(({ value }) => evaluate(value) as unknown[])
    .map(Object);
  const inputs = Object.fromEntries(
    declared.filter((input) => typeof input.default === "string").map((input) => [input.id, input.default]),
  );
  const members = lists.flatMap((list) => membersOf(list.value, keyOf(list)));
  if (members.length > maxMcpServers) report.broken(mcpProblem("mcp_too_many", { limit: maxMcpServers }));
  const servers = members
    .slice(0, maxMcpServers)
    .flatMap((member) => report.tolerate(() => readServer(member, report)) ?? [])
    .map((server) => ({ ...server, own, inputs }));
  for (const server of servers) {
    try {
      filledAddress(server, root);
    } catch (error) {
      report.broken(new Broken(error as ProblemError, server.line));
    }
  }
  return { path: report.path, rules: joinRules(), hooks: [], servers };
}

function readServer(
  member: MemberNode,
  report: Report,
): Omit<ServerDefinition, "own" | "inputs"> | undefined {
  const server = keyOf(member);
  const { line } = member.loc.start;
  const name = serverName(server);
  if (name === "" || name.length > maxServerNameLength)
    throw new Broken(mcpProblem("mcp_name", { server, limit: maxServerNameLength }), line);
  const members = membersOf(member.value, server).filter(({ value }) => value.type !== "Null");
  const fields = new Map(members.map((field) => [keyOf(field), field.value]));
  const text = (key: string) => {
    const node = fields.get(key);
    return node && textOf(node, key);
  };
  const texts = (key: string) => {
    const node = fields.get(key);
    const pairs = node ? membersOf(node, key) : [];
    return Object.fromEntries(pairs.map((pair) => [keyOf(pair), textOf(pair.value, keyOf(pair))]));
  };
  if (text("disabled") === "true") return undefined;
  for (const [key, { loc }] of fields)
    if (!keys.includes(key)) report.unhonoured(loc.start.line, claudeProblem("key_unhonoured", { key }));

  const [command, url] = [text("command"), text("url")];
  const type = (text("type") ?? (url ? "http" : "stdio")).replace(/^streamable-?http$/i, "http");
  const millis = Number(text("timeout"));
  const timeoutSeconds = millis >= 1000 ? Math.min(millis / 1000, maxTimeoutSeconds) : defaultTimeoutSeconds;
  const common = { name, path: report.path, line, timeoutSeconds };
  if (type !== "stdio" && type !== "http" && type !== "sse")
    throw new Broken(mcpProblem("mcp_type", { server, type }), line);
  if (type !== "stdio" && url) return { ...common, address: { type, url, headers: texts("headers") } };
  if (type !== "stdio" || !command) throw new Broken(mcpProblem("mcp_no_address", { server }), line);
  const list = fields.get("args");
  if (list && list.type !== "Array")
    throw new Broken(mcpProblem("mcp_not_list", { key: "args" }), list.loc.start.line);
  const args = list?.elements.map(({ value }) => textOf(value, "args")) ?? [];
  const address = { command, args, env: texts("env"), envFile: text("envFile"), cwd: text("cwd") };
  return { ...common, address: { type, ...address } };
}

function parseJson(text: string): DocumentNode {
  try {
    return parse(text, { mode: "jsonc", allowTrailingCommas: true });
  } catch (error) {
    // The place is not quoted, since these files often hold tokens.
    const { message, line } = error as Error & { line?: number };
    throw new Broken(
      claudeProblem("line_unreadable", { detail: message.replace(/\.? \(\d+:\d+\)$/, "") }),
      line,
    );
  }
}

function membersOf(node: ValueNode, key?: string): MemberNode[] {
  if (node.type === "Object") return node.members;
  const problem = key === undefined ? claudeProblem("file_not_map") : claudeProblem("key_not_map", { key });
  throw new Broken(problem, node.loc.start.line);
}

function keyOf({ name }: MemberNode): string {
  return name.type === "String" ? name.value : name.name;
}

function textOf(node: ValueNode, key: string): string {
  if ("value" in node) return String(node.value);
  throw new Broken(claudeProblem("key_not_text", { key }), node.loc.start.line);
}
