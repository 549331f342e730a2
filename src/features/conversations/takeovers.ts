import { join } from "node:path";
import * as z from "zod/mini";
import type { Conversations, Exchange } from "../../agents/contract.ts";
import { adapterOf } from "../../agents/registry.ts";
import { notice, noticeOf, refusal } from "../../i18n/errors.ts";
import { Records } from "../../platform/database/records.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { Takeover } from "../../protocol/hands-on.ts";
import { assertAtRest, assertHasWorktree, type Core, type Operation, type Setter } from "../sessions/index.ts";
import type { Turns } from "../turns/index.ts";
import type { Checkpoints, Preparation } from "../workspaces/index.ts";
import { type ExchangeUses, logExchanges } from "./exchanges.ts";

export interface TakeoverUses extends ExchangeUses, Core<"database" | "settings" | "operations" | "environments"> {
  turns: Turns;
  preparation: Preparation;
  checkpoints: Checkpoints;
}

const Open = z.object({
  /** The client that runs the vendor's program. */
  pid: z.number(),
  /** How many exchanges the conversation had before. Null if it could not be read. */
  known: z.nullable(z.number()),
});

const LOOK_EVERY_MS = 2000;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Lends a session to the vendor's own program. The loan is stored, so it holds through a restart of the daemon. */
export class Takeovers {
  readonly #open: Records<z.infer<typeof Open>>;
  readonly #set: Setter<"takeover">;
  readonly #returns = new Map<string, Promise<number>>();

  constructor(private readonly uses: TakeoverUses) {
    this.#open = new Records(uses.database, "takeover", Open);
    this.#set = uses.sessions.claim("takeover");
  }

  recover(): void {
    for (const { id, takenOver } of this.uses.sessions.open()) if (takenOver) this.#watch(id);
  }

  async begin(id: string, env: Env, pid: number): Promise<Takeover> {
    const { sessions, logs, environments, turns, preparation } = this.uses;
    const conversations = await this.#conversationsOf(id);
    const session = sessions.get(id);
    if (session.runsOn) throw refusal("takeoverOnPlace", { place: session.runsOn });
    assertHasWorktree(session);
    assertAtRest(session);
    if (session.stage) throw refusal("sessionBusy", { id });
    const { agent, conversationId } = sessions.row(id);
    if (!conversationId) throw refusal("takeoverTooEarly", { id });
    environments.adopt(session, env);

    const lend = async (op: Operation): Promise<Takeover> => {
      // This also refuses hooks and servers in the worktree that the user has not trusted.
      const prepared = await preparation.prepare(op);
      await prepared.whole;
      const { cwd } = prepared;
      const command = conversations.command({ ...prepared, env }, conversationId);
      const known = await conversations.read({ cwd, env }, conversationId).then(
        ({ length }) => length,
        () => null,
      );
      this.#open.put(id, "", { pid, known });
      logs.notice(id, notice("takenOver", { agent }));
      sessions.setNote(id, "takeover", notice("takenOver", { agent }));
      const own = Object.entries(prepared.env).filter(([name, value]) => env[name] !== value);
      return { argv: command.argv, cwd, env: { ...Object.fromEntries(own), ...command.env }, row: sessions.row(id) };
    };
    // The queue is taken first, and the session marked at once, so that no turn begins while the agent is closed.
    const lending = turns.whileStopped(id, env, lend);
    this.#set(id, { takenOver: true });
    try {
      return await lending;
    } catch (error) {
      this.#release(id);
      throw error;
    } finally {
      this.#watch(id);
    }
  }

  /** Resolves with how many messages the user sent there. */
  end(id: string, env: Env): Promise<number> {
    const session = this.uses.sessions.get(id);
    if (!session.takenOver) return Promise.resolve(0);
    this.uses.environments.adopt(session, env);
    return this.#returns.getOrInsertComputed(id, () => this.#takeBack(id, env).finally(() => this.#returns.delete(id)));
  }

  async #takeBack(id: string, env: Env): Promise<number> {
    const { sessions, logs, operations, checkpoints, turns } = this.uses;
    try {
      const { said, hasChanged } = await operations.run(id, env, async (op) => {
        const said = await this.#saidThere(op).catch((error) => {
          logs.notice(id, { ...notice("takeoverNotRead"), cause: noticeOf(error) }, { level: "warning" });
          return [];
        });
        const [before, now] = [checkpoints.latest(id), await checkpoints.snapshot(op)];
        return { said, hasChanged: now.tree !== before?.tree || now.head !== before.head };
      });
      // From here on, a crash must not write them a second time.
      this.#open.delete(id);
      logExchanges(this.uses, id, said);
      logs.notice(id, notice("handedBack"));
      if (said.length > 0 || hasChanged) {
        sessions.dispatch(id, { type: "outside_turn", spoke: said.length > 0 });
        await turns.runner(id).endTurn({ cutShort: false, conclude: () => this.#release(id) });
      }
      return said.length;
    } finally {
      this.#release(id);
    }
  }

  async #saidThere({ id, env }: Operation): Promise<Exchange[]> {
    const { sessions } = this.uses;
    const { worktree, subdirectory } = sessions.get(id);
    const { conversationId } = sessions.row(id);
    const open = this.#open.get(id);
    if (!open || !worktree || !conversationId) return [];
    if (open.known === null) throw refusal("conversationUnreadable");
    const conversations = await this.#conversationsOf(id);
    return (await conversations.read({ cwd: join(worktree, subdirectory), env }, conversationId)).slice(open.known);
  }

  #release(id: string): void {
    this.#open.delete(id);
    this.uses.sessions.setNote(id, "takeover", null);
    this.#set(id, { takenOver: false });
  }

  /** Takes the session back if its client ends without handing it back, as when the terminal is closed. */
  #watch(id: string): void {
    const { sessions, environments } = this.uses;
    const timer = setInterval(() => {
      const session = sessions.find(id);
      if (!session?.takenOver) return clearInterval(timer);
      const [open, env] = [this.#open.get(id), environments.find(session)];
      if (env && !(open && isAlive(open.pid))) background(this.end(id, env));
    }, LOOK_EVERY_MS).unref();
  }

  async #conversationsOf(id: string): Promise<Conversations> {
    const { agent } = this.uses.sessions.get(id);
    const { conversations } = await adapterOf(this.uses.settings.current(), agent);
    if (!conversations) throw refusal("takeoverUnsupported", { agent });
    return conversations;
  }
}
