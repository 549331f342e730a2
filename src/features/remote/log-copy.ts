import { notice } from "../../i18n/errors.ts";
import type { LogEntry } from "../../model/log.ts";
import type { Notice } from "../../model/notice.ts";
import type { News } from "../../protocol/guests.ts";
import { type Logs, previewOf } from "../sessions/logs.ts";
import type { Stay } from "./stay.ts";

const PAGE = 1000;

/** Puts a guest's notice in this machine's terms. The user knows the session by its id, and must sign in there. */
export function inOwnTerms({ code, params, cause }: Notice, stay: Pick<Stay, "id" | "key" | "place">): Notice {
  const { id, key, place } = stay;
  if (code === "stoppedByLogin")
    return notice("signedOutThere", { agent: `${params?.agent}`, message: `${params?.message}`, place });
  return {
    code,
    ...(params && { params: params.id === key ? { ...params, id } : params }),
    ...(cause && { cause: inOwnTerms(cause, stay) }),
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
    private readonly stay: Stay,
    after: number,
  ) {
    const { id } = stay;
    for (let from = after + 1; from <= logs.total(id); from += PAGE)
      for (const { seq, remoteSeq } of logs.page(id, from, PAGE)) if (remoteSeq) this.#seqs.set(remoteSeq, seq);
  }

  /** Returns the entry if it is new. */
  add({ entry: theirs, body }: News["entries"][number]): LogEntry | undefined {
    const [logs, { id }] = [this.logs, this.stay];
    const entry: LogEntry = { ...theirs, remoteSeq: theirs.seq };
    if (entry.kind === "notice") entry.notice = inOwnTerms(entry.notice, this.stay);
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
