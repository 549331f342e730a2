import { refusal } from "../../i18n/errors.ts";
import type { Placement } from "../../model/session.ts";
import type { SettingsSource } from "../../platform/config/source.ts";
import type { Location } from "../../platform/git/location.ts";
import { branchRef, isBranchName, type Ref, readRefs, resolveCommit } from "../../platform/git/refs.ts";
import { type GitPlace, git } from "../../platform/git/runner.ts";
import { readBranch } from "../../platform/git/upstream.ts";
import { assertGitVersion } from "../../platform/git/version.ts";
import type { Env } from "../../platform/paths.ts";
import type { Trust } from "../permissions/trust.ts";
import { BRANCH_REFS, type Branches, localBranches } from "./branches.ts";
import { readInclude } from "./worktree/carry-choice.ts";
import { slugOf } from "./worktree/slug.ts";

export interface NewTask {
  id: string;
  location: Location;
  env: Env;
  title: string;
  base?: string;
  branch?: string;
}

/** The branch that the user means by `chosen`, which may be one that only a remote has, and may name that remote. */
async function baseNamed(place: GitPlace, chosen: string): Promise<string> {
  const remotes = (await git(place, ["remote"])).split("\n").filter(Boolean);
  const prefix = ["refs/heads", "origin", ...remotes].find((name) => chosen.startsWith(`${name}/`));
  for (const base of prefix ? [chosen, chosen.slice(prefix.length + 1)] : [chosen]) {
    if (!(await isBranchName(place, base))) continue;
    const { tip, upstream } = await readBranch(place, base);
    if (tip) return base;
    if (!upstream.commit) continue;
    if (base === chosen || prefix === "refs/heads" || upstream.name === chosen) return base;
    if (await resolveCommit(place, `refs/remotes/${chosen}`))
      throw refusal("baseAmbiguous", { base, chosen, other: upstream.name });
  }
  throw refusal("baseNotFound", { base: chosen });
}

async function currentBranch(place: GitPlace, refs: Map<string, Ref>): Promise<string | null> {
  const current = localBranches(refs).find((name) => refs.get(branchRef(name))?.isHead);
  if (!current && !(await resolveCommit(place, "HEAD"))) throw refusal("noCommitYet", { path: place.cwd });
  return current ?? null;
}

/** The checks that a task must pass before it is accepted, and where it will work. Nothing is made yet. */
export async function admit(
  task: NewTask,
  { settings, trust, branches }: { settings: SettingsSource; trust: Trust; branches: Branches },
): Promise<Placement> {
  const { repo, checkout, subdirectory } = task.location;
  const place = { cwd: checkout, env: task.env };
  const [refs, slug] = await Promise.all([readRefs(place, BRANCH_REFS), slugOf(task.title), assertGitVersion(place)]);
  const base = await (task.base === undefined ? currentBranch(place, refs) : baseNamed(place, task.base));
  trust.assertCheckout(task.location);
  readInclude(checkout);
  const { branchPrefix } = settings.forRepository(checkout);
  const wanted = task.branch ?? branchPrefix + slug;
  const isPlain = task.branch === undefined && /^(\w[\w-]*\/)*$/.test(branchPrefix);
  if (!isPlain && !(await isBranchName(place, wanted))) throw refusal("badBranchName", { branch: wanted });
  if (task.branch === base) throw refusal("branchIsBase", { branch: wanted });

  if (task.branch) branches.assertFree(repo, task.branch, refs);
  const branch = task.branch ?? branches.pick(repo, wanted, refs);
  branches.reserve(task.id, repo, branch);
  const ownsBranch = !refs.has(branchRef(branch));
  return { repo, checkout, subdirectory, base, branch, ownsBranch, worktree: null, startCommit: null, port: null };
}
