import * as z from "zod/mini";
import { refusal } from "../../i18n/errors.ts";
import { isLive } from "../../model/rest.ts";
import type { Session } from "../../model/session.ts";
import { Records } from "../../platform/database/records.ts";
import { background } from "../../platform/faults.ts";
import type { Env } from "../../platform/paths.ts";
import { type Racer, raceMethods } from "../../protocol/races.ts";
import type { Discards } from "../history/discards.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import type { Changes } from "../review/changes.ts";
import type { Reviewer } from "../review/reviewer.ts";
import { assertLive, type Core, type Handlers, serve } from "../sessions/index.ts";
import type { Tasks } from "../turns/tasks.ts";
import { agentAndModel } from "../turns/until.ts";
import type { Checkpoints } from "../workspaces/index.ts";
import type { StartPoints } from "../workspaces/start-points.ts";
import { type Entry, Judge } from "./judge.ts";

const MAX_RACERS = 16;

interface Needs extends Core<"database" | "settings" | "sessions" | "logs"> {
  startPoints: StartPoints;
  checkpoints: Checkpoints;
  tasks: Tasks;
  changes: Changes;
  reviewer: Reviewer;
  discards: Discards;
  pullRequests: PullRequests;
}

/** A race gives one task to several agents, from one commit. Picking one of them discards the rest. */
export function createRaces(needs: Needs): { handlers: Handlers[] } {
  const { database, sessions, logs, startPoints, checkpoints, tasks, changes, discards, pullRequests } = needs;
  const setPart = sessions.claim("race");
  /** For a picked session, the race that it won. */
  const winners = new Records(database, "race-winner", z.string());

  function racersWith({ id, race, repo }: Session): Session[] {
    const racers = race ? sessions.inRepository(repo).filter((other) => other.race === race && isLive(other)) : [];
    if (racers.length === 0) throw refusal("notInRace", { id });
    return racers;
  }

  const judge = new Judge(needs);
  const entriesOf = (racer: Session, env: Env): Promise<Entry[]> =>
    Promise.all(
      racersWith(racer).map(async (session) => ({
        session,
        change: session.worktree ? await needs.reviewer.changeOf({ id: session.id, env }) : null,
      })),
    );

  async function compare(racer: Session, env: Env): Promise<Racer[]> {
    const entries = await entriesOf(racer, env);
    const verdict = judge.verdictOn(entries);
    return Promise.all(
      entries.map(async ({ session: { id }, change }) => {
        await checkpoints.refreshDiff({ id, env });
        const files = change ? (await changes.of({ id, env }, "all")).files.map(({ path }) => path) : [];
        const same = change?.isEmpty === false ? entries.filter((other) => other.change?.id === change.id) : [];
        const sameAs = same.map(({ session }) => session.id).filter((other) => other !== id);
        return { files, row: sessions.row(id), finalMessage: logs.lastMessage(id), sameAs, verdict };
      }),
    );
  }

  // When a discarded racer comes back, by undo or restore, its race is open again, and the picked session is in it.
  sessions.events.on("changed", (session, previous) => {
    if (!session.race || !previous || isLive(previous) || !isLive(session)) return;
    for (const { owner, value: race } of winners.all()) {
      if (race !== session.race) continue;
      winners.delete(owner);
      setPart(owner, { race });
    }
  });

  const handlers = serve(raceMethods, {
    async "race.start"({ agents, ...task }, caller) {
      if (agents.length < 2 || agents.length > MAX_RACERS) throw refusal("raceSize", { most: MAX_RACERS });
      // The racers share the task's title, so none asks its agent for another.
      const seed = { race: tasks.newId(), titleSource: "agent" } as const;
      const drafts: Session[] = [];
      for (const entrant of agents) {
        drafts.push(await tasks.draft(caller, { ...task, ...agentAndModel(entrant) }, seed));
      }
      const startCommit = await startPoints.startPoint(drafts[0] as Session, caller.env);
      const racers = drafts.map((draft) => tasks.accept(caller, { ...draft, startCommit }, task));
      return racers.map(({ id }) => sessions.row(id));
    },

    "race.compare"({ id }, caller) {
      const racer = caller.session(id);
      // A racer's own process must not see its rivals.
      for (const rival of racersWith(racer)) caller.session(rival.id);
      return compare(racer, caller.env);
    },

    async "race.judge"({ id, agent }, caller) {
      const session = caller.session(id);
      await judge.judge(session, await entriesOf(session, caller.env), { agent, env: caller.env, signal: caller.gone });
      return compare(session, caller.env);
    },

    async "race.pick"({ id }, caller) {
      const kept = caller.session(id);
      assertLive(kept);
      const others = racersWith(kept).flatMap((racer) => (racer.id === kept.id ? [] : racer.id));
      if (others.length > 0) await discards.discard(others, "pick", caller.env);
      winners.put(kept.id, "", kept.race ?? "");
      setPart(kept.id, { race: null });
      background(pullRequests.afterTurn(kept.id));
      return { kept: sessions.row(kept.id), discarded: others.map((other) => sessions.row(other)) };
    },
  });
  return { handlers: [handlers] };
}
