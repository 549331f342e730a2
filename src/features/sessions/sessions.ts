import type { Database } from "bun:sqlite";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { noticeOf, refusal } from "../../i18n/errors.ts";
import type { SessionEvent } from "../../model/events.ts";
import type { Notice } from "../../model/notice.ts";
import { reduce, unsentMessages } from "../../model/reducer.ts";
import { isClosed, isLive } from "../../model/rest.ts";
import { type Row, rowOf } from "../../model/row.ts";
import { type Listing, type Parts, type Session, type Source, withNotice } from "../../model/session.ts";
import { syncToDisk } from "../../platform/database/database.ts";
import {
  deleteSession,
  loadClosed,
  loadClosedBefore,
  loadNamed,
  loadOpen,
  loadSession,
  saveSession,
  storedBranches,
  storedRepositories,
} from "../../platform/database/sessions.ts";
import { Emitter } from "../../platform/emitter.ts";
import { logFault } from "../../platform/faults.ts";
import type { Paths } from "../../platform/paths.ts";
import type { Logs } from "./logs.ts";

const RETRY_MS = 1000;

export const isListed = (session: Session, repo: string | null): boolean =>
  session.removedAt === null && (repo === null || session.repo === repo);

const oldestFirst = (sessions: Session[]): Session[] => sessions.sort((a, b) => a.createdAt - b.createdAt);

const withDatabaseNote = (session: Session, note: Notice | null): Session => ({
  ...session,
  notes: withNotice(session.notes, "database", note),
});

/** Sets fields of one part of a session. */
export type Setter<Part extends keyof Parts> = (id: string, change: Partial<Parts[Part]>) => Session;

/** Every session's state, written through to the database. Closed ones run to thousands, so they are read on demand. */
export class Sessions {
  readonly events = new Emitter<{
    /** `previous` is null for a new session. */
    changed: [session: Session, previous: Session | null];
    /** The row changed, but nothing that is stored. */
    activity: [id: string];
    pruned: [id: string];
  }>();
  /** The sessions that were open at the start, and those that have changed since. */
  readonly #byId: Map<string, Session>;
  readonly #claimed = new Set<keyof Parts>();
  /** The sessions that the database refused, as on a full disk. */
  readonly #unsaved = new Set<string>();
  #retry: Timer | undefined;
  #isRefused = false;
  #syncing = Promise.resolve();
  #isSyncDue = false;

  constructor(private readonly uses: { database: Database; paths: Paths; logs: Logs }) {
    this.#byId = new Map(loadOpen(uses.database).map((session) => [session.id, session]));
  }

  find(id: string): Session | undefined {
    return this.#byId.get(id) ?? loadSession(this.uses.database, id);
  }

  get(id: string): Session {
    const session = this.find(id);
    if (!session) throw refusal("noSuchSession", { reference: id });
    return session;
  }

  row(id: string): Row {
    return rowOf(this.get(id));
  }

  /** The sessions that may need something done, removed ones too. Like all lists here, it has the oldest first. */
  open(): Session[] {
    return oldestFirst([...this.#byId.values()].filter((session) => !isClosed(session)));
  }

  /** The open sessions that are not removed. */
  all(): Session[] {
    return this.open().filter((session) => session.removedAt === null);
  }

  /** Those of `all` that pass. It is cheap enough to call at every change, if few do. */
  where(passes: (session: Session) => unknown): Session[] {
    const isWanted = (session: Session): boolean =>
      !!passes(session) && session.removedAt === null && !isClosed(session);
    return oldestFirst([...this.#byId.values()].filter(isWanted));
  }

  inRepository(repo: string): Session[] {
    return this.where((session) => session.repo === repo);
  }

  hasLiveIn(repo: string): boolean {
    return this.#byId.values().some((session) => session.repo === repo && isLive(session));
  }

  /** All but the removed ones, with at most `limit` of the latest closed ones. With no `repo`, of every repository. */
  listed(repo: string | null, limit?: number): Session[] {
    return this.#withOpen(loadClosed(this.uses.database, repo, limit)).filter((session) => isListed(session, repo));
  }

  /** Removed ones too. */
  closedBefore(time: number): Session[] {
    return loadClosedBefore(this.uses.database, time);
  }

  /** The repositories that have a session, if only a removed one. */
  repositories(): string[] {
    return storedRepositories(this.uses.database);
  }

  /** Those of closed and removed sessions too. */
  branchesIn(repo: string): string[] {
    return storedBranches(this.uses.database, repo);
  }

  /** What is in memory wins over what was read, since it may be newer. */
  #withOpen(stored: Session[]): Session[] {
    const ids = [...this.open().map(({ id }) => id), ...this.#unsaved];
    const byId = new Map(stored.map((session) => [session.id, session]));
    for (const id of ids) byId.set(id, this.get(id));
    return oldestFirst([...byId.values()]);
  }

  /** By id, or by a unique prefix of an id or a branch. A whole name wins over a prefix, and a live session over others. */
  resolve(reference: string, isNear: (session: Session) => boolean, isSeen = (_: Session): boolean => true): Session {
    const exact = this.find(reference);
    if (exact) return exact;
    const namesOf = ({ id, branch }: Session): string[] => [id, branch, branch.slice(branch.indexOf("/") + 1)];
    let matches = this.#withOpen(loadNamed(this.uses.database, reference)).filter(
      (session) => isSeen(session) && namesOf(session).some((name) => name.startsWith(reference)),
    );
    const isWhole = (session: Session): boolean => namesOf(session).includes(reference);
    for (const prefer of [isWhole, isNear, isLive]) if (matches.some(prefer)) matches = matches.filter(prefer);
    const [only, second] = matches;
    if (!only) throw refusal("noSuchSession", { reference });
    if (!second) return only;
    const candidates = matches.slice(0, 10).map(({ id, branch }) => `${id} (${branch})`);
    throw refusal("ambiguousSession", { reference, candidates });
  }

  /** Gives a feature the one way to set its part. */
  claim<Part extends keyof Parts>(part: Part): Setter<Part> {
    if (this.#claimed.has(part)) throw new Error(`The part "${part}" of a session has an owner already`);
    this.#claimed.add(part);
    return (id, change) => this.#set(id, change);
  }

  update(id: string, change: Partial<Listing>): Session {
    return this.#set(id, change);
  }

  setProblem(id: string, source: Source, problem: Notice | null): Session {
    return this.#set(id, { problems: withNotice(this.get(id).problems, source, problem) });
  }

  setNote(id: string, source: Source, note: Notice | null): Session {
    return this.#set(id, { notes: withNotice(this.get(id).notes, source, note) });
  }

  /** The activity changes many times a second, so it is stored only with the next other change. */
  setActivity(id: string, activity: string): void {
    const session = this.get(id);
    if (session.activity !== activity) this.#show({ ...session, activity });
  }

  dispatch(id: string, event: SessionEvent, now = Date.now()): Session {
    const previous = this.get(id);
    const session = reduce(previous, event, now);
    if (session === previous) return session;
    this.#markMessages(previous, session, event);
    return this.#replace(previous, session);
  }

  /**
   * For what must be stored before it is acknowledged. `write` may store more in the same transaction, and returns
   * the event. If the database refuses, this throws and nothing has changed.
   */
  commit(before: Session, write: () => SessionEvent): Session {
    const previous = this.find(before.id) ?? null;
    const session = this.uses.logs.atomically(before.id, () => {
      const event = write();
      const next = withDatabaseNote(reduce(before, event, Date.now()), null);
      this.#markMessages(before, next, event);
      saveSession(this.uses.database, next);
      return next;
    });
    this.#syncSoon();
    this.#byId.set(session.id, session);
    this.events.emit("changed", session, previous);
    return this.get(session.id);
  }

  /** Without this, a power cut could take the prompts of the last half minute. One sync serves all that wait for it. */
  #syncSoon(): void {
    if (this.#isSyncDue) return;
    this.#isSyncDue = true;
    const sync = (): Promise<void> => {
      this.#isSyncDue = false;
      return syncToDisk(this.uses.database);
    };
    // Closing the database removes its log, and has synced it. Any other failure shows at the next write.
    this.#syncing = this.#syncing.then(sync).catch(() => {});
  }

  /** Stores sessions and logs in one transaction, so that a stored status never runs ahead of its log. */
  flush(): void {
    const { database, logs } = this.uses;
    const unsaved = [...this.#unsaved].map((id) => withDatabaseNote(this.get(id), null));
    try {
      logs.flush(() => {
        for (const session of unsaved) saveSession(database, session);
      });
      this.#unsaved.clear();
      if (this.#isRefused) for (const session of unsaved) this.#show(session);
      this.#isRefused = false;
    } catch (error) {
      if (!this.#isRefused) logFault(error);
      this.#isRefused = true;
      for (const session of unsaved) this.#show(withDatabaseNote(session, noticeOf(error)));
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.flush(), RETRY_MS);
    }
  }

  /** Deletes a session for good, with its log, its records and its images. */
  prune(id: string): void {
    const { database, logs, paths } = this.uses;
    logs.forget(id);
    rmSync(join(paths.attachments, id), { recursive: true, force: true });
    deleteSession(database, id);
    this.#byId.delete(id);
    this.#unsaved.delete(id);
    this.events.emit("pruned", id);
  }

  #set(id: string, change: Partial<Session>): Session {
    const previous = this.get(id);
    const session = { ...previous, ...change };
    return Bun.deepEquals(previous, session) ? previous : this.#replace(previous, session);
  }

  /** If the database refuses the change, it holds in memory and is written later. */
  #replace(previous: Session, session: Session): Session {
    this.#byId.set(session.id, session);
    this.#unsaved.add(session.id);
    this.flush();
    this.events.emit("changed", this.get(session.id), previous);
    return this.get(session.id);
  }

  #show(session: Session): void {
    this.#byId.set(session.id, session);
    this.events.emit("activity", session.id);
  }

  #markMessages(previous: Session, session: Session, event: SessionEvent): void {
    const waiting = new Set(unsentMessages(session).map(({ seq }) => seq));
    const wasTaken = ["delivered", "steered", "finished", "result"].includes(event.type);
    for (const { seq } of unsentMessages(previous)) {
      if (!waiting.has(seq)) this.uses.logs.markMessage(session.id, seq, wasTaken ? "sent" : "cancelled");
    }
  }
}
