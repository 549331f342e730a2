import { CodedError, notice, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { isLive, whyNotAtRest } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { pathsChangedBy, subjectsOf } from "../../platform/git/history.ts";
import { addsNothing, trialMerge } from "../../platform/git/merge-tree.ts";
import { fromRaw, isCovered } from "../../platform/git/raw-path.ts";
import type { Core, Scope } from "../sessions/index.ts";
import type { Branches } from "../workspaces/branches.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import type { Snapshot } from "../workspaces/records.ts";
import { damageIn } from "./bad-merges.ts";
import { finishOperation, putBack, rebaseOnto, resolveConflicts } from "./messages.ts";
import type { Footing, OwnWork } from "./own-work.ts";
import { naming } from "./stop.ts";

interface Uses extends Core<"sessions"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  branches: Branches;
  ownWork: OwnWork;
  parents: Parents;
}

/** Why a session's work cannot land as it is. */
export class Obstacle extends CodedError {
  constructor(
    cause: Notice,
    /** What a sync says and tells the agent, where only the agent can cure it. */
    readonly repair?: { notice: Notice; message: string },
  ) {
    super(cause);
  }

  /** A sync is the way out of all but a base or a parent that is gone. */
  get isConflict(): boolean {
    return this.notice.code !== "landingBaseGone" && this.notice.code !== "stackParentGone";
  }
}

export function baseOf({ id, base, branch }: Session): string {
  if (base === null) throw refusal("landingNoBase", { id, branch });
  return base;
}

/** The paths that a merge in the session has left unresolved, or without the base's change. */
export async function unresolvedIn(
  { workspaces, checkpoints }: { workspaces: Workspaces; checkpoints: Checkpoints },
  scope: Scope,
  snapshot: Snapshot,
): Promise<string[]> {
  const from = await checkpoints.diffBase(scope, snapshot.commit);
  const damage = await damageIn(workspaces.store(scope), snapshot, from, checkpoints.list(scope.id));
  return [...damage.unresolved, ...damage.reverted];
}

/** The carried files, such as `.env`, that any of the selected commits adds, even if a later one removes them. */
export async function carriedIn(workspaces: Workspaces, scope: Scope, selection: string[]): Promise<string[]> {
  const carried = new Set(workspaces.carried(scope.id));
  if (carried.size === 0) return [];
  const added = await pathsChangedBy(workspaces.store(scope), selection, "A");
  return added.filter((path) => isCovered(carried, path)).map(fromRaw);
}

export async function assertNoneCarried(
  uses: { workspaces: Workspaces },
  scope: Scope,
  selection: string[],
): Promise<void> {
  const files = await carriedIn(uses.workspaces, scope, selection);
  if (files.length > 0) throw refusal("carriedInCommits", { id: scope.id, ...naming(files) });
}

/** Finds what keeps a session from landing, and shows it on the row until it is cured. */
export class Obstacles {
  /** By session, the number of its latest look, while that is under way. */
  readonly #looks = new Map<string, number>();
  #lookCount = 0;

  constructor(private readonly uses: Uses) {}

  /** It goes by the latest checkpoint, and reads the worktree only to confirm an obstacle. */
  async find(scope: Scope): Promise<Obstacle | null> {
    const { workspaces, checkpoints } = this.uses;
    const checkpoint = workspaces.has(scope.id) && checkpoints.latest(scope.id);
    if (!checkpoint) return null;
    const hasWork = checkpoint.diff.files > 0 || checkpoint.operation || checkpoint.unmerged.length > 0;
    if (!hasWork || !(await this.inSnapshot(scope, checkpoint)).obstacle) return null;
    const { obstacle } = await this.inSnapshot(scope, await checkpoints.snapshot(scope));
    // A pull request needs no local base.
    return obstacle?.isConflict || this.uses.sessions.get(scope.id).prs.length === 0 ? obstacle : null;
  }

  async inSnapshot(scope: Scope, snapshot: Snapshot): Promise<{ footing: Footing; obstacle: Obstacle | null }> {
    const [footing, userCommits] = await Promise.all([
      this.uses.ownWork.footing(scope, snapshot.merging ? snapshot.commit : snapshot.head),
      this.uses.branches.userCommits(scope),
    ]);
    const obstacle =
      (await this.#inWorktree(scope, snapshot, footing)) ??
      (await this.#ofParents(scope, snapshot, footing)) ??
      (await this.ofBase(scope, footing)) ??
      (userCommits ? await this.#ofUserCommits(scope, snapshot, userCommits) : null);
    return { footing, obstacle };
  }

  /** Commits that the base has dropped are no obstacle if it has the same files without them. */
  async ofBase(scope: Scope, { tip, origin, held, parents }: Footing): Promise<Obstacle | null> {
    const { id, base } = this.uses.sessions.get(scope.id);
    if (base === null) return null;
    if (!tip) return new Obstacle(notice("landingBaseGone", { base, id }));
    const newest = held.at(-1);
    if (!newest) return null;
    const store = this.uses.workspaces.store(scope);
    for (const one of [tip, origin, ...parents.map(({ commit }) => commit)])
      if (one && (await addsNothing(store, one, newest))) return null;
    const [parent] = parents;
    if (parent) {
      const repair = { notice: notice("stackRebasing", { id: parent.id }), message: rebaseOnto(parent.commit, newest) };
      return new Obstacle(notice("stackRewritten", { id: parent.id }), repair);
    }
    const subject = (await subjectsOf(store, `${tip}..${newest}`)).at(-1) ?? "";
    const repair = { notice: notice("syncDropped", { base }), message: rebaseOnto(base, newest) };
    return new Obstacle(notice("landingDropped", { base, subject }), repair);
  }

  show(id: string, obstacle: Obstacle | null): void {
    const { sessions } = this.uses;
    const session = sessions.get(id);
    const cause = obstacle?.notice ?? null;
    if (Bun.deepEquals(session.problems.obstacle ?? null, cause) && session.status !== "completed") return;
    // Any other status, such as that of a closing question, already asks for the user.
    if (obstacle?.isConflict && session.status === "completed")
      return void sessions.dispatch(id, { type: "conflict", error: cause, source: "obstacle" });
    // A landing's conflict with the base keeps the status until a sync or a turn.
    if (!obstacle?.isConflict && !session.problems.landing)
      sessions.dispatch(id, { type: "conflict", error: null, source: "obstacle" });
    sessions.setProblem(id, "obstacle", cause);
  }

  /** Takes the cause of an earlier landing's failure off the row. An obstacle stays. */
  forgetFailure(id: string): void {
    const { sessions } = this.uses;
    if (!sessions.get(id).problems.obstacle) sessions.dispatch(id, { type: "conflict", error: null });
    sessions.setProblem(id, "landing", null);
  }

  /** Finds and shows, for a session at rest. It holds no operation, so what has changed meanwhile wins. */
  async look(scope: Scope): Promise<void> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const { id } = scope;
    const isAtRest = (): boolean => !whyNotAtRest(sessions.get(id)) && workspaces.has(id) && !workspaces.breakageOf(id);
    if (!isAtRest()) return;
    const [number, seen] = [++this.#lookCount, checkpoints.latest(id)?.at];
    this.#looks.set(id, number);
    const isCurrent = (): boolean =>
      this.#looks.get(id) === number && isAtRest() && checkpoints.latest(id)?.at === seen;
    try {
      const obstacle = await this.find(scope);
      if (isCurrent()) this.show(id, obstacle);
    } catch (error) {
      if (isCurrent()) throw error;
    } finally {
      if (this.#looks.get(id) === number) this.#looks.delete(id);
    }
  }

  isLooking(id: string): boolean {
    return this.#looks.has(id);
  }

  async #inWorktree(scope: Scope, snapshot: Snapshot, { from }: Footing): Promise<Obstacle | null> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const { operation } = snapshot;
    if (operation) {
      const repair = { notice: notice("syncUnfinished", { operation }), message: finishOperation(operation) };
      return new Obstacle(notice("landingUnfinished", { operation }), repair);
    }
    const { unresolved, reverted } = await damageIn(
      workspaces.store(scope),
      snapshot,
      from,
      checkpoints.list(scope.id),
    );
    if (unresolved.length > 0) {
      const repair = { notice: notice("syncConflict", naming(unresolved)), message: resolveConflicts(unresolved, []) };
      return new Obstacle(notice("landingUnresolved", naming(unresolved)), repair);
    }
    const { base } = sessions.get(scope.id);
    if (reverted.length === 0 || base === null) return null;
    const about = { base, ...naming(reverted) };
    const repair = { notice: notice("syncReverts", about), message: putBack(base, from, reverted) };
    return new Obstacle(notice("landingReverts", about), repair);
  }

  async #ofParents(scope: Scope, snapshot: Snapshot, { parents, held }: Footing): Promise<Obstacle | null> {
    const { sessions, workspaces } = this.uses;
    const { base, stackedOn } = sessions.get(scope.id);
    const gone =
      stackedOn && this.uses.parents.of(scope.id).find((id) => !sessions.find(id) || !isLive(sessions.get(id)));
    if (gone) return new Obstacle(notice("stackParentGone", { id: scope.id, parent: gone, base: base ?? "BRANCH" }));
    for (const { id, commit } of held.length > 0 ? [] : parents) {
      const files = (await trialMerge(workspaces.store(scope), snapshot.commit, commit)).conflicts;
      if (files.length > 0) return new Obstacle(notice("stackConflict", { id, ...naming(files) }));
    }
    return null;
  }

  async #ofUserCommits(scope: Scope, snapshot: Snapshot, userCommits: string): Promise<Obstacle | null> {
    const { branch } = this.uses.sessions.get(scope.id);
    const files = (await trialMerge(this.uses.workspaces.store(scope), snapshot.commit, userCommits)).conflicts;
    return files.length > 0 ? new Obstacle(notice("landingUserCommits", { branch, ...naming(files) })) : null;
  }
}
