import { type Forge, type Pull, Unreachable } from "../../forge/contract.ts";
import { forgeAt } from "../../forge/forges.ts";
import { headOf, type Route, requireRoute } from "../../forge/route.ts";
import { hasCode, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import { hasEnded } from "../../model/pull-request.ts";
import { isLive } from "../../model/rest.ts";
import { clip, firstLine, printable } from "../../model/text.ts";
import { branchRef, resolveCommit } from "../../platform/git/refs.ts";
import { countCommits, fetchBranch, pushCommit, runPrePushHook, trackingRef } from "../../platform/git/remote.ts";
import { git, splitNul } from "../../platform/git/runner.ts";
import { copyCommits } from "../../platform/git/transfer.ts";
import type { Env } from "../../platform/paths.ts";
import type { ResultOf } from "../../protocol/contract.ts";
import { assertNoneCarried, baseOf, unresolvedIn } from "../landing/obstacles.ts";
import { assertAtRest, assertHasWorktree, type Core, type Operation, type Scope } from "../sessions/index.ts";
import type { Branches } from "../workspaces/branches.ts";
import type { Checkpoints, Workspaces } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import type { Scripts } from "../workspaces/scripts.ts";
import type { Ledgers } from "./ledger.ts";
import type { Poller } from "./poller.ts";
import { fillTemplate, readTemplate } from "./template.ts";

interface Uses extends Core<"sessions" | "logs" | "operations"> {
  workspaces: Workspaces;
  branches: Branches;
  checkpoints: Checkpoints;
  scripts: Scripts;
  parents: Parents;
  ledgers: Ledgers;
  poller: Poller;
}

const TITLE_LENGTH = 200;
const SUMMARY_LENGTH = 8000;
const MOST_COMMITS = 50;

/** Where a session's work would go. */
interface Plan {
  route: Route;
  forge: Forge;
  /** A remote's name, or a URL. */
  remote: string;
  branch: string;
  base: string;
  /** The branch's pull request, as the forge has it now. */
  pull: Pull | null;
}

interface Permissions {
  commit: boolean;
  open: boolean;
  /** Whether commits of the local base that no remote has may go along. */
  publishBase: boolean;
}

/** Pushes a session's work, and opens its pull request. */
export class Publisher {
  constructor(private readonly uses: Uses) {}

  async preview(scope: Scope): Promise<ResultOf<"pr.preview">> {
    // The first of its ancestors says what would leave of the base.
    const [root = scope.id] = this.uses.parents.withAncestors([scope.id]);
    if (root !== scope.id) {
      const { branch } = this.uses.sessions.get(scope.id);
      return { ...(await this.preview({ ...scope, id: root })), branch, base: this.#targetOf(scope.id) };
    }
    const plan = await this.#plan(scope);
    const unpublished = await this.#countUnpublished(scope, plan, (await this.uses.checkpoints.snapshot(scope)).head);
    return { branch: plan.branch, base: plan.base, project: plan.route.target.path, unpublished };
  }

  /** Does what the user asked for in so many words, and so may publish the local base too. */
  async open(id: string, env: Env): Promise<void> {
    const { sessions, operations } = this.uses;
    assertAtRest(sessions.get(id));
    // A stacked pull request targets its parent's, so those come first.
    for (const one of this.uses.parents.withAncestors([id]))
      await operations.run(one, env, (op) => this.#publish(op, { commit: true, open: true, publishBase: true }));
  }

  /** After a session has followed its parent: pushes that, and turns its pull request to the base once the parent is in. */
  async restack(id: string, env: Env): Promise<void> {
    const { sessions, logs, parents, ledgers, poller } = this.uses;
    const own = ledgers.own(id);
    if (!own || hasEnded(own)) return;
    const { pull, forge } = await this.#plan({ id, env });
    const isOnLanded = parents.get(id).landed.some((parent) => sessions.find(parent)?.branch === pull?.base);
    if (pull?.phase === "open" && isOnLanded) {
      const base = this.#targetOf(id);
      await forge.retarget(pull, base);
      logs.notice(id, notice("stackRetargeted", { number: pull.number, base }));
      await poller.refresh([id], env);
    }
    // A run pushes when its work is green.
    if (!sessions.get(id).stage) await this.update(id, env, { commit: false });
  }

  /** The branch of the parent's pull request, or else the session's base. */
  #targetOf(id: string): string {
    const { sessions, parents, ledgers } = this.uses;
    const [parent] = parents.of(id);
    return parent ? (ledgers.get(parent).destination?.branch ?? sessions.get(parent).branch) : baseOf(sessions.get(id));
  }

  /** Pushes to the branch's pull request, if that is open. Returns whether the remote got anything new. */
  async update(id: string, env: Env, { commit }: { commit: boolean }): Promise<boolean> {
    const { ledgers, operations } = this.uses;
    const own = ledgers.own(id);
    if (!own || hasEnded(own)) return false;
    return operations.whenIdle(id, env, (op) => this.#publish(op, { commit, open: false, publishBase: false }));
  }

  /** Publishes a finished turn. Nobody waits for this, so a failure goes on the row. */
  async publishTurn(id: string, env: Env, { mayOpen }: { mayOpen: boolean }): Promise<void> {
    const { operations, logs, ledgers } = this.uses;
    const job = async (op: Operation): Promise<void> => {
      try {
        await this.#publish(op, { commit: true, open: mayOpen, publishBase: false });
      } catch (error) {
        // A session that has gone on is published at the end of its next turn.
        if (hasCode(error, "sessionBusy") || hasCode(error, "sessionLanding")) return;
        if (hasCode(error, "prEnded")) logs.notice(id, noticeOf(error), { level: "warning" });
        else if (!hasCode(error, "prNothingToPropose")) this.showFailure(id, error);
      }
      ledgers.update(id, { repairing: false });
    };
    await operations.run(id, env, job, { patient: true });
  }

  showFailure(id: string, error: unknown): void {
    const { sessions, logs } = this.uses;
    const session = sessions.find(id);
    if (!session || !isLive(session)) return;
    logs.notice(id, noticeOf(error), { level: "error" });
    sessions.setProblem(id, "pullRequest", noticeOf(error));
    sessions.update(id, { unread: true });
  }

  async #publish(op: Operation, may: Permissions): Promise<boolean> {
    const { sessions, branches, checkpoints, workspaces, ledgers, poller } = this.uses;
    const { id } = op;
    const [parent] = this.uses.parents.of(id);
    if (parent && !ledgers.own(parent) && !ledgers.own(id)) {
      if (!may.open) return false;
      throw refusal("stackParentHasNoPr", { id, parent });
    }
    const plan = await this.#plan(op);
    const { route, base, pull } = plan;
    const isOpen = pull?.phase === "open";
    if (!isOpen && !may.open) return false;
    // Only the user starts again after a pull request has ended, and never on a branch that is somebody else's.
    if (pull && !isOpen && (!may.publishBase || ledgers.get(id).destination))
      throw refusal("prEnded", { number: pull.number, merged: pull.phase === "merged" });
    await this.#assertNotBase(id, plan);
    await branches.takeUserCommits(op);
    if (await branches.userCommits(op)) throw refusal("prLacksYourCommits", { branch: sessions.get(id).branch });
    const present = await checkpoints.snapshot(op);
    if (!may.publishBase) await this.#assertBaseIsPublished(op, plan, present.head);

    let tip = present.head;
    if (may.commit) {
      const paths = await unresolvedIn(this.uses, op, present);
      if (paths.length > 0) throw refusal("unresolvedPaths", { id, paths });
      tip = await this.uses.scripts.commitLeftovers(op);
      // That commit may have concluded a merge of the base.
      if (!may.publishBase && tip !== present.head) await this.#assertBaseIsPublished(op, plan, tip);
    }
    let isNew = true;
    if (isOpen) {
      isNew = tip !== pull.headCommit && (await this.#push(op, plan, tip));
      if (isNew) poller.pushed(id, pull);
    } else {
      if (pull?.phase === "merged" && pull.headCommit === tip)
        throw refusal("prEnded", { number: pull.number, merged: true });
      const range = `${trackingRef(route.upstream.name, base)}..${tip}`;
      if ((await countCommits(workspaces.store(op), [range])) === 0) throw refusal("prNothingToPropose", { base });
      await this.#push(op, plan, tip);
      await this.#openDraft(op, plan, range);
    }
    sessions.setProblem(id, "pullRequest", null);
    return isNew;
  }

  /** Asks the forge first, so that nothing is committed or pushed for a pull request that cannot be had. */
  async #plan(scope: Scope): Promise<Plan> {
    const { sessions, workspaces, ledgers, poller } = this.uses;
    const session = sessions.get(scope.id);
    assertAtRest(session);
    assertHasWorktree(session);
    const place = workspaces.repository(scope);
    const route = await requireRoute(place);
    const { destination } = ledgers.get(scope.id);
    const { remote, branch } = destination ?? { remote: route.push.name, branch: session.branch };
    const pull = await poller.readOwn(scope, destination ? null : headOf(route, branch));
    const base = pull?.phase === "open" ? pull.base : this.#targetOf(scope.id);
    if (!(await fetchBranch(place, route.upstream.name, base)))
      throw refusal("prBaseNotPushed", { base, remote: route.upstream.name });
    return { route, forge: forgeAt(route.target.host, place), remote, branch, base, pull };
  }

  /** Also counts the commits that the base had when the session started, since it may have been rewritten since. */
  async #countUnpublished(scope: Scope, { route, pull }: Plan, tip: string): Promise<number> {
    const { sessions, workspaces, checkpoints } = this.uses;
    const store = workspaces.store(scope);
    const localBase = await resolveCommit(store, branchRef(baseOf(sessions.get(scope.id))));
    const fromBase = [localBase, checkpoints.at(scope.id, 0)?.base].flatMap((commit) => commit ?? []);
    const published = [`--remotes=${route.push.name}`, `--remotes=${route.upstream.name}`];
    if (pull && (await resolveCommit(store, pull.headCommit))) published.push(pull.headCommit);
    const outgoing = [tip, "--not", ...published];
    return (await countCommits(store, outgoing)) - (await countCommits(store, [...outgoing, ...fromBase]));
  }

  async #assertBaseIsPublished(op: Operation, plan: Plan, tip: string): Promise<void> {
    const { id } = op;
    const count = await this.#countUnpublished(op, plan, tip);
    if (count > 0) throw refusal("prWouldPublishBase", { id, count, base: baseOf(this.uses.sessions.get(id)) });
  }

  /** A fork's branch may have any name. Elsewhere a push to the base or the default branch would skip the review. */
  async #assertNotBase(id: string, { route, forge, remote, branch, base, pull }: Plan): Promise<void> {
    if (pull?.fork && remote !== route.origin.name) return;
    const isBase = branch === base || branch === this.uses.sessions.get(id).base;
    if (isBase || (pull?.phase !== "open" && branch === (await forge.defaultBranch(route.target))))
      throw refusal("prBranchIsBase", { branch });
  }

  /**
   * The user's hook sees the agent's files, so it runs first, in the sandbox, on a dry run. Only then does anything
   * leave, and from the user's repository, where git keeps the remote-tracking ref current.
   */
  async #push(op: Operation, { route, remote, branch, base, pull }: Plan, tip: string): Promise<boolean> {
    const { workspaces, scripts, logs } = this.uses;
    const { id } = op;
    const repository = workspaces.repository(op);
    const outgoing = ["--ignore-missing", tip, "--not", "--remotes", ...(pull ? [pull.headCommit] : [])];
    await assertNoneCarried(this.uses, op, outgoing);
    const push = { remote, commit: tip, branch };
    const published = trackingRef(route.upstream.name, base);
    await scripts.withHooks(op, workspaces.worktree(op), (hooked) => runPrePushHook(hooked, push));
    await copyCommits(workspaces.store(op), repository, [tip], [published]);
    const outcome = await pushCommit(repository, push, published);
    if (outcome === "behind") {
      // With the commits fetched, an agent that has no network can merge them.
      const isNamed =
        route.remotes.some(({ name }) => name === remote) && (await fetchBranch(repository, remote, branch));
      throw refusal("prBranchBehind", { id, theirs: isNamed ? `${remote}/${branch}` : branch });
    }
    if (outcome === "pushed") logs.notice(id, notice("prPushed", { branch, commit: tip.slice(0, 7) }));
    return outcome === "pushed";
  }

  async #openDraft(op: Operation, { route, forge, branch, base }: Plan, range: string): Promise<void> {
    const { ledgers, poller, logs } = this.uses;
    const { id } = op;
    const head = headOf(route, branch);
    const text = await this.#describe(op, range, trackingRef(route.upstream.name, base));
    // If the answer is lost, the pull request is found by its branch.
    ledgers.update(id, { search: head, opening: true });
    const pull = await forge.openDraft(head, { base, ...text }).catch((error) => {
      ledgers.update(id, { opening: error instanceof Unreachable });
      poller.soon([id]);
      throw error;
    });
    ledgers.update(id, { draft: pull.url, opening: false });
    poller.adopt(id, pull);
    logs.notice(id, notice("prOpened", { number: pull.number, url: pull.url }));
  }

  /** The agent's account of its work, and the commits. The prompt is left out: it was written for the agent alone. */
  async #describe(op: Operation, range: string, base: string): Promise<{ title: string; body: string }> {
    const { sessions, workspaces, logs, ledgers } = this.uses;
    const session = sessions.get(op.id);
    const log = ["log", "-z", "--no-merges", "--no-show-signature", "--reverse", "--format=%s", range, "--"];
    const subjects = splitNul(await git(workspaces.store(op), log)).map((subject) => firstLine(subject, TITLE_LENGTH));
    const title = (session.titleSource === "prompt" && subjects[0]) || session.title;

    const said = logs.lastMessage(op.id).replaceAll(`${session.worktree}/`, "").trim();
    const summary = said.length > SUMMARY_LENGTH ? `${clip(said, SUMMARY_LENGTH)}…` : said;
    const commits = subjects.slice(0, MOST_COMMITS).map((subject) => `- ${subject}`);
    if (subjects.length > MOST_COMMITS) commits.push("- …");
    const { issue } = ledgers.get(op.id);
    const text = fillTemplate(await readTemplate(workspaces.store(op), base), summary);
    const parts = [issue && `Closes ${issue}`, text, commits.length > 0 && `### Commits\n\n${commits.join("\n")}`];
    return { title: printable(title), body: printable(parts.filter(Boolean).join("\n\n")) };
  }
}
