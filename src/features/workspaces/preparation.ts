import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod/mini";
import { CodedError, hasCode, refusal } from "../../i18n/errors.ts";
import type { Placement, Session } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { statOf } from "../../platform/files.ts";
import { readRefs } from "../../platform/git/refs.ts";
import type { Status } from "../../platform/git/status.ts";
import { readBranch } from "../../platform/git/upstream.ts";
import type { Env } from "../../platform/paths.ts";
import { confinesOrMayRun } from "../../sandbox/confine.ts";
import type { Reach } from "../../sandbox/reach.ts";
import { agentCodeIn, type SelfRunning, withScripts } from "../permissions/self-running.ts";
import { sourcesOf, type Trust } from "../permissions/trust.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import { admit, type NewTask } from "./admission.ts";
import type { Archive } from "./archive.ts";
import { BRANCH_REFS, type Branches } from "./branches.ts";
import type { Carrying } from "./carrying.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { instructionsFor } from "./instructions.ts";
import { checkOut } from "./own-repository.ts";
import type { Parents } from "./parents.ts";
import { checkoutOf, makeWorktreeRoot } from "./place.ts";
import type { Checkpoint } from "./records.ts";
import type { Scripts } from "./scripts.ts";
import type { StartPoints } from "./start-points.ts";
import type { Workspaces } from "./workspaces.ts";
import { withPinnedPrograms } from "./worktree/environment.ts";
import { withExcludes } from "./worktree/excludes.ts";
import { slugOf } from "./worktree/slug.ts";
import { writeFiles, writeGitState } from "./worktree/switch.ts";

export interface Prepared {
  cwd: string;
  env: Env;
  reach: Reach;
  instructions: string;
  scratch: string;
  /** Resolves once the agent's first command may run. The operation must wait for it. */
  whole: Promise<void>;
}

const ForkSource = z.object({ sessionId: z.string(), turn: z.nullable(z.number()) });

/** Makes a session's workspace, and gets it ready for each turn. */
export class Preparation {
  readonly #forkSources: Records<z.infer<typeof ForkSource>>;
  /** By session, those that it was started `--after`. */
  readonly #predecessors: Records<string>;

  constructor(
    private readonly uses: Core<"database" | "paths" | "settings" | "sessions"> & {
      trust: Trust;
      workspaces: Workspaces;
      branches: Branches;
      parents: Parents;
      startPoints: StartPoints;
      checkpoints: Checkpoints;
      carrying: Carrying;
      scripts: Scripts;
      archive: Archive;
    },
  ) {
    this.#forkSources = new Records(uses.database, "fork-source", ForkSource);
    this.#predecessors = new Records(uses.database, "predecessor", z.string());
  }

  admit(task: NewTask): Promise<Placement> {
    return admit(task, this.uses);
  }

  forkFrom(id: string, sessionId: string, turn: number): void {
    this.#forkSources.put(id, "", { sessionId, turn });
  }

  follows(id: string, predecessor: string): void {
    this.#predecessors.put(id, predecessor, predecessor);
  }

  /** The commit of the base that has the work which the session was started `--after`. Null if there is none. */
  async awaitedWork({ id, env }: Scope): Promise<string | null> {
    const { sessions, startPoints } = this.uses;
    const awaited = this.#awaited(id);
    return awaited ? startPoints.after(sessions.get(id), awaited, env) : null;
  }

  /** Of several, one that landed as a pull request decides where the session starts. */
  #awaited(id: string): Session | undefined {
    const all = this.#predecessors.list(id).flatMap((one) => this.uses.sessions.find(one) ?? []);
    return all.find(({ status }) => status !== "merged") ?? all[0];
  }

  /** Makes the workspace or brings it up to date, with no ignored file and no `setup`: for a session that runs elsewhere. */
  async prepareFiles(op: Operation): Promise<void> {
    const { workspaces, checkpoints, carrying, archive } = this.uses;
    await archive.finishHalfDone(op);
    const isBase = await this.#update(op, !workspaces.records.get(op.id));
    mkdirSync(workspaces.scratchOf(op.id), { recursive: true });
    carrying.refreshExcludes(op);
    if (existsSync(join(workspaces.worktree(op).cwd, ".gitmodules"))) await checkpoints.updateSubmodules(op);
    if (!checkpoints.at(op.id, 0)) await checkpoints.atStart(op, isBase);
  }

  /** Returns whether the worktree is new, and starts from the base's tip. */
  async #update(op: Operation, isNew: boolean): Promise<boolean> {
    const { sessions, workspaces, branches, checkpoints } = this.uses;
    const { id } = op;
    checkpoints.noteTurn(id);
    const isBase = isNew && (await this.#add(op));
    if (!isNew) {
      await branches.refresh(op);
      await branches.takeUserCommits(op);
      await checkpoints.beforeTurn(op);
    }
    op.signal.throwIfAborted();
    const workspace = workspaces.worktree(op);
    if (sessions.get(id).port === null) workspaces.update(id, { worktree: workspace.cwd, port: workspaces.newPorts() });
    return isBase;
  }

  /** Returns the code that runs by itself in the worktree. */
  assertTrusted(session: Session): SelfRunning[] {
    const { trust } = this.uses;
    // Some agents take a project's settings from the checkout, which may have changed since the task was accepted.
    trust.assert(session.repo, agentCodeIn(checkoutOf(session), ""));
    const code = this.codeOfWorktree(session);
    const sources = sourcesOf(trust.untrusted(session.repo, code));
    if (sources.length > 0) throw refusal("untrustedWorktree", { sources, id: session.id });
    return code;
  }

  /** Makes the workspace, or brings it up to date. Resolves as soon as an agent can be started there. */
  async prepare(op: Operation): Promise<Prepared> {
    const { settings, sessions, workspaces, carrying, scripts, archive } = this.uses;
    const { id } = op;
    await archive.finishHalfDone(op);
    const isNew = !workspaces.records.get(id);
    const looking = isNew ? carrying.lookAtCheckout(op) : undefined;
    // `#complete` reports it.
    looking?.catch(() => {});
    const isBase = await this.#update(op, isNew);
    const [session, workspace] = [sessions.get(id), workspaces.worktree(op)];
    const code = this.assertTrusted(session);

    const cwd = join(workspace.cwd, session.subdirectory);
    const scratch = join(workspace.scratch, "agent");
    for (const folder of [cwd, scratch]) mkdirSync(folder, { recursive: true });
    carrying.refreshExcludes(op);
    const lacksFiles = workspaces.records.get(id)?.copies === null;
    await Promise.all([carrying.lookAtPython(op), lacksFiles && carrying.linkSiblings(op, isBase)]);
    const env = withPinnedPrograms(
      scripts.envOf(op, workspace.cwd),
      workspace.cwd,
      join(workspace.scratch, "programs"),
    );
    const prepared = {
      cwd,
      env: { ...withExcludes(workspace, env), PWD: cwd },
      reach: workspaces.reach(op),
      instructions: instructionsFor(session, settings.forRepository(session.checkout).ignoredFiles === "symlink"),
      scratch,
    };
    const hooks = code.length > 0 ? sourcesOf(agentCodeIn(workspace.cwd, session.subdirectory)) : [];
    if (hooks.length > 0 && session.mode !== "full") confinesOrMayRun(hooks.join(", "), prepared.reach, op.env);
    const whole = this.#complete(op, isBase, looking);
    // The caller may fail to start the agent, and never come to wait for this.
    whole.catch(() => {});
    return { ...prepared, whole };
  }

  /** The code that a stopped session waits to have trusted. */
  untrustedCode(session: Session): SelfRunning[] {
    if (session.problems.turn?.code === "untrustedWorktree") return this.codeOfWorktree(session);
    return this.uses.workspaces.records.get(session.id)?.failedInSandbox ? [this.#unconfinedSetup(session)] : [];
  }

  /** Makes the session's repository and worktree, all or nothing. Returns whether they start from the base's tip. */
  async #add(op: Operation): Promise<boolean> {
    const { paths, sessions, workspaces, branches, startPoints, archive } = this.uses;
    const { id, env } = op;
    const session = sessions.get(id);
    const repository = workspaces.repository(op);
    const { tip, upstream } = await readBranch(repository, session.branch);
    const continued = session.ownsBranch ? null : tip;
    // Somebody made a branch of this name while the session was queued.
    const isTaken = tip && !continued;
    const branch = isTaken
      ? branches.pick(session.repo, session.branch, await readRefs(repository, BRANCH_REFS))
      : session.branch;
    const fork = this.#forkedCheckpoint(id);
    const given = continued ?? fork?.head ?? session.startCommit ?? (tip ? null : upstream.commit);
    const commit = given ?? (await startPoints.after(session, this.#awaited(id), env));
    // A try that follows a crash is given the same commit, and cannot tell that it came from the base.
    workspaces.storeOf(session.repo).open(commit);
    if (!given) await this.uses.checkpoints.noteBases(op, [commit]);

    const root = makeWorktreeRoot(workspaces.root(session, env), session.repo);
    const path = freePath(join(root, `${await slugOf(basename(branch))}-${id}`));
    mkdirSync(paths.repositories, { recursive: true });
    const gitDir = freePath(join(realpathSync(paths.repositories), id));
    const empty = { carried: [], carrying: [], copies: null, setUp: false };
    workspaces.records.put(id, "", {
      ...empty,
      phase: "adding",
      path,
      gitDir,
      published: continued ? [continued] : [],
    });
    workspaces.update(id, { branch, startCommit: commit, ownsBranch: !continued });
    try {
      await branches.writeRepository(op, commit);
      const workspace = workspaces.recorded(op);
      await checkOut(workspace);
      workspaces.amend(id, { checkedOutAt: Date.now() });
      if (fork && fork.commit !== commit) {
        const to = { ...fork, branch, staged: null };
        const change = { from: commit, to, obstacles: [], aside: workspaces.savedFolderOf(id) };
        await writeFiles(workspace, change);
        await writeGitState(workspace, change);
      }
      if (given) await this.uses.checkpoints.makeWhole(op);
      const port = workspaces.newPorts();
      workspaces.amend(id, { phase: "present" });
      workspaces.update(id, { worktree: path, port });
      return !given;
    } catch (error) {
      await archive.finishHalfDone(op);
      workspaces.update(id, { startCommit: session.startCommit });
      throw error;
    }
  }

  async #complete(op: Operation, isBase: boolean, looking: Promise<Status | null> | undefined): Promise<void> {
    const { workspaces, checkpoints, carrying, scripts } = this.uses;
    const { id } = op;
    const record = workspaces.records.get(id);
    if (!record) return;
    const postCheckout = record.setUp ? null : await scripts.postCheckout(op);
    const setsUp = !record.setUp && (postCheckout !== null || scripts.command(id, "setup") !== undefined);
    const steps = [
      record.copies === null && carrying.complete(op, looking),
      isBase && !setsUp && checkpoints.atStart(op, true),
    ];
    // Both must be over before the operation ends, whichever fails.
    await Promise.allSettled(steps);
    await Promise.all(steps);
    if (setsUp) await carrying.noteWhatIsMadeBy(op, () => this.#setUp(op, postCheckout));
    if (!record.setUp) workspaces.amend(id, { setUp: true, failedInSandbox: undefined });
    if (!checkpoints.at(id, 0)) await checkpoints.atStart(op, false);
  }

  /** The user's command can run any file, such as a script in package.json, so on an agent's files it is sandboxed. */
  async #setUp(op: Operation, postCheckout: ((confined: boolean) => Promise<void>) | null): Promise<void> {
    const { sessions, trust, workspaces, scripts } = this.uses;
    const session = sessions.get(op.id);
    const mayRunOutside =
      session.mode === "full" || trust.untrusted(session.repo, [this.#unconfinedSetup(session)]).length === 0;
    const confined = !mayRunOutside && (await this.#hasForeignFiles(op));
    // Leaving the sandbox is granted for `setup` alone.
    await postCheckout?.(session.mode !== "full" && (await this.#hasForeignFiles(op)));
    try {
      await scripts.runLogged(op, "setup", confined);
    } catch (error) {
      if (!confined || !(error instanceof CodedError) || !hasCode(error, "setupFailed")) throw error;
      workspaces.amend(op.id, { failedInSandbox: true });
      throw refusal("setupFailedInSandbox", { id: op.id, lastLine: String(error.notice.params?.lastLine) });
    }
  }

  /** After a restore, in a fork or a stack, or on commits that no branch of the user's holds, such as a pull request's. */
  async #hasForeignFiles(op: Operation): Promise<boolean> {
    const { sessions, workspaces, checkpoints } = this.uses;
    if (this.uses.parents.get(op.id).commits.length > 0) return true;
    const work = checkpoints.at(op.id, 0) ? checkpoints.latest(op.id) : this.#forkedCheckpoint(op.id);
    if (work) return work.diff.files > 0;
    const { startCommit } = workspaces.worktree(op);
    return sessions.get(op.id).ownsBranch && (await checkpoints.diffBase(op, startCommit)) !== startCommit;
  }

  #forkedCheckpoint(id: string): Checkpoint | undefined {
    const { checkpoints } = this.uses;
    const source = this.#forkSources.get(id);
    return source && (checkpoints.at(source.sessionId, source.turn ?? -1) ?? checkpoints.latest(source.sessionId));
  }

  /** A worktree can hold code that the checkout does not: from another branch, from origin, or from the agent. */
  codeOfWorktree(session: Session): SelfRunning[] {
    const record = this.uses.workspaces.records.get(session.id);
    if (!record) return [];
    const setup = record.setUp ? [] : this.#setupCode(checkoutOf(session), record.path);
    return [...setup, ...agentCodeIn(record.path, session.subdirectory)];
  }

  /** The user's own `setup` needs no trust, but a script that it names does, where the worktree's copy is not theirs. */
  #setupCode(checkout: string, worktree: string): SelfRunning[] {
    const { settings, trust } = this.uses;
    const text = settings.forRepository(checkout).setup;
    if (!text || settings.declaredBy(checkout).setup) return trust.scriptCode(checkout, "setup", worktree);
    const own = withScripts(checkout, { source: "", text });
    return withScripts(worktree, { source: "", text }).filter((item) => !own.some((one) => Bun.deepEquals(one, item)));
  }

  /** Stands for running `setup` outside the sandbox, on the session's files as they are. */
  #unconfinedSetup(session: Session): SelfRunning {
    const files = this.uses.checkpoints.latest(session.id)?.tree ?? session.startCommit;
    const text = this.uses.settings.forRepository(checkoutOf(session)).setup ?? "";
    return { source: `setup (${session.id}, ${files})`, text };
  }
}

/** A session that a restored database does not know may have left its folder there. */
function freePath(wanted: string): string {
  let path = wanted;
  for (let number = 2; statOf(path); number++) path = `${wanted}-${number}`;
  return path;
}
