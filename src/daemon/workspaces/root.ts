import { basename, isAbsolute, join, resolve } from "node:path";
import type { Placement } from "../../session/session.ts";
import type { Env } from "../../system/paths.ts";
import type { Daemon } from "../daemon.ts";

/** The folder that holds a repository's worktrees, whether or not it exists yet. */
export function worktreeRootOf(
  daemon: Daemon,
  { repo, checkout }: Pick<Placement, "repo" | "checkout">,
  env: Env,
): string {
  const setting = daemon.settings.forRepository(checkout).worktreeRoot ?? daemon.paths.worktrees;
  const chosen = setting.replace(/^~(?=\/|$)/, () => env.HOME ?? "~");
  return isAbsolute(chosen) ? join(chosen, basename(repo)) : resolve(repo, chosen);
}
