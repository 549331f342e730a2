import type { SessionNotifications } from "../../protocol/sessions.ts";
import { type Row, rowOf } from "../../session/row.ts";
import type { Session } from "../../session/session.ts";
import type { Caller } from "../caller.ts";
import type { Daemon } from "../daemon.ts";

/** What an agent is saying changes many times a second, and nobody reads fifty rows that fast. */
const ACTIVITY_MS = 500;

type Change = SessionNotifications["rows"]["changed"][number];

function changeBetween(before: Row, after: Row): Change | null {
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

  constructor(
    private readonly daemon: Daemon,
    readonly caller: Caller,
    private readonly repo: string | null,
  ) {}

  covers(session: Session): boolean {
    return session.removedAt === null && (this.repo === null || session.repo === this.repo);
  }

  begin(): Row[] {
    const sessions = this.daemon.sessions.all().filter((session) => this.covers(session));
    for (const session of sessions) this.#sent.set(session.id, session);
    return sessions.map(rowOf);
  }

  mark(id: string, urgent: boolean): void {
    this.#changed.add(id);
    if (!urgent) this.#slow ??= setTimeout(this.#sendWhenReading, ACTIVITY_MS);
    else if (!this.#soon) {
      this.#soon = true;
      setImmediate(this.#sendWhenReading);
    }
  }

  end(): void {
    this.#changed.clear();
  }

  readonly #sendWhenReading = (): void => this.caller.whenReading(this.#send);

  readonly #send = (): void => {
    clearTimeout(this.#slow);
    this.#slow = undefined;
    this.#soon = false;
    const changed: Change[] = [];
    const gone: string[] = [];
    for (const id of this.#changed) {
      const [session, sent] = [this.daemon.sessions.find(id), this.#sent.get(id)];
      if (session && this.covers(session)) {
        const change = sent ? changeBetween(rowOf(sent), rowOf(session)) : rowOf(session);
        if (change) changed.push(change);
        this.#sent.set(id, session);
      } else if (this.#sent.delete(id)) gone.push(id);
    }
    this.#changed.clear();
    if (changed.length + gone.length > 0) this.caller.notify("rows", { changed, gone });
  };
}

export class RowWatchers {
  readonly #watches = new Map<Caller, Watch>();

  constructor(private readonly daemon: Daemon) {
    const mark = (id: string, urgent: boolean): void => {
      for (const watch of this.#watches.values()) watch.mark(id, urgent);
    };
    daemon.signals.on("changed", ({ id }) => mark(id, true));
    daemon.signals.on("pruned", (id) => mark(id, true));
    daemon.signals.on("activity", (id) => mark(id, false));
    daemon.signals.on("callers", () => {
      for (const caller of this.#watches.keys()) if (caller.gone.aborted) this.#watches.delete(caller);
    });
  }

  /** With no `repo`, watches them all. Returns the rows as they are now. */
  watch(caller: Caller, repo: string | null): Row[] {
    const watch = new Watch(this.daemon, caller, repo);
    this.#watches.get(caller)?.end();
    if (!caller.gone.aborted) this.#watches.set(caller, watch);
    return watch.begin();
  }

  showsInApp(session: Session): boolean {
    return [...this.#watches.values()].some((watch) => watch.caller.isApp && watch.covers(session));
  }
}
