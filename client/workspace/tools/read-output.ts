import { attempt } from "../errors.ts";
import { kibibyte, maxMatches } from "../limits.ts";
import { Pace, unlessAborted } from "../pace.ts";
import type { Job } from "../shell/job.ts";
import { withheldMark } from "../shell/withholder.ts";
import { BuiltInSearch } from "./search/built-in.ts";
import { asText, type Match, numbered } from "./search/search.ts";
import { boundedSeconds, describeEnding, joinNotes } from "./shared/commands.ts";
import { takeWithin } from "./shared/listing.ts";
import { defineTool } from "./tool.ts";

const contextLines = 3;
/** More than a screen holds. */
const screenBytes = 32 * kibibyte;

export const readOutput = defineTool({
  name: "read_output",
  description: "Read a command's further output",
  parameters: {
    id: { type: "string", required: true },
    wait_seconds: { type: "integer" },
    pattern: { type: "string" },
  },
  access: "none",
  claudeNames: ["BashOutput"],
  comesWith: ["Bash"],

  async run({ terminals, sandbox, order, signal }, args) {
    const job = terminals.find(order.conversation, args.id);
    const { confinement, command, cwd } = job.request;
    const millis = 1000 * boundedSeconds("wait_seconds", args.wait_seconds ?? 0);
    const settle = async () => {
      await job.settle(millis, signal);
      if (!confinement?.gate.isAsking) return;
      await unlessAborted(confinement.gate.answered(), signal);
      await job.settle(millis, signal);
    };
    await (confinement?.attend(order, settle) ?? settle());
    const { text, notes } = args.pattern ? await matchingLines(job, args.pattern, signal) : unread(job);
    const report = await confinement?.report({
      command,
      cwd,
      output: text,
      failed: Boolean(job.ending?.code),
      withheld: job.output.hasWithheld && text.includes(withheldMark),
    });
    const moved = [...((await confinement?.ports()) ?? [])].filter(([inside, outside]) => inside !== outside);
    const closing = joinNotes([
      job.ending ? describeEnding(job.ending) : "Still running.",
      ...notes,
      report !== undefined && sandbox.describe(report),
      ...moved.map(
        ([inside, outside]) => `The user's browser reaches port ${inside} at http://127.0.0.1:${outside}.`,
      ),
    ]);
    return {
      status: "ok",
      output: `${text}${/[^\n]$/.test(text.slice(-1)) ? "\n" : ""}[${closing}]`,
      sandbox: report,
    };
  },
});

/** The text since the last read, and the screen if that tells more, as it does for a menu. */
function unread(job: Job) {
  const { text, droppedBytes, unreadBytes } = job.read();
  // The screen wraps and scrolls, so a secret on it could not be recognised.
  const view = job.output.hasWithheld ? undefined : job.screen?.view();
  const signs = (shown: string) => shown.replace(/\s/g, "");
  const showsMore =
    view && (view.fullScreen || !signs(job.output.last(screenBytes).text).endsWith(signs(view.text)));
  if (!view || !showsMore) {
    return { text, notes: [text === "" && "No new output.", ...gaps(droppedBytes, unreadBytes)] };
  }
  const screen = `[The screen, unchanged for ${Math.round(view.idleMillis / 1000)} s${view.scrolled ? ", without earlier lines" : ""}:]\n${view.text}`;
  // The stream of a full-screen program is only scraps of its drawing.
  if (view.fullScreen) return { text: screen, notes: ["This is a full-screen program."] };
  return { text: `${text.trimEnd()}\n${screen}`.trimStart(), notes: gaps(droppedBytes, unreadBytes) };
}

function gaps(droppedBytes: number, unreadBytes: number) {
  return [
    droppedBytes > 0 && `${droppedBytes} bytes before this text were too old to keep.`,
    unreadBytes > 0 && `Read again for the other ${unreadBytes} bytes.`,
  ];
}

/** Searches all that is kept, read or not, in any case. The pattern matches as an expression or as plain text. */
async function matchingLines(job: Job, pattern: string, signal: AbortSignal) {
  const searchFor = (pattern: string) =>
    new BuiltInSearch({ pattern, case_insensitive: true, context: contextLines }, signal);
  const search = attempt(() => searchFor(`${pattern}|${asText(pattern)}`)) ?? searchFor(asText(pattern));
  const matches: Match[] = [];
  const pace = new Pace(signal);
  let linesBefore = 0;
  for (const piece of job.output.pieces()) {
    for await (const match of search.inText("", piece))
      matches.push({ ...match, line: linesBefore + match.line });
    if (matches.length > maxMatches) break;
    linesBefore += piece.split("\n").length - 1;
    if (pace.due) await pace.rest();
  }
  const lines = takeWithin(matches.slice(0, maxMatches).map(numbered));
  const notes = [
    matches.length === 0 && "No line matches.",
    lines.length < matches.length && "More lines match: narrow the pattern.",
  ];
  return { text: lines.join("\n"), notes };
}
