import type { RawPath } from "../../../platform/git/raw-path.ts";
import type { GitPlace } from "../../../platform/git/runner.ts";

/** A worktree with its own repository, as a place to run git in, and what codiva knows of it. */
export interface Workspace extends GitPlace {
  gitDir: string;
  /** The object folder of the store. It has every session's work, so only codiva's own git is told of it. */
  storeObjects: string;
  /** The folder from which the repository borrows, besides the user's. */
  lentObjects: string;
  /** The user's checkout. */
  checkout: string;
  /** A private folder outside the worktree, which no sandbox can write. */
  scratch: string;
  startCommit: string;
  /** Ignored files and folders that came from the user's checkout. */
  carried: RawPath[];
}
