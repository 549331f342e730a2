import type { SessionEvent } from "./events.ts";
import { blocks } from "./request.ts";
import { isWorking } from "./rest.ts";
import { type BySource, type Conversation, type Session, type StoredMessage, withNotice } from "./session.ts";
import { STATUS_OF_FAILURE, STATUSES, type Status } from "./status.ts";

type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

/** The one place where a session's status changes. Returns the same object if the event changes nothing. */
export function reduce(session: Session, event: SessionEvent, now: number): Session {
  const next = apply(session, event);
  if (next.status === session.status) return next;
  const { busy, archived } = STATUSES[next.status];
  const stopped = !busy && !archived && !isWorking(next) && next.requests.length === 0;
  return {
    ...next,
    statusSince: now,
    activeMs: next.activeMs + (STATUSES[session.status].active ? Math.max(0, now - session.statusSince) : 0),
    lastStopped: stopped ? next.status : next.lastStopped,
    queuedAt: next.status === "queued" ? now : next.queuedAt,
  };
}

/** Messages that are stored but that the agent does not have yet. */
export const unsentMessages = ({ turn, undelivered, outbox }: Session): StoredMessage[] =>
  [turn?.message, undelivered, ...outbox].filter((message) => message != null);

/** Stopped, with the next step up to the user: resume goes on with the same work. */
export const canResume = (session: Session): boolean =>
  STATUSES[session.status].resumable || (session.status === "awaiting_input" && session.undelivered !== null);

export const canBeginTurn = (session: Session): boolean =>
  session.turn === null &&
  !session.takenOver &&
  session.outbox.length > 0 &&
  session.after === null &&
  (session.status === "queued" || (session.status === "running" && session.heldResult !== null));

function apply(session: Session, event: SessionEvent): Session {
  switch (event.type) {
    case "message":
      return addMessage(session, event.message);
    case "unqueue":
      return unqueue(session, event.seq);
    case "steered":
      return { ...session, outbox: session.outbox.filter(({ seq }) => seq !== event.seq) };
    case "resume": {
      const message = session.undelivered ?? event.message;
      return canResume(session) && message ? enqueue(session, [message]) : session;
    }
    case "begin_turn": {
      const [message, ...outbox] = session.outbox;
      if (!message || !canBeginTurn(session)) return session;
      return { ...beginTurn(session, message), outbox, status: session.worktree ? "running" : "creating" };
    }
    case "turn_started":
      if (session.turn || !(session.heldResult || endedWell(session))) return session;
      return workOn(beginTurn(session, null));
    case "workspace_ready":
      return session.turn ? workOn(session) : session;
    case "process_started":
      return endTasks(session, []);
    case "ready":
      return openConversation(session, event);
    case "delivered":
      if (session.turn?.message?.seq === event.seq) return { ...session, turn: { message: null } };
      return session.undelivered?.seq === event.seq ? { ...session, undelivered: null } : session;
    case "tasks":
      return endTasks(session, event.ids);
    case "task": {
      const others = session.tasks.filter((id) => id !== event.id);
      if (event.state === "paused") return session;
      return endTasks(session, event.state === "running" ? [...others, event.id] : others);
    }
    case "finished":
      return session.turn ? finishTurn({ ...session, offers: event.offers ?? false }, event.asks) : session;
    case "result":
      if (!session.turn) return session;
      return event.outcome === "cancelled" ? stop(session, "interrupted") : finishTurn(session, false);
    case "failure":
      if (!isWorking(session)) return session;
      return {
        ...stop(session, STATUS_OF_FAILURE[event.cause]),
        problems: {
          ...session.problems,
          turn: event.notice ?? { code: "unexpected", params: { message: event.message } },
        },
        resetAt: event.resetAt ?? null,
        unread: true,
      };
    case "closed":
      if (isWorking(session) || (session.requests.length > 0 && session.status !== "queued"))
        return { ...stop(session, "interrupted"), unread: true };
      return session.tasks.length + session.requests.length > 0 ? { ...session, tasks: [], requests: [] } : session;
    case "interrupt":
      return interrupt(session, !event.keepsPrompt);
    case "ask": {
      if (!isWorking(session)) return session;
      const requestCount = session.requestCount + 1;
      const request = { ...event.ask, id: `r${requestCount}` };
      // Blocking requests go first, since the agent stands still until they are answered.
      const requests = [...session.requests, request].sort((a, b) => Number(blocks(b)) - Number(blocks(a)));
      return workOn({ ...session, requestCount, requests, unread: true });
    }
    case "settled":
      return closeRequest(session, event.requestId);
    case "plan":
      return { ...session, plan: event.items };
    case "model":
      return event.model === session.model ? session : { ...session, model: event.model };
    case "usage":
      return addUsage(session, event);
    case "title":
      return session.titleSource === "prompt" && event.title
        ? { ...session, title: event.title, titleSource: "agent" }
        : session;
    case "switch_agent":
      return switchAgent(session, event);
    case "brief":
      return { ...session, briefings: [...session.briefings, event.text] };
    case "briefed":
      if (event.count === 0 && session.handoffAfter === null) return session;
      return { ...session, briefings: session.briefings.slice(event.count), handoffAfter: null };
    case "awaits":
      return {
        ...session,
        after: event.ids[0] ?? null,
        awaits: event.ids,
        notes: withNotice(session.notes, "turn", null),
      };
    case "dependency_lost":
      if (session.status !== "queued") return { ...session, after: null, awaits: [] };
      return {
        ...stop(session, "awaiting_input"),
        after: null,
        awaits: [],
        problems: { ...session.problems, turn: event.error },
        unread: true,
      };
    case "conflict":
      return conflict(session, event);
    case "archive": {
      const stopped = interrupt(session);
      const lastStopped = STATUSES[stopped.status].archived ? stopped.lastStopped : stopped.status;
      const problems = withNotice(stopped.problems, "pipeline", null);
      return {
        ...stopped,
        status: event.status,
        lastStopped,
        problems,
        stage: null,
        landing: null,
        conflicts: [],
        blockedBy: [],
        notes: {},
        unread: false,
      };
    }
    case "outside_turn": {
      const next = { ...session, turns: session.turns + 1 };
      // A message that a fault kept from the agent is still wanted, so the session stays one to resume.
      if (!event.spoke || session.undelivered?.stoppedByUser === false) return next;
      const status = session.status === "queued" ? "queued" : "completed";
      return {
        ...next,
        status,
        asks: false,
        undelivered: null,
        resetAt: null,
        problems: outlastingTurn(session.problems),
      };
    }
    case "restore":
      // Work that the user has brought back must not land again by itself.
      return STATUSES[session.status].archived ? { ...session, status: session.lastStopped, until: "turn" } : session;
    case "adopt": {
      const next = { ...session, ...event.progress };
      if (!next.turn || !event.isUnderWay) return next;
      return workOn({ ...next, unread: next.unread || next.requestCount > session.requestCount });
    }
    case "accepted":
    case "progress":
    case "chosen":
    case "text":
    case "thinking":
    case "message_end":
    case "tool":
    case "notice":
    case "retry":
    case "limits":
    case "commands":
      return session;
  }
}

/** The last turn ended well, and nothing has happened since that the agent should not wake from. */
const endedWell = (session: Session): boolean =>
  !isWorking(session) && !session.undelivered && ["completed", "awaiting_input", "conflict"].includes(session.status);

function conflict(session: Session, { error, source = "landing" }: EventOf<"conflict">): Session {
  const problems = withNotice(session.problems, source, error);
  if (!error) return session.status === "conflict" ? { ...session, status: "completed", problems } : session;
  if (!endedWell(session) && !canResume(session)) return session;
  return { ...session, status: "conflict", problems, asks: false, requests: [] };
}

/** A new turn outdates what was wrong with the work so far, but mends no worktree and no pull request. */
const outlastingTurn = ({ pipeline, turn, history, landing, obstacle, ...others }: BySource): BySource => others;

const beginTurn = (session: Session, message: StoredMessage | null): Session => ({
  ...session,
  turn: { message },
  turns: session.turns + 1,
  heldResult: null,
  asks: false,
  problems: outlastingTurn(session.problems),
  notes: withNotice(session.notes, "turn", null),
  resetAt: null,
  // A plan that is all done belongs to the work before.
  plan: session.plan.every((item) => item.state === "done") ? [] : session.plan,
});

/** The status of a session that is working. */
function workOn(session: Session): Session {
  const blocking = session.requests.find(blocks);
  if (!blocking) return { ...session, status: "running" };
  return { ...session, status: blocking.kind === "permission" ? "awaiting_permission" : "awaiting_input" };
}

function finishTurn(session: Session, asks: boolean): Session {
  // With no task alive, nothing is left that could use an answer.
  const requests = session.tasks.length > 0 ? session.requests : session.requests.filter((request) => !blocks(request));
  return releaseResult({ ...session, turn: null, heldResult: { asks }, requests, rateLimitTries: 0 });
}

/** Completes the session, unless a background task or a request still holds its result. */
function releaseResult(session: Session): Session {
  if (!session.heldResult) return session;
  if (session.tasks.length > 0 || session.requests.some(blocks)) return workOn(session);
  const { asks } = session.heldResult;
  const waits = asks || session.requests.length > 0;
  const status = session.outbox.length > 0 ? "queued" : waits ? "awaiting_input" : "completed";
  return { ...session, heldResult: null, asks, status, unread: true };
}

const endTasks = (session: Session, tasks: string[]): Session => releaseResult({ ...session, tasks });

function closeRequest(session: Session, requestId: string): Session {
  const requests = session.requests.filter((request) => request.id !== requestId);
  if (requests.length === session.requests.length) return session;
  const next = { ...session, requests };
  if (isWorking(next)) return releaseResult(workOn(next));
  return next.status === "awaiting_input" && requests.length === 0
    ? { ...next, status: "completed", asks: false }
    : next;
}

/** Ends whatever is alive, and holds back the messages that wait. */
function stop(session: Session, status: Status, stoppedByUser = false): Session {
  const [first, ...others] = session.outbox;
  const neverBegan = session.status === "queued";
  const message = neverBegan ? first : session.turn?.message;
  return {
    ...session,
    status,
    stoppedByUser,
    turn: null,
    heldResult: null,
    tasks: [],
    requests: [],
    asks: false,
    notes: withNotice(session.notes, "turn", null),
    outbox: neverBegan ? others : session.outbox,
    undelivered: message ? { ...message, stoppedByUser } : null,
  };
}

const interrupt = (session: Session, byUser = true): Session =>
  isWorking(session) || STATUSES[session.status].busy || session.requests.length > 0
    ? { ...stop(session, "interrupted", byUser), unread: false }
    : session;

const enqueue = (session: Session, first: StoredMessage[]): Session => ({
  ...session,
  status: "queued",
  outbox: [...first.map(({ seq, preview }) => ({ seq, preview })), ...session.outbox],
  undelivered: null,
  requests: [],
  asks: false,
  problems: outlastingTurn(session.problems),
  resetAt: null,
});

function addMessage(session: Session, message: StoredMessage): Session {
  if (STATUSES[session.status].archived) return session;
  if (isWorking(session) || session.status === "queued") return { ...session, outbox: [...session.outbox, message] };
  // A prompt that the user stopped is replaced by the new one. One that a fault kept from the agent is still wanted.
  const { undelivered } = session;
  return enqueue(session, undelivered && !undelivered.stoppedByUser ? [undelivered, message] : [message]);
}

function unqueue(session: Session, seq: number): Session {
  const outbox = session.outbox.filter((message) => message.seq !== seq);
  if (outbox.length === session.outbox.length) return session;
  return outbox.length === 0 && session.status === "queued" ? interrupt(session) : { ...session, outbox };
}

function withConversation(session: Session, conversation: Conversation | undefined): Session {
  return conversation
    ? { ...session, conversations: { ...session.conversations, [session.agent]: conversation } }
    : session;
}

function openConversation(session: Session, event: EventOf<"ready">): Session {
  const known = event.resumed ? session.conversations[session.agent] : undefined;
  return {
    ...withConversation(session, { id: event.conversationId, seenThrough: known?.seenThrough ?? 0, memo: known?.memo }),
    capabilities: event.capabilities,
    sandboxed: event.sandboxed,
    handoffAfter: event.resumed ? session.handoffAfter : 0,
  };
}

function addUsage(session: Session, { tokens, costUsd, context, memo }: EventOf<"usage">): Session {
  const conversation = session.conversations[session.agent];
  const plus = (total: number | null | undefined, more: number): number => (total ?? 0) + Math.max(0, more || 0);
  return {
    ...withConversation(session, memo && conversation && { ...conversation, memo }),
    tokens: tokens
      ? { input: plus(session.tokens?.input, tokens.input), output: plus(session.tokens?.output, tokens.output) }
      : session.tokens,
    // Rounded, or a sum of fractions would read 0.041999999999999996.
    costUsd: costUsd === undefined ? session.costUsd : Number(plus(session.costUsd, costUsd).toFixed(10)),
    context: context ?? session.context,
  };
}

function switchAgent(session: Session, { agent, lastSeq }: EventOf<"switch_agent">): Session {
  const left = session.conversations[session.agent];
  const seenThrough = session.handoffAfter ?? Math.min(lastSeq, ...unsentMessages(session).map(({ seq }) => seq - 1));
  // A login or a limit that stopped the old agent says nothing of the new one.
  const stopped = STATUSES[session.status].resumable;
  return {
    ...withConversation(session, left && { ...left, seenThrough }),
    agent,
    handoffAfter: session.conversations[agent]?.seenThrough ?? 0,
    model: null,
    chosenModel: null,
    effort: null,
    capabilities: null,
    sandboxed: false,
    context: null,
    ...(stopped && { status: "interrupted", problems: withNotice(session.problems, "turn", null), resetAt: null }),
  };
}
