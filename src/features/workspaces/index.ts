import { existsSync } from "node:fs";
import { noticeOf } from "../../i18n/errors.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import type { Trust } from "../permissions/trust.ts";
import type { Core, Handlers } from "../sessions/index.ts";
import { Archive } from "./archive.ts";
import { Branches } from "./branches.ts";
import { Carrying } from "./carrying.ts";
import { Checkpoints } from "./checkpoints.ts";
import { CommitMessages } from "./commit-messages.ts";
import { workspaceHandlers } from "./handlers.ts";
import { initHandlers } from "./init/index.ts";
import { Migration } from "./migration.ts";
import { Parents } from "./parents.ts";
import { Preparation } from "./preparation.ts";
import { isHalfDone, isUnmigrated } from "./records.ts";
import { Rewinds } from "./rewinds.ts";
import { Scratch } from "./scratch.ts";
import { Scripts } from "./scripts.ts";
import { StartPoints } from "./start-points.ts";
import { UndoSteps } from "./undo-steps.ts";
import { Workspaces } from "./workspaces.ts";

export type { Archive, Checkpoints, CommitMessages, Preparation, Rewinds, UndoSteps, Workspaces };

interface Needs
  extends Core<"paths" | "database" | "settings" | "sessions" | "logs" | "operations" | "callers" | "lifetime"> {
  trust: Trust;
}

export interface WorkspacesFeature {
  workspaces: Workspaces;
  branches: Branches;
  parents: Parents;
  startPoints: StartPoints;
  checkpoints: Checkpoints;
  commitMessages: CommitMessages;
  carrying: Carrying;
  scripts: Scripts;
  scratch: Scratch;
  undoSteps: UndoSteps;
  rewinds: Rewinds;
  archive: Archive;
  preparation: Preparation;
  handlers: Handlers[];
  distrustBackup(): void;
  migrate(env: Env): Promise<void> | undefined;
  recover(): void;
  repair(repo: string, env: Env): void;
}

/** preparation.ts makes a workspace, checkpoints.ts keeps its files after each turn, and archive.ts gives it up. */
export function createWorkspaces(needs: Needs): WorkspacesFeature {
  const { database, sessions, operations, callers } = needs;
  const workspaces = new Workspaces(needs);
  const branches = new Branches({ ...needs, workspaces });
  const parents = new Parents(needs);
  const checkpoints = new Checkpoints({ ...needs, parents, workspaces, branches });
  const undoSteps = new UndoSteps(database);
  const commitMessages = new CommitMessages({ ...needs, checkpoints });
  const basics = { parents, workspaces, branches, checkpoints, commitMessages, undoSteps };
  const shared = { ...needs, ...basics };
  const carrying = new Carrying(shared);
  const scripts = new Scripts({ ...shared, carrying });
  const rewinds = new Rewinds(shared);
  const scratch = new Scratch({ ...shared, carrying });
  const migration = new Migration(shared);
  const archive = new Archive({ ...shared, migration, carrying, scripts, rewinds });
  const startPoints = new StartPoints(needs);
  const preparation = new Preparation({ ...shared, startPoints, carrying, scripts, archive });
  callers.events.on("joined", () => workspaces.reportBreakage());

  return {
    ...basics,
    startPoints,
    carrying,
    scripts,
    scratch,
    rewinds,
    archive,
    preparation,
    handlers: [workspaceHandlers({ sessions, checkpoints, archive }), initHandlers(needs)],

    // Work that a backup shows as under way is neither finished nor taken back, since that could remove newer work.
    distrustBackup() {
      for (const { owner, value } of workspaces.records.all().filter((record) => isHalfDone(record.value))) {
        if (value.phase === "adding") workspaces.records.delete(owner);
        else
          workspaces.amend(owner, {
            phase: existsSync(value.path) ? "present" : "gone",
            switching: undefined,
            mending: undefined,
          });
      }
    },

    migrate: (env) => migration.run(env),

    recover: () => background(scratch.removeLeftovers()),

    repair(repo, env) {
      for (const id of workspaces.standing()) {
        const record = workspaces.records.get(id);
        if (!record || isUnmigrated(record) || sessions.find(id)?.repo !== repo) continue;
        if (isHalfDone(record)) {
          const finishing = operations.run(id, env, (op) => archive.finishHalfDone(op));
          background(finishing.catch((error) => sessions.setProblem(id, "history", noticeOf(error))));
        } else if (checkpoints.isBehind(id) && !workspaces.breakageOf(id)) {
          background(operations.run(id, env, (op) => checkpoints.makeWhole(op), { patient: true }));
        }
      }
    },
  };
}
