import { refusal } from "../../i18n/errors.ts";
import { findProgram } from "../process.ts";
import { type GitPlace, git } from "./runner.ts";

/** The first whose `merge-tree` takes many merges on stdin. Diffs, obstacles and the forecast all rest on such trial merges. */
export const OLDEST_GIT = "2.39";

const knownGood = new Set<string | null>();

/** Refuses a git that is too old. A program that has passed is not asked again. */
export async function assertGitVersion(place: GitPlace): Promise<void> {
  const program = findProgram("git", place);
  if (knownGood.has(program)) return;
  const version = /\d+\.\d+\.\d+/.exec(await git(place, ["--version"]))?.[0];
  if (version && !Bun.semver.satisfies(version, `>=${OLDEST_GIT}`)) throw refusal("gitTooOld", { needs: OLDEST_GIT });
  knownGood.add(program);
}
