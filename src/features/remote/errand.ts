import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { isSlashCommand } from "../../agents/contract.ts";
import { notice, noticeOf } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { Reply } from "../../model/request.ts";
import type { Records } from "../../platform/database/records.ts";
import { Emitter } from "../../platform/emitter.ts";
import { logFault } from "../../platform/faults.ts";
import { Files, News, type Orders, Replies, type State } from "../../protocol/guests.ts";
import type { Rules } from "../permissions/rules.ts";
import type { Core, Operation } from "../sessions/index.ts";
import { BadData, checked } from "./incoming.ts";
import type { Line } from "./links.ts";
import { inOwnTerms, LogCopy } from "./log-copy.ts";
import { bringHome, type MirrorUses } from "./mirror.ts";
import type { Outgoing } from "./outgoing.ts";
import { type ProgressUses, showState, takeEnd } from "./progress.ts";
import { SeatLost, type Stay } from "./stay.ts";

export const ErrandRecord = z.object({
  /** The number of its first turn, and that turn's message. */
  number: z.number(),
  seq: z.number(),
  /** The length of the log when it began. */
  logged: z.number(),
  /** While `sending`, the other side cannot have it. Once `offered` it may, and once `started` it does. */
  phase: z.enum(["sending", "offered", "started"]),
  /** How many of the session's briefings went with the message. */
  briefings: z.number(),
  /** The files that both sides last had, and the first turn whose checkpoint is not home. */
  files: Files,
  next: z.number(),
  /** The turn in which the user stopped it. The session has moved on, and only the log and the files still come. */
  stoppedIn: z.nullable(z.number()),
  replies: Replies,
});
export type ErrandRecord = z.infer<typeof ErrandRecord>;

export interface ErrandUses extends MirrorUses, ProgressUses, Core<"operations" | "lifetime"> {
  errands: Records<ErrandRecord>;
  outgoing: Outgoing;
  rules: Rules;
}

const STORE_AGAIN_MS = 15_000;

/**
 * One message's work on a seat: its turn, and the runs of `verify` and the repairs that follow. Here the session counts
 * as working for all of that time, so nothing else changes its files. Each step can be taken again on a new line.
 */
export class Errand {
  /** `moved`: there is a job for the session's queue, or the link has changed, or the errand is over. */
  readonly #events = new Emitter<{ moved: [] }>();
  readonly #abort = new AbortController();
  readonly #log: LogCopy;
  #line: Line | undefined;
  #state: State | undefined;
  #sentOrders: Orders | undefined;
  #job: ((op: Operation) => Promise<void>) | undefined;
  #isStuck = false;

  constructor(
    private readonly uses: ErrandUses,
    private readonly id: string,
    private readonly stay: Stay,
    private record: ErrandRecord,
    /** Called once, just before the session is told how the errand has ended. */
    private readonly onOver: () => void,
  ) {
    this.#log = new LogCopy(uses.logs, stay, record.logged);
  }

  get isStopped(): boolean {
    return this.record.stoppedIn !== null;
  }

  get mayHaveBegun(): boolean {
    return this.record.phase !== "sending";
  }

  get isOver(): boolean {
    return this.#abort.signal.aborted;
  }

  /** Resolves when the errand is over. It rejects if the work cannot start or cannot come home. */
  async run(): Promise<void> {
    const { signal } = this.#abort;
    while (!this.isOver) {
      try {
        await this.stay.reach((line) => this.#follow(line), {
          signal,
          onLink: (trouble) => this.#showTrouble(trouble),
        });
      } catch (error) {
        if (this.isOver || this.uses.lifetime.stopping) return;
        if (error instanceof SeatLost || error instanceof BadData || this.record.phase !== "started") throw error;
        // The fault is on this machine, as with a full disk, and the seat keeps the work meanwhile.
        logFault(error);
        this.#showTrouble({ ...notice("notBroughtHome", { place: this.stay.place }), cause: noticeOf(error) });
        await sleep(STORE_AGAIN_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  /** Forgets the errand, whatever is left of it there. */
  end(): void {
    if (this.isOver) return;
    this.#abort.abort();
    this.uses.logs.tryFlush();
    this.uses.errands.delete(this.id);
    this.onOver();
    if (this.uses.sessions.find(this.id)) this.uses.sessions.setNote(this.id, "place", null);
    this.#events.emit("moved");
  }

  stop(): void {
    if (this.isStopped) return;
    if (!this.mayHaveBegun) return void this.end();
    this.#update({ stoppedIn: this.uses.sessions.get(this.id).turns });
    this.sendOrders();
  }

  /** It is stored, so an answer that is given while the link is down arrives with the next link. */
  reply(requestId: string, reply: Reply): void {
    this.#update({ replies: { ...this.record.replies, [requestId]: reply } });
    this.sendOrders();
  }

  /** Does nothing if they are as last sent. Those that a broken line loses go with the next `guest.follow`. */
  sendOrders(): void {
    const orders = this.#line && this.#orders();
    if (!orders || Bun.deepEquals(orders, this.#sentOrders)) return;
    this.#sentOrders = orders;
    this.#line?.call("guest.order", { key: this.stay.key, errand: this.record.number, orders }).catch(() => {});
  }

  async steer(seq: number): Promise<boolean> {
    if (!this.#line || this.isStopped) return false;
    const steer = {
      key: this.stay.key,
      errand: this.record.number,
      message: this.uses.outgoing.messageOf(this.id, seq),
    };
    const hasJoined = (await this.#line.call("guest.steer", steer).catch(() => false)) === true;
    if (hasJoined) this.#taken(seq);
    return hasJoined;
  }

  /**
   * For one who holds the session's queue: lends it to the errand until that is over. Unless `isPatient`, it gives up
   * when there is no link.
   */
  async comeHome(op: Operation, isPatient: boolean): Promise<void> {
    let wake = (): void => {};
    const onMove = (): void => wake();
    const stopListening = this.#events.on("moved", onMove);
    op.signal.addEventListener("abort", onMove);
    while (!this.isOver && !op.signal.aborted && (isPatient || !this.#isStuck)) {
      if (this.#job) await this.#runJob(op);
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    stopListening();
  }

  #orders(): Orders {
    const { repo, mode, nextMode, chosenModel, until, outbox } = this.uses.sessions.get(this.id);
    return {
      mode: nextMode ?? mode,
      model: chosenModel,
      // A message of the user's ends a run, here as anywhere.
      repairs: until !== "turn" && outbox.length === 0,
      stop: this.isStopped,
      replies: this.record.replies,
      rules: this.uses.rules.list(repo),
      env: this.stay.sentEnv,
    };
  }

  async #start(line: Line): Promise<void> {
    const { outgoing } = this.uses;
    const trip = { id: this.id, env: this.stay.env, signal: this.#abort.signal, stay: this.stay, line };
    const { setting, isNew } = await outgoing.send(trip, this.record.files);
    const task = await outgoing.taskOf(trip, this.record.number, this.record.seq, isNew);
    trip.signal.throwIfAborted();
    this.#update({ phase: "offered", briefings: task.briefings.length });
    await line.call("guest.start", { setting, task, orders: this.#orders() });
    this.#update({ phase: "started" });
  }

  async #follow(line: Line): Promise<void> {
    const { place } = this.stay;
    if (this.record.phase !== "started" && !this.isStopped) await this.#start(line);
    while (!this.isOver) {
      const end = await this.#readTurn(line);
      if (end) await this.#inQueue((op) => this.#takeEnd(op, line, end));
      else if (this.record.phase !== "started") this.end();
      else throw new SeatLost(notice("guestGone", { place, id: this.id }));
    }
  }

  /** Shows the news up to the next checkpoint. Null if the seat has no such errand. */
  async #readTurn(line: Line): Promise<News["end"] | null> {
    const { key, place } = this.stay;
    const read = Promise.withResolvers<News["end"] | null>();
    const stopListening = line.listen(
      key,
      (data) => {
        try {
          const news = checked(place, News, data);
          this.#show(news);
          if (news.end || news.gone) read.resolve(news.end ?? null);
        } catch (error) {
          stopListening();
          read.reject(error);
        }
      },
      read.reject,
    );
    const abort = (): void => read.reject(this.#abort.signal.reason);
    this.#abort.signal.addEventListener("abort", abort);
    try {
      this.#line = line;
      this.#sentOrders = this.#orders();
      const follow = { key, errand: this.record.number, from: this.record.next, orders: this.#sentOrders };
      line.call("guest.follow", follow).then((isKnown) => isKnown || read.resolve(null), read.reject);
      return await read.promise;
    } finally {
      stopListening();
      this.#abort.signal.removeEventListener("abort", abort);
    }
  }

  #show({ entries, taken = [], activity, state }: News): void {
    const { sessions, pipeline } = this.uses;
    if (this.isOver) return;
    for (const seq of taken) this.#taken(seq);
    // The log has said so already.
    const isEcho = ({ entry }: News["entries"][number]): boolean =>
      this.isStopped && entry.kind === "notice" && entry.notice.code === "turnInterrupted";
    for (const entry of entries.filter((one) => !isEcho(one)).map((one) => this.#log.add(one))) {
      const repaired = entry?.kind === "notice" && entry.notice.code === "sentBack" && entry.notice.cause;
      if (repaired) pipeline.adoptRepair(this.id, repaired);
    }
    if (activity) sessions.setActivity(this.id, activity);
    if (!state) return;
    const { place } = this.stay;
    const { next, number } = this.record;
    const turns = Math.min(Math.max(state.turns, next - 1, number), next);
    const requests = state.requests.filter(({ id }) => !Object.hasOwn(this.record.replies, id));
    const waits = state.phase === "queued" ? notice("placeFull", { place }) : null;
    const note = state.note ? inOwnTerms(state.note, this.stay) : waits;
    showState(
      this.uses,
      this.id,
      { ...state, turns, requests, note },
      { earlier: this.#state, isStopped: this.isStopped },
    );
    this.#state = state;
  }

  #taken(seq: number): void {
    const { sessions, logs } = this.uses;
    const { turn, undelivered } = sessions.get(this.id);
    if (seq !== this.record.seq) return void sessions.dispatch(this.id, { type: "steered", seq });
    if (turn?.message?.seq !== seq && undelivered?.seq !== seq) return void logs.markMessage(this.id, seq, "sent");
    if (!isSlashCommand(logs.body(this.id, seq)))
      sessions.dispatch(this.id, { type: "briefed", count: this.record.briefings });
    sessions.dispatch(this.id, { type: "delivered", seq });
  }

  async #takeEnd(op: Operation, line: Line, end: NonNullable<News["end"]>): Promise<void> {
    const { sessions } = this.uses;
    const { place } = this.stay;
    const { next, number, files } = this.record;
    const repairs = this.uses.settings.forRepository(this.uses.sessions.get(this.id).checkout).maxRepairs;
    // Each repair may be tried again as often as there are repairs, and a plan's approval takes a turn.
    const isNext = end.turn >= (end.outcome ? number - 1 : next) && end.turn <= next + (repairs + 2) ** 2;
    if (!isNext) throw new BadData(place, `turn ${end.turn} where ${next} was due`);
    await bringHome(this.uses, op, { stay: this.stay, line }, end, files);
    this.#update({ files: end.files ?? files });
    // A repair that began unseen before a stop keeps its own number, unless the user's next turn has taken that.
    const { stoppedIn } = this.record;
    if (stoppedIn !== null && end.turn > stoppedIn && sessions.get(this.id).turns === stoppedIn) {
      sessions.dispatch(this.id, { type: "adopt", progress: { turns: end.turn } });
      this.#update({ stoppedIn: end.turn });
    }
    const turn = Math.min(Math.max(end.turn, next - 1, number), this.record.stoppedIn ?? Number.POSITIVE_INFINITY);
    await takeEnd(this.uses, op, { ...end, turn }, { stay: this.stay, errand: this });
    if (!this.isOver) this.#update({ next: end.turn + 1 });
  }

  /** The job runs in an operation of its own, or in that of `comeHome`, whichever is first. */
  #inQueue(job: (op: Operation) => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#job = (op) => (this.isOver ? Promise.resolve() : job(op)).then(resolve, reject);
      this.#events.emit("moved");
      this.uses.operations.run(this.id, this.stay.env, (op) => this.#runJob(op)).catch(reject);
    });
  }

  async #runJob(op: Operation): Promise<void> {
    const job = this.#job;
    this.#job = undefined;
    await job?.(op);
  }

  #showTrouble(trouble: Notice | null): void {
    if (this.isOver) return;
    this.#isStuck = trouble !== null;
    if (trouble) this.#line = undefined;
    this.uses.sessions.setNote(this.id, "place", trouble);
    this.#events.emit("moved");
  }

  #update(change: Partial<ErrandRecord>): void {
    this.record = { ...this.record, ...change };
    if (!this.isOver) this.uses.errands.put(this.id, "", this.record);
  }
}
