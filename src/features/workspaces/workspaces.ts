import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { notice, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { isIdle, isLive } from "../../model/rest.ts";
import type { Placement, Session } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { isWithin, namesIn, statOf } from "../../platform/files.ts";
import { toRaw } from "../../platform/git/raw-path.ts";
import { branchRef, refValues } from "../../platform/git/refs.ts";
import type { GitPlace } from "../../platform/git/runner.ts";
import { copyFromStore } from "../../platform/git/transfer.ts";
import type { Env } from "../../platform/paths.ts";
import { type Reach, type ReachRequest, reachOf } from "../../sandbox/reach.ts";
import type { Core, Scope, Setter } from "../sessions/index.ts";
import { type Inheritance, isWhole, readInheritance, removeLocks } from "./own-repository.ts";
import { assertRepository, checkoutOf, commonDirOf, gitDirOf, repositoryExists } from "./place.ts";
import { Checkpoint, isUnmigrated, WorkspaceRecord } from "./records.ts";
import { Store } from "./store.ts";
import { movesOf } from "./worktree/environment.ts";
import { leasePorts } from "./worktree/ports.ts";
import type { Moves } from "./worktree/relocate.ts";
import type { Workspace } from "./worktree/workspace.ts";

/** Every client waits for the check of worktrees. An older one is checked when it is used. */
const CHECKED_AT_ONCE = 100;

/**
 * What git needs of the user's git directory, in a session and in the checkout, where Claude runs a project's hooks.
 * A submodule there gets a session's commits only as they land.
 */
const SHARED_IN_GIT = /^(objects|lfs|hooks|modules|info|shallow|HEAD|config(\.worktree)?|index|sharedindex\..*)$/;

interface Wholeness {
  base?: string | null;
  tips?: string[];
  withoutLent?: boolean;
}

/** Where each session's files are, and the places in which git can run for it. */
export class Workspaces {
  readonly records: Records<WorkspaceRecord>;
  /** The files as last seen: after a turn, a rewind, a revert, a sync or a restore. */
  readonly latestCheckpoints: Records<Checkpoint>;
  readonly update: Setter<"workspace">;
  readonly #stores = new Map<string, Store>();

  constructor(private readonly uses: Core<"database" | "paths" | "settings" | "sessions">) {
    this.records = new Records(uses.database, "workspace", WorkspaceRecord);
    this.latestCheckpoints = new Records(uses.database, "latest-checkpoint", Checkpoint);
    this.update = uses.sessions.claim("workspace");
  }

  has(id: string): boolean {
    return this.records.get(id)?.phase === "present";
  }

  /** The sessions whose workspace is not gone. An index keeps this quick among thousands that are. */
  standing(): string[] {
    const where = "kind = 'workspace' AND value ->> 'phase' <> 'gone'";
    return this.uses.database
      .query<{ owner: string }, []>(`SELECT owner FROM records INDEXED BY standing_workspaces WHERE ${where}`)
      .all()
      .map(({ owner }) => owner);
  }

  amend(id: string, change: Partial<WorkspaceRecord>): void {
    const record = this.records.get(id);
    if (record) this.records.put(id, "", { ...record, ...change });
  }

  /** The ignored entries that came from the checkout, and the session's copies of secrets in them. None may land. */
  carried(id: string): string[] {
    const copies = this.latestCheckpoints.get(id)?.secretCopies ?? [];
    return [...(this.records.get(id)?.carried ?? []), ...copies.map(toRaw)];
  }

  commonDir(id: string): string {
    return commonDirOf(this.uses.sessions.get(id).repo);
  }

  setBase(id: string, base: string): void {
    this.update(id, { base });
  }

  /** The user's repository. It lacks the objects of work that is not committed. */
  repository({ id, env, signal }: Scope): GitPlace {
    const session = this.uses.sessions.get(id);
    assertRepository(session);
    const cwd = checkoutOf(session);
    // With `safe.bareRepository`, git works in a bare repository only if it is named.
    const isBare = cwd === commonDirOf(session.repo);
    return { cwd, env, signal, ...(isBare && { config: { "safe.bareRepository": "all" } }) };
  }

  /** The user's refs and settings over the store's objects. A ref written here would name objects that the user lacks. */
  store(scope: Scope): GitPlace {
    const { objects } = this.storeOf(this.uses.sessions.get(scope.id).repo);
    return { ...this.repository(scope), ...(existsSync(objects) && { objects }) };
  }

  storeOf(repo: string): Store {
    return this.#stores.getOrInsertComputed(repo, () => new Store(this.uses.paths, repo));
  }

  /**
   * Makes a repository whole for the agent and the user, after codiva has put commits of the store there. It also gets
   * what `tips` reach, and `withoutLent` all that the user's repository lacks.
   */
  async makeWhole(place: Workspace, { base = null, tips = [], withoutLent = false }: Wholeness = {}): Promise<void> {
    const users = {
      cwd: place.checkout,
      env: place.env,
      signal: place.signal,
      config: { "safe.bareRepository": "all" },
    };
    const refs = await refValues(users, ["refs/heads", "refs/remotes", "refs/tags"]);
    const tip = base && refs.get(branchRef(base));
    // With the base's tree left out, only the changed files of the index are looked up.
    const known = [...new Set(refs.values()), ...(tip ? [`${tip}^{tree}`] : [])];
    await copyFromStore(place, withoutLent ? users : { ...place, storeObjects: undefined }, tips, known);
  }

  /** The session's worktree. Refuses if there is none, or if it is broken. */
  worktree(scope: Scope): Workspace {
    const { id } = scope;
    const workspace = this.recorded(scope);
    if (!this.has(id)) throw refusal("sessionArchived", { id });
    assertRepository(this.uses.sessions.get(id));
    if (!isWhole(workspace) || this.records.get(id)?.mending)
      throw refusal("worktreeBroken", { path: workspace.cwd, id });
    return workspace;
  }

  /** The worktree as it is recorded, whatever its state on disk. */
  recorded({ id, env, signal }: Scope): Workspace {
    const session = this.uses.sessions.get(id);
    const record = this.records.get(id);
    if (!record || !session.startCommit) throw refusal("noWorkspaceYet", { id });
    if (isUnmigrated(record)) {
      assertRepository(session);
      throw refusal("notMigrated", { id });
    }
    const store = this.storeOf(session.repo);
    return {
      cwd: record.path,
      gitDir: record.gitDir,
      env,
      signal,
      // Git LFS would otherwise put hard links to the user's files where the agent can write.
      config: { "lfs.storage": join(store.gitDir, "lfs") },
      storeObjects: store.objects,
      lentObjects: store.lent,
      checkout: checkoutOf(session),
      scratch: this.scratchOf(id),
      startCommit: session.startCommit,
      carried: record.carried,
    };
  }

  /**
   * What a confined process may reach: by default in the session's own worktree. `underGit` is for what codiva's own
   * git starts, which may be working on objects that only the store has. A scratch repository always does.
   */
  reach(scope: Scope, place: Workspace = this.recorded(scope), { readOnlyGit = false, underGit = false } = {}): Reach {
    const session = this.uses.sessions.get(scope.id);
    const { readable, ...bounds } = this.boundsOf(session, dirname(this.recorded(scope).cwd));
    const store = underGit || place.lentObjects === place.storeObjects ? [dirname(place.storeObjects)] : [];
    return reachOf({
      worktree: place.cwd,
      gitDir: place.gitDir,
      readOnlyGit,
      readable: [...readable, this.scratchOf(scope.id), ...store],
      ...bounds,
      env: scope.env,
      settings: this.uses.settings.forRepository(session.checkout),
    });
  }

  /** The sandbox for git's drivers in a repository of the session's, as `writeRepository` takes it. None in `full`. */
  driverSandbox(scope: Scope, place: Workspace): (() => { reach: Reach; env: Env }) | undefined {
    if (this.uses.sessions.get(scope.id).mode === "full") return undefined;
    return () => ({ reach: this.reach(scope, place, { underGit: true }), env: scope.env });
  }

  /** What any sandbox for this repository sees of the user's files and of codiva's. `worktrees` is their folder. */
  boundsOf(
    { repo, checkout }: Pick<Placement, "repo" | "checkout">,
    worktrees: string,
  ): Pick<ReachRequest, "readable" | "hidden" | "userGitDir"> {
    const { home, socket } = this.uses.paths;
    // The refs and reflogs in the user's git directory lead to every session's branch.
    const commonDir = commonDirOf(repo);
    const files = [repo, checkout, gitDirOf(checkout)].filter((folder) => folder !== commonDir);
    const shared = namesIn(`${commonDir}/.`).flatMap((name) => (SHARED_IN_GIT.test(name) ? join(commonDir, name) : []));
    return {
      // The daemon itself limits what a confined caller may do through its socket.
      readable: [...files, ...shared, this.storeOf(repo).lent, socket, join(home, "code")],
      // A folder of worktrees that holds the checkout holds the user's other projects too.
      hidden: [home, commonDir, ...(isWithin(worktrees, checkout) ? [] : [worktrees])],
      userGitDir: commonDir,
    };
  }

  /** What a repository of codiva's takes from the user's. The sessions' branches stay out, but for those that `own` needs. */
  async inheritance(checkout: GitPlace, repo: string, own?: Session): Promise<Inheritance> {
    const inheritance = await readInheritance(checkout, repo);
    const sessions = this.uses.sessions.inRepository(repo).filter((one) => one.ownsBranch || isLive(one));
    const branches = new Set(sessions.map(({ branch }) => branch));
    const neededLocal = [own?.base, own?.ownsBranch ? undefined : own?.branch];
    // A stacked pull request merges into the remote's copy of its parent's branch.
    const neededRemote = [own?.base, own?.branch, sessions.find(({ id }) => id === own?.stackedOn)?.branch];
    for (const ref of inheritance.refs.keys()) {
      const [, place, name = ""] = /^refs\/(heads|remotes\/[^/]+)\/(.+)/.exec(ref) ?? [];
      const needed = place === "heads" ? neededLocal : neededRemote;
      if (branches.has(name) && !needed.includes(name)) inheritance.refs.delete(ref);
    }
    return inheritance;
  }

  /** What in the user's environment and ignored files has a counterpart in `worktree`. */
  moves({ id, env }: Scope, worktree: string): Moves {
    const { path = worktree, python } = this.records.get(id) ?? {};
    const own = [this.uses.paths.home, dirname(path)];
    return movesOf(this.uses.sessions.get(id), env, { worktree, own, python });
  }

  scratchOf(id: string): string {
    return join(this.uses.paths.cache, "sessions", id);
  }

  savedFolderOf(id: string): string {
    return join(this.uses.paths.saved, id);
  }

  /** The folder that holds a repository's worktrees, whether or not it exists yet. */
  root({ repo, checkout }: Pick<Placement, "repo" | "checkout">, env: Env): string {
    const setting = this.uses.settings.forRepository(checkout).worktreeRoot ?? this.uses.paths.worktrees;
    const chosen = setting.replace(/^~(?=\/|$)/, () => env.HOME ?? "~");
    return isAbsolute(chosen) ? join(chosen, basename(repo)) : resolve(repo, chosen);
  }

  newPorts(wanted: number | null = null): number {
    return leasePorts(new Set(this.uses.sessions.all().map(({ port }) => port)), wanted);
  }

  /** Removes the locks that git made at `since` or later. Call it once codiva has ended the session's processes. */
  clearLocks(id: string, since: number): void {
    const record = this.records.get(id);
    // File times run a little behind the clock.
    if (record) removeLocks(record.gitDir, since - 20);
  }

  /** Shows on its row that a worktree was deleted or broken, and takes that back once it is whole again. */
  reportBreakage(): void {
    const { sessions } = this.uses;
    const resting = sessions.all().filter((session) => session.worktree && isIdle(session) && !session.landing);
    for (const { id } of resting.slice(-CHECKED_AT_ONCE)) {
      if (this.has(id)) sessions.setProblem(id, "workspace", this.breakageOf(id));
    }
  }

  breakageOf(id: string): Notice | null {
    const { repo } = this.uses.sessions.get(id);
    const record = this.records.get(id);
    if (record?.phase !== "present") return null;
    if (!repositoryExists(repo)) return notice("repositoryGone", { repo, id });
    if (isUnmigrated(record)) return notice("notMigrated", { id });
    return isWhole({ cwd: record.path, gitDir: record.gitDir }) && !record.mending
      ? null
      : notice("worktreeBroken", { path: record.path, id });
  }

  /** Worktrees in codiva's folders that no session knows of. They are only ever listed. */
  strays(): string[] {
    const { paths, sessions } = this.uses;
    const foldersIn = (path: string): string[] => namesIn(path).map((name) => join(realpathSync(path), name));
    const ofRepositories = sessions.repositories().map((repo) => this.root({ repo, checkout: repo }, process.env));
    const known = new Set(this.records.all().flatMap(({ value }) => (value.phase === "gone" ? [] : value.path)));
    const found = new Set([...foldersIn(paths.worktrees), ...ofRepositories].flatMap(foldersIn));
    return [...found].filter(
      (path) => !known.has(path) && !statOf(path)?.isSymbolicLink() && existsSync(join(path, ".git")),
    );
  }
}
