import { clip, printableLine } from "../../model/text.ts";
import type { Core } from "../sessions/index.ts";

const SUMMARY_LENGTH = 400;

/** A message as one plain line: its first paragraph, with the list that it leads up to, and without headings or code. */
export function gistOf(message: string): string {
  const prose = message
    .slice(0, 20_000)
    .replace(/^ *(`{3,}|~{3,})[\s\S]*?(^ *\1|$(?![\s\S]))/gm, "")
    .replace(/^ *(#+ .*|\*\*[^*\n]+\*\*:? *|[-=*_]{3,} *)$/gm, "");
  const [first = "", second = ""] = prose.trim().split(/\n\s*\n/);
  const lead = /[:：]$/.test(first) || first.length < 20 ? `${first}\n${second}` : first;
  // Without its marker, an item would run into the one before it.
  const joined = lead.replace(/(?<=[^\s.,:;!?。、：]) *(?=\n *([-*+]|\d+\.) )/g, ";");
  const line = printableLine(joined.replace(/^ *([-*+]|\d+\.) +|\*\*|`/gm, ""))
    .replace(/ +/g, " ")
    .trim();
  return line.length > SUMMARY_LENGTH ? `${clip(line, SUMMARY_LENGTH - 1)}…` : line;
}

/** What the agent says it did. After a repair that is still what it said of the task, and not of the repair. */
export function summaryOf({ sessions, logs }: Core<"sessions" | "logs">, id: string): string | null {
  const { summary, round, stage, worktree } = sessions.get(id);
  if (stage && round && summary) return summary;
  return gistOf(logs.lastMessage(id).replaceAll(`${worktree}/`, "")) || summary;
}
