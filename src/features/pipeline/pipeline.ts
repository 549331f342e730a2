import { hasCode, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { hasLanded, isBusy, isIdle, isLive, isWorking, whyNotAtRest } from "../../model/rest.ts";
import { problemOf, type Session } from "../../model/session.ts";
import type { Until } from "../../model/settings.ts";
import { Records } from "../../platform/database/records.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { Stacks } from "../landing/stacks.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import { type Review, whyBlocked } from "../review/reviewer.ts";
import { assertAtRest, assertHasWorktree, assertLive, type Core, type Scope, type Setter } from "../sessions/index.ts";
import { assertReachable, leavesSession, reviewerOf } from "../turns/until.ts";
import type { Digests } from "./digest.ts";
import { retry, sendBack } from "./repairs.ts";
import { FRESH, type Outcome, type Pass, Progress } from "./step.ts";
import { asksUser, Steps, type StepUses } from "./steps.ts";

export interface PipelineUses
  extends StepUses,
    Core<"database" | "settings" | "environments" | "operations" | "lifetime"> {
  pullRequests: PullRequests;
  digests: Digests;
  stacks: Stacks;
}

/** The machine that owns a guest takes it through the rest. */
const STEPS_OF_GUESTS = ["turn", "verify"];

/** Whether anything follows the session's turns that `wait` waits for. */
const goesOn = ({ until, reviewer }: Session): boolean => until !== "turn" || (reviewer ?? "none") !== "none";

/**
 * Takes a session through steps.ts until it has gone as far as its `until` says. A run lasts while `stage` is set. It
 * keeps no place in the list: whenever the session is at rest the steps start over, and pass by what is stored.
 */
export class Pipeline {
  readonly #steps: Steps;
  readonly #progress: Records<Progress>;
  readonly #set: Setter<"pipeline">;
  /** By session, the pass that is under way. `again` says that something has changed which it may not have seen. */
  readonly #passes = new Map<string, { abort: AbortController; again: boolean }>();
  readonly #timers = new Map<string, Timer>();
  /** By session, the files as its run last saw them. */
  readonly #trees = new Map<string, string>();

  constructor(private readonly uses: PipelineUses) {
    this.#steps = new Steps(uses);
    this.#progress = new Records(uses.database, "pipeline", Progress);
    this.#set = uses.sessions.claim("pipeline");
    uses.sessions.events.on("changed", (session, previous) => previous && this.#follow(session, previous));
    uses.stacks.events.on("moved", (id) => this.#afterMove(id));
    uses.checkpoints.events.on("looked", (id, tree) => this.#sawFiles(id, tree));
    uses.lifetime.onStop(() => {
      for (const { abort } of this.#passes.values()) abort.abort();
    });
  }

  /** A run has found its work green, and the work has not changed since. */
  isGreen(id: string): boolean {
    const session = this.uses.sessions.get(id);
    if (whyNotAtRest(session) || session.stage || asksUser(session) || session.verify === "failed") return false;
    return this.#progressOf(id).greenTrees.includes(this.uses.checkpoints.latest(id)?.tree ?? "");
  }

  /** Why a person should see the session's work before it lands, or null. */
  whyHeld(scope: Scope): Promise<Notice | null> {
    return this.#steps.whyHeld(scope);
  }

  /** A session whose last turn has ended well goes on at once, with all of its repairs to use. */
  setUntil(id: string, until: Until, reviewer?: string): void {
    const { sessions, settings } = this.uses;
    const session = sessions.get(id);
    assertLive(session);
    if (session.race && leavesSession(until)) throw refusal("untilInRace", { id });
    const course = { until, reviewer: reviewer ?? session.reviewer };
    assertReachable(course, settings.forRepository(session.checkout));
    const next = this.#set(id, course);
    sessions.setProblem(id, "pipeline", null);
    sessions.setNote(id, "pipeline", null);
    if (session.stage === "land" && until !== "landed") background(this.uses.landingQueue.cancel(id));
    if (!goesOn(next)) this.#end(id);
    else if (session.stage) this.#restart(id);
    else if (isIdle(session) && session.turns > 0 && session.worktree) this.#begin(id);
  }

  /** Ends the run, and lets no later turn begin another. */
  stop(id: string): void {
    const { sessions, logs, verifier } = this.uses;
    const session = sessions.get(id);
    if (!isLive(session)) return;
    if (session.until !== "turn") logs.notice(id, notice("untilEnded", { id, until: session.until }));
    if (session.stage) {
      sessions.update(id, { unread: false });
      verifier.cancel(id);
    }
    this.#set(id, { until: "turn" });
    this.#end(id);
  }

  /** The stage is set before `conclude` ends the turn, so that nobody sees the session at rest in between. */
  concludeTurn(id: string, summary: string | null, conclude: () => void): void {
    const { sessions } = this.uses;
    const session = this.#set(id, { summary });
    const begins = isWorking(session) && goesOn(session) && !session.stage;
    if (begins) this.#begin(id);
    conclude();
    // The next message was waiting.
    if (begins && !isIdle(sessions.get(id))) this.#end(id);
  }

  /** Takes over how far the session's run has come on another machine. */
  adopt(id: string, run: Partial<Pick<Session, "until" | "stage" | "round">>): void {
    if (run.stage && !this.uses.sessions.get(id).stage) this.#progress.put(id, "", FRESH);
    if (run.stage === null) this.#end(id);
    this.#set(id, run);
  }

  adoptRepair(id: string, cause: Notice): void {
    this.uses.digests.noteRepair(id, cause);
  }

  /** The run has stopped on another machine, whose log has said why. */
  adoptStop(id: string, cause: Notice): void {
    if (!this.uses.sessions.get(id).stage) return;
    this.#sawFiles(id, this.uses.checkpoints.latest(id)?.tree ?? "");
    this.#showCause(id, cause);
    this.#finish(id, { kind: "stop" });
  }

  /** A review that the user has asked for. It shows as a stage, so `stop` ends it and `wait` waits for it. */
  async review(id: string, env: Env, agent: string | undefined): Promise<Review> {
    const { sessions, settings, reviewer } = this.uses;
    const session = sessions.get(id);
    assertAtRest(session);
    assertHasWorktree(session);
    if (session.stage || this.#passes.has(id)) throw refusal("sessionBusy", { id });
    const entry = { abort: new AbortController(), again: false };
    const scope = { id, env, signal: entry.abort.signal };
    this.#passes.set(id, entry);
    this.#set(id, { stage: "review", round: null });
    try {
      const wanted = agent ?? reviewerOf(session, settings.forRepository(session.checkout)) ?? "auto";
      const change = await reviewer.changeOf(scope);
      if (change.isEmpty) throw refusal("nothingChanged");
      const choice = await reviewer.choose(wanted, [session.agent], env);
      sessions.setNote(id, "pipeline", notice("reviewing", { agent: choice.agent }));
      const review = await reviewer.review(scope, choice, change);
      const isOtherProblem = session.problems.pipeline?.code.startsWith("held");
      if (!scope.signal.aborted && !isOtherProblem) this.#showCause(id, whyBlocked(review));
      return review;
    } catch (error) {
      throw scope.signal.aborted ? refusal("reviewCutShort") : error;
    } finally {
      this.#passes.delete(id);
      if (entry.again) this.#advance(id);
      else this.#end(id);
    }
  }

  /** A backup knows nothing of what was spent or landed after it. */
  distrustBackup(): void {
    for (const { id } of this.uses.sessions.all()) this.#set(id, { until: "turn", stage: null });
  }

  recover(): void {
    const { sessions } = this.uses;
    for (const session of sessions.all().filter(isLive)) {
      const { id, stage } = session;
      if (!stage && isWorking(session) && session.until !== "turn") this.#begin(id);
      // A review that the user asked for is theirs to ask for again.
      if (!goesOn(session)) this.#end(id);
      // A review that was cut short has been paid for in part, so it counts as a try.
      if (stage === "review") this.#note(id, { retries: this.#progressOf(id).retries + 1 });
      if (sessions.get(id).stage) sessions.setNote(id, "pipeline", notice("waitingForClient"));
    }
  }

  resume(repo: string): void {
    const { sessions } = this.uses;
    for (const { id } of sessions.inRepository(repo).filter(({ stage }) => stage)) {
      sessions.setNote(id, "pipeline", null);
      this.#advance(id);
    }
  }

  #progressOf(id: string): Progress {
    return this.#progress.get(id) ?? FRESH;
  }

  #note(id: string, change: Partial<Progress>): void {
    this.#progress.put(id, "", { ...this.#progressOf(id), ...change });
  }

  #showCause(id: string, cause: Notice | null): void {
    this.#note(id, { stoppedOn: this.#trees.get(id) });
    this.uses.sessions.setProblem(id, "pipeline", cause);
  }

  /** Why a run stopped need no longer hold once the user has changed the files. */
  #sawFiles(id: string, tree: string): void {
    const { sessions } = this.uses;
    const { stage, problems } = sessions.get(id);
    if (stage) this.#trees.set(id, tree);
    else if (problems.pipeline && (this.#progressOf(id).stoppedOn ?? tree) !== tree)
      sessions.setProblem(id, "pipeline", null);
  }

  #begin(id: string): void {
    this.#progress.put(id, "", FRESH);
    this.#set(id, { stage: "verify", round: null });
  }

  #end(id: string, note: Notice | null = null): void {
    const { sessions } = this.uses;
    if (!sessions.get(id).stage) return;
    sessions.setNote(id, "pipeline", note);
    this.#trees.delete(id);
    this.#set(id, { stage: null, carriedUntil: Date.now() });
  }

  /** Has the steps start over, but lets a review or a landing that is under way finish first. */
  #restart(id: string): void {
    const entry = this.#passes.get(id);
    if (entry) entry.again = true;
    else this.#advance(id);
  }

  #follow(session: Session, previous: Session): void {
    const { sessions, lifetime } = this.uses;
    const { id, stage } = session;
    const wasSetToWork = isIdle(previous) && !isIdle(session);
    const isUsersLanding = session.landing && !previous.landing && stage !== "land";
    if (wasSetToWork || isUsersLanding || (previous.stage && !stage)) this.#passes.get(id)?.abort.abort();
    if (lifetime.stopping) this.#keepForNextDaemon(session, previous);
    else if (wasSetToWork) {
      sessions.setNote(id, "pipeline", null);
      // A message of the user's ends the run. Its turn begins another.
      if (!session.unasked || session.takenOver) this.#end(id);
    } else if (!stage) this.#followAtRest(session, previous);
    else if (!this.#passes.has(id)) this.#advance(id);
    else if ((stage === "pr" && session.prs !== previous.prs) || session.stackedOn !== previous.stackedOn)
      this.#restart(id);
    if (isBusy(previous) && !isBusy(session))
      for (const child of sessions.inRepository(session.repo)) if (child.stackedOn === id) this.#restart(child.id);
  }

  /** A turn that the daemon's own end cuts short goes on as after a crash. */
  #keepForNextDaemon({ id, status, problems, stage, until }: Session, previous: Session): void {
    if (!isWorking(previous) || status !== "interrupted" || problems.turn || until === "turn") return;
    this.uses.sessions.setProblem(id, "turn", notice("daemonEnded"));
    if (!stage) this.#begin(id);
  }

  #followAtRest(session: Session, previous: Session): void {
    const { sessions } = this.uses;
    const { id, notes, problems } = session;
    // The user has cured what `verify` failed on, in files that git ignores or outside the worktree.
    if (problems.pipeline?.cause?.code === "verifyFailed" && session.verify === "passed")
      sessions.setProblem(id, "pipeline", null);
    if (notes.pipeline?.code !== "landsAfterParent" || !previous.stackedOn || session.stackedOn) return;
    const parent = sessions.find(previous.stackedOn);
    sessions.setNote(id, "pipeline", null);
    if (parent && hasLanded(parent) && session.until === "landed" && isLive(session)) this.#begin(id);
  }

  /** A stacked session has followed its parent, onto newer work or onto the base, so its steps are due again. */
  #afterMove(id: string): void {
    const session = this.uses.sessions.get(id);
    if (session.stage) this.#restart(id);
    else if (session.until !== "turn" && !whyNotAtRest(session)) {
      this.uses.sessions.setProblem(id, "pipeline", null);
      this.#begin(id);
    }
  }

  /** Begins a pass, if the session has a run and nothing else is being done to it. */
  #advance(id: string): void {
    const { sessions, environments, lifetime } = this.uses;
    const session = sessions.get(id);
    const env = environments.find(session);
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
    if (!session.stage || !isIdle(session) || session.landing || !env || lifetime.stopping || this.#passes.has(id))
      return;
    const entry = { abort: new AbortController(), again: false };
    this.#passes.set(id, entry);
    const { signal } = entry.abort;
    const passing = this.#pass({ id, env, signal }).catch((error) => {
      if (signal.aborted) return false;
      // Other work of the user's, such as a rewind, has taken the worktree.
      if (hasCode(error, "verifyOvertaken")) return true;
      this.#finish(id, { kind: "stop", cause: noticeOf(error) });
      return false;
    });
    const settled = passing.then((startsOver) => {
      this.#passes.delete(id);
      if (startsOver || entry.again || signal.aborted) this.#advance(id);
    });
    background(settled);
  }

  /** True if the steps are to start over. */
  async #pass(scope: Scope & { signal: AbortSignal }): Promise<boolean> {
    const { sessions, settings, operations } = this.uses;
    const { id, env, signal } = scope;
    // The turn's checkpoint, or what a crash left to mend, comes first.
    await operations.run(id, env, () => {}, { patient: true });
    const passOf = (): Pass => {
      signal.throwIfAborted();
      const session = sessions.get(id);
      return {
        ...scope,
        session,
        until: session.until,
        settings: settings.forRepository(session.checkout),
        progress: this.#progressOf(id),
        note: (change) => this.#note(id, change),
        enter: (stage, round = session.round) => {
          signal.throwIfAborted();
          sessions.setNote(id, "pipeline", null);
          this.#set(id, { stage, round });
        },
      };
    };
    const first = passOf();
    if (first.progress.retries > first.settings.maxRepairs) throw refusal("daemonEnded");
    // Once the work is pushed, only its pull request is followed.
    const isPushed = first.until === "pr" && first.progress.pushedAt !== null;

    for (const { name, due, run } of isPushed ? this.#steps.all.slice(-1) : this.#steps.all) {
      const pass = passOf();
      if (!due.includes(pass.until) || (pass.session.isGuest && !STEPS_OF_GUESTS.includes(name))) continue;
      const outcome = await run(pass);
      if (outcome.kind === "sendBack" || outcome.kind === "retry") {
        const cause = await (outcome.kind === "retry"
          ? retry(this.uses, passOf(), outcome)
          : sendBack(this.uses, passOf(), name, outcome));
        if (cause) this.#finish(id, { kind: "stop", cause });
        return !cause;
      }
      signal.throwIfAborted();
      if (outcome.kind !== "pass") {
        if (outcome.kind !== "wait") this.#finish(id, outcome);
        else if (outcome.ms) this.#timers.set(id, setTimeout(() => this.#advance(id), outcome.ms).unref());
        return false;
      }
      if (pass.progress.sentBack?.step === name) pass.note({ sentBack: null });
    }
    this.#finish(id, { kind: "done" });
    return false;
  }

  #finish(id: string, outcome: Extract<Outcome, { kind: "done" | "stop" }>): void {
    const { sessions, logs, pullRequests } = this.uses;
    const session = sessions.get(id);
    if (!isLive(session) || !session.stage) return;
    const cause = outcome.kind === "stop" ? outcome.cause : undefined;
    if (cause && !Bun.deepEquals(cause, problemOf(session))) {
      logs.notice(id, cause, { level: "warning" });
      this.#showCause(id, cause);
    }
    // An interrupt of the user's is no news.
    if (session.status !== "interrupted" || session.problems.turn) sessions.update(id, { unread: true });
    this.#end(id, outcome.kind === "done" ? outcome.note : null);
    // To `autoPr`, `autoSync` and `autoFixCi`, the whole run is one turn.
    if (session.until === "pr" || session.isGuest) return;
    pullRequests.expectTurn(id);
    background(pullRequests.afterTurn(id));
  }
}
