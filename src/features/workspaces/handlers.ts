import { existsSync, type FSWatcher, watch } from "node:fs";
import { availableParallelism } from "node:os";
import { setTimeout } from "node:timers/promises";
import { isIdle } from "../../model/rest.ts";
import { background, logFault } from "../../platform/faults.ts";
import { tryGit } from "../../platform/git/runner.ts";
import type { Env } from "../../platform/paths.ts";
import { type RepositoryView, workspaceMethods } from "../../protocol/workspaces.ts";
import { type Caller, type Handlers, type Sessions, serve } from "../sessions/index.ts";
import type { Archive } from "./archive.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { gitDirOf, repositoryExists } from "./place.ts";

/** A list must not wait long for one worktree in which git hangs. */
const REFRESH_WAIT_MS = 10_000;

async function viewOf(repo: string, checkout: string, env: Env): Promise<RepositoryView> {
  const { code, stdout } = await tryGit({ cwd: checkout, env }, ["symbolic-ref", "--quiet", "HEAD"]);
  return { repo, checkout, branch: code === 0 ? stdout.toString().trimEnd().replace("refs/heads/", "") : null };
}

/** Tells the client whenever that checkout's branch changes. */
function watchHead(caller: Caller, view: RepositoryView): FSWatcher | undefined {
  let { branch } = view;
  const check = async (): Promise<void> => {
    if (!existsSync(view.checkout)) return;
    const next = await viewOf(view.repo, view.checkout, caller.env);
    if (next.branch !== branch) caller.notify("repository", next);
    branch = next.branch;
  };
  try {
    // Git replaces HEAD by renaming its lock file, so it is the folder that must be watched.
    const watcher = watch(gitDirOf(view.checkout), { signal: caller.gone }, (_event, name) => {
      if (name?.startsWith("HEAD")) background(check());
    });
    return watcher.on("error", () => watcher.close()).unref();
  } catch {
    // The system is out of watches. The branch is still right whenever it is asked for.
  }
}

export function workspaceHandlers(uses: { sessions: Sessions; checkpoints: Checkpoints; archive: Archive }): Handlers {
  const { sessions, checkpoints, archive } = uses;
  const watchers = new WeakMap<Caller, FSWatcher | undefined>();
  return serve(workspaceMethods, {
    async "workspace.repository"({ cwd }, caller) {
      const location = await caller.tryLocate(cwd);
      if (!location) return null;
      const view = await viewOf(location.repo, location.checkout, caller.env);
      watchers.get(caller)?.close();
      watchers.set(caller, watchHead(caller, view));
      return view;
    },

    "workspace.repositories": (_, { env }) =>
      Promise.all(
        sessions
          .repositories()
          // The clone that holds another machine's tasks is no place to send one.
          .filter((repo) => repositoryExists(repo) && !sessions.inRepository(repo).some(({ isGuest }) => isGuest))
          .map((repo) => viewOf(repo, repo, env)),
      ),

    async "workspace.refresh"({ ids }, { env, sees }) {
      const found = ids.flatMap((id) => sessions.find(id) ?? []).filter(sees);
      const waiting = found.filter((session) => isIdle(session) && repositoryExists(session.repo)).values();
      const look = async (): Promise<void> => {
        for (const { id } of waiting) await checkpoints.refreshDiff({ id, env }).catch(logFault);
      };
      const looking = Promise.all(Array.from({ length: availableParallelism() }, look));
      await Promise.race([looking, setTimeout(REFRESH_WAIT_MS, null, { ref: false })]);
      return found.map(({ id }) => sessions.row(id));
    },

    "workspace.unmerged": ({ id }, caller) => archive.unmerged({ id: caller.session(id).id, env: caller.env }),

    "workspace.checkpoints": ({ id }, caller) =>
      checkpoints.list(caller.session(id).id).map(({ turn, at, prompt, diff }) => ({ turn, at, prompt, diff })),
  });
}
