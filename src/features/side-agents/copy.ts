import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin } from "../../platform/files.ts";
import { branchRef } from "../../platform/git/refs.ts";
import { populateSubmodules } from "../../platform/git/submodules.ts";
import type { Env } from "../../platform/paths.ts";
import { agentCodeIn } from "../permissions/self-running.ts";
import { sourcesOf, type Trust } from "../permissions/trust.ts";
import type { Carrying } from "../workspaces/carrying.ts";
import type { Workspaces } from "../workspaces/index.ts";
import { checkOut, writeRepository } from "../workspaces/own-repository.ts";
import { checkoutOf } from "../workspaces/place.ts";
import type { Workspace } from "../workspaces/worktree/workspace.ts";

/** What a side agent gets a copy of. A session, or a `Location`, has the first three fields. */
export interface Files {
  repo: string;
  checkout: string;
  subdirectory: string;
  /** Is checked out. It may be any commit of the user's repository or of its store, such as a snapshot. */
  commit: string;
  /** Further commits, each under a branch of that name. */
  branches?: Record<string, string>;
  /** The session whose ignored files, such as `node_modules`, are copied too. */
  session?: string;
}

export interface CopyUses {
  trust: Trust;
  workspaces: Workspaces;
  carrying: Carrying;
}

/** The files may be another agent's work, so hooks and servers in them that the user has not trusted are taken out. */
function removeUntrusted(trust: Trust, { repo, subdirectory }: Files, top: string): void {
  for (const source of sourcesOf(trust.untrusted(repo, agentCodeIn(top, subdirectory)))) {
    const file = join(top, source);
    // A folder that is a link could lead to the user's own files.
    if (isWithin(top, realpathSync(dirname(file)))) rmSync(file, { force: true });
  }
  trust.assert(repo, agentCodeIn(top, subdirectory));
}

/** Checks the files out under `folder`, in a repository of their own. */
export async function makeCopy(
  { trust, workspaces, carrying }: CopyUses,
  files: Files,
  { folder, env, signal }: { folder: string; env: Env; signal: AbortSignal },
): Promise<Workspace> {
  const { repo, commit, session } = files;
  const checkout = checkoutOf(files);
  // Some agents take a project's settings from the checkout.
  trust.assert(repo, agentCodeIn(checkout, ""));
  const store = workspaces.storeOf(repo);
  store.open(commit);
  const copy: Workspace = {
    cwd: join(folder, "files", basename(repo)),
    gitDir: join(folder, "repository.git"),
    scratch: join(folder, "scratch"),
    storeObjects: store.objects,
    lentObjects: store.lent,
    config: { "lfs.storage": join(store.gitDir, "lfs") },
    startCommit: commit,
    carried: [],
    checkout,
    env,
    signal,
  };
  const inheritance = await workspaces.inheritance({ cwd: checkout, env, signal }, repo);
  for (const [name, tip] of Object.entries(files.branches ?? {})) inheritance.refs.set(branchRef(name), tip);
  const sandbox = session ? workspaces.driverSandbox({ id: session, env }, copy) : undefined;
  await writeRepository(copy, inheritance, { branch: "codiva-copy", commit }, sandbox);
  await checkOut(copy);
  await workspaces.makeWhole(copy);
  const worktree = session && workspaces.worktree({ id: session, env }).cwd;
  // An agent can still read the rest where a submodule cannot be had.
  await populateSubmodules({ ...copy, config: undefined }, worktree || checkout);
  if (session) await carrying.into({ id: session, env, signal }, copy.cwd);
  removeUntrusted(trust, files, copy.cwd);
  for (const path of [join(copy.cwd, files.subdirectory), copy.scratch]) mkdirSync(path, { recursive: true });
  return copy;
}
