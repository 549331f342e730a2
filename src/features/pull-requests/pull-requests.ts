import { hasEnded } from "../../model/pull-request.ts";
import { hasLanded, isFinished, isLive, isWorking } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import type { Core } from "../sessions/index.ts";
import type { Workspaces } from "../workspaces/index.ts";
import { type AutoPr, hasCompleted } from "./auto-pr.ts";
import type { Discovery } from "./discovery.ts";
import type { Ledgers } from "./ledger.ts";
import type { Poller } from "./poller.ts";

interface Uses extends Core<"sessions" | "environments" | "lifetime"> {
  workspaces: Workspaces;
  ledgers: Ledgers;
  poller: Poller;
  discovery: Discovery;
  autoPr: AutoPr;
}

/** What follows a turn or a restart. Nothing here starts gh unless there is something to ask it. */
export class PullRequests {
  constructor(private readonly uses: Uses) {
    uses.sessions.events.on("changed", (session, previous) => previous && this.#keepCurrent(session, previous));
  }

  /** Notes that `afterTurn` is still to come, so that a restart during `verify` does not lose it. */
  expectTurn(id: string): void {
    if (hasCompleted(this.uses.sessions.get(id))) this.uses.ledgers.update(id, { owed: true });
  }

  async afterTurn(id: string): Promise<void> {
    const { sessions, environments, lifetime, workspaces, poller, discovery, autoPr } = this.uses;
    const session = sessions.get(id);
    const env = environments.find(session);
    if (!env || !isLive(session) || lifetime.stopping) return;
    const scope = { id, env };
    const release = lifetime.hold();
    try {
      // A failure to publish an earlier turn is no longer news. If its cause is still there, it shows again below.
      if (hasCompleted(session)) sessions.setProblem(id, "pullRequest", null);
      const route = await discovery.route(scope);
      await autoPr.offer(scope, route);
      if (route && workspaces.has(id)) {
        // The agent pushes from its own repository, and the user from theirs.
        for (const place of [workspaces.worktree(scope), workspaces.repository(scope)])
          await discovery.searchPushed(place, route, [sessions.get(id)]);
      }
      poller.soon([id]);
    } finally {
      release();
    }
  }

  /** What the last daemon saw may be long out of date. */
  recover(): void {
    for (const session of this.uses.sessions.all()) {
      if (session.prs.length === 0) continue;
      const prs = session.prs.map(({ problem: _, ...pr }) =>
        pr.state === "merged" || (hasEnded(pr) && !isLive(session)) ? pr : { ...pr, state: "checking" as const },
      );
      this.uses.ledgers.showAll(session.id, prs);
    }
  }

  /** Takes up what the last daemon left, now that the repository has an environment. */
  async resume(repo: string): Promise<void> {
    const { environments, workspaces, ledgers, poller, discovery, autoPr } = this.uses;
    const sessions = this.uses.sessions.inRepository(repo);
    const live = sessions.filter(isLive);
    const scope = live[0] && { id: live[0].id, env: environments.of(live[0]) };
    const route = scope ? await discovery.route(scope) : null;
    if (scope && route) await discovery.searchPushed(workspaces.repository(scope), route, live);
    poller.soon(sessions.filter((session) => isLive(session) || session.prs.length > 0).map(({ id }) => id));
    for (const session of live) {
      const { owed, repairing } = ledgers.get(session.id);
      if ((owed || repairing) && !session.stage)
        await autoPr.offer({ id: session.id, env: environments.of(session) }, route);
    }
  }

  /** Consent to push is for one piece of work. It ends however that work is stopped or archived, even before it began. */
  #keepCurrent(session: Session, previous: Session): void {
    const { sessions, lifetime, ledgers, poller, autoPr } = this.uses;
    const { id } = session;
    if (lifetime.stopping) return;
    const wasStopped = isWorking(previous) && session.status === "interrupted" && !session.problems.turn;
    if (wasStopped) ledgers.update(id, { repairing: false });
    // Why it could not be merged here no longer matters once the forge has merged it.
    if (hasLanded(session) && !hasLanded(previous) && isFinished(session)) sessions.setProblem(id, "landing", null);
    if (isLive(session) === isLive(previous)) return;
    ledgers.update(id, { owed: false, repairing: false });
    autoPr.withdraw(id);
    sessions.setProblem(id, "pullRequest", null);
    if (isLive(session) && session.prs.length > 0) poller.soon([id]);
  }
}
