import { notice, noticeOf, refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import { contains } from "../../platform/git/history.ts";
import { branchRef, type Ref, readRefs, resolveCommit, updateRefs } from "../../platform/git/refs.ts";
import { trackingRef } from "../../platform/git/remote.ts";
import { git, tryGit } from "../../platform/git/runner.ts";
import { copyCommits } from "../../platform/git/transfer.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import { hooksPathOf, type Inheritance, inherited, mirrorRefs, writeRepository } from "./own-repository.ts";
import type { Snapshot } from "./records.ts";
import type { Workspaces } from "./workspaces.ts";
import { clashes, freeBranch } from "./worktree/slug.ts";
import { setHead } from "./worktree/switch.ts";
import type { Workspace } from "./worktree/workspace.ts";

export const BRANCH_REFS = ["refs/heads", "refs/remotes"];

/** Long enough for the session that a name was picked for to be stored, or refused. */
const RESERVED_MS = 60_000;

export const localBranches = (refs: Map<string, Ref>): string[] =>
  [...refs.keys()].filter((name) => name.startsWith(branchRef(""))).map((name) => name.slice(branchRef("").length));

export async function checkedOutBranch(workspace: Workspace): Promise<string | null> {
  return (await git(workspace, ["branch", "--show-current"])) || null;
}

/** A session's branch: its name, and its two copies, in the session's repository and in the user's. */
export class Branches {
  readonly #reserved = new Map<string, { repo: string; branch: string; until: number }>();

  constructor(private readonly uses: Core<"sessions" | "logs"> & { workspaces: Workspaces }) {}

  /** A name like `wanted` that no branch, here or on a remote, and no session that could be restored has. */
  pick(repo: string, wanted: string, refs: Map<string, Ref>): string {
    const parent = localBranches(refs).find((name) => wanted.toLowerCase().startsWith(`${name.toLowerCase()}/`));
    if (parent) throw refusal("branchInTheWay", { branch: wanted, other: parent });
    return freeBranch(wanted, [
      ...[...refs.keys()].map((name) => name.replace(/^refs\/(heads|remotes\/[^/]+)\//, "")),
      ...this.uses.sessions.branchesIn(repo),
      ...this.#reservedIn(repo),
    ]);
  }

  assertFree(repo: string, branch: string, refs: Map<string, Ref>): void {
    const holder = this.uses.sessions.inRepository(repo).find((one) => isLive(one) && clashes(one.branch, branch));
    if (holder) throw refusal("branchOfSession", { branch, id: holder.id });
    const worktree = refs.get(branchRef(branch))?.worktree;
    if (worktree) throw refusal("branchCheckedOut", { branch, path: worktree });
    const others = [...localBranches(refs).filter((name) => name !== branch), ...this.#reservedIn(repo)];
    const other = others.find((name) => clashes(name, branch));
    if (other) throw refusal("branchInTheWay", { branch, other });
  }

  /** Keeps the name for a session that is not stored yet. */
  reserve(id: string, repo: string, branch: string): void {
    this.#reserved.set(id, { repo, branch, until: Date.now() + RESERVED_MS });
  }

  #reservedIn(repo: string): string[] {
    for (const [id, { until }] of this.#reserved) {
      if (until < Date.now() || this.uses.sessions.find(id)) this.#reserved.delete(id);
    }
    return [...this.#reserved.values()].filter((held) => held.repo === repo).map((held) => held.branch);
  }

  /** What the session's repository takes from the user's. */
  async inheritance(scope: Scope): Promise<Inheritance> {
    const { sessions, workspaces } = this.uses;
    const session = sessions.get(scope.id);
    return workspaces.inheritance(workspaces.repository(scope), session.repo, session);
  }

  /** Writes whatever the session's repository lacks, with its branch at `commit` if that is new. */
  async writeRepository(op: Operation, commit: string, taking = this.inheritance(op)): Promise<Inheritance> {
    const { sessions, workspaces } = this.uses;
    const { repo, branch } = sessions.get(op.id);
    const inheritance = await taking;
    workspaces.storeOf(repo).open(commit);
    const workspace = workspaces.recorded(op);
    await writeRepository(workspace, inheritance, { branch, commit }, workspaces.driverSandbox(op, workspace));
    workspaces.amend(op.id, {
      excludesFile: inherited(inheritance, "core.excludesfile"),
      hooksPath: hooksPathOf(inheritance),
      mayRunPostCheckout: inheritance.mayRunPostCheckout,
    });
    return inheritance;
  }

  /** Gives the session's repository the user's settings, branches, remote branches and tags as they are now. */
  async refresh(op: Operation): Promise<void> {
    const { sessions, workspaces } = this.uses;
    const { branch, base } = sessions.get(op.id);
    const workspace = workspaces.worktree(op);
    let [inheritance, current] = await Promise.all([
      this.writeRepository(op, workspace.startCommit),
      checkedOutBranch(workspace),
    ]);
    const head = current !== null && current === base && (await resolveCommit(workspace, "HEAD"));
    if (head) {
      await setHead(workspace, branch, head);
      current = branch;
      const text = `You had ${base} checked out. That work is now on ${branch}, so that ${base} can follow the user's.`;
      sessions.dispatch(op.id, { type: "brief", text });
    }
    // Where the agent has pushed, only its own repository knows.
    const isOwn = (ref: string): boolean =>
      ref === branchRef(branch) ||
      ref === branchRef(current ?? branch) ||
      (ref.startsWith("refs/remotes/") && ref.endsWith(`/${branch}`) && !inheritance.refs.has(ref));
    await mirrorRefs(workspace, inheritance, isOwn);
  }

  /** The tip of the session's branch in the user's repository, if the user has put commits there that HEAD lacks. */
  async userCommits(scope: Scope): Promise<string | null> {
    const { sessions, workspaces } = this.uses;
    const tip = await resolveCommit(workspaces.repository(scope), branchRef(sessions.get(scope.id).branch));
    if (!tip || workspaces.records.get(scope.id)?.published?.includes(tip)) return null;
    return (await contains(workspaces.worktree(scope), "HEAD", tip)) ? null : tip;
  }

  /** Before a turn, brings the user's commits in if nothing is in the way, and else tells the agent. */
  async takeUserCommits(op: Operation): Promise<void> {
    const tip = await this.userCommits(op);
    if (!tip) return;
    const flags = ["--quiet", "--ff-only", "--no-verify-signatures", "--no-autostash", "--no-overwrite-ignore"];
    const hasMoved = (await tryGit(this.uses.workspaces.worktree(op), ["merge", ...flags, tip])).code === 0;
    const text = hasMoved
      ? "The user has added commits to your branch. Read a file again before you rely on it."
      : `The user has added commits to your branch in their own repository. Commit your work, then run \`git merge ${tip}\`.`;
    this.uses.sessions.dispatch(op.id, { type: "brief", text });
  }

  /**
   * Moves the session's branch in the user's repository to a snapshot's HEAD, which the store must have. The work is
   * safe in the store already, so a failure is only logged, and the next checkpoint tries again.
   */
  async publish(op: Operation, { head, operation }: Snapshot): Promise<void> {
    // In the middle of a rebase, HEAD lacks some of the work.
    if (operation === "rebase") return;
    await this.#moveTo(op, head).catch((error) => {
      op.signal.throwIfAborted();
      this.uses.logs.notice(op.id, noticeOf(error), { level: "warning" });
    });
  }

  async #moveTo(op: Operation, head: string): Promise<void> {
    const { sessions, logs, workspaces } = this.uses;
    const { branch, base } = sessions.get(op.id);
    const [repository, store] = [workspaces.repository(op), workspaces.store(op)];
    const refs = await readRefs(repository, [
      branchRef(branch),
      ...(base ? [branchRef(base), trackingRef("*", base)] : []),
    ]);
    const ref = refs.get(branchRef(branch));
    if (ref?.commit === head) return workspaces.amend(op.id, { published: [head] });
    const isOurs = !ref || workspaces.records.get(op.id)?.published?.includes(ref.commit);
    if (!isOurs && !(await contains(store, head, ref.commit))) return;
    if (ref?.worktree) return void logs.notice(op.id, notice("branchNotMoved", { branch, path: ref.worktree }));
    const known = [...refs.values()].map(({ commit }) => commit);
    await copyCommits(store, repository, [head], known);
    // A crash may come before or after the move, so until it is made both places count as codiva's.
    workspaces.amend(op.id, { published: [head, ...(ref ? [ref.commit] : [])] });
    const flags = ["--no-deref", "--create-reflog", "-m", "codiva checkpoint"];
    await git(repository, ["update-ref", ...flags, branchRef(branch), head, ref?.commit ?? ""]);
    workspaces.amend(op.id, { published: [head] });
  }

  /** Deletes the branch from the user's repository if codiva made it, unless the user has moved it or checked it out. */
  async withdraw(op: Operation): Promise<void> {
    const { sessions, workspaces } = this.uses;
    const { branch, ownsBranch } = sessions.get(op.id);
    const repository = workspaces.repository(op);
    const ref = (await readRefs(repository, [branchRef(branch)])).get(branchRef(branch));
    if (!ownsBranch || !ref || ref.worktree || !workspaces.records.get(op.id)?.published?.includes(ref.commit)) return;
    await git(repository, ["update-ref", "--no-deref", "-d", branchRef(branch), ref.commit]);
    workspaces.amend(op.id, { published: [] });
  }

  /** For a session that comes back: gives it another name if its own has been put to other use. */
  async reclaim(op: Operation): Promise<void> {
    const { sessions, logs, workspaces } = this.uses;
    const { repo, branch: former } = sessions.get(op.id);
    const workspace = workspaces.recorded(op);
    const refs = await readRefs(workspaces.repository(op), BRANCH_REFS);
    const theirs = refs.get(branchRef(former))?.commit;
    const published = workspaces.records.get(op.id)?.published ?? [];
    const isTaken = sessions.inRepository(repo).some((one) => one.id !== op.id && isLive(one) && one.branch === former);
    // A branch that stayed is still the session's if the user has only added commits to it.
    const continues = theirs && (await Promise.all(published.map((tip) => contains(workspace, theirs, tip))));
    const isFree = continues ? continues.includes(true) : !localBranches(refs).some((name) => clashes(name, former));
    if (isFree && !isTaken) return void (theirs ?? workspaces.update(op.id, { ownsBranch: true }));

    const branch = this.pick(repo, former, refs);
    const tip = await resolveCommit(workspace, branchRef(former));
    if (tip && (await checkedOutBranch(workspace)) === former) await setHead(workspace, branch, tip);
    else await updateRefs(workspace, { [branchRef(branch)]: tip });
    workspaces.update(op.id, { branch, ownsBranch: true });
    logs.notice(op.id, notice("branchRenamed", { from: former, to: branch }), { level: "warning" });
    sessions.dispatch(op.id, { type: "brief", text: `Your branch is now named ${branch}.` });
  }
}
