import type { Notice } from "../session/notice.ts";
import { activeMsAt, type Row } from "../session/row.ts";

/** A session as scripts and other agents see it. Codes are stable; words follow the user's language. */
export interface SessionJson extends Omit<Row, "error" | "note"> {
  error: string | null;
  errorCode: string | null;
  note: string | null;
  noteCode: string | null;
  reachable: boolean;
}

export function sessionJson(row: Row, describe: (notice: Notice) => string, reachable = true): SessionJson {
  const { error, note } = row;
  return {
    ...row,
    activeMs: activeMsAt(row, Date.now()),
    error: error && describe(error),
    errorCode: error?.code ?? null,
    note: note && describe(note),
    noteCode: note?.code ?? null,
    reachable,
  };
}
