import type { AgentHost } from "../../contract.ts";
import { itemsOf, textOf } from "../wire.ts";

export type TaskUpdate =
  | { sessionUpdate: "background_tasks"; tasks: { task_id: string; status: string }[] }
  | { sessionUpdate: "task_completed"; will_wake?: boolean }
  | { sessionUpdate: "subagent_spawned" | "subagent_finished"; subagent_id: string; will_wake?: boolean };

/** How long a finished task may take to start the turn that it promised. */
const WAKE_MS = 5000;

/** Grok's background commands and sub-agents. One that wakes a turn counts as alive until then, or all would seem done. */
export class GrokTasks {
  #commands: string[] = [];
  readonly #subAgents = new Set<string>();
  #waking: Timer | undefined;

  constructor(private readonly host: AgentHost) {}

  apply(update: TaskUpdate): void {
    if (update.sessionUpdate === "background_tasks") {
      const alive = itemsOf(update.tasks).filter(({ status }) => status === "running");
      this.#commands = alive.map(({ task_id }) => textOf(task_id));
    } else if (update.sessionUpdate === "subagent_spawned") this.#subAgents.add(textOf(update.subagent_id));
    else if (update.sessionUpdate === "subagent_finished") this.#subAgents.delete(textOf(update.subagent_id));
    else if (update.sessionUpdate !== "task_completed") return;

    if ("will_wake" in update && update.will_wake) this.#waking ??= setTimeout(() => this.woke(), WAKE_MS).unref();
    if (!this.#waking) this.#report();
  }

  woke(): void {
    if (!this.#waking) return;
    clearTimeout(this.#waking);
    this.#waking = undefined;
    this.#report();
  }

  #report(): void {
    this.host.emit({ type: "tasks", ids: [...this.#commands, ...this.#subAgents] });
  }
}
