import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasCode, refusal } from "../../i18n/errors.ts";
import { logFault } from "../../platform/faults.ts";
import { namesIn, statOf } from "../../platform/files.ts";
import { contains, reflogOf } from "../../platform/git/history.ts";
import { editedPaths, isMidOperation, PLAIN_MERGE } from "../../platform/git/merging.ts";
import { branchRef, readRefs } from "../../platform/git/refs.ts";
import { type GitPlace, git } from "../../platform/git/runner.ts";
import { copyCommits } from "../../platform/git/transfer.ts";
import { changedPaths, type TreeChange, treeChanges } from "../../platform/git/tree-changes.ts";
import type { Scope } from "../sessions/index.ts";
import type { Workspaces } from "../workspaces/index.ts";
import { ownFilesInTheWay } from "./in-the-way.ts";
import { KeptFiles } from "./kept-files.ts";
import { naming } from "./stop.ts";

/** A branch of the user's that work lands on, and the working tree that has it checked out, if any. */
export class BaseBranch {
  readonly #ref: string;
  readonly #repository: GitPlace;
  readonly #store: GitPlace;
  readonly #commonDir: string;
  readonly #keptFolder: string;

  /** It takes no signal, since a move must never be stopped halfway. */
  constructor(
    workspaces: Workspaces,
    { id, env }: Scope,
    readonly name: string,
  ) {
    this.#ref = branchRef(name);
    this.#repository = workspaces.repository({ id, env });
    this.#store = workspaces.store({ id, env });
    this.#commonDir = workspaces.commonDir(id);
    this.#keptFolder = join(workspaces.savedFolderOf(id), "replaced");
  }

  async tip(): Promise<string> {
    const tip = (await readRefs(this.#repository, [this.#ref])).get(this.#ref)?.commit;
    if (!tip) throw refusal("landingBaseGone", { base: this.name });
    return tip;
  }

  /** Looks at the checkout once, and returns a check that refuses a move from `from` which would overwrite anything. */
  async checker(from: string): Promise<(to: string) => Promise<void>> {
    return this.#checker(await this.#checkout(), from);
  }

  /** For each change, the user's own files that are in its way. */
  async inTheWayOf(changes: TreeChange[][]): Promise<string[][]> {
    const checkout = !this.#isBeingRebased() && (await this.#checkout());
    const edited = checkout ? await editedPaths(checkout) : [];
    return changes.map((one) => (checkout ? ownFilesInTheWay(checkout.cwd, edited, one) : []));
  }

  async #checker(checkout: GitPlace | null, from: string): Promise<(to: string) => Promise<void>> {
    if (!checkout) return async () => {};
    // Moving the branch would make git forget that operation.
    if (await isMidOperation(checkout)) throw refusal("landingCheckoutBusy", { checkout: checkout.cwd });
    const edited = await editedPaths(checkout);
    return async (to) => {
      const files = ownFilesInTheWay(checkout.cwd, edited, await treeChanges(this.#store, from, to));
      if (files.length > 0) throw refusal("landingWouldOverwrite", { checkout: checkout.cwd, ...naming(files) });
    };
  }

  /** Lands a commit that the store has. False if the branch is no longer at `from`. */
  async advance(from: string, to: string, startedAt: number): Promise<boolean> {
    const hasMoved = await this.#move(from, to, "codiva merge", ["merge", "--ff-only", "--no-verify-signatures", to]);
    return hasMoved && !(await this.retreatIfDropped(from, to, startedAt));
  }

  /** A fast-forward starts from any ancestor, so it brings back a commit that the user dropped a moment before. */
  async retreatIfDropped(from: string, to: string, startedAt: number): Promise<boolean> {
    const [latest, before, first] = await reflogOf(this.#repository, this.#ref);
    // Some programs move a branch and write no reflog, so only a move away from `from` that was logged just now counts.
    const hasMoved =
      latest?.commit === to && first?.commit === from && before && before.time >= Math.floor(startedAt / 1000);
    return !!hasMoved && !(await contains(this.#store, before.commit, from)) && this.retreat(before.commit, to);
  }

  /** Takes back `advance(from, to)`, or that part of the larger move `whole`. False if the branch is no longer at `to`. */
  async retreat(from: string, to: string, whole = { from, to }): Promise<boolean> {
    const command = ["checkout", "--no-recurse-submodules", "-B", this.name, from];
    if (!(await this.#move(to, from, "codiva undo", command))) return false;
    const checkout = await this.#checkout();
    if (!checkout) return true;
    await (await this.#kept(checkout, to, from)).discard();
    // The copies are from before the whole move, so they do not fit a file that an earlier part of it changed.
    const earlier = await changedPaths(this.#store, whole.from, from);
    const changes = (await treeChanges(this.#store, from, to)).filter(({ path }) => !earlier.has(path));
    const kept = new KeptFiles(checkout, this.#keptFolderOf(whole.from, whole.to), changes);
    await kept.restore();
    if (from === whole.from) await kept.discard();
    return true;
  }

  /** Takes back what git wrote of a move that neither happened nor was rolled back, as after a crash. */
  async mend(from: string, to: string): Promise<void> {
    const checkout = existsSync(this.#keptFolderOf(from, to)) && (await this.#checkout());
    if (!checkout) return;
    // Git writes the files before the ref, so the user may have moved the branch in between.
    const theirs = await changedPaths(this.#store, from, await this.tip());
    if (theirs.isDisjointFrom(await changedPaths(this.#store, from, to)))
      await (await this.#kept(checkout, from, to)).rollBack(from, to);
  }

  /** One git process moves ref, index and files. It outlives a daemon that is killed, so no crash comes between them. */
  async #move(from: string, to: string, reason: string, command: string[]): Promise<boolean> {
    await this.mend(from, to);
    if ((await this.tip()) !== from) return false;
    const checkout = await this.#checkout();
    await (await this.#checker(checkout, from))(to);
    await copyCommits(this.#store, this.#repository, [to], [from]);
    const kept = checkout && (await this.#kept(checkout, from, to));
    await kept?.keep();
    if ((await this.tip()) !== from) return false;
    const startedAt = Date.now();
    try {
      if (!checkout) await git(this.#repository, ["update-ref", "-m", reason, this.#ref, to, from]);
      else {
        await git(checkout, [...command, "--quiet", "--no-overwrite-ignore"], {
          config: { ...PLAIN_MERGE, [`branch.${this.name}.mergeOptions`]: "" },
          env: { GIT_REFLOG_ACTION: reason },
        });
      }
      return true;
    } catch (error) {
      if (hasCode(error, "programTimedOut")) await this.#clearLocks(checkout ?? this.#repository, startedAt);
      const tip = await this.tip();
      if (tip === to) return true;
      // If this fails too, the copies stay, and the next move or recovery tries again.
      await this.mend(from, to).catch(logFault);
      if (tip !== from) return false;
      throw error;
    }
  }

  #keptFolderOf(from: string, to: string): string {
    return join(this.#keptFolder, `${from.slice(0, 16)}-${to.slice(0, 16)}`);
  }

  async #kept(checkout: GitPlace, from: string, to: string): Promise<KeptFiles> {
    return new KeptFiles(checkout, this.#keptFolderOf(from, to), await treeChanges(this.#store, from, to));
  }

  /** Removes the locks of a git that codiva had to end. An older lock is another program's. */
  async #clearLocks(place: GitPlace, since: number): Promise<void> {
    const gitDir = await git(place, ["rev-parse", "--absolute-git-dir"]);
    const names = ["index", "HEAD", "ORIG_HEAD", this.#ref, "reftable/tables.list"];
    for (const lock of [gitDir, this.#commonDir].flatMap((folder) =>
      names.map((name) => join(folder, `${name}.lock`)),
    )) {
      // File times run a little behind the clock.
      if ((statOf(lock)?.ctimeMs ?? 0) >= since - 20) rmSync(lock, { force: true });
    }
  }

  async #checkout(): Promise<GitPlace | null> {
    if (this.#isBeingRebased()) throw refusal("landingBaseRebasing", { base: this.name });
    const ref = (await readRefs(this.#repository, [this.#ref])).get(this.#ref);
    if (!ref?.worktree) return null;
    // Where the git directory lies apart from its main working tree, git names the former.
    if (ref.isHead) return this.#repository;
    return existsSync(ref.worktree) ? { cwd: ref.worktree, env: this.#repository.env } : null;
  }

  /** A rebase shows as a detached HEAD, yet sets the branch when it ends. */
  #isBeingRebased(): boolean {
    const linked = join(this.#commonDir, "worktrees");
    return [this.#commonDir, ...namesIn(linked).map((name) => join(linked, name))]
      .flatMap((gitDir) => [join(gitDir, "rebase-merge/head-name"), join(gitDir, "rebase-apply/head-name")])
      .some((file) => existsSync(file) && readFileSync(file, "utf8").trim() === this.#ref);
  }
}
