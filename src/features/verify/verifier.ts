import { availableParallelism } from "node:os";
import * as z from "zod/mini";
import { notice, noticeOf, refusal } from "../../i18n/errors.ts";
import type { Notice } from "../../model/notice.ts";
import { isFinished, isWorking } from "../../model/rest.ts";
import type { VerifyState } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { treeChanges } from "../../platform/git/tree-changes.ts";
import type { Env } from "../../platform/paths.ts";
import type { Core, Operation, Setter } from "../sessions/index.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import type { Scripts } from "../workspaces/scripts.ts";
import { uncommittable } from "../workspaces/worktree/snapshot.ts";
import type { Workspace } from "../workspaces/worktree/workspace.ts";
import { Slots } from "./slots.ts";

/** A session's latest run of `verify`. */
const verdictSchema = z.object({
  command: z.string(),
  passed: z.boolean(),
  output: z.string(),
  /** The verdict is stale unless the session's files are this tree. */
  tree: z.string(),
  /** Set where it ran on the result of merging into this base. */
  mergedInto: z.nullable(z.string()),
});
export type Verdict = z.infer<typeof verdictSchema>;

export interface Check {
  passed: boolean;
  notice: Notice;
  output: string;
}

/** A landing's result, checked out. */
export interface Result {
  place: Workspace;
  tree: string;
  base: string;
}

/** Runs `verify` for the sessions that have `runsOn`. */
export interface ChecksElsewhere {
  /** `counts`: it passed on exactly the files that would land. */
  inWorktree(op: Operation): Promise<Check & { counts: boolean }>;
  onResult(op: Operation, result: Result): Promise<Check>;
}

export interface VerifierUses
  extends Core<"database" | "settings" | "sessions" | "logs" | "operations" | "environments"> {
  workspaces: Workspaces;
  checkpoints: Checkpoints;
  scripts: Scripts;
}

const PASSES_KEPT = 400;

/** Runs `verify`: in a session's worktree, and on the result of a landing. */
export class Verifier {
  /** It belongs to a later feature, which sets it. */
  elsewhere!: ChecksElsewhere;
  readonly #slots = new Slots(Math.max(2, Math.floor(availableParallelism() / 2)));
  readonly #runs = new Map<string, { abort: AbortController; done: Promise<Check> }>();
  readonly #verdicts: Records<Verdict>;
  /** By repository, the trees that have passed, each followed by the command. */
  readonly #passes: Records<string[]>;
  readonly #set: Setter<"verify">;

  constructor(private readonly uses: VerifierUses) {
    this.#verdicts = new Records(uses.database, "verdict", verdictSchema);
    this.#passes = new Records(uses.database, "verified-trees", z.array(z.string()));
    this.#set = uses.sessions.claim("verify");
  }

  verdict(id: string): Verdict | undefined {
    return this.#verdicts.get(id);
  }

  /** Runs it if the turn left files that no run has seen. Never rejects. */
  async afterTurn(id: string): Promise<void> {
    const { sessions, checkpoints, scripts, environments } = this.uses;
    const session = sessions.get(id);
    const env = environments.find(session);
    if (!env || !isFinished(session) || session.landing || !scripts.command(id, "verify")) return;
    const known = this.verdict(id)?.tree ?? checkpoints.at(id, 0)?.tree;
    // The log has the cause for which a run failed to happen.
    if (checkpoints.latest(id)?.tree !== known) await this.inWorktree(id, env).catch(() => {});
  }

  /** Joins a run that is under way. It gives way to any other work on the session, but for a landing. */
  inWorktree(id: string, env: Env): Promise<Check> {
    const { sessions, logs, operations } = this.uses;
    const earlier = this.#runs.get(id);
    if (earlier && !earlier.abort.signal.aborted) return earlier.done;
    const abort = new AbortController();
    const job = (op: Operation): Promise<Check> => {
      op.signal.addEventListener("abort", () => abort.abort(op.signal.reason));
      if (sessions.get(id).runsOn) return this.#runElsewhere({ ...op, signal: abort.signal });
      return this.#slots.run(abort.signal, () => this.#runInWorktree({ ...op, signal: abort.signal }));
    };
    const isLatest = (): boolean => this.#runs.get(id)?.abort === abort;
    const done = operations
      .run(id, env, job, { yields: true })
      .catch((error) => {
        if (isLatest() && sessions.find(id)) this.#set(id, { verify: "stale" });
        abort.signal.throwIfAborted();
        if (noticeOf(error).code !== "verifyOvertaken") logs.notice(id, noticeOf(error), { level: "error" });
        throw error;
      })
      .finally(() => isLatest() && this.#runs.delete(id));
    this.#runs.set(id, { abort, done });
    this.#set(id, { verify: "running" });
    return done;
  }

  /** Ends the run in the session's worktree, if there is one. */
  cancel(id: string): void {
    this.#runs.get(id)?.abort.abort(refusal("verifyOvertaken"));
  }

  /** Takes up a run that the last daemon did not finish. */
  resume(id: string): void {
    const { sessions, environments } = this.uses;
    const session = sessions.setNote(id, "verify", null);
    if (this.#runs.has(id)) return;
    if (isWorking(session)) return;
    if (session.landing || !session.worktree) this.#set(id, { verify: "stale" });
    else this.inWorktree(id, environments.of(session)).catch(() => {});
  }

  /** Tells the row what the session's files are now. A verdict holds again when they return to what it was about. */
  noteFiles(id: string, tree: string): void {
    const { verify } = this.uses.sessions.get(id);
    const verdict = verify && verify !== "running" && this.verdict(id);
    if (verdict) this.#set(id, { verify: verdict.tree !== tree ? "stale" : verdict.passed ? "passed" : "failed" });
  }

  /** Whether a command is set, and has not yet passed on this tree. */
  isNeeded(id: string, tree: string): boolean {
    const command = this.uses.scripts.command(id, "verify");
    return !!command && !this.#passes.get(this.uses.sessions.get(id).repo)?.includes(`${tree} ${command}`);
  }

  /** Runs `setup` and then `verify`. */
  async onResult(op: Operation, { place, tree, base }: Result): Promise<Check> {
    const { id, signal } = op;
    if (this.uses.sessions.get(id).runsOn) {
      const command = this.uses.scripts.command(id, "verify") ?? "";
      const check = await this.elsewhere.onResult(op, { place, tree, base });
      if (check.passed) this.#notePass(id, command, tree);
      return check;
    }
    return this.#slots.run(signal, async () => {
      const port = this.#otherPorts(id);
      const setup = await this.uses.scripts.run(op, "setup", { place, port, confined: true });
      signal.throwIfAborted();
      if (setup && setup.code !== 0)
        return { passed: false, notice: notice("landingSetupFailed"), output: setup.output };
      const { command, ...check } = await this.#check(op, place, port);
      if (check.passed) this.#notePass(id, command, tree);
      return check.notice.code === "verifyFailed"
        ? { ...check, notice: notice("landingVerifyFailed", { base }) }
        : check;
    });
  }

  /** Shows on a session's row how the result of merging its files fared. */
  noteResult(id: string, verdict: Omit<Verdict, "command">): void {
    const command = this.uses.scripts.command(id, "verify");
    if (!command) return;
    this.#verdicts.put(id, "", { ...verdict, command });
    this.#set(id, { verify: verdict.passed ? "passed" : "failed" });
  }

  /** Takes over how a run on another machine stands, and its verdict once it has one. */
  adopt(id: string, verify: VerifyState | null, ended?: { verdict: Verdict; counts: boolean }): void {
    if (ended) this.#verdicts.put(id, "", ended.verdict);
    if (ended?.counts && ended.verdict.passed) this.#notePass(id, ended.verdict.command, ended.verdict.tree);
    this.#set(id, { verify });
  }

  async #runElsewhere(op: Operation): Promise<Check> {
    const { checkpoints, scripts, logs } = this.uses;
    const command = scripts.command(op.id, "verify") ?? "";
    const { counts, ...check } = await this.elsewhere.inWorktree(op);
    const { passed, output } = check;
    const tree = checkpoints.latest(op.id)?.tree ?? "";
    logs.notice(op.id, check.notice, { level: passed ? "info" : "error", body: output });
    this.adopt(op.id, passed ? "passed" : "failed", {
      verdict: { command, passed, output, tree, mergedInto: null },
      counts,
    });
    return check;
  }

  async #runInWorktree(op: Operation): Promise<Check> {
    const { workspaces, checkpoints, logs } = this.uses;
    const { id } = op;
    const place = workspaces.worktree(op);
    const before = await checkpoints.snapshot(op);
    const { command, ...check } = await this.#check(op, place, this.#otherPorts(id));
    const after = await checkpoints.snapshot(op);
    // New files count as the check's own litter. After any other change it is unknown what was checked.
    const changes = await treeChanges(workspaces.store(op), before.tree, after.tree);
    const holds = changes.every(({ status }) => status === "A");
    // Files that cannot land may be what made it pass.
    const isAllInTree = !before.lagging && (await uncommittable(place, before)).length === 0;
    op.signal.throwIfAborted();
    const { passed, output } = check;
    this.#verdicts.put(id, "", { command, passed, output, tree: (holds ? after : before).tree, mergedInto: null });
    if (passed && holds && isAllInTree) this.#notePass(id, command, before.tree);
    logs.notice(id, check.notice, { level: passed ? "info" : "error", body: output });
    this.#set(id, { verify: holds ? (passed ? "passed" : "failed") : "stale" });
    return check;
  }

  /** Tests that found a server of the session's on their port would fail to listen, or would test the code that it runs. */
  #otherPorts(id: string): number | undefined {
    const { url, run } = this.uses.sessions.get(id);
    return url || run === "running" ? this.uses.workspaces.newPorts() : undefined;
  }

  async #check(op: Operation, place: Workspace, port: number | undefined): Promise<Check & { command: string }> {
    const { scripts, settings, sessions } = this.uses;
    const command = scripts.command(op.id, "verify");
    const result = await scripts.run(op, "verify", { place, port, confined: true });
    op.signal.throwIfAborted();
    if (!command || !result) throw refusal("verifyNotSet");
    const { code, output } = result;
    if (code === 0) return { command, passed: true, notice: notice("verifyPassed"), output };
    const seconds = settings.forRepository(sessions.get(op.id).checkout).scriptTimeoutSeconds;
    const cause = code === null ? notice("verifyTimedOut", { seconds }) : notice("verifyFailed", { code });
    return { command, passed: false, notice: cause, output };
  }

  #notePass(id: string, command: string, tree: string): void {
    const { repo } = this.uses.sessions.get(id);
    this.#passes.put(repo, "", [...(this.#passes.get(repo) ?? []), `${tree} ${command}`].slice(-PASSES_KEPT));
  }
}
