import { notice, noticeOf } from "../../i18n/errors.ts";
import { isIdle } from "../../model/rest.ts";
import { background, logFault } from "../../platform/faults.ts";
import type { Obstacle, Obstacles } from "../landing/obstacles.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import type { Changes } from "../review/changes.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { RateLimits } from "../turns/rate-limits.ts";
import type { EndedTurn } from "../turns/runner.ts";
import type { Verifier } from "../verify/verifier.ts";
import type { Checkpoints, CommitMessages, Workspaces } from "../workspaces/index.ts";
import type { Pipeline } from "./pipeline.ts";
import { summaryOf } from "./summary.ts";

export interface AfterTurnUses extends Core<"sessions" | "logs" | "lifetime"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  commitMessages: CommitMessages;
  rateLimits: RateLimits;
  verifier: Verifier;
  changes: Changes;
  obstacles: Obstacles;
  pullRequests: PullRequests;
  pipeline: Pipeline;
}

/** A landing looks for obstacles again, so a failure to find them only leaves the row without one. */
function unknownObstacle(error: unknown): null {
  logFault(error);
  return null;
}

/** Everything that follows a turn, however it ended, in order. This part holds the session's operation. */
export async function afterTurn(uses: AfterTurnUses, op: Operation, turn: EndedTurn): Promise<void> {
  const { sessions, logs, lifetime, workspaces, checkpoints, obstacles } = uses;
  const { id } = op;
  const { isGuest } = sessions.get(id);
  let obstacle: Obstacle | null = null;
  try {
    if (turn.cutSince !== null) workspaces.clearLocks(id, turn.cutSince);
    uses.commitMessages.afterTurn(id, turn.number);
    // The conflict forecast watches all checkpoints, so it takes this one up too.
    await checkpoints.afterTurn(op, turn.number);
    if (!isGuest) obstacle = await obstacles.find(op).catch(unknownObstacle);
  } catch (error) {
    logFault(error);
    logs.notice(id, notice("turnNotSaved"), { level: "warning" });
    logs.notice(id, noticeOf(error), { level: "warning" });
  }

  // Nothing is awaited from here on, so whoever waits for the turn also sees its obstacle and what has begun.
  uses.pipeline.concludeTurn(id, summaryOf(uses, id), turn.conclude);
  if (isIdle(sessions.get(id))) obstacles.show(id, obstacle);
  if (!lifetime.stopping && !isGuest) background(carryOn(uses, op).finally(lifetime.hold()));
}

/** The steps that may take long. Each takes its own operation, and does nothing if it is not due. */
async function carryOn(uses: AfterTurnUses, { id, env }: Scope): Promise<void> {
  const { sessions, rateLimits, changes, verifier, pullRequests } = uses;
  rateLimits.act(id);
  background(changes.prepare({ id, env }));
  // A task that goes on by itself has begun the steps of steps.ts, which include the rest.
  if (sessions.get(id).stage) return;
  pullRequests.expectTurn(id);
  await verifier.afterTurn(id);
  await pullRequests.afterTurn(id);
}
