export const MODES = ["confirm", "auto", "full"] as const;
/** From the least reach to the most. */
export type Mode = (typeof MODES)[number];

export const MERGE_STRATEGIES = ["merge", "squash", "rebase"] as const;
export type MergeStrategy = (typeof MERGE_STRATEGIES)[number];

export const UNTILS = ["turn", "green", "landed", "pr"] as const;
/** How far a task goes by itself. */
export type Until = (typeof UNTILS)[number];
/** The settings that are shell commands of one project. */
export const PROJECT_COMMANDS = ["setup", "teardown", "verify", "run"] as const;
export type ProjectCommand = (typeof PROJECT_COMMANDS)[number];

export const WITHOUT_SANDBOX = ["ask", "scripts", "all"] as const;
/** What the user lets run unasked where no sandbox can hold it. `all` says that the machine itself is the sandbox. */
export type WithoutSandbox = (typeof WITHOUT_SANDBOX)[number];

export type Language = "en" | "ja";

export const BUILT_IN_AGENT_IDS = ["claude", "codex", "grok", "gemini", "opencode"] as const;

export interface AgentOverride {
  /** Makes this a second profile of a built-in agent. */
  extends?: (typeof BUILT_IN_AGENT_IDS)[number];
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  model?: string;
  /** False for an agent that cannot run in the sandbox, such as one in a container. */
  sandbox?: boolean;
}

/** Where a task's name for a host or pool would stand, this means this machine. */
export const HERE = "here";

/** A pool may be written one key at a time, so what it must have is checked when it is used. */
export interface PoolSettings {
  context?: string;
  namespace?: string;
  /** A file with a pod, in YAML or JSON. */
  podTemplate?: string;
  maxPods?: number;
  /** How long a pod outlives the last sign of its owner. */
  abandonAfterSeconds?: number;
}

/** The names that a task can run on, besides `here`. */
export const placeNames = ({ hosts, pools }: Partial<Settings>): string[] => Object.keys({ ...hosts, ...pools });

const DEFAULT_MAX_PODS = 10;

/** How many sessions work there at once. A host is taken to be as large as this machine. */
export const capacityOf = (name: string, { pools, maxRunning }: Settings): number =>
  Object.hasOwn(pools, name) ? (pools[name]?.maxPods ?? DEFAULT_MAX_PODS) : maxRunning;

/** The configuration with its defaults applied. An optional key has no default value. */
export interface Settings {
  language: Language | "auto";
  agent?: string;
  model?: string;
  effort?: string;
  maxBudgetUsd?: number;
  agents: Record<string, AgentOverride>;
  mode: Mode;
  networkAccess: boolean;
  sandboxRead: string[];
  sandboxWrite: string[];
  sandboxEnv: string[];
  withoutSandbox: WithoutSandbox;
  permissionMode?: "default" | "acceptEdits" | "plan" | "dontAsk" | "auto" | "bypassPermissions";
  claudeSettingSources: ("user" | "project" | "local")[];
  codexSandbox?: "read-only" | "workspace-write" | "danger-full-access";
  codexNetworkAccess?: boolean;
  ignoredFiles: "copy" | "symlink" | "none";
  ignoredFilesExclude: string[];
  worktreeRoot?: string;
  branchPrefix: string;
  setup?: string;
  teardown?: string;
  verify?: string;
  run?: string;
  /** Bounds `setup`, `teardown` and `verify`; 900 by default. */
  scriptTimeoutSeconds: number;
  mergeStrategy: MergeStrategy;
  until: Until;
  /** `AGENT`, `AGENT:MODEL`, `auto` for another vendor than the author's, or `none`. */
  reviewer?: string;
  maxRepairs: number;
  /** The percent of a usage window that turns which start by themselves leave to the user. */
  usageReserve: number;
  followOrigin: boolean;
  autoPr?: boolean;
  autoSync: boolean;
  autoFixCi: boolean;
  maxRunning: number;
  parkAfterSeconds: number;
  /** `stop`, `wait` or an agent's id. */
  onRateLimit: string;
  /** How long an agent may retry without progress; 60 by default. */
  retryTimeoutSeconds: number;
  /** How long the daemon stays with nothing to do; 600 by default. */
  daemonIdleSeconds: number;
  keys: Record<string, string | string[]>;
  hosts: Record<string, string[]>;
  pools: Record<string, PoolSettings>;
  /** The host or pool for new tasks, or `here`. */
  on?: string;
  /** The host or pool for a task that would have to queue here. */
  overflow?: string;
  remoteEnv: string[];
  remoteFiles: string[];
  notifications: boolean;
  /** The address at which devices reach the web app from outside. */
  webUrl?: string;
  mouse: boolean;
  updateCheck: boolean;
  privacyWarning: boolean;
  crashLog: boolean;
}
