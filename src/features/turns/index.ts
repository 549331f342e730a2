import * as z from "zod/mini";
import { Records } from "../../platform/database/records.ts";
import { Emitter } from "../../platform/emitter.ts";
import type { Env } from "../../platform/paths.ts";
import type { AgentNews, Probes } from "../accounts/index.ts";
import type { Reserve } from "../accounts/reserve.ts";
import type { Rules } from "../permissions/rules.ts";
import type { Core, Handlers, Setter } from "../sessions/index.ts";
import type { Checkpoints, Preparation, Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import { turnHandlers } from "./handlers.ts";
import { RateLimits } from "./rate-limits.ts";
import { CutOffTurns } from "./recovery.ts";
import { Requests } from "./requests.ts";
import { TurnEnd } from "./runner.ts";
import { Scheduler } from "./scheduler.ts";
import { Tasks } from "./tasks.ts";
import type { TurnEvents } from "./transcript.ts";
import { Turns } from "./turns.ts";

export type { RateLimits, Scheduler, Turns };

interface Needs
  extends Core<"paths" | "database" | "settings" | "sessions" | "logs" | "environments" | "operations" | "lifetime">,
    Core<"servers"> {
  probes: Probes;
  agentNews: AgentNews;
  reserve: Reserve;
  rules: Rules;
  workspaces: Workspaces;
  preparation: Preparation;
  parents: Parents;
  checkpoints: Checkpoints;
}

interface TurnsFeature {
  turns: Turns;
  tasks: Tasks;
  requests: Requests;
  turnEnds: Records<TurnEnd>;
  setTurn: Setter<"turn">;
  noticesGiven: Records<true>;
  scheduler: Scheduler;
  rateLimits: RateLimits;
  handlers: Handlers[];
  recover(): void;
  repair(repo: string, env: Env): void;
  resume(repo: string): void;
}

/**
 * A task's way: tasks.ts accepts it, scheduler.ts begins its turn, runner.ts readies the workspace and the agent, and
 * agent-process.ts follows the agent until pipeline/after-turn.ts takes over.
 */
export function createTurns(needs: Needs): TurnsFeature {
  const shared = {
    ...needs,
    setTurn: needs.sessions.claim("turn"),
    turnEnds: new Records(needs.database, "turn-end", TurnEnd),
    noticesGiven: new Records(needs.database, "notice-given", z.literal(true)),
    events: new Emitter<TurnEvents>(),
    requests: new Requests(needs),
  };
  const turns = new Turns(shared);
  const uses = { ...shared, turns };
  const tasks = new Tasks(uses);
  const scheduler = new Scheduler({ ...uses, setPlace: needs.sessions.claim("place") });
  const rateLimits = new RateLimits(uses);
  const cutOff = new CutOffTurns(uses);
  needs.lifetime.onStop(() => {
    scheduler.pause();
    return turns.stopAll();
  });
  return {
    turns,
    tasks,
    requests: uses.requests,
    turnEnds: uses.turnEnds,
    setTurn: uses.setTurn,
    noticesGiven: uses.noticesGiven,
    scheduler,
    rateLimits,
    handlers: [turnHandlers({ ...uses, tasks, scheduler })],
    recover() {
      cutOff.markStopped();
      rateLimits.recover();
      scheduler.followDependencies();
      scheduler.advance();
    },
    repair: (repo, env) => cutOff.save(repo, env),
    resume(repo) {
      rateLimits.resume(repo);
      scheduler.advance();
    },
  };
}
