import type { Capabilities } from "./agent-info.ts";
import type { Notice } from "./notice.ts";
import type { PullRequest } from "./pull-request.ts";
import type { Request } from "./request.ts";
import { MODES, type Mode, type Until } from "./settings.ts";
import type { Status } from "./status.ts";

export interface PlanItem {
  text: string;
  state: "pending" | "active" | "done";
}

export interface DiffSize {
  files: number;
  added: number;
  removed: number;
}

export interface Tokens {
  /** Cached input included. */
  input: number;
  output: number;
}

/** A message that is stored in the log as entry `seq`. */
export interface StoredMessage {
  seq: number;
  preview: string;
}

/** One agent's own conversation in a session. */
export interface Conversation {
  id: string;
  /** The last log entry that this agent knew of when the session left it. */
  seenThrough: number;
  /** Whatever the adapter needs to carry from one process to the next. */
  memo?: Record<string, string | number>;
  /** Set while `id` is still another session's conversation, which the next start forks. */
  fork?: { anchor: string | null; cwd: string };
}

export interface ConflictForecast {
  /** Another session's id, or null for the base. */
  sessionId: string | null;
  files: string[];
}

/** A session's place in a plan, and how far that plan has come. All of its sessions have the same figures. */
export interface InPlan {
  id: string;
  title: string;
  /** The name that the plan gives this session's task. */
  task: string;
  total: number;
  /** Tasks that are green or have landed. */
  done: number;
  landed: number;
  /** Tasks that wait for the user. */
  stopped: number;
  costUsd: number | null;
}

export type VerifyState = "running" | "passed" | "failed" | "stale";
export type LandingState = "queued" | "building" | "verifying" | "moving";
/** What codiva is doing to carry a task on. `repair` also covers trying a failed turn again. */
export type Stage = "verify" | "review" | "repair" | "land" | "pr";

/** Where a session works. */
export interface Placement {
  /** The repository's main working tree, or its git directory if bare: one value for one list. */
  repo: string;
  /** The working tree in which the task was typed. */
  checkout: string;
  /** Relative to the worktree; empty at its top. */
  subdirectory: string;
  /** Null on a detached HEAD. */
  base: string | null;
  branch: string;
  /** False for a branch that codiva did not make, and so never deletes. */
  ownsBranch: boolean;
  /** Null until the workspace exists, and again once it is given up. */
  worktree: string | null;
  /** Where the branch starts. If set before the workspace is made, it is used as it is. */
  startCommit: string | null;
  /** The first of ten leased ports. */
  port: number | null;
}

/** Who can report a problem or leave a note. A row shows that of the first source that has one. */
const SOURCES = [
  /** A broken worktree, or a repository that is gone. */
  "workspace",
  /** What a session that runs elsewhere waits for there: a seat, or the link. */
  "place",
  /** Why a task that was going on by itself has stopped, or what it waits for. */
  "pipeline",
  "takeover",
  "turn",
  /** A discard or a rewind that failed. */
  "history",
  /** A merge or a sync that failed or met a conflict. */
  "landing",
  /** Why the work cannot land as it is. */
  "obstacle",
  "verify",
  "pullRequest",
  "database",
] as const;

export type Source = (typeof SOURCES)[number];
export type BySource = Partial<Record<Source, Notice>>;

/** How a session shows in the list. Any feature may change it. */
export interface Listing {
  title: string;
  titleSource: "prompt" | "agent" | "user";
  unread: boolean;
  /** Removed sessions are in no list, and can be restored until they are pruned. */
  removedAt: number | null;
}

/** The parts of a session that one feature each claims and sets directly. */
export interface Parts {
  turn: {
    /** The mode in force. */
    mode: Mode;
    /** A mode that takes effect from the next turn. */
    nextMode: Mode | null;
    /** Null for the agent's own default. */
    chosenModel: string | null;
    /** Chosen for this session. With null, the setting holds. */
    effort: string | null;
    /** The agent changes nothing until the user has approved its plan. */
    planning: boolean;
    /** Orders the queue: the lowest goes first. */
    queuedAt: number;
    /** How often `onRateLimit` has acted since the last turn that ended well. */
    rateLimitTries: number;
    /** No person asked for the next turn, so it keeps out of the usage that is theirs. */
    unasked: boolean;
  };
  workspace: Placement & { diff: DiffSize | null };
  /** The address of a server that one of the session's processes runs. */
  server: { url: string | null };
  verify: { verify: VerifyState | null };
  landing: { landing: LandingState | null };
  forecast: {
    conflicts: ConflictForecast[];
    /** The user's own uncommitted or untracked files that a merge would overwrite, and that so block it. */
    blockedBy: string[];
  };
  /** The leading pull request comes first. */
  pullRequests: { prs: PullRequest[] };
  pipeline: {
    until: Until;
    /** The reviewer that was chosen for this task, in the form of the setting. Null leaves it to the setting. */
    reviewer: string | null;
    /** Null unless codiva is carrying the task on. */
    stage: Stage | null;
    /** The repairs that this run has used, and how many it may. Null before the first. */
    round: { number: number; of: number } | null;
    /** When `stage` last became null. */
    carriedUntil: number;
    /** The start of the agent's last word on a finished turn. */
    summary: string | null;
  };
  /** The sessions of a race share its id, until one is picked. */
  race: { race: string | null };
  /** The project's `run` command in this worktree. `failed` once it has ended by itself with an error. */
  run: { run: "running" | "failed" | null };
  /** The user has the conversation open in the vendor's own program. */
  takeover: { takenOver: boolean };
  /** The session on whose unlanded work this one is built. */
  stack: { stackedOn: string | null };
  plans: { inPlan: InPlan | null };
  /** The host or pool on which its agent and its scripts run; null for this machine. Fixed once it has a workspace. */
  place: { runsOn: string | null; mayOverflow: boolean };
}

export type Session = Listing &
  Progress &
  Parts["turn"] &
  Parts["workspace"] &
  Parts["server"] &
  Parts["run"] &
  Parts["takeover"] &
  Parts["verify"] &
  Parts["landing"] &
  Parts["forecast"] &
  Parts["pullRequests"] &
  Parts["pipeline"] &
  Parts["stack"] &
  Parts["plans"] &
  Parts["place"] &
  Parts["race"] & {
    /** What went wrong. Each source sets and clears only its own. */
    problems: BySource;
    /** What codiva is doing or waiting for on this session's behalf. */
    notes: BySource;
    /** What the agent is doing or last said, in one line. */
    activity: string | null;
  };

/** The status and the turns, which only the reducer changes. */
export interface Progress {
  id: string;
  /** It does the work of a session on another machine, which reviews and lands it. */
  isGuest: boolean;
  createdAt: number;
  statusSince: number;
  status: Status;
  /** The status that restore returns to. */
  lastStopped: Status;
  /** The sandboxed session that started this one, after those that started that. Their processes may see it. */
  startedBy: string[];
  /** The first of `awaits`. */
  after: string | null;
  /** The sessions that this one still waits for before its first turn. */
  awaits: string[];

  agent: string;
  /** The model that really runs, as the agent last reported it. */
  model: string | null;
  capabilities: Capabilities | null;
  sandboxed: boolean;
  conversations: Record<string, Conversation>;
  /** If set, the next message tells the agent of the log after this entry. */
  handoffAfter: number | null;
  /** What the agent must be told with the next message, such as that files were rewound. */
  briefings: string[];

  /** `message` is cleared once the agent has it. A turn that the agent began itself has none. */
  turn: { message: StoredMessage | null } | null;
  /** How many turns have begun; turn N ends in checkpoint N. */
  turns: number;
  outbox: StoredMessage[];
  /** The message of a turn that stopped before the agent had it. */
  undelivered: (StoredMessage & { stoppedByUser: boolean }) | null;
  requests: Request[];
  requestCount: number;
  tasks: string[];
  /** A good result that waits for the background tasks to end. */
  heldResult: { asks: boolean } | null;
  /** The last turn ended well, with a question in plain words. */
  asks: boolean;
  /** That question only offers to do more. */
  offers: boolean;
  /** Why it is `interrupted`, while it is. */
  stoppedByUser: boolean;
  resetAt: number | null;

  plan: PlanItem[];
  tokens: Tokens | null;
  context: { used: number; size: number } | null;
  costUsd: number | null;
  activeMs: number;
}

export type SessionSeed = Placement & Pick<Session, "id" | "title" | "agent" | "mode"> & Partial<Session>;

export function createSession(seed: SessionSeed, now: number): Session {
  return {
    isGuest: false,
    createdAt: now,
    statusSince: now,
    status: "queued",
    lastStopped: "interrupted",
    startedBy: [],
    after: null,
    awaits: seed.after ? [seed.after] : [],
    titleSource: "prompt",
    nextMode: null,
    chosenModel: null,
    effort: null,
    planning: false,
    url: null,
    run: null,
    takenOver: false,
    diff: null,
    conflicts: [],
    blockedBy: [],
    verify: null,
    landing: null,
    prs: [],
    until: "turn",
    reviewer: null,
    stage: null,
    round: null,
    carriedUntil: 0,
    summary: null,
    race: null,
    stackedOn: null,
    inPlan: null,
    runsOn: null,
    mayOverflow: false,
    activity: null,
    problems: {},
    notes: {},
    unread: false,
    removedAt: null,
    queuedAt: now,
    rateLimitTries: 0,
    unasked: false,
    model: null,
    capabilities: null,
    sandboxed: false,
    conversations: {},
    handoffAfter: null,
    briefings: [],
    turn: null,
    turns: 0,
    outbox: [],
    undelivered: null,
    requests: [],
    requestCount: 0,
    tasks: [],
    heldResult: null,
    asks: false,
    offers: false,
    stoppedByUser: false,
    resetAt: null,
    plan: [],
    tokens: null,
    context: null,
    costUsd: null,
    activeMs: 0,
    ...seed,
  };
}

const firstOf = (notices: BySource): Notice | null => SOURCES.map((source) => notices[source]).find(Boolean) ?? null;

export const problemOf = (session: Session): Notice | null => firstOf(session.problems);

export const noteOf = (session: Session): Notice | null => firstOf(session.notes);

/** Sets that source's notice, or with null takes it out. */
export function withNotice(notices: BySource, source: Source, notice: Notice | null): BySource {
  const { [source]: _, ...others } = notices;
  return notice ? { ...others, [source]: notice } : others;
}

/** The folder lies in the session's worktree, or in a working tree that it came from. */
export const isPlaceOf = ({ repo, checkout, worktree }: Placement, folder: string): boolean =>
  [repo, checkout, worktree].some((top) => top && `${folder}/`.startsWith(`${top}/`));

/** The mode that holds, or that is about to if it is the stricter. */
export const stricterMode = ({ mode, nextMode }: Session): Mode =>
  nextMode && MODES.indexOf(nextMode) < MODES.indexOf(mode) ? nextMode : mode;
