import type { Env } from "../system/paths.ts";
import type { Place } from "../system/process.ts";
import type { Address, Forge } from "./contract.ts";
import { GitHub } from "./github/github.ts";
import { githubHost, parseGitHubUrl } from "./github/hosts.ts";

/** The host's name as its forge knows it, or null if no forge is known there. Starts no process. */
export const forgeHost = (host: string, env: Env): string | null => githubHost(host, env);

export const forgeAt = (host: string, place: Place): Forge => new GitHub(host, place);

/** The link may go on to a tab or a comment. Its host is not checked. */
export const parseLink = (url: string): (Address & { kind: "issue" | "pr" }) | null => parseGitHubUrl(url);
