import { pathsWithMarkers } from "../../git/history.ts";
import type { Daemon } from "../daemon.ts";
import { repositoryPlace } from "../workspaces/place.ts";

interface Conflicted {
  path: string;
  /** A commit from before the conflict. A file that has markers there, such as a test's sample, may keep them. */
  before: string;
}

/** `git add` makes git forget a conflict whether or not it was resolved, so codiva remembers it. */
export function rememberConflicts(daemon: Daemon, id: string, paths: string[], before: string): void {
  const records = daemon.records<Conflicted[]>("conflicted");
  const known = records.get(id) ?? [];
  const knownPaths = new Set(known.map(({ path }) => path));
  records.put(id, "", [...known, ...paths.filter((path) => !knownPaths.has(path)).map((path) => ({ path, before }))]);
}

/** Paths that git holds as unmerged, and once conflicted ones that still have their markers. */
export async function unresolvedIn(
  daemon: Daemon,
  id: string,
  { tree, unmerged }: { tree: string; unmerged: string[] },
): Promise<string[]> {
  const place = repositoryPlace(daemon, id);
  const unresolved = new Set(unmerged);
  const conflicted = daemon.records<Conflicted[]>("conflicted").get(id) ?? [];
  for (const [before, group] of Map.groupBy(conflicted, (file) => file.before)) {
    const paths = group.map(({ path }) => path);
    const marked = await pathsWithMarkers(place, tree, paths);
    const excused = await pathsWithMarkers(place, before, marked);
    for (const path of marked) if (!excused.includes(path)) unresolved.add(path);
  }
  return [...unresolved];
}
