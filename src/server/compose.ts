import type { Database } from "bun:sqlite";
import { createAccounts } from "../features/accounts/index.ts";
import { createConversations } from "../features/conversations/index.ts";
import { createHistory } from "../features/history/index.ts";
import { createInput } from "../features/input/index.ts";
import { createLanding } from "../features/landing/index.ts";
import { createPermissions, trustHandlers } from "../features/permissions/index.ts";
import { createPipeline } from "../features/pipeline/index.ts";
import { createPlans } from "../features/plans/index.ts";
import { createPullRequests } from "../features/pull-requests/index.ts";
import { createRaces } from "../features/races/index.ts";
import { createRemote } from "../features/remote/index.ts";
import { createPools } from "../features/remote/pools/index.ts";
import { createReview } from "../features/review/index.ts";
import { createRun } from "../features/run/index.ts";
import { createSessions } from "../features/sessions/index.ts";
import type { Handlers } from "../features/sessions/serve.ts";
import { createSettings } from "../features/settings/index.ts";
import { createSideAgents } from "../features/side-agents/index.ts";
import { createTurns } from "../features/turns/index.ts";
import { createVerify } from "../features/verify/index.ts";
import { createWorkspaces } from "../features/workspaces/index.ts";
import { SettingsSource } from "../platform/config/source.ts";
import type { Paths } from "../platform/paths.ts";

/** Every feature's services by name, all their handlers, and under `recoverable` the features that recovery.ts calls. */
export type Features = ReturnType<typeof compose>;

/**
 * Builds the features in their order, and neither listens nor recovers. Each is offered the services of those before it,
 * and the type of its parameter names the ones that it takes.
 */
export function compose(paths: Paths, database: Database) {
  const base = { paths, database, settings: new SettingsSource(paths.config) };
  const sessions = createSessions(base);
  const core = { ...base, ...sessions };
  const settings = createSettings(core);
  const accounts = createAccounts(core);
  const permissions = createPermissions(core);
  const workspaces = createWorkspaces({ ...core, ...permissions });

  const beforeTurns = { ...core, ...settings, ...accounts, ...permissions, ...workspaces };
  const input = createInput(beforeTurns);
  const turns = createTurns(beforeTurns);
  const sideAgents = createSideAgents(beforeTurns);
  const run = createRun(beforeTurns);
  const conversations = createConversations({ ...beforeTurns, ...turns });
  const verify = createVerify({ ...beforeTurns, ...turns });
  const review = createReview({ ...beforeTurns, ...turns, ...sideAgents });

  const beforeLanding = { ...beforeTurns, ...turns, ...sideAgents, ...verify, ...review };
  const landing = createLanding(beforeLanding);
  const history = createHistory({ ...beforeLanding, ...landing });
  const pullRequests = createPullRequests({ ...beforeLanding, ...landing });

  const services = { ...beforeLanding, ...landing, ...history, ...pullRequests };
  const pipeline = createPipeline(services);
  const races = createRaces(services);
  const plans = createPlans({ ...services, ...pipeline });
  const pools = createPools(core);
  const remote = createRemote({ ...services, ...pipeline, ...pools });
  // Only these go against the order of the features.
  turns.turns.setAfterTurn(pipeline.afterTurn);
  turns.turns.elsewhere = remote.turns;
  verify.verifier.elsewhere = remote.checks;

  const features = [
    ...[sessions, settings, accounts, permissions, workspaces, input, turns, run, conversations],
    ...[verify, review, landing, history, pullRequests, pipeline, races, plans, pools, remote],
  ];
  const handlers: Handlers = Object.assign(
    {},
    ...features.flatMap(({ handlers }) => handlers),
    trustHandlers(services),
  );
  return {
    ...services,
    ...pipeline,
    handlers,
    recoverable: { run, conversations, workspaces, turns, verify, landing, pullRequests, pipeline, plans, remote },
  };
}
