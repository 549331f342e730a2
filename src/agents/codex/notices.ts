import { notice } from "../../i18n/errors.ts";
import type { AgentEvent } from "../../model/events.ts";
import type { Notice } from "../../model/notice.ts";
import type {
  AuthRecoveryNotification,
  ConfigWarningNotification,
  GatewayOAuthChangedNotification,
  HookCompletedNotification,
  McpServerStatusUpdatedNotification,
  WarningNotification,
} from "./protocol.ts";

interface Notifications {
  warning: WarningNotification;
  guardianWarning: WarningNotification;
  configWarning: ConfigWarningNotification;
  deprecationNotice: ConfigWarningNotification;
  "mcpServer/startupStatus/updated": McpServerStatusUpdatedNotification;
  "modelProvider/authRecoveryStarted": AuthRecoveryNotification;
  "account/gatewayOAuth/changed": GatewayOAuthChangedNotification;
  "model/verification": object;
  "hook/completed": HookCompletedNotification;
}

type Notification = { [Method in keyof Notifications]: { method: Method; params: Notifications[Method] } };

function warningOf(...lines: (string | null | undefined)[]): Notice | undefined {
  const message = lines.filter(Boolean).join("\n");
  return message ? notice("codexWarning", { message }) : undefined;
}

function wordsOf({ method, params }: Notification[keyof Notifications]): Notice | undefined {
  switch (method) {
    case "warning":
    case "guardianWarning":
    case "modelProvider/authRecoveryStarted":
      return warningOf(params.message);
    case "configWarning":
    case "deprecationNotice":
      // codiva itself says where the sandbox cannot run, and in a pod none is needed.
      return /^Codex's Linux sandbox uses bubblewrap/.test(params.summary)
        ? undefined
        : warningOf(params.summary, params.details);
    case "mcpServer/startupStatus/updated":
      if (params.status !== "failed") return undefined;
      return notice("mcpServerFailed", { server: params.name, reason: params.error ?? "" });
    case "account/gatewayOAuth/changed":
      return warningOf(params.authUrl, params.error);
    case "model/verification":
      return notice("accountNeedsVerifying");
    case "hook/completed":
      // codiva's own hook comes from the flags, and its verdicts show with the calls.
      if (params.run.source === "sessionFlags") return undefined;
      return warningOf(...params.run.entries.map(({ kind, text }) => (kind === "context" ? null : text)));
  }
}

/** What Codex's own app would tell its user of a notification, if anything. */
export function noticeEventOf(method: string, params: unknown): AgentEvent | undefined {
  const words = wordsOf({ method, params } as Notification[keyof Notifications]);
  // Each new process repeats what it thinks of the set-up.
  const once = /^(config|deprecation|mcp|model\/)/.test(method) || (params as WarningNotification).threadId === null;
  return words && { type: "notice", level: "warning", notice: words, once };
}
