import type { LogEntry } from "../../../model/log.ts";
import { noteOf, type Session } from "../../../model/session.ts";
import { type FailureCause, STATUS_OF_FAILURE } from "../../../model/status.ts";
import type { Records } from "../../../platform/database/records.ts";
import { within } from "../../../platform/within.ts";
import type { News, Outcome, State } from "../../../protocol/guests.ts";
import type { Caller, Core } from "../../sessions/index.ts";
import type { TurnEnd } from "../../turns/runner.ts";
import type { Verifier } from "../../verify/verifier.ts";
import type { Checkpoints } from "../../workspaces/index.ts";
import { filesOf } from "../files.ts";
import type { Errand, Errands } from "./errands.ts";
import { inShort } from "./left-behind.ts";

export interface FeedUses extends Core<"sessions" | "logs"> {
  errands: Errands;
  checkpoints: Checkpoints;
  verifier: Verifier;
  turnEnds: Records<TurnEnd>;
}

const WAIT_MS = 10_000;
/** An answer ends at the entry that takes it past this. */
const ANSWER_LENGTH = 2 ** 21;
/** The more guests there are, the longer their news is gathered, so that the owner's work grows slowly. */
const paceMs = (guests: number): number => Math.min(500, 15 + 3 * guests);

/** What one owner has yet to hear of one errand. */
interface Marks {
  errand: number;
  /** The first turn whose end it has not had. Null while it stores one. */
  from: number | null;
  entries: Set<number>;
  hasChanged: boolean;
  state?: State;
  activity?: string | null;
}

const conversationOf = (session: Session): State["conversation"] => {
  const conversation = session.conversations[session.agent];
  return conversation ? { id: conversation.id, memo: conversation.memo } : null;
};

function stateOf(session: Session): State {
  const { status, worktree, requests, turns, mode, stage, round, verify, chosenModel, effort, planning } = session;
  const { requestCount, tokens, context, costUsd, plan, model, capabilities, sandboxed } = session;
  return {
    ...{ worktree, requests, turns, mode, round, verify },
    phase: status === "queued" || status === "creating" ? status : "running",
    tallies: {
      requestCount,
      tokens,
      context,
      costUsd,
      plan,
      model,
      capabilities: capabilities && { ...capabilities },
      sandboxed,
    },
    conversation: conversationOf(session),
    title: session.titleSource === "agent" ? session.title : null,
    choices: { chosenModel, effort, planning },
    note: noteOf(session),
    stage: stage && (stage === "repair" ? stage : "verify"),
  };
}

/** Tells one owner of its guests. It holds marks of what has changed, and no queue. */
export class Feed {
  readonly #marks = new Map<string, Marks>();
  readonly #due = new Set<string>();
  #wake: (() => void) | undefined;
  #answeredAt = 0;

  constructor(
    private readonly uses: FeedUses,
    { gone }: Caller,
  ) {
    const { sessions, logs, errands } = uses;
    const changed = (key: string): void => {
      const marks = this.#mark(key);
      if (marks) marks.hasChanged = true;
    };
    const stops = [
      sessions.events.on("changed", ({ id }) => changed(id)),
      errands.events.on("ended", changed),
      sessions.events.on("activity", (id) => this.#mark(id)),
      logs.events.on("logged", (id, seq) => this.#mark(id)?.entries.add(seq)),
    ];
    gone.addEventListener("abort", () => {
      for (const stop of stops) stop();
      this.#wake?.();
    });
  }

  /** On a new connection, the errand's whole log is sent again. The owner knows each entry by its number. */
  follow(key: string, errand: Errand, from: number): void {
    const known = this.#marks.get(key);
    const isNew = known?.errand !== errand.number || known.from !== null;
    const length = this.uses.logs.total(key) - errand.firstSeq + 1;
    const entries = isNew ? new Set(Array.from({ length }, (_, index) => errand.firstSeq + index)) : known.entries;
    this.#marks.set(key, { errand: errand.number, from, entries, hasChanged: true });
    this.#mark(key);
  }

  async next(): Promise<[string, News][]> {
    if (this.#due.size === 0) await within(WAIT_MS, new Promise<void>((wake) => (this.#wake = wake)));
    await Bun.sleep(Math.max(0, this.#answeredAt + paceMs(this.#marks.size) - performance.now()));
    this.#answeredAt = performance.now();
    // What the owner has been told must still be here after a crash, or its numbers would be used again.
    this.uses.logs.tryFlush();
    const room = { length: ANSWER_LENGTH };
    const answer: [string, News][] = [];
    for (const key of [...this.#due]) {
      if (room.length <= 0) break;
      this.#due.delete(key);
      const news = this.#newsOf(key, room);
      if (news && (news.entries.length > 0 || Object.keys(news).length > 1)) answer.push([key, news]);
    }
    return answer;
  }

  #mark(key: string): Marks | undefined {
    const marks = this.#marks.get(key);
    if (marks && marks.from !== null) {
      this.#due.add(key);
      this.#wake?.();
    }
    return marks;
  }

  #newsOf(key: string, room: { length: number }): News | null {
    const { sessions, logs, errands, turnEnds } = this.uses;
    const marks = this.#marks.get(key);
    if (!marks || marks.from === null) return null;
    const errand = errands.get(key, marks.errand);
    if (!errand) {
      this.#marks.delete(key);
      return { entries: [], gone: true };
    }
    const session = sessions.get(key);
    const end = marks.hasChanged ? this.#endOf(session, errand, marks.from) : undefined;
    // The owner reads a turn's commit message from its log, so that must not run ahead of the checkpoint.
    const lastSeq = (end && !end.outcome && turnEnds.get(key, String(end.turn))?.lastSeq) || Number.POSITIVE_INFINITY;
    const news: News = { entries: [] };
    for (const seq of [...marks.entries].filter((one) => one <= lastSeq).sort((a, b) => a - b)) {
      if (room.length <= 0) {
        this.#due.add(key);
        return news;
      }
      marks.entries.delete(seq);
      const entry = seq >= errand.firstSeq && logs.entry(key, seq);
      const theirs = errand.messages.find(([own]) => own === seq)?.[1];
      if (!entry || entry.kind === "divider") continue;
      if (theirs === undefined) news.entries.push(this.#withBody(key, entry, room));
      else if (entry.kind === "user" && entry.state === "sent") news.taken = [...(news.taken ?? []), theirs];
    }
    if (session.activity && session.activity !== marks.activity) news.activity = session.activity;
    marks.activity = session.activity;
    const state = marks.hasChanged && (!end || end.outcome) ? stateOf(session) : undefined;
    if (state && !Bun.deepEquals(state, marks.state)) news.state = marks.state = state;
    marks.hasChanged = false;
    if (!end) return news;
    marks.from = null;
    if (end.outcome) this.#marks.delete(key);
    return { ...news, end };
  }

  #withBody(
    key: string,
    entry: Exclude<LogEntry, { kind: "divider" }>,
    room: { length: number },
  ): News["entries"][number] {
    const isWhole = !("body" in entry) || entry.size === entry.body.length;
    // A running command's output is written again and again, so only its last form travels.
    const isGrowing = entry.kind === "tool" && entry.state === "running" && !entry.isDiff;
    const body = isWhole || isGrowing ? undefined : this.uses.logs.body(key, entry.seq);
    room.length -= 200 + (body ?? ("body" in entry ? entry.body : entry.text)).length;
    return { entry, body };
  }

  /** The first turn from `from` on that has a checkpoint, or the end of the whole errand. */
  #endOf(session: Session, { ended }: Errand, from: number): News["end"] {
    const { checkpoints } = this.uses;
    const { id, turns } = session;
    const conversation = conversationOf(session);
    const isOver = (turn: number): boolean =>
      turn < turns || (!ended && !session.turn && !!(session.stage || session.heldResult));
    for (let turn = from; turn <= turns && isOver(turn); turn++) {
      const checkpoint = checkpoints.at(id, turn);
      if (checkpoint)
        return {
          turn,
          prompt: checkpoint.prompt,
          files: filesOf(checkpoint),
          leftBehind: [],
          conversation,
          outcome: null,
        };
    }
    if (!ended) return undefined;
    const latest = checkpoints.latest(id);
    const prompt = checkpoints.at(id, turns)?.prompt ?? null;
    const files = latest ? filesOf(latest) : null;
    return {
      turn: turns,
      prompt,
      files,
      leftBehind: inShort(ended.leftBehind),
      conversation,
      outcome: this.#outcomeOf(session),
    };
  }

  #outcomeOf({ id, status, problems, resetAt, asks, offers, verify }: Session): Outcome {
    const { verifier } = this.uses;
    const causes = Object.keys(STATUS_OF_FAILURE) as FailureCause[];
    const cause = causes.find((one) => STATUS_OF_FAILURE[one] === status);
    const verdict = (verify === "passed" || verify === "failed") && verifier.verdict(id);
    return {
      failure: cause && problems.turn ? { cause, notice: problems.turn, resetAt: resetAt ?? undefined } : null,
      isInterrupted: status === "interrupted",
      asks,
      offers,
      gaveUp: problems.pipeline ?? null,
      verdict: verdict ? { ...verdict, counts: !verifier.isNeeded(id, verdict.tree) } : null,
    };
  }
}
