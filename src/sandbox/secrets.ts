// What a confined process must not read: the user's credentials, and the servers that would act with them.
import { isAbsolute, join } from "node:path";
import type { Settings } from "../model/settings.ts";
import { namesIn } from "../platform/files.ts";
import type { Env } from "../platform/paths.ts";

// biome-ignore format: one kind a line
const IN_HOME = [
  ".ssh", ".gnupg", ".1password", "Library/Keychains",
  ".aws", ".azure", ".oci", ".okta", ".vault-token", ".terraformrc", ".terraform.d/credentials.tfrc.json",
  ".kube", ".docker", ".colima", ".orbstack/run",
  ".git-credentials", ".git-credential-cache", ".cache/git/credential", ".local/share/keyrings",
];
const IN_CONFIG = ["gh", "hub", "glab-cli", "git/credentials", "gcloud", "doctl"];
/** The folder itself stays open, since version managers keep programs there. */
const IN_RUNTIME = ["bus", "systemd", "gnupg", "keyring", "gcr", "docker.sock", "podman"];

// biome-ignore format: one kind a line
const PATH_VARIABLES = [
  "SSH_AUTH_SOCK", "GNUPGHOME", "GH_CONFIG_DIR", "KUBECONFIG",
  "AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS",
];

// biome-ignore format: one kind a line
export const SECRET_VARIABLES = [
  "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITLAB_TOKEN",
  "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AZURE_CLIENT_SECRET", "ARM_CLIENT_SECRET",
  "CLOUDSDK_AUTH_ACCESS_TOKEN", "VAULT_TOKEN",
];

/** Not all of them exist. */
export function secretPaths(env: Env): string[] {
  const home = env.HOME ?? "/";
  const under = (folder: string | undefined, names: string[]): string[] =>
    folder ? names.map((name) => join(folder, name)) : [];
  return [
    ...under(home, IN_HOME),
    ...under(join(home, ".config"), IN_CONFIG),
    ...under(env.XDG_CONFIG_HOME, IN_CONFIG),
    ...under(env.XDG_RUNTIME_DIR, IN_RUNTIME),
    ...PATH_VARIABLES.flatMap((name) => env[name]?.split(":") ?? []),
    env.DOCKER_HOST?.replace(/^unix:\/\//, "") ?? "",
    env.TMUX?.split(",")[0] ?? "",
    "/var/run/docker.sock",
  ].filter((path) => isAbsolute(path) && !path.startsWith("/dev/"));
}

export const codexHome = (env: Env): string => env.CODEX_HOME || join(env.HOME ?? "/", ".codex");

/** Where a program of that name keeps its data, its state and its cache. */
export function xdgFolders(name: string, env: Env): string[] {
  const home = env.HOME ?? "/";
  const { XDG_DATA_HOME, XDG_STATE_HOME, XDG_CACHE_HOME } = env;
  const parents = [
    XDG_DATA_HOME || join(home, ".local/share"),
    XDG_STATE_HOME || join(home, ".local/state"),
    XDG_CACHE_HOME || join(home, ".cache"),
  ];
  return parents.map((parent) => join(parent, name));
}

/** Only its id tells where an added agent keeps its files. `~/.local`, `~/.config` and `~/.cache` are every program's. */
export const addedAgentFolders = (id: string, env: Env): string[] => [
  ...(/^(local|config|cache)$/.test(id) ? [] : [join(env.HOME ?? "/", `.${id}`)]),
  ...xdgFolders(id, env),
];

/** What commands need of a vendor's folder: programs, skills and instructions. */
const OPEN_TO_COMMANDS =
  /^(bin|packages|downloads|skills|plugins|extensions|hooks|scripts|prompts|(AGENTS|GEMINI).*\.md)$/;

/** Stands for a folder itself, which is hidden whole since files come and go in it. */
const WHOLE = ".";

/** What is hidden in each vendor's folder. A name beside `WHOLE` stays hidden behind a link, and if the folder is opened. */
function vendorFolders(env: Env): [folder: string, names: string[]][] {
  const home = env.HOME ?? "/";
  // biome-ignore format: one agent a line
  return [
    // Claude's hooks share the sandbox of its commands, and may run any file in its folder. Grok reads its settings.
    [env.CLAUDE_CONFIG_DIR || join(home, ".claude"), [".credentials.json", "projects", "file-history", "history.jsonl", "paste-cache", "debug", "backups"]],
    // This file has Claude's API key, and the tokens of its MCP servers.
    [env.CLAUDE_CONFIG_DIR || home, [".claude.json", ".claude.json.backup"]],
    [codexHome(env), [WHOLE, "auth.json", ".credentials.json", "sessions", "archived_sessions", "history.jsonl"]],
    [env.GROK_HOME || join(home, ".grok"), [WHOLE, "auth.json", "mcp_credentials.json", "sessions", "logs"]],
    [join(env.GEMINI_CLI_HOME || home, ".gemini"), [WHOLE, "oauth_creds.json", "mcp-oauth-tokens.json", ".env", "tmp", "history"]],
    [env.XDG_DATA_HOME || join(home, ".local/share"), ["opencode"]],
  ];
}

const BUILT_IN_ID = /^(claude|codex|grok|gemini|opencode)$/;

/** Where the agents keep their logins and their conversations, and what stays open there. Not all of them exist. */
export function agentData(env: Env, agents: Settings["agents"]): { hidden: string[]; open: string[] } {
  const profiles = [env, ...Object.values(agents).map((agent) => ({ ...env, ...agent.env }))];
  const vendors = profiles.flatMap(vendorFolders).filter(([folder]) => isAbsolute(folder));
  const whole = new Set(vendors.filter(([, names]) => names.includes(WHOLE)).map(([folder]) => folder));
  const added = Object.keys(agents)
    .filter((id) => !BUILT_IN_ID.test(id) && !agents[id]?.extends)
    .flatMap((id) => addedAgentFolders(id, env));
  return {
    hidden: [...vendors.flatMap(([folder, names]) => names.map((name) => join(folder, name))), ...added],
    open: [
      ...[...whole].flatMap((folder) =>
        namesIn(`${folder}/.`)
          .filter((name) => OPEN_TO_COMMANDS.test(name))
          .map((name) => join(folder, name)),
      ),
      ...added.map((folder) => join(folder, "bin")),
    ],
  };
}
