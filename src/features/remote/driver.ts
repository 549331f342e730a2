import { hasCode, notice, noticeOf } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { Reply } from "../../model/request.ts";
import { isIdle, isLive, isWorking } from "../../model/rest.ts";
import type { Session, StoredMessage } from "../../model/session.ts";
import type { Mode } from "../../model/settings.ts";
import { runningTools } from "../../platform/database/entries.ts";
import { background } from "../../platform/faults.ts";
import { resolveCommit } from "../../platform/git/refs.ts";
import { Checked } from "../../protocol/guests.ts";
import type { Core, Operation } from "../sessions/index.ts";
import { failureOf, reportFailure } from "../turns/failures.ts";
import type { Scheduler } from "../turns/index.ts";
import type { Driver } from "../turns/runner.ts";
import type { Check, Result } from "../verify/verifier.ts";
import { Errand, type ErrandRecord, type ErrandUses } from "./errand.ts";
import { BadData, checked } from "./incoming.ts";
import type { Line } from "./links.ts";
import { inOwnTerms } from "./log-copy.ts";
import { clearPending } from "./progress.ts";
import { SeatLost, Stay, type StayUses, unlessAborted } from "./stay.ts";

export interface DriverUses extends ErrandUses, StayUses, Core<"database"> {
  scheduler: Scheduler;
  /** Gives a seat back, for as long as that takes. */
  leave(stay: Stay): void;
}

/** A landing holds up those behind it, so its check does not wait long for a link. */
const LANDING_TRIES = 6;
const FILES_WERE_LOST =
  "The machine that you worked on was lost, and your last turn with it. The files are as they were before that turn.";

const isOutOfReach = (error: unknown): boolean =>
  error instanceof SeatLost || hasCode(error, "hostUnreachable") || hasCode(error, "hostSilent");

/** Drives one session that runs elsewhere: it holds the seat, and gives each message to an errand. */
export class RemoteDriver implements Driver {
  readonly hasProcess = false;
  #errand: Errand | undefined;
  #start = new AbortController();
  #hasAnswer = false;
  #checks = 0;
  #review: Timer | undefined;

  constructor(
    private readonly uses: DriverUses,
    private readonly id: string,
    private stay?: Stay,
  ) {}

  get #session(): Session {
    return this.uses.sessions.get(this.id);
  }

  /** True too once the place has refused, so that the turn begins and fails with the cause. */
  hasSeat(): boolean {
    return this.#stay().seat !== null || this.#hasAnswer;
  }

  async startTurn({ seq }: StoredMessage): Promise<void> {
    const { logs, errands, operations, outgoing } = this.uses;
    this.#start = new AbortController();
    const { signal } = this.#start;
    const number = this.#session.turns;
    const start = async (held: Operation): Promise<void> => {
      const op = { ...held, signal: AbortSignal.any([held.signal, signal]) };
      await this.#errand?.comeHome(op, true);
      await unlessAborted(this.#stay().acquire(), op.signal);
      const files = await outgoing.prepare(op);
      op.signal.throwIfAborted();
      const fresh = { phase: "sending", briefings: 0, next: number, stoppedIn: null, replies: {} } as const;
      const record = { ...fresh, number, seq, files, logged: logs.total(this.id) };
      errands.put(this.id, "", record);
      this.#carry(record);
    };
    await operations.run(this.id, this.#stay().env, start).catch((error) => signal.aborted || this.#fail(error));
  }

  /** Takes up what the last daemon left. */
  recover(): void {
    this.reviewSeat();
    if (!this.uses.sessions.find(this.id)) return;
    const record = this.stay && this.uses.errands.get(this.id);
    const { turn } = this.#session;
    this.uses.sessions.setNote(this.id, "place", null);
    if (record) this.#carry(record);
    if (!turn) this.#errand?.stop();
    if (!turn || (record && record.stoppedIn === null)) return;
    if (turn.message) background(this.startTurn(turn.message));
    else reportFailure(this.uses, this.id, failureOf("connection", notice("daemonEnded")));
  }

  /** The status changes at once. Whatever is queued next waits for the turn's checkpoint, unless the link is down. */
  interrupt({ keepsPrompt = false } = {}): void {
    const { sessions, logs, operations } = this.uses;
    const wasWorking = isWorking(this.#session);
    if (wasWorking) logs.notice(this.id, notice("turnInterrupted"));
    this.#start.abort();
    const errand = this.#errand;
    errand?.stop();
    if (errand && !errand.isOver && this.stay)
      background(operations.run(this.id, this.stay.env, (op) => errand.comeHome(op, false)));
    sessions.dispatch(this.id, { type: "interrupt", keepsPrompt });
    if (wasWorking) clearPending(this.uses, this.id);
  }

  interruptForOtherWork(): void {
    if (isWorking(this.#session) || this.#session.requests.length > 0) this.interrupt({ keepsPrompt: true });
  }

  /** The agent's process is the seat's own business. */
  async closeProcess(): Promise<void> {}

  async steer({ seq }: StoredMessage): Promise<boolean> {
    return (await this.#errand?.steer(seq)) ?? false;
  }

  async setMode(mode: Mode): Promise<void> {
    const isInForce = !isWorking(this.#session) || mode === this.#session.mode;
    this.uses.setTurn(this.id, isInForce ? { mode, nextMode: null } : { nextMode: mode });
  }

  async setModel(chosenModel: string | null): Promise<void> {
    this.uses.setTurn(this.id, { chosenModel });
  }

  reply(requestId: string, reply: Reply): void {
    this.#errand?.reply(requestId, reply);
  }

  sendOrders(): void {
    this.#errand?.sendOrders();
  }

  /** Runs `verify` there, on the session's files or on the result of a landing. */
  async check(op: Operation, result?: Result): Promise<Check & { counts: boolean }> {
    const { sessions, outgoing } = this.uses;
    const { id, signal } = op;
    this.#checks++;
    try {
      await this.#errand?.comeHome(op, !result);
      const files = await outgoing.prepare(op);
      const commit = result && (await resolveCommit(result.place, "HEAD"));
      const stay = this.#stay();
      const { key, place } = stay;
      const ask = async (line: Line): Promise<unknown> => {
        const trip = { ...op, stay, line };
        const { setting } = await outgoing.send(trip, files);
        if (commit) await outgoing.sendCommits(trip, result.place, [commit]);
        const asking = line.call("guest.check", {
          setting,
          result: commit ? { commit, base: result.base } : undefined,
        });
        return unlessAborted(asking, signal).finally(
          () => signal.aborted && line.call("guest.cancelCheck", { key }).catch(() => {}),
        );
      };
      const onLink = (trouble: Notice | null): unknown => sessions.setNote(id, "place", trouble);
      const check = checked(place, Checked, await stay.reach(ask, { signal, onLink, tries: result && LANDING_TRIES }));
      return { ...check, notice: inOwnTerms(check.notice, stay) };
    } catch (error) {
      if (!signal.aborted) this.#dropIfUseless(error);
      throw error;
    } finally {
      this.#checks--;
      sessions.setNote(id, "place", null);
      this.reviewSeat();
    }
  }

  /** Gives the seat back if it is not needed. One step hands over to the next within a tick, so this waits that long. */
  reviewSeat(): void {
    if (!this.stay) return;
    this.#review ??= setTimeout(() => {
      this.#review = undefined;
      const session = this.uses.sessions.find(this.id);
      if (!session || !isLive(session)) return this.#drop(true);
      if (this.#errand || this.#checks > 0 || !isIdle(session) || (this.stay?.seat && this.stay.keepsSeat)) return;
      if (session.verify !== "running") this.#drop(true);
    });
  }

  #stay(): Stay {
    const stay = this.stay ?? Stay.begin(this.uses, this.#session);
    this.stay = stay;
    // One that the last daemon began may still be without its seat.
    if (stay.seat || stay.wasAsked) return stay;
    const answered = (): void => {
      if (this.stay !== stay) return;
      this.#hasAnswer = true;
      this.uses.scheduler.advance();
    };
    stay.acquire().then(answered, answered);
    return stay;
  }

  #carry(record: ErrandRecord): void {
    const errand = new Errand(this.uses, this.id, this.#stay(), record, () => {
      this.#errand = undefined;
      this.reviewSeat();
    });
    this.#errand = errand;
    background(errand.run().catch((error) => this.#fail(error, errand)));
  }

  #fail(error: unknown, errand?: Errand): void {
    const { database, sessions, logs, turnEnds, checkpoints, lifetime } = this.uses;
    const { id } = this;
    if (lifetime.stopping) return;
    errand?.end();
    const isLost = error instanceof SeatLost || error instanceof BadData;
    this.#dropIfUseless(error);
    clearPending(this.uses, id);
    if (errand?.mayHaveBegun && isLost) {
      for (const tool of runningTools(database, id)) logs.put(id, { ...tool, state: "cancelled" });
      // The conversation that is home ends with the last checkpoint, so the agent is told what was said since.
      const handoffAfter = turnEnds.get(id, String(checkpoints.list(id).at(-1)?.turn))?.lastSeq ?? 0;
      const briefings = [...new Set([...this.#session.briefings, FILES_WERE_LOST])];
      sessions.dispatch(id, { type: "adopt", progress: { handoffAfter, briefings } });
    }
    if (errand?.isStopped) logs.notice(id, noticeOf(error), { level: "warning" });
    else reportFailure(this.uses, id, failureOf(isOutOfReach(error) ? "connection" : "failed", noticeOf(error)));
  }

  #dropIfUseless(error: unknown): void {
    if (error instanceof SeatLost || error instanceof BadData || !this.stay?.seat) this.#drop(error instanceof BadData);
  }

  #drop(isThere: boolean): void {
    const { sessions, scripts } = this.uses;
    const { stay } = this;
    if (!stay) return;
    this.#errand?.end();
    this.stay = undefined;
    this.#hasAnswer = false;
    const exists = !!sessions.find(this.id);
    stay.end(isThere && (stay.keepsSeat || (exists && !!scripts.command(this.id, "teardown"))));
    if (exists) sessions.setNote(this.id, "place", null);
    this.uses.leave(stay);
  }
}
