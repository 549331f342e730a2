import type { LogEntry } from "../../model/log.ts";
import type { Notice } from "../../model/notice.ts";
import type { News } from "../../protocol/guests.ts";
import { type Logs, previewOf } from "../sessions/logs.ts";

const PAGE = 1000;

/** A guest's notices name it by its key, and the user knows the session by its id. */
export function renamed({ code, params, cause }: Notice, key: string, id: string): Notice {
  return {
    code,
    ...(params && { params: params.id === key ? { ...params, id } : params }),
    ...(cause && { cause: renamed(cause, key, id) }),
  };
}

/**
 * Copies an errand's entries into the session's log. Each is stored with the number that it has there, so one that
 * comes again, after a cut link or a crash here, takes the place of its earlier self.
 */
export class LogCopy {
  readonly #seqs = new Map<number, number>();

  /** `after` is the length that the log had when the errand began. */
  constructor(
    private readonly logs: Logs,
    private readonly id: string,
    private readonly key: string,
    after: number,
  ) {
    for (let from = after + 1; from <= logs.total(id); from += PAGE)
      for (const { seq, remoteSeq } of logs.page(id, from, PAGE)) if (remoteSeq) this.#seqs.set(remoteSeq, seq);
  }

  /** Returns the entry if it is new. */
  add({ entry: theirs, body }: News["entries"][number]): LogEntry | undefined {
    const { logs, id } = this;
    const entry: LogEntry = { ...theirs, remoteSeq: theirs.seq };
    if (entry.kind === "notice") entry.notice = renamed(entry.notice, this.key, id);
    // Only this machine hears from the user.
    if (entry.kind === "user") entry.unasked = true;
    if ("body" in entry) Object.assign(entry, previewOf(body ?? entry.body));
    const known = this.#seqs.get(theirs.seq);
    const seq = known ?? logs.append(id, entry).seq;
    this.#seqs.set(theirs.seq, seq);
    logs.put(id, { ...entry, seq }, body);
    return known ? undefined : entry;
  }
}
