import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/paths.ts";
import type { Address } from "../contract.ts";

/** The hosts at which gh is signed in are the top-level keys of its hosts file. */
function signedInHosts(env: Env): string[] {
  const folder = env.GH_CONFIG_DIR || join(env.XDG_CONFIG_HOME || join(env.HOME ?? "/", ".config"), "gh");
  const file = join(folder, "hosts.yml");
  if (!existsSync(file)) return [];
  return [...readFileSync(file, "utf8").matchAll(/^\uFEFF?["']?([\w.-]+)["']?:/gm)].map(([, host = ""]) => host);
}

/** gh sends its enterprise token to whatever host it is given, so only one that the user has named will do. */
export function githubHost(name: string, env: Env): string | null {
  const host = name.toLowerCase();
  if (/^((www|ssh)\.)?github\.com$/.test(host)) return "github.com";
  return [env.GH_HOST, ...signedInHosts(env)].some((known) => known?.toLowerCase() === host) ? host : null;
}

const LINK = /^(?:https?:\/\/)?(?:www\.)?([\w.-]+)\/([\w.-]+\/[\w.-]+)\/(pull|issues)\/([1-9]\d{0,8})(?:[/?#]\S*)?$/i;

export function parseGitHubUrl(url: string): (Address & { kind: "issue" | "pr" }) | null {
  const [, host, path, section, number] = LINK.exec(url) ?? [];
  if (!host || !path) return null;
  const kind = section?.toLowerCase() === "pull" ? "pr" : "issue";
  return { project: { host: host.toLowerCase(), path }, number: Number(number), kind };
}
