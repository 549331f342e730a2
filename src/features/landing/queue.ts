import { hasCode, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { hasLanded, isLive } from "../../model/rest.ts";
import type { MergeStrategy } from "../../model/settings.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import { Serial } from "../../platform/serial.ts";
import type { Outcome } from "../../protocol/landing.ts";
import {
  assertHasWorktree,
  assertIdle,
  type Core,
  type Operation,
  type Scope,
  type Setter,
} from "../sessions/index.ts";
import type { Verifier } from "../verify/verifier.ts";
import type { Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import type { Applicant, Batches } from "./batch.ts";
import { Move } from "./journal.ts";
import type { Lander, Undone } from "./land.ts";
import { baseOf, Obstacle, type Obstacles } from "./obstacles.ts";
import { failed, Stop, succeeded } from "./stop.ts";

interface Uses extends Core<"settings" | "sessions" | "logs" | "lifetime" | "operations"> {
  workspaces: Workspaces;
  verifier: Verifier;
  obstacles: Obstacles;
  lander: Lander;
  batches: Batches;
  parents: Parents;
  setLanding: Setter<"landing">;
}

export interface Order {
  /** Their unlanded ancestors come with them. */
  ids: string[];
  strategy?: MergeStrategy;
  /** All land, or none. */
  whole?: boolean;
  /** Builds and verifies, and lands nothing. */
  trial?: boolean;
}

interface Entry {
  id: string;
  order: Order;
  /** Entries of one line form a batch. */
  line: string;
  abort: AbortController;
  /** Null once a batch has called it. It resolves with null if the session has dropped out. */
  call: (() => Promise<Omit<Applicant, "parents"> | null>) | null;
  outcome: Promise<Outcome>;
}

/** One queue for each base branch. All that waits in it when its turn comes lands as one batch. */
export class LandingQueue {
  readonly #bases = new Serial();
  /** In the order of their arrival. */
  readonly #entries = new Map<string, Entry>();
  readonly #recoveries = new Map<string, Promise<Notice | null>>();

  constructor(private readonly uses: Uses) {
    uses.lifetime.onStop(() => Promise.all([...this.#entries.keys()].map((id) => this.cancel(id))));
  }

  /** Lands this session alone, so it refuses one whose parent has not landed. Never rejects. */
  async add(id: string, env: Env, strategy?: MergeStrategy): Promise<Outcome> {
    return (await this.#submit([id], env, { ids: [id], strategy }))[0] as Outcome;
  }

  /** Never rejects. An ancestor's outcome comes before its child's. A session that is in the queue keeps its place. */
  addAll(order: Order, env: Env): Promise<Outcome[]> {
    return this.#submit(this.uses.parents.withAncestors(order.ids), env, order);
  }

  /** Takes a session out of the queue, unless its base is already moving. Resolves once it is out. */
  async cancel(id: string): Promise<void> {
    const entry = this.#entries.get(id);
    entry?.abort.abort(refusal("landingCancelled"));
    this.uses.operations.abort(id);
    await entry?.outcome;
  }

  /** What an undo takes back, oldest first. `data` is that of the merge's undo step, and `batch` adds all that landed with it. */
  undoneWith(id: string, data: unknown, batch?: boolean): [Undone, ...Undone[]] {
    const move = Move.parse(data);
    const [first = { id, move }, ...rest] = batch
      ? this.uses.lander.batchOf(this.uses.sessions.get(id).repo, move)
      : [];
    return [first, ...rest];
  }

  /** The caller holds no operation of these sessions. */
  async undoMerge(parts: [Undone, ...Undone[]], env: Env, check: (part: Undone) => Promise<void>): Promise<void> {
    const [{ id, move }] = parts;
    await Promise.all(parts.map((part) => this.#entries.get(part.id)?.outcome));
    await this.#withBase(id, move.base, () => this.uses.lander.undo(env, parts, check));
  }

  /** Ends a landing that a crash cut short, and says so if the base turns out to have it. Never starts it again. */
  recover(scope: Scope): Promise<Notice | null> {
    const { sessions, lander, setLanding } = this.uses;
    const { id } = scope;
    const recovery = async (): Promise<Notice | null> => {
      try {
        const move = await lander.unfinishedMove(scope);
        if (!move) throw refusal("landingInterrupted");
        return await lander.finish(scope, move);
      } catch (error) {
        this.#showFailure(id, error);
        return null;
      } finally {
        sessions.setNote(id, "landing", null);
        setLanding(id, { landing: null });
        this.#recoveries.delete(id);
      }
    };
    if (this.#entries.has(id)) return Promise.resolve(null);
    return this.#recoveries.getOrInsertComputed(id, () => this.#withBase(id, sessions.get(id).base, recovery));
  }

  /** Runs `job` while nothing else moves that base. */
  #withBase<Result>(id: string, base: string | null, job: () => Promise<Result>): Promise<Result> {
    const { sessions, lifetime } = this.uses;
    return this.#bases.run(`${sessions.get(id).repo}\0${base}`, job).finally(lifetime.hold());
  }

  async #submit(ids: string[], env: Env, order: Order): Promise<Outcome[]> {
    const { sessions, lifetime } = this.uses;
    const recovered = new Map<string, Outcome>();
    for (const id of ids) {
      // Only two landings can share an entry.
      for (
        let entry = this.#entries.get(id);
        entry && (entry.order.trial || order.trial);
        entry = this.#entries.get(id)
      )
        await entry.outcome;
      const landed = sessions.get(id).landing && !this.#entries.has(id) && (await this.recover({ id, env }));
      if (landed) recovered.set(id, succeeded(sessions.row(id), landed));
    }
    const ownLine = order.whole || order.trial ? crypto.randomUUID() : "";
    const outcomes = ids.map(
      (id) => recovered.get(id) ?? this.#entries.get(id)?.outcome ?? this.#enter({ id, env }, order, ownLine),
    );
    // Each line is run once more than may be needed, and a run that finds nobody waiting does nothing.
    const entries = ids.flatMap((id) => this.#entries.get(id) ?? []);
    for (const [line, [{ id }]] of Map.groupBy(entries, ({ line }) => line) as Map<string, [Entry]>) {
      const run = (): Promise<void> => this.#runBatch(line);
      background(order.trial ? run().finally(lifetime.hold()) : this.#withBase(id, sessions.get(id).base, run));
    }
    return Promise.all(outcomes);
  }

  async #runBatch(line: string): Promise<void> {
    const { parents, sessions, batches } = this.uses;
    const waiting = [...this.#entries.values()].filter((entry) => entry.line === line && entry.call);
    const [first] = waiting;
    if (!first) return;
    const called = new Map(await Promise.all(waiting.map(async ({ id, call }) => [id, await call?.()] as const)));
    const { whole, trial, ids } = first.order;
    // A parent of the batch before is in the base, though it may still be giving up its worktree.
    const isUnlanded = (id: string): boolean => {
      const session = sessions.find(id);
      return !session || (!hasLanded(session) && (called.has(id) || session.landing !== "moving"));
    };
    const applicants = parents.withAncestors([...called.keys()]).flatMap((id) => {
      const applicant = called.get(id);
      return applicant ? { ...applicant, parents: parents.of(id).filter(isUnlanded) } : [];
    });
    const needed = [...applicants.flatMap(({ parents }) => parents), ...(whole ? ids.filter(isUnlanded) : [])];
    await batches.run(applicants, { whole, trial, absent: needed.filter((id) => !called.get(id)) });
  }

  #enter(scope: Scope, order: Order, ownLine: string): Outcome | Promise<Outcome> {
    const { settings, sessions, operations, workspaces, verifier, obstacles, setLanding } = this.uses;
    const { id, env } = scope;
    const session = sessions.get(id);
    try {
      assertIdle(session);
      assertHasWorktree(session);
      baseOf(session);
    } catch (error) {
      return failed(sessions.row(id), error);
    }
    const strategy = order.strategy ?? settings.forRepository(session.checkout).mergeStrategy;
    const isImplied = !order.ids.includes(id);
    const abort = new AbortController();
    const result = Promise.withResolvers<Move | null>();
    const applicant = Promise.withResolvers<Omit<Applicant, "parents"> | null>();
    const leave = (): void => {
      verifier.cancel(id);
      applicant.resolve(null);
      result.reject(abort.signal.reason);
    };
    abort.signal.addEventListener("abort", leave);

    const takePart = async (op: Operation): Promise<Move | null> => {
      abort.signal.throwIfAborted();
      abort.signal.removeEventListener("abort", leave);
      const [signal, startedAt] = [AbortSignal.any([abort.signal, op.signal]), Date.now()];
      const { promise, resolve: accept, reject: refuse } = Promise.withResolvers<Move | null>();
      applicant.resolve({ id, op: { ...op, signal }, strategy, isImplied, accept, refuse });
      return promise.catch((error) => {
        if (signal.aborted || hasCode(error, "programTimedOut")) workspaces.clearLocks(id, startedAt);
        throw error;
      });
    };
    const call = (): Promise<Omit<Applicant, "parents"> | null> => {
      entry.call = null;
      // The landing waits for a run of `verify` in the worktree, which holds the ports and may make a second run needless.
      const running = operations.whenIdle(id, env, takePart, { patient: true });
      running.then(result.resolve, result.reject).finally(() => applicant.resolve(null));
      return applicant.promise;
    };

    setLanding(id, { landing: "queued" });
    obstacles.forgetFailure(id);
    // Settings belong to a checkout, so sessions of two checkouts cannot share a run of `verify`.
    const line = [session.checkout, session.base, ownLine].join("\0");
    const entry: Entry = { id, order, line, abort, call, outcome: this.#conclude(scope, result.promise) };
    this.#entries.set(id, entry);
    return entry.outcome;
  }

  async #conclude(scope: Scope, result: Promise<Move | null>): Promise<Outcome> {
    const { sessions, logs, lifetime, lander, setLanding } = this.uses;
    const { id } = scope;
    const release = lifetime.hold();
    let outcome: () => Outcome;
    try {
      const move = await result;
      // Removing a large worktree takes long, and the next batch need not wait for that.
      const done = move ? await lander.finish(scope, move) : notice("batchPasses", { base: baseOf(sessions.get(id)) });
      if (!move) logs.notice(id, done);
      outcome = () => succeeded(sessions.row(id), done);
    } catch (error) {
      this.#showFailure(id, error);
      outcome = () => failed(sessions.row(id), error);
    }
    this.#entries.delete(id);
    setLanding(id, { landing: null });
    release();
    return outcome();
  }

  #showFailure(id: string, error: unknown): void {
    const { sessions, logs, obstacles } = this.uses;
    if (!isLive(sessions.get(id))) return;
    const cause = noticeOf(error);
    if (["landingNothing", "landingCancelled", "batchHeld"].includes(cause.code)) return void logs.notice(id, cause);
    const stop = error instanceof Stop ? error : undefined;
    logs.notice(id, cause, { level: "error", body: stop?.output ?? undefined });
    if (error instanceof Obstacle) obstacles.show(id, error);
    else if (stop?.isConflict) sessions.dispatch(id, { type: "conflict", error: cause });
    else sessions.setProblem(id, "landing", cause);
  }
}
