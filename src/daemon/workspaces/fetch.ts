import { branchRef, originRef } from "../../git/refs.ts";
import { tryGit } from "../../git/runner.ts";
import type { Env } from "../../system/paths.ts";
import type { Daemon } from "../daemon.ts";

const TIMEOUT_MS = 10_000;

/** A fetch's answer is used again for this many times as long as it took, so a slow origin is asked less often. */
const REUSE_FACTOR = 3;

class Fetches {
  readonly latest = new Map<string, { fetched: Promise<boolean>; goodUntil: number }>();
}

/** Updates `origin/<base>`. False if origin is out of reach or lacks the branch. `fresh` shares only a running fetch. */
export function fetchBase(
  daemon: Daemon,
  { repo, base }: { repo: string; base: string | null },
  env: Env,
  { fresh = false }: { fresh?: boolean } = {},
): Promise<boolean> {
  if (!base) return Promise.resolve(false);
  const { latest } = daemon.service(Fetches);
  const key = `${repo}\0${base}`;
  const startedAt = Date.now();
  const shared = latest.get(key);
  if (shared && (fresh ? shared.goodUntil === Infinity : startedAt < shared.goodUntil)) return shared.fetched;
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const args = ["fetch", ...flags, "origin", `+${branchRef(base)}:${originRef(base)}`];
  const fetched = tryGit({ cwd: repo, env }, args, { timeoutMs: TIMEOUT_MS })
    .then(
      ({ code }) => code === 0,
      () => false,
    )
    .finally(() => latest.set(key, { fetched, goodUntil: Date.now() + (Date.now() - startedAt) * REUSE_FACTOR }));
  latest.set(key, { fetched, goodUntil: Infinity });
  return fetched;
}
