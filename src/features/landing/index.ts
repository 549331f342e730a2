import { notice, refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { logFault } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import { within } from "../../platform/within.ts";
import { landingMethods } from "../../protocol/landing.ts";
import type { Changes } from "../review/changes.ts";
import type { Diffs } from "../review/diffs.ts";
import { assertAtRest, assertHasWorktree, type Core, type Handlers, serve } from "../sessions/index.ts";
import type { Turns } from "../turns/index.ts";
import type { Verifier } from "../verify/verifier.ts";
import type { Branches } from "../workspaces/branches.ts";
import type { Archive, Checkpoints, CommitMessages, Preparation, UndoSteps, Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import type { Scratch } from "../workspaces/scratch.ts";
import type { Scripts } from "../workspaces/scripts.ts";
import type { StartPoints } from "../workspaces/start-points.ts";
import { Batches } from "./batch.ts";
import { Candidates } from "./candidates.ts";
import { Forecaster } from "./forecaster.ts";
import { openJournal } from "./journal.ts";
import { Lander } from "./land.ts";
import { Obstacles } from "./obstacles.ts";
import { OwnWork } from "./own-work.ts";
import { LandingQueue } from "./queue.ts";
import { setBase } from "./set-base.ts";
import { Stacks } from "./stacks.ts";
import { Sync } from "./sync.ts";

interface Needs
  extends Core<"settings" | "sessions" | "database" | "environments" | "logs" | "lifetime" | "operations"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  commitMessages: CommitMessages;
  branches: Branches;
  parents: Parents;
  preparation: Preparation;
  scripts: Scripts;
  diffs: Diffs;
  scratch: Scratch;
  archive: Archive;
  undoSteps: UndoSteps;
  turns: Turns;
  verifier: Verifier;
  changes: Changes;
  startPoints: StartPoints;
}

export interface Landing {
  obstacles: Obstacles;
  forecaster: Forecaster;
  sync: Sync;
  stacks: Stacks;
  landingQueue: LandingQueue;
  handlers: Handlers[];
  rejoinBase(id: string, env: Env): Promise<void>;
  /** Forgets the landings that a backup shows as under way, since finishing one could remove newer work. */
  distrustBackup(): void;
  recover(): void;
  repair(repo: string, env: Env): Promise<void>;
  resume(repo: string): void;
}

/** A list must not wait long for a checkout in which git hangs. */
const FORECAST_WAIT_MS = 5000;

const hasWork = (session: Session): boolean => (session.diff?.files ?? 0) > 0 || session.conflicts.length > 0;

export function createLanding(needs: Needs): Landing {
  const { sessions, operations, environments, checkpoints } = needs;
  const setLanding = sessions.claim("landing");
  const journal = openJournal(needs.database);
  const ownWork = new OwnWork(needs);
  const obstacles = new Obstacles({ ...needs, ownWork });
  const forecaster = new Forecaster({ ...needs, obstacles });
  const sync = new Sync({ ...needs, ownWork, obstacles });
  const stacks = new Stacks({ ...needs, ownWork, obstacles, sync });
  const candidates = new Candidates({ ...needs, obstacles, sync });
  const lander = new Lander({ ...needs, ownWork, forecaster, journal });
  const batches = new Batches({ ...needs, ownWork, obstacles, candidates, lander, journal, setLanding });
  const landingQueue = new LandingQueue({ ...needs, obstacles, lander, batches, setLanding });

  // The forecast and the obstacles only watch: they follow every change of the work, whoever made it.
  const look = async (session: Session): Promise<void> => {
    const env = environments.find(session);
    if (env) await obstacles.look({ id: session.id, env });
  };
  checkpoints.events.on("checkpointed", (session) => {
    if (hasWork(session) && !session.isGuest) forecaster.request(session.repo, session.base);
    return look(session);
  });
  checkpoints.events.on("looked", async (id) => {
    const session = sessions.get(id);
    if (session.problems.obstacle && !obstacles.isLooking(id)) await look(session);
  });
  sessions.events.on("changed", (session, previous) => {
    if (!previous || !hasWork(previous)) return;
    if (isLive(session) !== isLive(previous) || session.race !== previous.race || !hasWork(session))
      forecaster.request(session.repo, session.base);
  });

  // A task that goes on by itself is checked by its run.
  stacks.events.on("moved", (id) => sessions.get(id).until === "turn" && needs.verifier.afterTurn(id));

  const handlers = serve(landingMethods, {
    "landing.preview": ({ id }, caller) => candidates.preview({ id: caller.session(id).id, env: caller.env }),
    "landing.merge": ({ ids, strategy, message }, caller) => {
      const chosen = ids.map((id) => caller.session(id));
      for (const { id, landing } of chosen) if (!landing) needs.commitMessages.choose(id, message);
      return landingQueue.addAll({ ids: chosen.map(({ id }) => id), strategy }, caller.env);
    },
    "landing.verifyTogether": ({ ids }, caller) => {
      const chosen = ids.map((id) => caller.session(id).id);
      if (chosen.some((id) => !needs.scripts.command(id, "verify"))) throw refusal("verifyNotSet");
      return landingQueue.addAll({ ids: chosen, trial: true }, caller.env);
    },
    "landing.forecast": async ({ ids }, { env, sees }) => {
      const found = ids.flatMap((id) => sessions.find(id) ?? []).filter(sees);
      const bases = new Map(found.map((session) => [`${session.repo}\0${session.base}`, session])).values();
      const looks = [...bases].map(({ repo, base }) => forecaster.lookAtCheckout(repo, base, env).catch(logFault));
      await within(FORECAST_WAIT_MS, Promise.all(looks));
      return found.map(({ id }) => sessions.row(id));
    },
    "landing.setBase": async ({ id, base }, caller) => {
      const session = caller.session(id);
      assertAtRest(session);
      assertHasWorktree(session);
      await operations.whenIdle(session.id, caller.env, (op) => setBase({ ...needs, obstacles, forecaster }, op, base));
      return sessions.row(session.id);
    },
  });

  return {
    obstacles,
    forecaster,
    sync,
    stacks,
    landingQueue,
    handlers: [handlers],
    rejoinBase: (id, env) => sync.rejoinBase(id, env),
    distrustBackup() {
      for (const { owner } of journal.all()) journal.delete(owner);
      for (const { id } of sessions.open()) setLanding(id, { landing: null });
    },
    recover() {
      for (const { id, landing } of sessions.open()) {
        if (landing === "moving") sessions.setNote(id, "landing", notice("waitingForClient"));
        else if (landing) {
          sessions.setProblem(id, "landing", notice("landingInterrupted"));
          setLanding(id, { landing: null });
        }
      }
    },
    async repair(repo, env) {
      const cutShort = sessions.open().filter((session) => session.repo === repo && session.landing);
      // The parts of a batch become undo steps in their order.
      const placeOf = ({ id }: Session): number => journal.get(id)?.move?.batch?.index ?? 0;
      cutShort.sort((a, b) => placeOf(a) - placeOf(b));
      await Promise.all(cutShort.map(({ id }) => landingQueue.recover({ id, env })));
    },
    resume(repo) {
      stacks.resume(repo);
      const waiting = sessions.inRepository(repo).filter((session) => isLive(session) && hasWork(session));
      for (const base of new Set(waiting.map((session) => session.base))) forecaster.request(repo, base);
    },
  };
}
