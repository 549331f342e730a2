import type { Database } from "bun:sqlite";
import { NO_OLDER, type Older } from "../../model/older.ts";
import { isClosed } from "../../model/rest.ts";
import { type Row, rowOf } from "../../model/row.ts";
import type { Session } from "../../model/session.ts";
import { countClosed } from "../../platform/database/sessions.ts";
import type { SessionNotifications } from "../../protocol/sessions.ts";
import type { Caller, Callers } from "./caller.ts";
import { isListed, type Sessions } from "./sessions.ts";

/** What an agent is saying changes many times a second, and nobody reads fifty rows that fast. */
const ACTIVITY_MS = 500;
/** More than a screen holds. */
const CLOSED_AT_FIRST = 100;

type Change = SessionNotifications["rows"]["changed"][number];

function changeBetween(was: Session, is: Session): Change | null {
  // Most changes are of the activity alone, on which no other field of a row depends.
  if ((Object.keys(is) as (keyof Session)[]).every((key) => was[key] === is[key] || key === "activity"))
    return was.activity === is.activity ? null : { id: is.id, activity: is.activity };
  const [before, after] = [rowOf(was), rowOf(is)];
  const changed = (Object.keys(after) as (keyof Row)[]).filter(
    (key) => before[key] !== after[key] && !Bun.deepEquals(before[key], after[key]),
  );
  return changed.length > 0 ? { ...Object.fromEntries(changed.map((key) => [key, after[key]])), id: after.id } : null;
}

/** Sends one client what changed in its rows. It holds at most one mark a session, however long the client stalls. */
class Watch {
  readonly #sent = new Map<string, Session>();
  readonly #changed = new Set<string>();
  #slow: Timer | undefined;
  #soon = false;
  #older = NO_OLDER;
  #isOlderStale = false;

  constructor(
    private readonly uses: { sessions: Sessions; database: Database },
    readonly caller: Caller,
    private readonly repo: string | null,
  ) {}

  covers(session: Session): boolean {
    // Its owner shows a guest, and an app that lists every host would show it twice.
    return !session.isGuest && isListed(session, this.repo) && this.caller.sees(session);
  }

  begin(history: boolean): { rows: Row[]; older: Older } {
    // The count of older sessions would include those that a confined caller does not see.
    const isWhole = history || this.caller.isConfined;
    const shown = this.uses.sessions
      .listed(this.repo, isWhole ? undefined : CLOSED_AT_FIRST)
      .filter((session) => this.covers(session));
    for (const session of shown) this.#sent.set(session.id, session);
    if (!isWhole) this.#older = this.#countOlder();
    return { rows: shown.map(rowOf), older: this.#older };
  }

  /** A closed session that the client has no row for can wait, since `clear` changes thousands of them in a row. */
  markClosed(id: string): void {
    const hasRow = this.#sent.has(id);
    this.#isOlderStale ||= !hasRow && this.#older.count > 0;
    this.mark(id, hasRow);
  }

  mark(id: string, urgent: boolean): void {
    this.#changed.add(id);
    if (!urgent) this.#slow ??= setTimeout(this.#sendWhenReading, ACTIVITY_MS);
    else if (!this.#soon) {
      this.#soon = true;
      // Changes that come together go out as one message.
      setImmediate(this.#sendWhenReading);
    }
  }

  end(): void {
    this.#changed.clear();
    this.#isOlderStale = false;
  }

  #countOlder(): Older {
    return countClosed(this.uses.database, this.repo, [...this.#sent.keys()]);
  }

  readonly #sendWhenReading = (): void => this.caller.whenReading(this.#send);

  readonly #send = (): void => {
    clearTimeout(this.#slow);
    this.#slow = undefined;
    this.#soon = false;
    const changed: Change[] = [];
    const gone: string[] = [];
    for (const id of this.#changed) {
      const [session, sent] = [this.uses.sessions.find(id), this.#sent.get(id)];
      if (session && this.covers(session)) {
        const change = sent ? changeBetween(sent, session) : rowOf(session);
        if (change) changed.push(change);
        this.#sent.set(id, session);
      } else if (this.#sent.delete(id)) gone.push(id);
    }
    this.#changed.clear();
    if (changed.length + gone.length > 0) this.caller.notify("rows", { changed, gone });
    if (!this.#isOlderStale) return;
    this.#isOlderStale = false;
    this.#older = this.#countOlder();
    this.caller.notify("older", this.#older);
  };
}

export class RowWatchers {
  readonly #watches = new Map<Caller, Watch>();

  constructor(private readonly uses: { sessions: Sessions; database: Database; callers: Callers }) {
    const { sessions, callers } = uses;
    const watches = this.#watches;
    sessions.events.on("changed", ({ id }, previous) => {
      for (const watch of watches.values()) {
        if (previous && isClosed(previous)) watch.markClosed(id);
        else watch.mark(id, true);
      }
    });
    sessions.events.on("pruned", (id) => {
      for (const watch of watches.values()) watch.markClosed(id);
    });
    sessions.events.on("activity", (id) => {
      for (const watch of watches.values()) watch.mark(id, false);
    });
    callers.events.on("left", (caller) => watches.delete(caller));
  }

  /** With no `repo`, watches them all. Returns the rows as they are now. */
  watch(caller: Caller, repo: string | null, history: boolean): { rows: Row[]; older: Older } {
    const watch = new Watch(this.uses, caller, repo);
    this.#watches.get(caller)?.end();
    if (!caller.gone.aborted) this.#watches.set(caller, watch);
    return watch.begin(history);
  }

  showsInApp(session: Session): boolean {
    return [...this.#watches.values()].some((watch) => watch.caller.isApp && watch.covers(session));
  }
}
