import { adapterOf } from "../../agents/registry.ts";
import { notice } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { SettingsSource } from "../../platform/config/source.ts";
import { Emitter } from "../../platform/emitter.ts";
import { isMemoryShort } from "../../platform/memory.ts";
import type { Place } from "../../platform/process.ts";
import { type AgentNews, USAGE_INTERVAL_MS } from "./news.ts";

const MEMORY_LOOK_MS = 2000;

/** Keeps turns that start by themselves off paid overage, out of the user's share of a plan, and off a full machine. */
export class Reserve {
  /** `changed`: what was held back may be free to go. */
  readonly events = new Emitter<{ changed: [] }>();
  readonly #asked = new Map<string, { at: number; answered: Promise<void> }>();
  readonly #timers = new Map<string, Timer>();
  #memoryTimer: Timer | undefined;

  constructor(private readonly uses: { settings: SettingsSource; agentNews: AgentNews }) {
    uses.agentNews.events.on("usage", () => this.events.emit("changed"));
    uses.settings.watch(() => this.events.emit("changed"));
  }

  /** Asks the agent for its usage, which spends nothing, unless that was done lately. A new daemon knows none. */
  learn(agent: string, { env }: Pick<Place, "env">): Promise<void> {
    const { settings, agentNews } = this.uses;
    const asked = this.#asked.get(agent);
    if (asked && Date.now() - asked.at < USAGE_INTERVAL_MS) return asked.answered;
    const answered = adapterOf(settings.current(), agent)
      .then((adapter) => adapter.usage?.({ cwd: "/", env }))
      .catch(() => undefined)
      .then((answer) => agentNews.mergeUsage(agent, answer?.windows ?? [], answer?.plan));
    this.#asked.set(agent, { at: Date.now(), answered });
    return answered;
  }

  /** Why such a turn of this agent's must wait, or null. */
  holdOn(agent: string, checkout: string): Notice | null {
    const { overage, fullest } = this.uses.agentNews.usageOf(agent);
    const reserve = this.uses.settings.forRepository(checkout).usageReserve;
    if (!overage && (!fullest || fullest.usedPercent < 100 - reserve)) return null;
    const at = fullest?.resetsAt ?? null;
    clearTimeout(this.#timers.get(agent));
    const delay = Math.min((at ?? Number.POSITIVE_INFINITY) - Date.now() + 1, USAGE_INTERVAL_MS);
    this.#timers.set(agent, setTimeout(() => this.events.emit("changed"), delay).unref());
    return overage ? notice("waitingOnOverage", { agent, at }) : notice("waitingOnReserve", { agent, reserve, at });
  }

  /** Why such a turn must wait for this machine's memory, or null. */
  holdOnMemory(): Notice | null {
    if (!isMemoryShort()) return null;
    clearTimeout(this.#memoryTimer);
    this.#memoryTimer = setTimeout(() => this.events.emit("changed"), MEMORY_LOOK_MS).unref();
    return notice("waitingOnMemory");
  }

  /** Resolves once nothing holds the agent back. Meanwhile `say` is told why it waits. */
  async whenFree(
    agent: string,
    { checkout, env, signal }: { checkout: string; env: Place["env"]; signal: AbortSignal },
    say: (hold: Notice) => void,
  ): Promise<void> {
    for (;;) {
      await this.learn(agent, { env });
      signal.throwIfAborted();
      const hold = this.holdOn(agent, checkout) ?? this.holdOnMemory();
      if (!hold) return;
      say(hold);
      const { promise, resolve } = Promise.withResolvers<unknown>();
      const stopListening = this.events.on("changed", () => resolve(null));
      signal.addEventListener("abort", resolve);
      await promise;
      stopListening();
      signal.removeEventListener("abort", resolve);
    }
  }
}
