// Makes a session's row follow what its guest does.
import { isAbsolute, join, relative } from "node:path";
import type { Request } from "../../model/request.ts";
import type { Progress, Session } from "../../model/session.ts";
import { titleOf } from "../../model/text.ts";
import type { Records } from "../../platform/database/records.ts";
import { isWithin } from "../../platform/files.ts";
import type { News, Outcome, State } from "../../protocol/guests.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import type { Core, Operation, Setter } from "../sessions/index.ts";
import { failureOf } from "../turns/failures.ts";
import type { AfterTurn, TurnEnd } from "../turns/runner.ts";
import type { Verifier } from "../verify/verifier.ts";
import type { Checkpoints, CommitMessages } from "../workspaces/index.ts";
import type { Scripts } from "../workspaces/scripts.ts";
import { inOwnTerms } from "./log-copy.ts";
import type { Stay } from "./stay.ts";

export interface ProgressUses extends Core<"settings" | "sessions" | "logs"> {
  checkpoints: Checkpoints;
  commitMessages: CommitMessages;
  scripts: Scripts;
  setTurn: Setter<"turn">;
  turnEnds: Records<TurnEnd>;
  verifier: Verifier;
  pipeline: Pipeline;
  afterTurn: AfterTurn;
}

function withConversation(session: Session, conversation: State["conversation"]): Session["conversations"] {
  if (!conversation) return session.conversations;
  const known = session.conversations[session.agent];
  const seenThrough = known?.id === conversation.id ? known.seenThrough : 0;
  return { ...session.conversations, [session.agent]: { ...conversation, seenThrough } };
}

/**
 * An "always" stores a rule here, for sessions here too. So a request may name only the command or the paths that it
 * shows, and those in terms of this worktree.
 */
function asHere(request: Request, from: string | null, session: Session): Request {
  if (request.kind !== "permission") return request;
  const { worktree, subdirectory } = session;
  const moved = (path: string): string =>
    from && worktree && isAbsolute(path) && isWithin(from, path) ? join(worktree, relative(from, path)) : path;
  const isShown = (path: string): boolean =>
    [path, relative(join(from ?? "/", subdirectory), path)].some((form) => form && request.text.includes(form));
  const paths = request.paths?.every(isShown) ? request.paths.map(moved) : undefined;
  const command = request.command === request.text ? request.command : undefined;
  const outsideSandbox = request.outsideSandbox || (request.action === "command" && !request.sandboxed);
  return { ...request, paths, command, outsideSandbox };
}

/** Of an errand that `isStopped`, only what it has spent and learnt still counts. */
export function showState(
  { sessions, setTurn, verifier, pipeline }: ProgressUses,
  id: string,
  state: State,
  { earlier, isStopped }: { earlier: State | undefined; isStopped: boolean },
): void {
  const session = sessions.get(id);
  const tallies = {
    ...(state.tallies as Partial<Progress>),
    conversations: withConversation(session, state.conversation),
  };
  if (state.title && session.titleSource === "prompt")
    sessions.dispatch(id, { type: "title", title: titleOf(state.title) });
  if (isStopped) return void sessions.dispatch(id, { type: "adopt", progress: tallies });

  const requests = state.requests.map((request) => asHere(request, state.worktree, session));
  const progress = { ...tallies, requests, turns: state.turns };
  sessions.dispatch(id, { type: "adopt", progress, isUnderWay: state.phase === "running" });
  sessions.setNote(id, "turn", state.note);
  // The mode is the user's to choose, so the guest can only say that it has come into force.
  if (state.mode === session.nextMode) setTurn(id, { mode: state.mode, nextMode: null });
  if (!state.choices.planning && session.planning) setTurn(id, { planning: false });
  for (const field of ["chosenModel", "effort", "planning"] as const)
    if (earlier && earlier.choices[field] !== state.choices[field]) setTurn(id, { [field]: state.choices[field] });
  // The repairs that were used there count here too, also where their run has ended unseen.
  if ((state.stage || state.round) && session.until !== "turn")
    pipeline.adopt(id, { stage: state.stage ?? "verify", round: state.round });
  if (state.verify === "running") verifier.adopt(id, "running");
  else if (session.verify === "running" && state.stage)
    verifier.adopt(id, state.verify === "failed" ? "failed" : "stale");
}

/** However an errand ends, no change of mode and no run of `verify` may still show as under way. */
export function clearPending({ sessions, setTurn, verifier }: ProgressUses, id: string): void {
  const { nextMode, verify } = sessions.get(id);
  if (nextMode) setTurn(id, { mode: nextMode, nextMode: null });
  if (verify === "running") verifier.adopt(id, "stale");
}

function conclude({ sessions, pipeline }: ProgressUses, stay: Stay, outcome: Outcome): void {
  const { id } = stay;
  const { failure, isInterrupted, asks, offers, gaveUp } = outcome;
  if (sessions.get(id).outbox.length > 0) pipeline.adopt(id, { stage: null });
  if (failure) {
    const why = inOwnTerms(failure.notice, stay);
    sessions.dispatch(id, { ...failureOf(failure.cause, why), resetAt: failure.resetAt });
  } else if (isInterrupted) sessions.dispatch(id, { type: "result", outcome: "cancelled" });
  else sessions.dispatch(id, { type: "finished", asks, offers });
  if (gaveUp) pipeline.adoptStop(id, inOwnTerms(gaveUp, stay));
}

/** Makes a checkpoint of the files that have just come home. After the errand's last, all that follows a turn follows. */
export async function takeEnd(
  uses: ProgressUses,
  op: Operation,
  { turn, prompt, conversation, outcome }: NonNullable<News["end"]>,
  { stay, errand }: { stay: Stay; errand: { isStopped: boolean; end(): void } },
): Promise<void> {
  const { sessions, logs, checkpoints, commitMessages, scripts, turnEnds, verifier } = uses;
  const { id } = op;
  const conversations = withConversation(sessions.get(id), conversation);
  const { agent, turns } = sessions.dispatch(id, {
    type: "adopt",
    progress: { conversations, ...(!errand.isStopped && { turns: turn }) },
  });
  if (prompt && turns === turn) checkpoints.noteTurn(id, prompt);
  turnEnds.put(id, String(turn), {
    agent,
    conversation: conversations[agent] ?? null,
    anchor: null,
    lastSeq: logs.total(id),
  });
  if (!outcome) {
    commitMessages.afterTurn(id, turn);
    return checkpoints.afterTurn(op, turn);
  }
  await uses.afterTurn(op, {
    number: turn,
    cutSince: null,
    conclude() {
      errand.end();
      clearPending(uses, id);
      const { verdict } = outcome;
      // A verdict is only about this session's files as they are, and about the command that is set here.
      if (
        verdict &&
        verdict.tree === checkpoints.latest(id)?.tree &&
        verdict.command === scripts.command(id, "verify")
      ) {
        const { counts, ...rest } = verdict;
        verifier.adopt(id, verdict.passed ? "passed" : "failed", { verdict: { ...rest, mergedInto: null }, counts });
      }
      if (!errand.isStopped) conclude(uses, stay, outcome);
    },
  });
}
