import * as z from "zod/mini";
import { CodedError, hasCode, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { orderOf } from "../../model/plan.ts";
import { canResume } from "../../model/reducer.ts";
import { hasLanded, isLive } from "../../model/rest.ts";
import { rowOf } from "../../model/row.ts";
import type { Session } from "../../model/session.ts";
import { UNTILS } from "../../model/settings.ts";
import { titleOf } from "../../model/text.ts";
import { Records } from "../../platform/database/records.ts";
import { Emitter } from "../../platform/emitter.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { ParamsOf } from "../../protocol/contract.ts";
import type { Outcome } from "../../protocol/landing.ts";
import type { PlanAction, PlanState, PlanView } from "../../protocol/plans.ts";
import type { Discards } from "../history/discards.ts";
import type { LandingQueue } from "../landing/queue.ts";
import type { Sync } from "../landing/sync.ts";
import type { Caller, Core, Setter } from "../sessions/index.ts";
import type { Turns } from "../turns/index.ts";
import type { Tasks } from "../turns/tasks.ts";
import { agentAndModel, assertReachable } from "../turns/until.ts";
import { type ProgressUses, stateReader, type TaskState } from "./progress.ts";

export interface PlansUses extends ProgressUses, Core<"database" | "settings" | "logs" | "environments" | "lifetime"> {
  tasks: Tasks;
  turns: Turns;
  sync: Sync;
  landingQueue: LandingQueue;
  discards: Discards;
}

/** Its owner is the repository. */
const Stored = z.object({
  id: z.string(),
  repo: z.string(),
  title: z.string(),
  /** Its sessions, each after those that it depends on. */
  ids: z.array(z.string()),
  until: z.enum(UNTILS),
  /** What writing it cost. */
  spentUsd: z.nullable(z.number()),
  /** For each time that a landing was sent back, the session that it was sent to. */
  repairs: z.array(z.string()),
});
export type StoredPlan = z.infer<typeof Stored>;

/** A burst of changes, such as a turn's usage, ends in one look. */
const DEBOUNCE_MS = 100;

const ACTIONS: Record<PlanState, PlanAction[]> = {
  running: ["discard", "stop"],
  waiting: ["discard", "resume"],
  ready: ["discard", "merge"],
  landed: [],
  discarded: [],
};

/** No task of a plan that lands as a whole may land by itself. */
const untilOfTasks = ({ until }: Pick<StoredPlan, "until">): Session["until"] => (until === "landed" ? "green" : until);

/**
 * Runs plans. Their tasks are ordinary sessions, which the scheduler, the stacks and the pipeline carry on. This adds
 * the figures of the whole, and its landing. It keeps no place: it reads the sessions whenever one changes.
 */
export class Plans {
  readonly events = new Emitter<{ looked: [id: string] }>();
  readonly #records: Records<StoredPlan>;
  readonly #set: Setter<"plans">;
  readonly #due = new Set<string>();
  readonly #landing = new Set<string>();

  constructor(private readonly uses: PlansUses) {
    this.#records = new Records(uses.database, "plan", Stored);
    this.#set = uses.sessions.claim("plans");
    uses.sessions.events.on("changed", ({ repo, inPlan }) => inPlan && this.#request(repo, inPlan.id));
    uses.sessions.events.on("pruned", (id) => {
      for (const { owner, key, value } of this.#records.all())
        if (value.ids.includes(id) && this.#sessionsOf(value).length === 0) this.#records.delete(owner, key);
    });
  }

  list(repo: string): StoredPlan[] {
    return this.#records.list(repo);
  }

  /** By its id, or by any of its sessions. */
  find(reference: string, caller: Caller): StoredPlan {
    const all = this.#records.all().map(({ value }) => value);
    const byId = all.find(({ id }) => id === reference);
    if (byId) return byId;
    const { id, inPlan } = caller.session(reference);
    const plan = all.find((one) => one.id === inPlan?.id);
    if (!plan) throw refusal("planNotIn", { id });
    return plan;
  }

  /** Every task is checked before any is accepted. */
  async start(
    caller: Caller,
    { title, tasks: given, spentUsd, ...options }: ParamsOf<"plan.start">,
  ): Promise<StoredPlan> {
    const { tasks, settings } = this.uses;
    const order = orderOf(given);
    if ("fault" in order) throw new CodedError(order.fault);
    const { repo, checkout } = await caller.locate(options.cwd);
    const until = options.until ?? settings.forRepository(checkout).until;
    assertReachable({ until, reviewer: options.reviewer ?? null }, settings.forRepository(checkout));
    const plan = { id: tasks.newId(), repo, title: titleOf(title), until, spentUsd: spentUsd ?? null, repairs: [] };
    const figures = { total: given.length, done: 0, landed: 0, stopped: 0, costUsd: plan.spentUsd };

    const drafts = new Map<string, Session>();
    const idsOf = (names: string[]): string[] => names.flatMap((name) => drafts.get(name)?.id ?? []);
    for (const { name, prompt, agent, ...needs } of order.tasks) {
      // Nothing lands before the whole does, so a task that waits for another's work gets it by stacking.
      const [after, stack] = until === "landed" ? [[], [...needs.stack, ...needs.after]] : [needs.after, needs.stack];
      const task = {
        ...options,
        ...(agent && agentAndModel(agent)),
        ...(after.length + stack.length > 0 && { after: idsOf(after), stack: idsOf(stack) }),
        prompt,
        until: untilOfTasks(plan),
      };
      const inPlan = { ...figures, id: plan.id, title: plan.title, task: name };
      drafts.set(name, await tasks.draft(caller, task, { inPlan }, [...drafts.values()]));
    }
    const stored = { ...plan, ids: idsOf([...drafts.keys()]) };
    // If a crash leaves only some of its sessions, the plan counts the rest as given up, and so never lands by itself.
    this.#records.put(repo, plan.id, stored);
    for (const { name, prompt } of order.tasks)
      tasks.accept(caller, drafts.get(name) as Session, { prompt, images: options.images });
    return stored;
  }

  view(plan: StoredPlan): PlanView {
    const { id, title, until, ids, spentUsd } = plan;
    const states = ids.map(stateReader(this.uses));
    const count = (...wanted: TaskState[]): number => states.filter((state) => wanted.includes(state)).length;
    const sessions = this.#sessionsOf(plan);
    const costs = [spentUsd, ...sessions.map(({ costUsd }) => costUsd)].filter((cost) => cost !== null);
    const state = this.#stateOf(plan, states);
    return {
      id,
      title,
      until,
      state,
      actions: ACTIONS[state],
      total: ids.length,
      done: count("green", "landed"),
      landed: count("landed"),
      stopped: count("stopped"),
      costUsd: costs.length > 0 ? Number(costs.reduce((sum, cost) => sum + cost).toFixed(4)) : null,
      rows: sessions.map(rowOf),
    };
  }

  /** The tasks that wait go first, so that none begins because another has ended. */
  async stop(plan: StoredPlan): Promise<void> {
    const { pipeline, turns, landingQueue } = this.uses;
    const live = this.#liveOf(plan).reverse();
    for (const { id } of live) {
      pipeline.stop(id);
      turns.interrupt(id);
    }
    await Promise.all(live.map(({ id, landing }) => landing && landingQueue.cancel(id)));
  }

  /** Each task goes on from where it stopped, with all of its repairs to use. */
  resume(plan: StoredPlan, env: Env): void {
    const { sessions, environments, turns, pipeline } = this.uses;
    this.#records.put(plan.repo, plan.id, { ...plan, repairs: [] });
    for (const session of this.#liveOf(plan).filter(({ landing, stage }) => !landing && !stage)) {
      const { id } = session;
      environments.adopt(session, env);
      if (session.status !== "conflict") sessions.setProblem(id, "landing", null);
      if (canResume(session)) turns.resume(id);
      pipeline.setUntil(id, untilOfTasks(plan));
    }
  }

  async discard(plan: StoredPlan, env: Env): Promise<void> {
    await this.stop(plan);
    await this.uses.discards.discard(
      this.#liveOf(plan).map(({ id }) => id),
      "discard",
      env,
    );
  }

  /** A task that was given up is left out, and holds those that are built on it. */
  async merge(plan: StoredPlan, env: Env): Promise<Outcome[]> {
    const ids = this.#liveOf(plan).map(({ id }) => id);
    if (ids.length === 0) throw refusal("planEnded", { title: plan.title });
    return this.uses.landingQueue.addAll({ ids, whole: true }, env);
  }

  /** Takes up the plans of a repository that has an environment again. */
  lookAgain(repo: string): void {
    for (const { inPlan } of this.uses.sessions.inRepository(repo)) if (inPlan) this.#request(repo, inPlan.id);
  }

  #sessionsOf({ ids }: StoredPlan): Session[] {
    return ids.flatMap((id) => this.uses.sessions.find(id) ?? []);
  }

  #liveOf(plan: StoredPlan): Session[] {
    return this.#sessionsOf(plan).filter((session) => isLive(session) && !hasLanded(session));
  }

  #stateOf(plan: StoredPlan, states: TaskState[]): PlanState {
    if (states.includes("working") || this.#landing.has(plan.id) || this.#isDueToLand(plan, states)) return "running";
    if (states.includes("stopped") || states.includes("held")) return "waiting";
    const hasWork = this.#liveOf(plan).some(({ diff }) => diff?.files);
    if (states.includes("landed") && !hasWork) return "landed";
    return states.includes("green") ? "ready" : "discarded";
  }

  /** A stop, an undo and a restored backup each set a session's `until` back, and so keep the plan from landing. */
  #isDueToLand(plan: StoredPlan, states: TaskState[]): boolean {
    const live = this.#liveOf(plan);
    if (plan.until !== "landed" || !states.every((state) => state === "green" || state === "landed")) return false;
    return live.some(({ diff }) => diff?.files) && live.every(({ until }) => until !== "turn");
  }

  #request(repo: string, id: string): void {
    if (this.#due.has(id)) return;
    this.#due.add(id);
    const look = async (): Promise<void> => {
      await Bun.sleep(DEBOUNCE_MS);
      this.#due.delete(id);
      const plan = this.#records.get(repo, id);
      if (plan && !this.uses.lifetime.stopping) await this.#look(plan);
    };
    background(look().finally(this.uses.lifetime.hold()));
  }

  async #look(plan: StoredPlan): Promise<void> {
    const { environments, stacks } = this.uses;
    const { total, done, landed, stopped, costUsd } = this.view(plan);
    for (const { id, inPlan } of this.#sessionsOf(plan))
      if (inPlan) this.#set(id, { inPlan: { ...inPlan, total, done, landed, stopped, costUsd } });
    this.events.emit("looked", plan.id);
    if (plan.ids.some((id) => stacks.isBusy(id))) return this.#request(plan.repo, plan.id);
    const [first] = this.#liveOf(plan);
    const env = first && environments.find(first);
    if (!env || this.#landing.has(plan.id) || !this.#isDueToLand(plan, plan.ids.map(stateReader(this.uses)))) return;
    this.#landing.add(plan.id);
    try {
      await this.#land(plan, env);
    } catch (error) {
      if (!hasCode(error, "sessionBusy") && isLive(this.uses.sessions.get(first.id)))
        this.#halt(first.id, noticeOf(error));
    } finally {
      this.#landing.delete(plan.id);
      this.#request(plan.repo, plan.id);
    }
  }

  async #land(plan: StoredPlan, env: Env): Promise<void> {
    const { pipeline } = this.uses;
    for (const { id } of this.#liveOf(plan)) {
      const held = await pipeline.whyHeld({ id, env });
      if (held) return this.#halt(id, { ...held, cause: notice("planHeld", { plan: plan.id }) });
    }
    // The user may have stopped it, or sent a task more work, while those were read.
    if (!this.#isDueToLand(plan, plan.ids.map(stateReader(this.uses)))) return;
    const outcomes = await this.merge(plan, env);
    const faults = outcomes.filter(
      ({ ok, notice }) => !ok && notice.code !== "batchHeld" && notice.code !== "landingNothing",
    );
    for (const outcome of faults) await this.#repair(plan, outcome, env);
    const [first] = outcomes;
    // Nothing may be left as it was, or the plan would try again for ever.
    if (first && faults.length === 0 && !outcomes.some(({ ok }) => ok)) this.#halt(first.row.id, first.notice);
  }

  /** Gives the task at fault the work that it failed with, and so lets its own run repair it. Its row has the cause. */
  async #repair({ repo, id: planId }: StoredPlan, { row: { id }, notice: cause }: Outcome, env: Env): Promise<void> {
    const { sessions, settings, logs, stacks, turns, sync, pipeline } = this.uses;
    const plan = this.#records.get(repo, planId);
    const session = sessions.get(id);
    const isWithOthers = cause.code === "batchClash" || cause.code === "batchConflict";
    const isWithBase = session.status === "conflict" || session.verify === "failed";
    if (!plan || session.until === "turn" || !(isWithOthers || isWithBase)) return;
    const used = plan.repairs.filter((one) => one === id).length;
    const of = settings.forRepository(session.checkout).maxRepairs;
    if (used >= of) return this.#halt(id, { ...notice("repairsUsedUp", { rounds: used }), cause });
    // The round is counted before it is spent, so that no crash can give it back.
    this.#records.put(repo, planId, { ...plan, repairs: [...plan.repairs, id] });
    if (isWithOthers) {
      if (stacks.add(id, cause.params?.ids as string[])) logs.notice(id, { ...notice("planRestacked"), cause });
      return;
    }
    const { ok } = await turns.unasked(id, () => sync.run(id, env));
    if (ok) pipeline.setUntil(id, untilOfTasks(plan));
  }

  #halt(id: string, cause: Notice): void {
    const { sessions, logs } = this.uses;
    logs.notice(id, cause, { level: "warning" });
    sessions.setProblem(id, "pipeline", cause);
    sessions.update(id, { unread: true });
  }
}
