import { refusal } from "../../i18n/errors.ts";
import type { MethodName, ParamsOf } from "../../protocol/contract.ts";

const FILE = ["id", "from", "to", "context", "path", "oldPath"] as const;

/**
 * All that a paired device may call, and with which parameters. A method or a parameter that is not listed is refused,
 * so whatever the protocol gains is closed to devices until someone adds it here.
 */
export const DEVICE_RIGHTS: { [Name in MethodName]?: readonly (keyof ParamsOf<Name>)[] } = {
  "device.hello": [],
  "device.repositories": [],
  "device.choices": ["cwd"],
  "device.subscribe": ["subscription"],
  "device.unpair": [],

  "session.watch": ["all", "history"],
  "session.get": ["id"],
  digest: ["all", "since"],
  "log.watch": ["id", "limit"],
  "log.unwatch": ["id"],
  "log.page": ["id", "from", "limit"],
  "log.body": ["id", "seq", "part"],
  "log.notices": ["id", "from", "direction", "limit"],

  "session.create": ["prompt", "cwd", "agent", "until", "on", "images"],
  "session.send": ["id", "text", "images", "steer"],
  "session.unqueue": ["id", "seq"],
  "session.stop": ["id"],
  "session.resume": ["id"],
  "session.promote": ["id"],
  "session.markRead": ["id"],
  "session.allow": ["id", "request"],
  "session.deny": ["id", "request", "reason"],
  "session.answer": ["id", "request", "answers"],

  "review.changes": ["id", "range", "limit", "saved"],
  "review.file": [...FILE, "offset", "limit"],
  "review.markSeen": ["id", "path", "blob", "seen"],
  "review.comments": ["id"],
  "review.comment": [...FILE, "comment", "side", "startLine", "endLine", "text"],
  "review.accept": ["id", "comment"],
  "review.deleteComment": ["id", "comment"],
  "review.send": ["id"],

  "pipeline.review": ["id"],
  "pipeline.until": ["id", "until"],
  "landing.preview": ["id"],
  "landing.merge": ["ids"],
  "landing.sync": ["id"],
  "landing.verify": ["id"],
  "landing.sendFailure": ["id"],
  "plan.get": ["id"],
  "plan.stop": ["id"],
  "plan.resume": ["id"],
  "plan.discard": ["id"],
  "plan.merge": ["id"],
  "pr.fixCi": ["id"],
  "pr.fixReview": ["id"],
  "workspace.unmerged": ["id"],
  "workspace.discard": ["id"],
  "workspace.restore": ["id"],
  "workspace.undoPreview": ["id"],
  "workspace.undo": ["id", "step"],
};

/** `params` have been checked against the method's schema. */
export function assertDeviceMay(method: string, params: object): void {
  if (!Object.hasOwn(DEVICE_RIGHTS, method)) throw refusal("webNotFromDevice", { what: method });
  const allowed: readonly PropertyKey[] = DEVICE_RIGHTS[method as MethodName] ?? [];
  const other = Object.keys(params).find((name) => !allowed.includes(name));
  if (other) throw refusal("webNotFromDevice", { what: `${method} (${other})` });
}
