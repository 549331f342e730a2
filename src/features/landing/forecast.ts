import type { ConflictForecast } from "../../model/session.ts";
import { conflictsOfPairs } from "../../platform/git/merge-tree.ts";
import { parentsOf } from "../../platform/git/raw-path.ts";
import type { GitPlace } from "../../platform/git/runner.ts";
import { changedPaths } from "../../platform/git/tree-changes.ts";

/** A session's work, as its latest checkpoint has it. */
export interface Work {
  id: string;
  /** Holds the uncommitted files too, on top of the session's history. */
  commit: string;
  tree: string;
  /** The commit from which its own changes start. */
  from: string;
  race: string | null;
}

/** Enough to act on, and small enough for a row. */
export const FILES_NAMED = 50;

const keyOf = (work: Work): string => `${work.from}:${work.tree}`;

/** The pairs of indexes whose sets share a path, or where one has a file in place of the other's folder. */
function overlaps(pathSets: Set<string>[]): [number, number][] {
  const owners = new Map<string, number[]>();
  for (const [index, paths] of pathSets.entries()) {
    for (const path of paths) owners.getOrInsert(path, []).push(index);
  }
  return pathSets.flatMap((paths, index) => {
    const others = new Set<number>();
    for (const path of paths) {
      for (const other of owners.get(path) ?? []) if (other > index) others.add(other);
      for (const parent of parentsOf(path)) for (const other of owners.get(parent) ?? []) others.add(other);
    }
    others.delete(index);
    return [...others].map((other): [number, number] => [index, other]);
  });
}

/** Finds the conflicts among the sessions of one base. It remembers only what its latest run used. */
export class Forecast {
  #paths = new Map<string, Set<string>>();
  #conflicts = new Map<string, string[]>();

  /** `base` is its newest commit. The result is by session id. */
  async run(place: GitPlace, base: string | null, works: Work[]): Promise<Map<string, ConflictForecast[]>> {
    await this.#readPaths(place, works);
    const pathsOf = (work: Work): Set<string> => this.#paths.get(keyOf(work)) ?? new Set();
    const withBase = (work: Work): string => `${base} ${keyOf(work)}`;
    const between = (one: Work, other: Work): string => [keyOf(one), keyOf(other)].sort().join(" ");

    const wanted = new Map<string, [string, string]>();
    for (const work of works) {
      if (base && work.from !== base && pathsOf(work).size > 0) wanted.set(withBase(work), [base, work.commit]);
    }
    const pairs = overlaps(works.map(pathsOf))
      .map(([one, other]) => [works[Math.min(one, other)], works[Math.max(one, other)]] as [Work, Work])
      .filter(([one, other]) => one.race === null || one.race !== other.race);
    for (const [one, other] of pairs) wanted.set(between(one, other), [one.commit, other.commit]);
    await this.#tryMerges(place, wanted);

    const found = new Map(works.map((work) => [work.id, new Map<string | null, string[]>()]));
    for (const work of works) found.get(work.id)?.set(null, this.#conflicts.get(withBase(work)) ?? []);
    for (const [one, other] of pairs) {
      let files = this.#conflicts.get(between(one, other)) ?? [];
      if (one.from !== other.from) {
        // The one that started later carries base commits, and a conflict with those is not its doing.
        const ofBase = new Set([one, other].flatMap((work) => this.#conflicts.get(withBase(work)) ?? []));
        files = files.filter((file) => !ofBase.has(file));
      }
      found.get(one.id)?.set(other.id, files);
      found.get(other.id)?.set(one.id, files);
    }
    const listed = (conflicts: Map<string | null, string[]>): ConflictForecast[] =>
      [...conflicts]
        .filter(([, files]) => files.length > 0)
        .map(([sessionId, files]) => ({ sessionId, files: files.slice(0, FILES_NAMED) }));
    return new Map([...found].map(([id, conflicts]) => [id, listed(conflicts)]));
  }

  async #readPaths(place: GitPlace, works: Work[]): Promise<void> {
    const paths = new Map<string, Set<string>>();
    for (const work of works) {
      const known = this.#paths.get(keyOf(work));
      paths.set(keyOf(work), known ?? (await changedPaths(place, work.from, work.tree)));
    }
    this.#paths = paths;
  }

  async #tryMerges(place: GitPlace, wanted: Map<string, [string, string]>): Promise<void> {
    const unknown = [...wanted].filter(([key]) => !this.#conflicts.has(key));
    const results = await conflictsOfPairs(
      place,
      unknown.map(([, pair]) => pair),
    );
    this.#conflicts = new Map([...this.#conflicts].filter(([key]) => wanted.has(key)));
    for (const [index, [key]] of unknown.entries()) this.#conflicts.set(key, results[index] ?? []);
  }
}
