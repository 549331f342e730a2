import * as z from "zod/mini";
import type { Row } from "../model/row.ts";
import type { DiffSize } from "../model/session.ts";
import { cwd, id, method, natural, optionalText } from "./method.ts";

export interface RepositoryView {
  repo: string;
  checkout: string;
  /** Null on a detached HEAD. */
  branch: string | null;
}

/** What a session holds that its base does not. */
export interface Unmerged {
  commits: number;
  diff: DiffSize;
}

export interface CheckpointView {
  /** 0 is the start. */
  turn: number;
  at: number;
  /** The start of the message that began the turn. */
  prompt: string | null;
  diff: DiffSize;
}

export type UndoKind = "discard" | "remove" | "clear" | "pick" | "rewind" | "revert" | "merge";

export interface UndoPreview {
  step: string;
  kind: UndoKind;
  rows: Row[];
  /** Set for a merge: the branch moves `from` one commit back `to` another, which has that `subject`. */
  base: { branch: string; from: string; to: string; subject: string } | null;
}

/** Code that a repository brings, and that would run by itself. */
export interface TrustView {
  trusted: boolean;
  /** Names exactly this code. */
  digest: string;
  items: { source: string; text: string }[];
}

export interface Rule {
  id: string;
  action: "command" | "edit" | "other";
  /** A command prefix, a path or a tool's name. */
  pattern: string;
  /** The command is allowed only inside the sandbox. */
  sandboxed?: boolean;
}

export const workspaceMethods = {
  /** Null outside a repository. Also sends `repository` whenever that checkout's branch changes. */
  "workspace.repository": method("read", { cwd }).returns<RepositoryView | null>(),
  /** Every repository that has had a session and still exists. */
  "workspace.repositories": method("overview", {}).returns<RepositoryView[]>(),
  /** Looks for changes made by hand, and returns the rows with `diff` and `verify` true to the files. Takes whole ids. */
  "workspace.refresh": method("read", { ids: z.array(id) }).returns<Row[]>(),
  "workspace.unmerged": method("read", { id }).returns<Unmerged>(),
  "workspace.discard": method("user", { id }).returns<{ row: Row; unmerged: Unmerged }>(),
  "workspace.remove": method("user", { id }).returns<{ row: Row; unmerged: Unmerged }>(),
  /** `left` counts the stopped sessions that stay because they hold unmerged work. */
  "workspace.clearable": method("overview", { cwd }).returns<{ removable: number; left: number }>(),
  "workspace.clear": method("user", { cwd }).returns<{ removed: number; left: number }>(),
  "workspace.restore": method("user", { id }).returns<Row>(),
  /** Refuses as the undo would where there is nothing to undo. */
  "workspace.undoPreview": method("overview", {
    cwd,
    id: z.optional(id),
    batch: z.optional(z.boolean()),
  }).returns<UndoPreview>(),
  /** With `step`, refuses if that is no longer the one that would be undone. With `batch`, a merge takes its batch along. */
  "workspace.undo": method("user", {
    cwd,
    id: z.optional(id),
    step: optionalText,
    batch: z.optional(z.boolean()),
  }).returns<{
    kind: UndoKind;
    rows: Row[];
  }>(),
  "workspace.checkpoints": method("read", { id }).returns<CheckpointView[]>(),
  "workspace.rewind": method("user", { id, turn: natural }).returns<Row>(),
};

export const permissionMethods = {
  /** While this is not `trusted`, starting a session is refused with the code `untrusted`. */
  "permission.trustState": method("overview", { cwd }).returns<TrustView>(),
  /** With `digest`, refuses if the code is no longer what was shown. */
  "permission.trust": method("user", { cwd, digest: optionalText }).returns<TrustView>(),
  "permission.rules": method("overview", { cwd }).returns<Rule[]>(),
  "permission.revoke": method("user", { cwd, rule: z.string() }).returns<Rule>(),
  /** The rule that "always" would store for the session's first request, or null if there can be none. */
  "permission.ruleFor": method("read", { id }).returns<Omit<Rule, "id"> | null>(),
};

export interface WorkspaceNotifications {
  repository: RepositoryView;
}
