import { mkdir, realpath, rm } from "node:fs/promises";
import { join } from "node:path";
import { type GitPlace, git } from "../../git/runner.ts";
import { populateSubmodules } from "../../git/submodules.ts";
import { addWorktree, removeWorktree } from "../../git/worktree.ts";
import { logFault } from "../background.ts";
import type { Daemon } from "../daemon.ts";
import { carryInto } from "../workspaces/carry.ts";
import { checkoutOf, repositoryPlace, withUserHooks, worktreePlace } from "../workspaces/place.ts";
import { journals, writeJournal } from "./journal.ts";

export async function removeStage(daemon: Daemon, id: string): Promise<void> {
  const { stage } = journals(daemon).get(id) ?? {};
  if (!stage) return;
  // The files go first, since git refuses a worktree that a crash left half made, or whose `.git` a script changed.
  await rm(stage, { recursive: true, force: true, maxRetries: 3 }).catch(logFault);
  await removeWorktree(repositoryPlace(daemon, id), daemon.sessions.get(id).repo, stage, true).catch(() => {});
  writeJournal(daemon, id, { stage: undefined });
}

/** The scratch worktree in which a landing is built and verified. It holds nothing that cannot be made again. */
export class Stage implements AsyncDisposable {
  #carried: Promise<void> | undefined;

  private constructor(
    private readonly daemon: Daemon,
    private readonly id: string,
    private readonly signal: AbortSignal,
    /** With the user's hooks. */
    readonly place: GitPlace,
  ) {}

  static async open(daemon: Daemon, id: string, commit: string, signal: AbortSignal): Promise<Stage> {
    const session = daemon.sessions.get(id);
    const { env } = repositoryPlace(daemon, id);
    const folder = join(daemon.paths.cache, "landing");
    await mkdir(folder, { recursive: true });
    const cwd = join(await realpath(folder), `landing-${id}-${Date.now().toString(36)}`);
    writeJournal(daemon, id, { stage: cwd });
    try {
      await addWorktree({ cwd: checkoutOf(session), env }, session.repo, { path: cwd, commit });
      const gitDir = await git({ cwd, env }, ["rev-parse", "--absolute-git-dir"]);
      return new Stage(daemon, id, signal, await withUserHooks(daemon, id, { cwd, env, gitDir }));
    } catch (error) {
      await removeStage(daemon, id);
      throw error;
    }
  }

  /** Gives it the session's ignored files, such as the dependencies that hooks and scripts need. */
  carry(): Promise<void> {
    this.#carried ??= carryInto(this.daemon, this.id, this.place.cwd, this.signal);
    return this.#carried;
  }

  async populateSubmodules(): Promise<void> {
    const source = worktreePlace(this.daemon, this.id).cwd;
    const [failure] = await populateSubmodules({ ...this.place, hooks: undefined }, source, this.signal);
    if (failure) throw failure.error;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return removeStage(this.daemon, this.id);
  }
}
