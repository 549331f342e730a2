import { STATUSES } from "../../session/status.ts";
import type { Entry } from "../fleet/host.ts";
import type { listKeys } from "../keys.ts";

type Action = (typeof listKeys.actions)[number];

/** The keys worth showing for a row as it stands, the most useful first. */
export function rowActions(entry: Entry | undefined): (Action | false)[] {
  if (!entry) return [];
  const { row } = entry;
  const { busy, resumable, archived } = STATUSES[row.status];
  if (archived) return ["open", "restore", "remove", "undo"];
  const hasChanges = Boolean(row.diff?.files);
  return [
    "open",
    row.pending !== null && "peek",
    resumable && "resume",
    row.status === "conflict" && "sync",
    row.verify === "failed" && !busy && "fixVerify",
    row.race !== null && "compare",
    row.status === "queued" && "front",
    hasChanges && !busy && !row.pending && "merge",
    hasChanges && "diff",
    row.pending === null && "peek",
    row.pr !== null && "pr",
    busy ? "stop" : "discard",
  ];
}
