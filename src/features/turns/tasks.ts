import { join } from "node:path";
import { findAgent, PREFERRED_AGENTS } from "../../agents/registry.ts";
import { hasCode, notice, noticeOf, refusal } from "../../i18n/errors.ts";
import { hasLanded, isLive } from "../../model/rest.ts";
import { createSession, type Session } from "../../model/session.ts";
import { HERE } from "../../model/settings.ts";
import { titleOf } from "../../model/text.ts";
import { copyEntries } from "../../platform/database/entries.ts";
import type { Records } from "../../platform/database/records.ts";
import type { Env } from "../../platform/paths.ts";
import type { ParamsOf } from "../../protocol/contract.ts";
import type { Probes } from "../accounts/probes.ts";
import type { Caller, Core } from "../sessions/index.ts";
import type { Checkpoints, Preparation } from "../workspaces/index.ts";
import type { Parents } from "../workspaces/parents.ts";
import { assertSendable, storeMessage } from "./messages.ts";
import { placeOfTask } from "./placing.ts";
import type { TurnEnd } from "./runner.ts";
import type { Turns } from "./turns.ts";
import { assertReachable, leavesSession } from "./until.ts";

type Task = ParamsOf<"session.create">;

/** No character here reads as another. */
const ID_LETTERS = "abcdefghjkmnpqrstuvwxyz";
const ID_CHARACTERS = `${ID_LETTERS}23456789`;

const oneOf = (characters: string): string => characters.charAt(Math.floor(Math.random() * characters.length));

interface Uses extends Core<"paths" | "database" | "settings" | "sessions" | "logs" | "environments" | "operations"> {
  probes: Probes;
  preparation: Preparation;
  parents: Parents;
  checkpoints: Checkpoints;
  turns: Turns;
  turnEnds: Records<TurnEnd>;
}

/** Makes sessions. An accepted one is `queued`, and scheduler.ts takes it from there. */
export class Tasks {
  /** A draft has its id before it is stored. */
  readonly #idsGiven = new Set<string>();

  constructor(private readonly uses: Uses) {}

  /** Starts with a letter, so that nothing takes it for a number. */
  newId(): string {
    for (;;) {
      const id = [ID_LETTERS, ID_CHARACTERS, ID_CHARACTERS, ID_CHARACTERS].map(oneOf).join("");
      if (this.uses.sessions.find(id) || this.#idsGiven.has(id)) continue;
      this.#idsGiven.add(id);
      return id;
    }
  }

  async create(caller: Caller, task: Task, seed?: Partial<Session>): Promise<Session> {
    return this.accept(caller, await this.draft(caller, task, seed), task);
  }

  /** Checks a task and gives it a place, but does not accept it. It may wait for the `drafts` before it. */
  async draft(caller: Caller, task: Task, seed: Partial<Session> = {}, drafts: Session[] = []): Promise<Session> {
    const { probes, preparation } = this.uses;
    assertSendable({ text: task.prompt, images: task.images });
    const location = await caller.locate(task.cwd);
    this.uses.settings.assertValid(location.checkout);
    const settings = this.uses.settings.forRepository(location.checkout);
    const mode = task.mode ?? settings.mode;
    // The session's branch follows its work in the user's repository, so a sandboxed caller must not choose it.
    caller.assertMayUse(task.branch === undefined ? mode : "full");
    const machine = placeOfTask(task.on, settings, caller);
    const place = { cwd: location.checkout, env: caller.env };
    // A task that runs elsewhere needs no agent here.
    const fallBack = (error: unknown): string | Promise<never> =>
      (machine.runsOn && hasCode(error, "noAgentInstalled") && PREFERRED_AGENTS[0]?.id) || Promise.reject(error);
    const agent =
      task.agent === undefined ? await probes.defaultAgent(place).catch(fallBack) : findAgent(settings, task.agent).id;
    const chosenModel = task.model ?? (await probes.configuredFor(agent, settings, place)).model;

    // The user's default is for their own new tasks, and not for a racer or for a branch that is somebody else's.
    const staysLocal = task.staysLocal || seed.race || (task.branch !== undefined && !task.until);
    const wanted = task.until ?? settings.until;
    if (leavesSession(wanted) && task.until) caller.assertMayUse("full");
    const until = leavesSession(wanted) && (staysLocal || caller.isConfined) ? "green" : wanted;
    const course = { until, reviewer: task.reviewer ?? null };
    assertReachable(course, settings);

    const find = (references: string | string[] = []): Session[] =>
      [...new Set([references].flat())].map((one) => drafts.find(({ id }) => id === one) ?? caller.session(one));
    const [awaited, stacked] = [find(task.after), find(task.stack)];
    const gone = [...awaited, ...stacked].find((one) => one.status !== "merged" && !isLive(one));
    if (gone) throw refusal("sessionArchived", { id: gone.id });
    const base = task.base ?? [...stacked, ...awaited].find(({ repo }) => repo === location.repo)?.base ?? undefined;
    const parents = stacked.filter((one) => !hasLanded(one));
    for (const parent of parents) {
      // Its uncommitted work will be committed.
      caller.assertMayUse(parent.mode);
      if (parent.repo !== location.repo || parent.base !== base || task.branch !== undefined)
        throw refusal("stackElsewhere", { id: parent.id });
    }
    const awaits = [...new Set([...awaited, ...stacked].flatMap((one) => (hasLanded(one) ? [] : one.id)))];
    const [after = null] = awaits;

    const id = this.newId();
    const title = titleOf(task.title ?? task.prompt) || id;
    const placement = await preparation.admit({ id, location, env: caller.env, title, base, branch: task.branch });
    for (const one of [...awaited, ...stacked]) if (!parents.includes(one)) preparation.follows(id, one.id);
    if (parents.length > 0) this.uses.parents.update(id, { parents: parents.map((parent) => parent.id) });
    const stackedOn = parents[0]?.id ?? null;
    const titleSource = task.title === undefined ? "prompt" : "user";
    const notes = after
      ? { turn: stackedOn ? notice("stackWaiting", { ids: awaits }) : notice("waitingForSession", { after }) }
      : {};
    const choices = { ...course, agent, chosenModel, effort: task.effort || null, planning: task.plan ?? false, mode };
    const links = { after, awaits, stackedOn, startedBy: caller.startedBy };
    return createSession(
      { ...placement, ...choices, ...links, id, title, titleSource, notes, ...machine, ...seed },
      Date.now(),
    );
  }

  /** Stores a drafted session with its prompt, and so queues it. */
  accept(caller: Caller, draft: Session, { prompt, images }: Pick<Task, "prompt" | "images">): Session {
    this.uses.environments.adopt(draft, caller.env);
    return this.uses.sessions.commit(draft, () => ({
      type: "message",
      message: storeMessage(this.uses, draft.id, { text: prompt, images }),
    }));
  }

  /** A new session with the files, the log and, where the agent can fork, the conversation of one checkpoint. */
  async fork(caller: Caller, source: Session, options: { turn?: number; prompt?: string }): Promise<string> {
    const { database, sessions, logs, environments, preparation, checkpoints, turns, turnEnds } = this.uses;
    const { turn = source.turn ? source.turns - 1 : source.turns, prompt } = options;
    if (prompt !== undefined) assertSendable({ text: prompt });
    const end = turnEnds.get(source.id, String(turn));
    if (!source.startCommit || (turn > 0 && !(end && checkpoints.at(source.id, turn))))
      throw refusal("noTurnToFork", { id: source.id, turn });
    const agent = end?.agent ?? source.agent;
    const isSameAgent = agent === source.agent;
    const isLatest = turn === source.turns && !source.turn;
    // With no anchor an agent forks all that it has, which is right only for the latest turn.
    const isHere = source.runsOn === null;
    const canFork = isHere && isSameAgent && source.capabilities?.fork && source.worktree && (end?.anchor || isLatest);
    const fork = { anchor: end?.anchor ?? null, cwd: join(source.worktree ?? "", source.subdirectory) };
    const conversations = canFork && end?.conversation ? { [agent]: { ...end.conversation, fork } } : {};

    const task = {
      prompt: prompt ?? source.title,
      cwd: source.checkout,
      agent,
      model: (isSameAgent && source.chosenModel) || undefined,
      effort: (isSameAgent && source.effort) || undefined,
      plan: source.planning,
      mode: source.mode,
      base: source.base ?? undefined,
      staysLocal: true,
      on: source.runsOn ?? HERE,
    };
    const { subdirectory } = source;
    const seed = { conversations, subdirectory, status: "awaiting_input", asks: true, titleSource: "agent" } as const;
    const draft = await this.draft(caller, task, seed);
    const { id } = draft;
    environments.adopt(draft, caller.env);
    sessions.flush();
    sessions.commit({ ...draft, stackedOn: source.stackedOn }, () => {
      this.uses.parents.update(id, this.uses.parents.get(source.id));
      preparation.forkFrom(id, source.id, turn);
      copyEntries(database, source.id, id, end?.lastSeq ?? 0);
      logs.notice(id, notice("forkedFrom", { id: source.id, turn }));
      return {
        type: "brief",
        text: "This conversation now goes on in a new worktree. Work there, and not in the earlier one.",
      };
    });
    for (const entry of logs.spoken(id)) {
      if (entry.kind === "user" && entry.state === "queued") logs.markMessage(id, entry.seq, "cancelled");
    }
    if (prompt !== undefined) turns.submit(id, { text: prompt });
    else await this.prepareFork(id, caller.env);
    return id;
  }

  /** Makes the workspace of a fork that has no message yet. */
  prepareFork(id: string, env: Env): Promise<void> {
    const { sessions, operations, preparation } = this.uses;
    return operations.run(id, env, async (op) => {
      sessions.setProblem(id, "turn", null);
      try {
        await (sessions.get(id).runsOn ? preparation.prepareFiles(op) : (await preparation.prepare(op)).whole);
      } catch (error) {
        sessions.setProblem(id, "turn", noticeOf(error));
        throw error;
      }
    });
  }
}
