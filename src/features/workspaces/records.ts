// What is stored of a session's workspace.
import * as z from "zod/mini";

const text = z.string();
const texts = z.array(text);

const snapshotShape = {
  /** HEAD itself if nothing is uncommitted, else a child of it. */
  commit: text,
  tree: text,
  head: text,
  /** The branch that is checked out; null on a detached HEAD. */
  branch: z.nullable(text),
  /** The tree of the index, where that differs from HEAD. */
  staged: z.nullable(text),
  /** The commit that is being merged. */
  merging: z.nullable(text),
  /** Another git command that has stopped half way. */
  operation: z.optional(z.enum(["rebase", "am", "cherry-pick", "revert"])),
  unmerged: texts,
  /** Untracked repositories, whose files no tree can hold. */
  nested: texts,
  /** Submodules that have not followed their pointer. The tree has the pointer. */
  lagging: z.optional(texts),
  /** New files that hold a secret of a carried file. The tree leaves them out. */
  secretCopies: z.optional(texts),
};

/** A worktree's files as git objects: what `git add -A` would stage, less carried files and their copies. */
export interface Snapshot extends z.infer<z.ZodMiniObject<typeof snapshotShape>> {
  /** What submodules hold beyond their commit, by path, where that was looked at. */
  submodules?: Record<string, Snapshot>;
}
export const Snapshot: z.ZodMiniType<Snapshot> = z.object({
  ...snapshotShape,
  submodules: z.optional(
    z.record(
      text,
      z.lazy(() => Snapshot),
    ),
  ),
});

export const Checkpoint = z.object({
  ...snapshotShape,
  submodules: z.optional(z.record(text, Snapshot)),
  /** The commit that the diff starts from. */
  base: text,
  diff: z.object({ files: z.number(), added: z.number(), removed: z.number() }),
  /** 0 is the start. */
  turn: z.number(),
  at: z.number(),
  /** The files as they were when the turn began. */
  before: text,
  /** The start of the message that began the turn. */
  prompt: z.nullable(text),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** A change of a worktree from one snapshot to another. It is stored, and run again after a crash. */
export const Switch = z.object({
  from: text,
  to: z.pick(z.object(snapshotShape), { tree: true, head: true, branch: true, staged: true, merging: true }),
  /** Files that no snapshot holds, such as ignored ones, and that stand where `to` has its own. */
  obstacles: texts,
  /** Takes the files that must make way. */
  aside: text,
  /** The `aside` of an earlier switch, when this one reverses it. */
  putBack: z.optional(text),
  get submodules(): z.ZodMiniOptional<z.ZodMiniRecord<z.ZodMiniString, typeof Switch>> {
    return z.optional(z.record(text, Switch));
  },
});
export type Switch = z.infer<typeof Switch>;

/** A session whose worktree is given up. Its repository stays where it is. */
export const Saved = z.looseObject({
  status: z.enum(["merged", "discarded"]),
  /** The row goes too. */
  remove: z.boolean(),
  snapshot: Snapshot,
  /** The ports are leased again if they are free, since the agent and its files may name them. */
  port: z.nullable(z.number()),
  /** Holds the plain files. */
  folder: text,
});
export type Saved = z.infer<typeof Saved>;

/** A virtualenv outside the checkout, with the place of its copy; or else the folders to put on PYTHONPATH. */
/** A small virtualenv at `folder` in the worktree, which sees the packages of the Python at `prefix`. */
const PythonLayer = z.object({ prefix: text, sites: texts, folder: text });
export type PythonLayer = z.infer<typeof PythonLayer>;

const OutsidePython = z.union([
  z.object({ virtualenv: text, copy: text }),
  z.object({ imports: texts, layer: z.optional(PythonLayer) }),
]);
export type OutsidePython = z.infer<typeof OutsidePython>;

/** Loose, so that the migration finds the fields of an earlier release. */
export const WorkspaceRecord = z.looseObject({
  /**
   * Each phase is stored before its work begins. After a crash, `adding` is taken back, while `removing` and
   * `restoring` are finished. `left` is a worktree that stays on disk because the user's repository is gone.
   */
  phase: z.enum(["adding", "present", "removing", "gone", "restoring", "left"]),
  path: text,
  gitDir: text,
  /** Where codiva last put the session's branch in the user's repository, and the place before. Any other is the user's doing. */
  published: z.optional(texts),
  /** The latest commit that the user added to the session's branch. */
  userCommit: z.optional(text),
  /** The user's `core.excludesFile`. */
  excludesFile: z.optional(text),
  /** The user's `core.hooksPath`, if that is a folder of the checkout, relative to it. */
  hooksPath: z.optional(text),
  /** False if the user had no such hook when the repository was last written. */
  mayRunPostCheckout: z.optional(z.boolean()),
  python: z.optional(z.nullable(OutsidePython)),
  carried: texts,
  /** Carried entries whose copy may be incomplete. */
  carrying: texts,
  /** Ignored entries that carrying and `setup` make again, as they were at that time. Null until they are in place. */
  copies: z.nullable(z.object({ entries: texts, at: z.number() })),
  /** Tracked files that have not changed since then are as a checkout writes them. */
  checkedOutAt: z.optional(z.number()),
  setUp: z.boolean(),
  /** `setup` failed in the sandbox, so the user is offered to run it outside. */
  failedInSandbox: z.optional(z.boolean()),
  saved: z.optional(Saved),
  /** A broken worktree is being made whole, so the files that it still lacks are not deletions. */
  mending: z.optional(z.literal(true)),
  /** A rewind, or its undo, that is under way. */
  switching: z.optional(Switch),
});
export type WorkspaceRecord = z.infer<typeof WorkspaceRecord>;

/** migration.ts has yet to come to it. */
export const isUnmigrated = (record: WorkspaceRecord): boolean => "newBranchAt" in record;

export const isHalfDone = ({ phase, switching, mending }: WorkspaceRecord): boolean =>
  phase === "adding" || phase === "removing" || phase === "restoring" || switching !== undefined || !!mending;

/** A name for one saving, which sorts by time. */
export const newStamp = (): string => `${Date.now()}-${crypto.randomUUID().slice(0, 8)}`;
