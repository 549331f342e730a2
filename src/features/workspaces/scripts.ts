import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasCode, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import type { ProjectCommand } from "../../model/settings.ts";
import { copyItems, survey } from "../../platform/copy/copy.ts";
import { hooksFolderOf } from "../../platform/git/config.ts";
import { type Failure, hasHook, runHook, runWithHooks } from "../../platform/git/merging.ts";
import { treeOf } from "../../platform/git/objects.ts";
import { inside, toRaw, writeRawList } from "../../platform/git/raw-path.ts";
import { type GitOptions, type GitPlace, git, tryGit, withoutRepositoryVariables } from "../../platform/git/runner.ts";
import { differingFiles } from "../../platform/git/tree-changes.ts";
import type { Env } from "../../platform/paths.ts";
import { runToEnd, type ScriptResult, type ScriptRun } from "../../platform/script.ts";
import { confine } from "../../sandbox/confine.ts";
import { confineHooks } from "../../sandbox/hooks.ts";
import { scriptFilesOf } from "../permissions/self-running.ts";
import type { Trust } from "../permissions/trust.ts";
import type { Core, Operation, Scope } from "../sessions/index.ts";
import type { Carrying } from "./carrying.ts";
import type { Checkpoints } from "./checkpoints.ts";
import type { CommitMessages } from "./commit-messages.ts";
import { assertUnlocked } from "./own-repository.ts";
import { checkoutOf } from "./place.ts";
import type { Snapshot } from "./records.ts";
import type { Workspaces } from "./workspaces.ts";
import { composeProjectOf, relocateEnv } from "./worktree/environment.ts";
import { onIndexCopy, uncommittable } from "./worktree/snapshot.ts";
import type { Workspace } from "./worktree/workspace.ts";

export interface ScriptOptions {
  /** By default the session's worktree. */
  place?: Workspace;
  /** Runs it in the sandbox, unless the session's mode is `full`. */
  confined: boolean;
  /** The first of its ports, in place of the session's. */
  port?: number;
  onOutput?: (output: string) => void;
  lasting?: ScriptRun["lasting"];
}

const HOOKS_OF_LANDING = ["pre-commit", "prepare-commit-msg", "commit-msg", "pre-merge-commit", "pre-push"];

/** Runs the user's scripts and git hooks on a session's files. */
export class Scripts {
  constructor(
    private readonly uses: Core<"settings" | "sessions" | "logs"> & {
      trust: Trust;
      workspaces: Workspaces;
      checkpoints: Checkpoints;
      commitMessages: CommitMessages;
      carrying: Carrying;
    },
  ) {}

  /** As the user's checkout has it. */
  command(id: string, name: ProjectCommand): string | undefined {
    return this.uses.settings.forRepository(checkoutOf(this.uses.sessions.get(id)))[name] || undefined;
  }

  /** The scope's environment, in which paths of the user's checkout lead into `worktree`, with the session's variables. */
  envOf(scope: Scope, worktree: string): Env {
    const { workspaces } = this.uses;
    const { python } = workspaces.records.get(scope.id) ?? {};
    const env = relocateEnv(scope.env, workspaces.moves(scope, worktree), { worktree, python });
    return this.#withOwnVariables({ ...scope, env }, worktree);
  }

  #withOwnVariables({ id, env }: Scope, worktree: string): Env {
    const session = this.uses.sessions.get(id);
    return {
      ...withoutRepositoryVariables(env),
      PWD: worktree,
      CODIVA_ROOT: checkoutOf(session),
      CODIVA_WORKTREE: worktree,
      CODIVA_SESSION: id,
      CODIVA_PORT: session.port?.toString(),
      COMPOSE_PROJECT_NAME: composeProjectOf(session),
    };
  }

  /** Refuses a command that the user has not trusted. Null if none is set. */
  async run(scope: Scope, name: ProjectCommand, options: ScriptOptions): Promise<ScriptResult | null> {
    const { settings, sessions, trust, workspaces } = this.uses;
    const command = this.command(scope.id, name);
    if (!command) return null;
    const session = sessions.get(scope.id);
    trust.assert(session.repo, trust.scriptCode(checkoutOf(session), name));
    const { place = workspaces.recorded(scope), onOutput, lasting } = options;
    const isConfined = options.confined && session.mode !== "full";
    const reach =
      isConfined && workspaces.reach(scope, place, { readOnlyGit: name === "verify" || !!lasting || !!options.place });
    await using sandbox = reach ? await confine(command, reach, scope.env, name) : null;
    if (sandbox && !sandbox.argv) this.#warnUnconfined(scope.id, name);
    const startedAt = Date.now();
    const result = await runToEnd(sandbox?.argv ?? ["/bin/sh", "-c", command], {
      cwd: place.cwd,
      env: { ...this.envOf(scope, place.cwd), ...(options.port && { CODIVA_PORT: String(options.port) }) },
      timeoutMs: settings.forRepository(session.checkout).scriptTimeoutSeconds * 1000,
      signal: scope.signal,
      onOutput,
      lasting,
    }).catch((error) => {
      // A server runs beside the agent, whose git may hold a lock by right.
      if (!lasting) workspaces.clearLocks(scope.id, startedAt);
      throw error;
    });
    if (result.code === null) workspaces.clearLocks(scope.id, startedAt);
    return result;
  }

  /** Runs it with its output in the log, and refuses if it fails. */
  async runLogged(op: Operation, name: "setup" | "teardown", confined: boolean): Promise<void> {
    const { settings, sessions, logs } = this.uses;
    const { id } = op;
    const command = this.command(id, name);
    if (!command) return;
    const running = notice("scriptRunning", { name, command });
    const seq = logs.notice(id, running);
    let body = "";
    const show = (line: Notice, level: "info" | "warning" = "info"): void =>
      logs.rewriteNotice(id, seq, line, { level, body });
    const onOutput = (output: string): void => {
      body = output;
      show(running);
    };
    sessions.setNote(id, "workspace", running);
    let result: ScriptResult | null = null;
    try {
      result = await this.run(op, name, { confined, onOutput });
    } finally {
      body = result?.output ?? body;
      if (result?.code === 0) show(notice("scriptRan", { name, command }));
      else show(notice("scriptUnfinished", { name, command }), "warning");
      sessions.setNote(id, "workspace", null);
    }
    if (!result || result.code === 0) return;
    const seconds = settings.forRepository(sessions.get(id).checkout).scriptTimeoutSeconds;
    if (result.code === null) throw refusal("scriptTimedOut", { name, seconds });
    const lastLine = body.trimEnd().slice(-300).split("\n").at(-1) ?? "";
    throw refusal(name === "setup" ? "setupFailed" : "teardownFailed", { id, code: result.code, lastLine });
  }

  /**
   * The files are saved by now, so the agent's edits are first taken back: `teardown` should clean up as the user
   * wrote it. It still runs in the sandbox, since it may run an ignored file that the agent changed, until the user
   * lets it out. A failure is only logged.
   */
  async tearDown(op: Operation, { commit, tree }: Snapshot): Promise<void> {
    const { sessions, logs, trust, workspaces, checkpoints } = this.uses;
    const command = this.command(op.id, "teardown");
    const { repo, mode, runsOn } = sessions.get(op.id);
    // It runs where `setup` did.
    if (!command || (runsOn && !workspaces.records.get(op.id)?.setUp)) return;
    const workspace = workspaces.recorded(op);
    const isLetOut = trust.untrusted(repo, trust.unconfinedTeardown(workspace.checkout)).length === 0;
    try {
      const base = await checkpoints.diffBase(op, commit);
      const input = writeRawList(await differingFiles(workspace, base, tree, "a"));
      await onIndexCopy(workspace, async (options) => {
        await git(workspace, ["read-tree", "--reset", "-i", base], options);
        await git(workspace, ["checkout-index", "--force", "-z", "--stdin"], { ...options, input });
      });
      await copyScripts(workspace, command);
      // A file that the agent added, such as compose.override.yaml, could change what the command does.
      const added = isLetOut ? await differingFiles(workspace, base, tree, "A") : [];
      for (const path of added) rmSync(inside(workspace.cwd, path), { force: true });
      await this.runLogged(op, "teardown", !isLetOut);
    } catch (error) {
      logs.notice(op.id, noticeOf(error), { level: "warning" });
      if (isLetOut || mode === "full" || !hasCode(error, "teardownFailed")) return;
      trust.offerUnconfinedTeardown(repo);
      logs.notice(op.id, notice("teardownWasConfined", { id: op.id }), { level: "warning" });
    }
  }

  /** Runs git with the hooks of the user's checkout, never a worktree's, which an agent could have written. */
  async withHooks<Result>(scope: Scope, place: Workspace, job: (hooked: GitPlace) => Promise<Result>): Promise<Result> {
    const { sessions, workspaces } = this.uses;
    const hooks = await hooksFolderOf(workspaces.repository(scope));
    // A git that a hook starts cannot write the store, so its LFS files go to the worktree's own repository.
    const own = { ...place, env: this.envOf({ ...scope, env: place.env }, place.cwd), config: undefined };
    if (sessions.get(scope.id).mode === "full") return job({ ...own, hooks });
    // Git starts filters and the signing program outside the sandbox, so its own PATH stays the user's.
    const outside = { ...own, env: this.#withOwnVariables({ ...scope, env: place.env }, place.cwd) };
    await using sandbox = await confineHooks(
      outside,
      hooks,
      workspaces.reach(scope, place, { underGit: true }),
      own.env,
    );
    if (sandbox.confined) return await job(sandbox.place);
    this.#warnUnconfined(scope.id, "git hooks");
    return job({ ...own, hooks });
  }

  /** After a merge, says that `post-merge` did not run. It would run the agent's code in the checkout, with no sandbox. */
  async notePostMerge(scope: Scope): Promise<void> {
    const repository = this.uses.workspaces.repository(scope);
    if (await hasHook({ ...repository, hooks: await hooksFolderOf(repository) }, "post-merge"))
      this.uses.logs.notice(scope.id, notice("postMergeNotRun"), { level: "warning" });
  }

  /** The user's `post-checkout` hook, if they have one. The result runs it in a new worktree, as `git worktree add` would. */
  async postCheckout(op: Operation): Promise<((confined: boolean) => Promise<void>) | null> {
    const { settings, logs, workspaces } = this.uses;
    if (workspaces.records.get(op.id)?.mayRunPostCheckout === false) return null;
    const workspace = workspaces.worktree(op);
    const hooks = await hooksFolderOf(workspaces.repository(op), workspaces.commonDir(op.id));
    if (!(await hasHook({ ...workspace, hooks }, "post-checkout"))) return null;
    const run = async (place: GitPlace): Promise<Failure | null> => {
      const head = await git(workspace, ["rev-parse", "HEAD"]);
      const timeoutMs = settings.forRepository(workspace.checkout).scriptTimeoutSeconds * 1000;
      return runHook(place, ["post-checkout", "0".repeat(head.length), head, "1"], { timeoutMs });
    };
    return async (confined) => {
      const plain = { ...workspace, env: this.envOf(op, workspace.cwd), config: undefined, hooks };
      const failure = await (confined ? this.withHooks(op, workspace, run) : run(plain));
      // Git too keeps the worktree.
      if (failure) logs.notice(op.id, notice("postCheckoutFailed"), { level: "warning", body: failure.output });
    };
  }

  /**
   * Commits what is uncommitted, as the user and with their hooks and signing, takes a checkpoint, and returns HEAD.
   * If the commit fails, the worktree's index is as it was.
   */
  async commitLeftovers(op: Operation): Promise<string> {
    const { logs, workspaces, checkpoints } = this.uses;
    const { id } = op;
    await this.#carryForHooks(op);
    const workspace = workspaces.worktree(op);
    const snapshot = await checkpoints.snapshot(op);
    if (snapshot.unmerged.length > 0) throw refusal("unresolvedPaths", { id, paths: snapshot.unmerged });
    if (snapshot.operation) throw refusal("operationUnfinished", { id, operation: snapshot.operation });
    const paths = await uncommittable(workspace, snapshot);
    if (paths.length > 0) logs.notice(id, notice("nestedNotCommitted", { paths }), { level: "warning" });

    if (snapshot.merging || snapshot.tree !== (await treeOf(workspace, snapshot.head))) {
      const commit = async (options: GitOptions): Promise<void> => {
        await git(workspace, ["read-tree", "--reset", "-i", snapshot.tree], options);
        const text = snapshot.merging ? ["--no-edit", "--cleanup=strip"] : ["--file=-", "--cleanup=whitespace"];
        const input = this.uses.commitMessages.forUncommitted(id, snapshot);
        const failure = await this.withHooks(op, workspace, (hooked) =>
          runWithHooks(hooked, ["commit", "--quiet", ...text], { env: options.env, input }),
        );
        if (!failure) return;
        const reason = failure.output.slice(-4000);
        throw refusal(failure.hook === "commit-msg" ? "commitMessageRefused" : "commitFailed", { reason });
      };
      // The real index must follow the commit, or it would seem to take the work back.
      assertUnlocked(workspace);
      // A hook may stage files, so the copy of the index lies where the sandbox lets it write.
      await onIndexCopy({ ...workspace, scratch: workspace.gitDir }, commit);
      await git({ ...workspace, signal: undefined }, ["read-tree", "--reset", "-i", "HEAD"]);
      await tryGit(workspace, ["update-index", "-q", "--refresh"]);
    }
    await checkpoints.now(op);
    return git(workspace, ["rev-parse", "HEAD"]);
  }

  /** The worktree of a session that runs elsewhere has no ignored files, and a hook may run a program among them. */
  async #carryForHooks(op: Operation): Promise<void> {
    const { sessions, workspaces, carrying } = this.uses;
    if (!sessions.get(op.id).runsOn || workspaces.records.get(op.id)?.copies !== null) return;
    const repository = workspaces.repository(op);
    const place = { ...repository, hooks: await hooksFolderOf(repository) };
    const found = await Promise.all(HOOKS_OF_LANDING.map((name) => hasHook(place, name)));
    if (found.includes(true)) await carrying.complete(op);
  }

  #warnUnconfined(id: string, script: string): void {
    if (this.uses.settings.forRepository(this.uses.sessions.get(id).checkout).withoutSandbox === "all") return;
    this.uses.logs.notice(id, notice("verifyUnsandboxed", { script }), { level: "warning" });
  }
}

/** Gives the worktree the checkout's copy of each script that the command names. */
async function copyScripts({ checkout, cwd }: Workspace, command: string): Promise<void> {
  await copyItems(checkout, cwd, await survey(checkout, scriptFilesOf(checkout, command).map(toRaw)), {
    overwrite: true,
  });
  const isSame = (path: string): boolean =>
    existsSync(join(checkout, path)) && readFileSync(join(checkout, path)).equals(readFileSync(join(cwd, path)));
  const foreign = scriptFilesOf(cwd, command).find((path) => !isSame(path));
  if (foreign) throw refusal("teardownScriptForeign", { path: foreign });
}
