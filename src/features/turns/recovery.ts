import { notice } from "../../i18n/errors.ts";
import { isLive, isWorking } from "../../model/rest.ts";
import { runningTools } from "../../platform/database/entries.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { Core, Setter } from "../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import { failureOf, reportFailure } from "./failures.ts";

interface Uses extends Core<"database" | "sessions" | "logs" | "operations"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  setTurn: Setter<"turn">;
}

/** The turns that ended with the daemon before this one, whose agents ended with it. */
export class CutOffTurns {
  /** By session, the turn that has no checkpoint of its end. */
  readonly #unsaved = new Map<string, number>();

  constructor(private readonly uses: Uses) {}

  markStopped(): void {
    const { database, sessions, logs, checkpoints, setTurn } = this.uses;
    // A turn on another machine did not end with the daemon.
    for (const session of sessions.all().filter((one) => isLive(one) && !one.runsOn)) {
      const { id, status, turns, nextMode } = session;
      // An interrupt shows before the agent has ended its tools, and before the turn is saved.
      const tools = status === "completed" ? [] : runningTools(database, id);
      for (const tool of tools) logs.put(id, { ...tool, state: "cancelled" });
      if (isWorking(session) || (status === "interrupted" && turns > 0 && !checkpoints.at(id, turns)))
        this.#unsaved.set(id, turns);
      if (isWorking(session)) {
        // The time in which no daemon ran is not active time.
        const lastSign = Math.max(session.statusSince, logs.entry(id, logs.total(id))?.at ?? 0);
        reportFailure(this.uses, id, failureOf("connection", notice("daemonEnded")), lastSign);
      }
      if (nextMode) setTurn(id, { mode: nextMode, nextMode: null });
    }
  }

  /** Queues its work at once, so that it comes before a turn that the same call resumes. */
  save(repo: string, env: Env): void {
    const { sessions, operations, workspaces, checkpoints } = this.uses;
    for (const [id, turn] of this.#unsaved) {
      if (sessions.find(id)?.repo !== repo) continue;
      this.#unsaved.delete(id);
      const saving = operations.run(id, env, async (op) => {
        workspaces.clearLocks(id, checkpoints.at(id, turn - 1)?.at ?? 0);
        await checkpoints.afterTurn(op, turn);
      });
      background(saving);
    }
  }
}
