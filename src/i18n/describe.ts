import type { Notice } from "../model/notice.ts";
import { agentsNotices } from "./notices/agents.ts";
import { batchNotices } from "./notices/batches.ts";
import { clientNotices } from "./notices/client.ts";
import { configNotices } from "./notices/config.ts";
import { gitNotices } from "./notices/git.ts";
import { handsOnNotices } from "./notices/hands-on.ts";
import { landingNotices } from "./notices/landing.ts";
import { maintenanceNotices } from "./notices/maintenance.ts";
import { pipelineNotices } from "./notices/pipeline.ts";
import { planNotices } from "./notices/plans.ts";
import { poolNotices } from "./notices/pools.ts";
import { pullRequestsNotices } from "./notices/pull-requests.ts";
import { remoteNotices } from "./notices/remote.ts";
import { reviewNotices } from "./notices/review.ts";
import { sessionsNotices } from "./notices/sessions.ts";
import { webNotices } from "./notices/web.ts";
import { workspacesNotices } from "./notices/workspaces.ts";

const CATALOGUES = [
  agentsNotices,
  batchNotices,
  clientNotices,
  configNotices,
  gitNotices,
  handsOnNotices,
  landingNotices,
  maintenanceNotices,
  pipelineNotices,
  planNotices,
  poolNotices,
  pullRequestsNotices,
  remoteNotices,
  reviewNotices,
  sessionsNotices,
  webNotices,
  workspacesNotices,
] as const;

type Intersection<Union> = (Union extends unknown ? (all: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

/** Every notice: a function from its parameters, if it has any, to a sentence. */
export type Notices = Intersection<ReturnType<Parameters<typeof messagesOf>[0]>>;

type Wording = (params: Notice["params"]) => string;

const messagesOf = (subject: (typeof CATALOGUES)[number]): Record<string, Wording | undefined> =>
  subject() as object as Record<string, Wording>;

/** The result may quote an agent or a file name, so make it printable before it reaches a terminal. */
export function describe({ code, params, cause }: Notice): string {
  if (cause) return `${describe({ code, params })} ${describe(cause)}`;
  for (const subject of CATALOGUES) {
    const messages = messagesOf(subject);
    try {
      if (messages[code] && !(code in Object.prototype)) return messages[code](params);
    } catch {
      // Another machine may send parameters that do not fit the code.
    }
  }
  // A stored log, or a daemon on another machine, may hold a code that this version lacks.
  return params ? `${code} ${JSON.stringify(params)}` : code;
}
