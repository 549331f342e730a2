import type * as z from "zod/mini";
import type { AgentNotifications, agentMethods } from "./agents.ts";
import type { DaemonNotifications, daemonMethods } from "./daemon.ts";
import type { guestMethods } from "./guests.ts";
import type { conversationMethods, runMethods } from "./hands-on.ts";
import type { inputMethods } from "./input.ts";
import type { landingMethods } from "./landing.ts";
import type { LogNotifications, logMethods } from "./logs.ts";
import type { pipelineMethods } from "./pipeline.ts";
import type { planMethods } from "./plans.ts";
import type { poolMethods } from "./pools.ts";
import type { PullRequestNotifications, pullRequestMethods } from "./pull-requests.ts";
import type { raceMethods } from "./races.ts";
import type { reviewMethods } from "./review.ts";
import type { SessionNotifications, sessionMethods } from "./sessions.ts";
import type { initMethods, SettingsNotifications, settingsMethods } from "./settings.ts";
import type { deviceMethods, webMethods } from "./web.ts";
import type { permissionMethods, WorkspaceNotifications, workspaceMethods } from "./workspaces.ts";

// JSON-RPC 2.0, one message a line. Clients import only types from this folder, apart from version.ts,
// so that they never load the schemas.

type Methods = typeof agentMethods &
  typeof conversationMethods &
  typeof runMethods &
  typeof daemonMethods &
  typeof guestMethods &
  typeof inputMethods &
  typeof landingMethods &
  typeof logMethods &
  typeof permissionMethods &
  typeof pipelineMethods &
  typeof planMethods &
  typeof poolMethods &
  typeof pullRequestMethods &
  typeof raceMethods &
  typeof reviewMethods &
  typeof sessionMethods &
  typeof settingsMethods &
  typeof webMethods &
  typeof deviceMethods &
  typeof initMethods &
  typeof workspaceMethods;

export type MethodName = keyof Methods;
export type ParamsOf<Name extends MethodName> = z.input<Methods[Name]["params"]>;
export type ResultOf<Name extends MethodName> = Required<Methods[Name]>["result"];

export type Notifications = AgentNotifications &
  DaemonNotifications &
  LogNotifications &
  PullRequestNotifications &
  SessionNotifications &
  SettingsNotifications &
  WorkspaceNotifications;

/** A client's line to one daemon. */
export interface Link {
  /** Rejects with a `CodedError`. */
  call<Name extends MethodName>(method: Name, params: ParamsOf<Name>): Promise<ResultOf<Name>>;
  /** Returns a function that stops listening. */
  on<Name extends keyof Notifications>(name: Name, listener: (params: Notifications[Name]) => void): () => void;
}
