import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { adapterOf } from "../../../agents/registry.ts";
import { isIdle, isLive, isWorking } from "../../../model/rest.ts";
import type { Session } from "../../../model/session.ts";
import { Records } from "../../../platform/database/records.ts";
import { Emitter } from "../../../platform/emitter.ts";
import { background, logFault } from "../../../platform/faults.ts";
import type { Env } from "../../../platform/paths.ts";
import type { ParamsOf } from "../../../protocol/contract.ts";
import type { Orders } from "../../../protocol/guests.ts";
import type { Rules } from "../../permissions/rules.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import type { Core, Operation, Setter } from "../../sessions/index.ts";
import { storeMessage } from "../../turns/messages.ts";
import type { Requests } from "../../turns/requests.ts";
import type { Guests, GuestUses } from "./guests.ts";
import { whatStaysBehind } from "./left-behind.ts";

/** One message of the owner's, with the turn and the repairs that follow from it. */
const Errand = z.object({
  /** The number of its first turn. */
  number: z.number(),
  firstSeq: z.number(),
  /** The owner's messages: the number of each in this log, and in the owner's. */
  messages: z.array(z.tuple([z.number(), z.number()])),
  /** What the agent is told with the first of them, if it cannot resume its conversation. */
  recap: z.array(z.string()),
  /** The model that the owner last asked for. */
  model: z.nullable(z.string()),
  isLast: z.boolean(),
  /** Set once nothing more will happen, with the names of the work that no checkpoint holds. */
  ended: z.nullable(z.object({ leftBehind: z.array(z.string()) })),
});
export type Errand = z.infer<typeof Errand>;

export interface ErrandUses extends GuestUses, Core<"paths" | "logs" | "lifetime"> {
  guests: Guests;
  rules: Rules;
  requests: Requests;
  pipeline: Pipeline;
  setTurn: Setter<"turn">;
}

const isStill = (session: Session): boolean => isIdle(session) && !session.stage && session.verify !== "running";

/** Carries out the errands of guests, whether or not their owners are there to see it. */
export class Errands {
  readonly events = new Emitter<{ ended: [key: string] }>();
  readonly #records: Records<Errand>;
  readonly #ending = new Set<string>();

  constructor(private readonly uses: ErrandUses) {
    this.#records = new Records(uses.database, "guest-errand", Errand);
    uses.sessions.events.on("changed", (session) => {
      if (!session.isGuest) return;
      if (session.handoffAfter !== null) this.#recap(session);
      this.#endIfStill(session.id);
    });
  }

  get(key: string, number?: number): Errand | undefined {
    const errand = this.uses.guests.find(key) && this.#records.get(key);
    return number === undefined || errand?.number === number ? errand : undefined;
  }

  async start({ setting, task, orders }: ParamsOf<"guest.start">, env: Env): Promise<void> {
    const { sessions, logs, guests, turns, verifier, pipeline, setTurn } = this.uses;
    const { key, agent } = setting;
    if (this.get(key, task.turn)) return;
    const runner = turns.runner(key);
    await guests.open(setting, env, async (op) => {
      const before = sessions.get(key);
      if (before.agent !== agent) await runner.closeProcess();
      if (task.conversation && task.upload) await this.#placeConversation(op, agent, task.conversation.id, task.upload);
      if (before.chosenModel !== task.choices.chosenModel) await runner.setModel(task.choices.chosenModel);
      const { seq, ...message } = task.message;
      setTurn(key, { ...task.choices, unasked: !!message.unasked });
      sessions.update(key, { title: setting.title, titleSource: task.wantsTitle ? "prompt" : "user" });
      sessions.setProblem(key, "pipeline", null);
      verifier.adopt(key, null);
      this.uses.rules.replace(before.repo, orders.rules);
      const progress = {
        ...task.tallies,
        ...{ agent, turns: task.turn - 1, outbox: [], undelivered: null, requests: [], handoffAfter: null },
        conversations: task.conversation ? { [agent]: { ...task.conversation, seenThrough: 0 } } : {},
        briefings: [...task.unseen, ...task.briefings],
      };
      sessions.commit(sessions.dispatch(key, { type: "adopt", progress }), () => {
        const stored = storeMessage(this.uses, key, message);
        this.#records.put(key, "", {
          ...{ number: task.turn, firstSeq: logs.total(key), messages: [[stored.seq, seq]], ended: null },
          ...{ recap: [...task.recap, ...task.briefings], model: orders.model, isLast: task.isLast },
        });
        return { type: "message", message: stored };
      });
      const round = orders.repairs ? task.round : null;
      pipeline.adopt(key, { until: orders.repairs ? "green" : "turn", stage: round && "repair", round });
    });
  }

  async obey(key: string, number: number, orders: Orders, env: Env): Promise<void> {
    const { sessions, environments, operations, turns, rules, requests, pipeline, verifier } = this.uses;
    const errand = this.get(key, number);
    if (!errand || errand.ended) return;
    const session = sessions.get(key);
    // A stop comes first, since an environment lets the work go on that a restart has left waiting.
    if (orders.stop || !orders.repairs) {
      pipeline.adopt(key, { until: "turn", stage: null });
      verifier.cancel(key);
    } else pipeline.adopt(key, { until: "green" });
    if (orders.stop) {
      if (!isWorking(session)) operations.abort(key);
      if (environments.find(session)) turns.interrupt(key);
      else sessions.dispatch(key, { type: "interrupt" });
    }
    environments.adopt(session, { ...env, ...orders.env });
    rules.replace(session.repo, orders.rules);
    for (const { id } of sessions.get(key).requests)
      if (orders.replies[id]) requests.reply(key, id, orders.replies[id]);
    if (orders.model !== errand.model) {
      this.#records.put(key, "", { ...errand, model: orders.model });
      await turns.runner(key).setModel(orders.model);
    }
    await turns.runner(key).setMode(orders.mode);
    requests.reconsider(key);
    this.#endIfStill(key);
  }

  async steer({ key, errand: number, message: { seq, ...message } }: ParamsOf<"guest.steer">): Promise<boolean> {
    const { sessions, turns } = this.uses;
    const errand = this.get(key, number);
    if (!errand || !sessions.get(key).turn) return false;
    const stored = turns.submit(key, message);
    this.#records.put(key, "", { ...errand, messages: [...errand.messages, [stored.seq, seq]] });
    const hasJoined = await turns
      .runner(key)
      .steer(stored)
      .catch(() => false);
    // The owner keeps the messages that wait.
    if (!hasJoined) sessions.dispatch(key, { type: "unqueue", seq: stored.seq });
    return hasJoined;
  }

  /** The vendor's file of the guest's conversation, whether or not it exists. Null for an agent that has none. */
  async conversationFile(key: string, env: Env, agent: string, id: string): Promise<string | null> {
    const { worktree, subdirectory } = this.uses.sessions.get(key);
    const { conversations } = await adapterOf(this.uses.settings.current(), agent);
    return (worktree && conversations?.file?.({ cwd: join(worktree, subdirectory), env }, id)) || null;
  }

  async #placeConversation(op: Operation, agent: string, id: string, name: string): Promise<void> {
    const upload = this.uses.caches.upload(name);
    const file = await this.conversationFile(op.id, op.env, agent, id);
    if (file && existsSync(upload)) {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      copyFileSync(upload, file);
    }
    rmSync(upload, { force: true });
  }

  /** This log lacks what was said on other seats, so a new conversation starts from the owner's account of it. */
  #recap({ id, turns }: Session): void {
    const errand = this.get(id, turns);
    if (errand)
      this.uses.sessions.dispatch(id, { type: "adopt", progress: { handoffAfter: null, briefings: errand.recap } });
  }

  #endIfStill(key: string): void {
    const { sessions, environments, operations, lifetime } = this.uses;
    const isDue = (): boolean => {
      const session = sessions.get(key);
      return isLive(session) && isStill(session) && !lifetime.stopping && this.get(key)?.ended === null;
    };
    const env = environments.find(sessions.get(key));
    if (!env || this.#ending.has(key) || !isDue()) return;
    this.#ending.add(key);
    // A turn that has just been stopped takes the queue for its checkpoint before this does.
    const ending = Promise.resolve().then(() =>
      operations.run(key, env, (op) => (isDue() ? this.#end(op) : undefined), { patient: true }),
    );
    background(ending.finally(() => this.#ending.delete(key)).then(() => this.#endIfStill(key)));
  }

  async #end(op: Operation): Promise<void> {
    const { sessions, checkpoints, turns } = this.uses;
    const { id } = op;
    const runner = turns.runner(id);
    await (this.get(id)?.isLast ? runner.closeProcess() : runner.keepStill());
    let leftBehind: string[] = [];
    try {
      // `verify` may have left files, and its verdict is about those too.
      if (sessions.get(id).verify) await checkpoints.now(op);
      leftBehind = await whatStaysBehind(this.uses, op, this.get(id)?.isLast ?? false);
    } catch (error) {
      // The turn's own checkpoint has met the same fault, and the log has it.
      logFault(error);
    }
    const errand = this.get(id);
    if (errand) this.#records.put(id, "", { ...errand, recap: [], ended: { leftBehind } });
    this.events.emit("ended", id);
  }
}
