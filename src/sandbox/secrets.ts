// What a confined process must not read: the user's credentials, and the servers that would act with them.
import { isAbsolute, join } from "node:path";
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

/** Where the agents keep their logins and their conversations. Not all of them exist. */
export function agentData(env: Env): string[] {
  const home = env.HOME ?? "/";
  const codex = env.CODEX_HOME || join(home, ".codex");
  // Their side files come and go, and a command fails if one goes while its sandbox is being made.
  const databases = namesIn(`${codex}/.`).filter((name) => name.endsWith(".sqlite"));
  // biome-ignore format: one agent a line
  const folders: [string, string[]][] = [
    [env.CLAUDE_CONFIG_DIR || join(home, ".claude"), [".credentials.json", "projects", "file-history", "history.jsonl"]],
    [codex, ["auth.json", ".credentials.json", "sessions", "archived_sessions", "history.jsonl", ...databases]],
    [env.GROK_HOME || join(home, ".grok"), ["auth.json", "mcp_credentials.json", "sessions", "logs"]],
    [join(env.GEMINI_CLI_HOME || home, ".gemini"), ["oauth_creds.json", "mcp-oauth-tokens.json", ".env", "tmp", "history"]],
    [env.XDG_DATA_HOME || join(home, ".local/share"), ["opencode"]],
  ];
  return folders.flatMap(([folder, names]) => names.map((name) => join(folder, name))).filter(isAbsolute);
}
