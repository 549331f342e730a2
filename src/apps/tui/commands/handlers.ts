import type { Handler } from "../context.ts";
import * as agents from "./agents.ts";
import * as autopilot from "./autopilot.ts";
import * as fleet from "./fleet.ts";
import * as general from "./general.ts";
import * as handsOn from "./hands-on.ts";
import * as landing from "./landing.ts";
import * as permissions from "./permissions.ts";
import { plan } from "./plans.ts";
import * as pullRequests from "./pull-requests.ts";
import * as sessions from "./sessions.ts";
import * as settings from "./settings.ts";
import type { CommandName } from "./table.ts";
import { planFirst, runOn, withEffort } from "./task-options.ts";
import { verifyAll } from "./together.ts";
import { web } from "./web.ts";
import * as workspace from "./workspace.ts";

/** A module exports each handler under its command's name, where that is a fitting identifier. */
export const HANDLERS: Record<CommandName, Handler> = {
  ...{ ...agents, ...fleet, ...general, ...landing, ...permissions, ...sessions, ...settings, ...workspace },
  ...autopilot,
  run: handsOn.run,
  browse: handsOn.browse,
  takeover: handsOn.takeover,
  import: handsOn.adopt,
  "fix-verify": landing.fixVerify,
  pick: fleet.keep,
  "plan-first": planFirst,
  plan,
  "verify-all": verifyAll,
  "with-effort": withEffort,
  on: runOn,
  pr: pullRequests.open,
  "open-pr": pullRequests.show,
  "merge-pr": pullRequests.merge,
  "fix-ci": pullRequests.fixCi,
  "fix-review": pullRequests.fixReview,
  recover: pullRequests.recover,
  web,
};
