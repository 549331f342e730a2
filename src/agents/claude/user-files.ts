// What codiva reads from the files that Claude Code keeps for its user.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "@anthropic-ai/claude-agent-sdk";
import type { Env } from "../../platform/paths.ts";
import { expandHome } from "../../sandbox/reach.ts";
import { mainCheckoutOf } from "../checkout.ts";
import type { OpenOptions } from "../contract.ts";

const MAX_AGE_MS = 7 * 24 * 60 * 60 * 1000;
const PRIVACY_SETTINGS = "https://claude.ai/settings/data-privacy-controls";

/** With any of these, requests do not go through the claude.ai login that the record is about. */
const OTHER_ROUTES = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN"];
const OTHER_PROVIDERS = ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];

interface ClaudeState {
  primaryApiKey?: unknown;
  oauthAccount?: { accountUuid?: string };
  groveConfigCache?: Record<string, { grove_enabled?: unknown; domain_excluded?: unknown; timestamp?: unknown }>;
  projects?: Record<string, ProjectState | undefined>;
}

interface ProjectState {
  mcpServers?: Record<string, unknown>;
  disabledMcpServers?: string[];
  disabledMcpjsonServers?: string[];
}

function readJson<Content>(path: string): Partial<Content> {
  try {
    return JSON.parse(readFileSync(path, "utf8")) ?? {};
  } catch {
    return {};
  }
}

export const folderOf = (env: Env): string => env.CLAUDE_CONFIG_DIR || join(env.HOME ?? "/", ".claude");
const settingsOf = (env: Env): Settings => readJson<Settings>(join(folderOf(env), "settings.json"));
export const stateFileOf = (env: Env): string => join(env.CLAUDE_CONFIG_DIR || env.HOME || "/", ".claude.json");
const stateOf = (env: Env): ClaudeState => readJson(stateFileOf(env));

export interface SettingsFile {
  settings: Settings;
  /** Where its relative paths start. */
  root: string;
}

export const MANAGED_FOLDER =
  process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

/** The files of settings that Claude Code loads, the weakest first. */
export function settingsFilesOf(env: Env, { settings, reach }: OpenOptions): SettingsFile[] {
  const inProject = (name: string): string => join(env.CODIVA_ROOT ?? reach.worktree, ".claude", name);
  const files = {
    user: { settings: settingsOf(env), root: folderOf(env) },
    project: { settings: readJson<Settings>(inProject("settings.json")), root: reach.worktree },
    local: { settings: readJson<Settings>(inProject("settings.local.json")), root: reach.worktree },
  };
  return [
    ...(["user", "project", "local"] as const).flatMap((name) =>
      settings.claudeSettingSources.includes(name) ? files[name] : [],
    ),
    { settings: readJson<Settings>(join(MANAGED_FOLDER, "managed-settings.json")), root: MANAGED_FOLDER },
  ];
}

const MAX_PROJECT_NAME = 200;

/** The name of a project's folder under `projects`, as Claude Code makes it. */
export function projectName(path: string): string {
  const name = path.replace(/[^a-zA-Z0-9]/g, "-");
  if (name.length <= MAX_PROJECT_NAME) return name;
  const hash = path.split("").reduce((sum, unit) => (sum * 31 + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, MAX_PROJECT_NAME)}-${Math.abs(hash).toString(36)}`;
}

export interface Project {
  settings: Settings;
  /** The folder in which Claude saves memories, for all of the repository's sessions. */
  memory: string;
  /** Those that `claude mcp add` has stored for this project alone. */
  mcpServers: Record<string, unknown>;
}

/** The memory and the choice of MCP servers that Claude Code has for the user's checkout, and would miss in a worktree. */
export function projectOf(env: Env, options: OpenOptions): Project {
  const checkout = mainCheckoutOf(options);
  const sources = options.settings.claudeSettingSources;
  const local = readJson<Settings>(join(env.CODIVA_ROOT ?? checkout, ".claude/settings.local.json"));
  const ownMemory =
    (sources.includes("local") && local.autoMemoryDirectory) ||
    (sources.includes("user") && settingsOf(env).autoMemoryDirectory);
  const memory = join(folderOf(env), "projects", projectName(checkout.normalize()), "memory");
  const { mcpServers = {}, disabledMcpServers, disabledMcpjsonServers } = stateOf(env).projects?.[checkout] ?? {};
  return {
    memory: ownMemory ? expandHome(ownMemory, env) : memory,
    settings: {
      autoMemoryDirectory: ownMemory ? undefined : memory,
      deniedMcpServers: disabledMcpServers?.map((serverName) => ({ serverName })),
      disabledMcpjsonServers,
    },
    mcpServers: sources.includes("local") ? mcpServers : {},
  };
}

const leavesClaudeAi = (env: Env): boolean =>
  OTHER_ROUTES.some((name) => env[name]) || OTHER_PROVIDERS.some((name) => !/^(0|false|)$/i.test(env[name] ?? ""));

/** Says so if Claude Code's own recent record has training on conversations switched on for the account in use. */
export function trainingNotice(env: Env): { recordedAt: number; url: string } | null {
  const settings = settingsOf(env);
  if (settings.apiKeyHelper || leavesClaudeAi({ ...env, ...settings.env })) return null;

  const { primaryApiKey, oauthAccount, groveConfigCache } = stateOf(env);
  const record = oauthAccount?.accountUuid ? groveConfigCache?.[oauthAccount.accountUuid] : undefined;
  if (primaryApiKey || record?.grove_enabled !== true || record.domain_excluded) return null;
  const recordedAt = record.timestamp;
  if (typeof recordedAt !== "number" || Math.abs(Date.now() - recordedAt) > MAX_AGE_MS) return null;
  return { recordedAt, url: PRIVACY_SETTINGS };
}
