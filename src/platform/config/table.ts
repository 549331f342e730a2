import { availableParallelism, totalmem } from "node:os";
import * as z from "zod/mini";
import {
  BUILT_IN_AGENT_IDS,
  MERGE_STRATEGIES,
  MODES,
  type Settings,
  UNTILS,
  WITHOUT_SANDBOX,
} from "../../model/settings.ts";

export type SettingKey = keyof Settings;

/** In the user's file, holds their settings for single repositories, by path. */
export const REPOSITORIES = "repositories";

export interface Setting<Value = unknown> {
  schema: z.ZodMiniType<Value>;
  default?: Value;
  /** A repository's own config.json may set it. */
  repository?: true;
}

/** The example is shown in the message about a bad value, and in the published JSON Schema. */
const like = <Schema extends z.ZodMiniType>(example: z.infer<Schema>, schema: Schema): Schema =>
  schema.check(z.meta({ examples: [example] }));

const flag = z.boolean();
/** Text may end up in a command's arguments or environment, which cannot hold a NUL. */
const anyText = z.string().check(z.refine((text) => !text.includes("\0")));
const text = (example: string, pattern = /\S/): z.ZodMiniType<string> => like(example, anyText.check(z.regex(pattern)));
const paths = (example: string): z.ZodMiniType<string[]> => like([example], z.array(text(example, /^~?\//)));
const between = (min: number, max: number): z.ZodMiniType<number> => z.number().check(z.gte(min), z.lte(max));
/** A timer holds at most 24 days. */
const seconds = (min: number): z.ZodMiniType<number> => between(min, 2_000_000);

/** What git allows at the start of a branch name, and never an option. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: git forbids them in a name
const BRANCH_PREFIX = /^(?![-./])(?!.*(\.\.|\/\/|\/\.|@\{|\.lock\/))[^\x00-\x20\x7f~^:?*[\\]*$/;

const agent = like(
  { command: "my-agent", args: ["--acp"] },
  z.object({
    extends: z.optional(z.enum(BUILT_IN_AGENT_IDS)),
    command: z.optional(text("my-agent")),
    args: z.optional(like(["--acp"], z.array(anyText))),
    env: z.optional(like({ NAME: "value" }, z.record(z.string(), anyText))),
    model: z.optional(text("large")),
    sandbox: z.optional(flag),
  }),
);
const sshCommand = like(["ssh", "box"], z.array(anyText).check(z.minLength(1)));
const POOL = { context: "prod", namespace: "agents", podTemplate: "~/.codiva/pod.yaml", maxPods: 20 };
const pool = like(
  POOL,
  z.object({
    context: z.optional(text(POOL.context)),
    namespace: z.optional(text(POOL.namespace, /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/)),
    podTemplate: z.optional(text(POOL.podTemplate, /^~?\//)),
    maxPods: z.optional(z.int().check(z.gte(1), z.lte(10_000))),
    abandonAfterSeconds: z.optional(between(5, 366 * 86_400)),
  }),
);
const keyBinding = z.union([text("ctrl+g"), like(["ctrl+g", "f2"], z.array(text("ctrl+g")))]);

/** Every setting, in the order in which they are shown. Their help lines are in i18n/settings.ts. */
export const SETTINGS: { [Key in SettingKey]-?: Setting<Settings[Key]> } = {
  language: { schema: z.enum(["auto", "en", "ja"]), default: "auto" },
  agent: { schema: text("claude") },
  model: { schema: text("sonnet") },
  effort: { schema: text("high") },
  maxBudgetUsd: { schema: between(0.001, 1_000_000) },
  agents: {
    schema: like({ mine: { command: "my-agent", args: ["--acp"] } }, z.record(z.string(), agent)),
    default: {},
  },
  mode: { schema: z.enum(MODES), default: "auto" },
  networkAccess: { schema: flag, default: true },
  sandboxRead: { schema: paths("~/.aws"), default: [] },
  sandboxWrite: { schema: paths("~/.cache/my-tool"), default: [] },
  sandboxEnv: { schema: like(["GITHUB_TOKEN"], z.array(text("GITHUB_TOKEN", /^\w+$/))), default: [] },
  withoutSandbox: { schema: z.enum(WITHOUT_SANDBOX), default: "ask" },
  permissionMode: { schema: z.enum(["default", "acceptEdits", "plan", "dontAsk", "auto", "bypassPermissions"]) },
  claudeSettingSources: {
    schema: like(["user", "project"], z.array(z.enum(["user", "project", "local"]))),
    default: ["user", "project", "local"],
  },
  codexSandbox: { schema: z.enum(["read-only", "workspace-write", "danger-full-access"]) },
  codexNetworkAccess: { schema: flag },
  ignoredFiles: { schema: z.enum(["copy", "symlink", "none"]), default: "copy" },
  ignoredFilesExclude: { schema: like(["dist", "*.log"], z.array(text("dist"))), default: [], repository: true },
  worktreeRoot: { schema: text("~/worktrees") },
  branchPrefix: { schema: text("codiva/", BRANCH_PREFIX), default: "codiva/", repository: true },
  setup: { schema: like("npm ci", anyText), repository: true },
  teardown: { schema: like("docker compose down", anyText), repository: true },
  verify: { schema: like("npm test", anyText), repository: true },
  run: { schema: like("npm run dev", anyText), repository: true },
  scriptTimeoutSeconds: { schema: seconds(0.1), default: 900 },
  mergeStrategy: { schema: z.enum(MERGE_STRATEGIES), default: "merge", repository: true },
  until: { schema: z.enum(UNTILS), default: "turn" },
  reviewer: { schema: text("codex") },
  maxRepairs: { schema: z.int().check(z.gte(0), z.lte(100)), default: 3 },
  usageReserve: { schema: between(0, 100), default: 15 },
  followOrigin: { schema: flag, default: true },
  autoPr: { schema: flag },
  autoSync: { schema: flag, default: false },
  autoFixCi: { schema: flag, default: false },
  maxRunning: { schema: z.int().check(z.gte(1), z.lte(10_000)) },
  parkAfterSeconds: { schema: seconds(0), default: 60 },
  onRateLimit: { schema: text("wait"), default: "stop" },
  retryTimeoutSeconds: { schema: seconds(0.1), default: 60 },
  daemonIdleSeconds: { schema: seconds(0.1), default: 600 },
  keys: { schema: like({ "scope.action": "ctrl+x" }, z.record(z.string(), keyBinding)), default: {} },
  hosts: { schema: like({ box: ["ssh", "box"] }, z.record(z.string(), sshCommand)), default: {} },
  pools: { schema: like({ cluster: POOL }, z.record(z.string(), pool)), default: {} },
  on: { schema: text("box") },
  overflow: { schema: text("cluster") },
  remoteEnv: { schema: like(["NPM_TOKEN"], z.array(text("NPM_TOKEN", /^\w+$/))), default: [] },
  remoteFiles: {
    schema: like([".env.test"], z.array(text(".env.test", /^(?!\/)(?!(.*\/)?\.\.(\/|$))./))),
    default: [],
  },
  notifications: { schema: flag, default: true },
  webUrl: {
    schema: text(
      "https://box.example.ts.net",
      /^(https:\/\/([\w.-]+|\[[\da-f:]+\])|http:\/\/(127\.0\.0\.1|localhost))(:\d{1,5})?\/?$/,
    ),
  },
  mouse: { schema: flag, default: true },
  updateCheck: { schema: flag, default: true },
  privacyWarning: { schema: flag, default: true },
  crashLog: { schema: flag, default: true },
};

export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];

/** These are about the daemon or the app, which serve all repositories at once. */
// biome-ignore format: a plain list
const EVERYWHERE = new Set([
  "language", "agents", "maxRunning", "parkAfterSeconds", "onRateLimit", "retryTimeoutSeconds", "daemonIdleSeconds",
  "usageReserve", "keys", "hosts", "pools", "notifications", "mouse", "updateCheck", "privacyWarning", "crashLog",
]);

export const holdsEverywhere = (key: SettingKey): boolean => EVERYWHERE.has(key);

export function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(SETTINGS, key);
}

/** Agents mostly wait for their model, so one core serves several. */
const SESSIONS_PER_CORE = 4;
const BYTES_PER_SESSION = 512 * 1024 * 1024;

export function defaultSettings(): Settings {
  const room = Math.min(availableParallelism() * SESSIONS_PER_CORE, Math.floor(totalmem() / BYTES_PER_SESSION));
  const fixed = SETTING_KEYS.flatMap((key) => ("default" in SETTINGS[key] ? [[key, SETTINGS[key].default]] : []));
  return { ...structuredClone(Object.fromEntries(fixed)), maxRunning: Math.max(10, room) };
}
