import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../i18n/errors.ts";
import { readConfig } from "./config.ts";
import { type GitPlace, git, splitNul, tryGit } from "./runner.ts";

/** The submodules that hold changes which are not committed there. */
export async function editedSubmodules(place: GitPlace): Promise<string[]> {
  if (!existsSync(join(place.cwd, ".gitmodules"))) return [];
  const flags = ["--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none"];
  return splitNul(await git(place, ["status", ...flags]))
    .filter((entry) => /^1 .. S.(M.|.U) /.test(entry))
    .map((entry) => entry.split(" ").slice(8).join(" "));
}

/**
 * Checks out the submodules, at any depth, and returns those that failed. `submodule init` would write the
 * shared configuration, so its values go on the command line. One that `checkout` has is cloned from there, which
 * needs no network and finds commits that were never pushed.
 */
export async function populateSubmodules(
  place: GitPlace,
  checkout: string,
  signal?: AbortSignal,
): Promise<{ path: string; error: unknown }[]> {
  if (!existsSync(join(place.cwd, ".gitmodules"))) return [];
  const failures = [];
  for (const [key, path] of await readConfig(place, "^submodule\\..*\\.path$", ".gitmodules")) {
    const target = { cwd: join(place.cwd, path), env: place.env };
    const source = { cwd: join(checkout, path), env: place.env };
    // A sparse checkout has no folder for a submodule that it leaves out.
    if (!existsSync(target.cwd) || existsSync(join(target.cwd, ".git"))) continue;
    const section = key.slice(0, -".path".length);
    const update = (config: Record<string, string> = {}): Promise<string> =>
      git(place, ["submodule", "--quiet", "update", "--checkout", "--", `:(literal)${path}`], {
        config: { [`${section}.active`]: "true", ...config },
        signal,
      });
    try {
      if (existsSync(join(source.cwd, ".git"))) {
        const cloned = await update({ [`${section}.url`]: source.cwd, "protocol.file.allow": "always" }).catch(
          messageOf,
        );
        const origin = (await readConfig(source, "^remote\\.origin\\.url$")).get("remote.origin.url");
        if (origin && existsSync(join(target.cwd, ".git")))
          await tryGit(target, ["config", "remote.origin.url", origin]);
        // The checkout's copy lacked the commit, so the real origin is asked.
        if (cloned) await update();
      } else await update();
      if (existsSync(join(target.cwd, ".git")))
        failures.push(...(await populateSubmodules(target, source.cwd, signal)));
    } catch (error) {
      signal?.throwIfAborted();
      failures.push({ path, error });
    }
  }
  return failures;
}
