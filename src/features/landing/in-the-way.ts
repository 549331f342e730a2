import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { statOf } from "../../platform/files.ts";
import { parentsOf } from "../../platform/git/raw-path.ts";
import { SUBMODULE_MODE, type TreeChange } from "../../platform/git/tree-changes.ts";

const filesUnder = (root: string, folder: string): string[] =>
  readdirSync(join(root, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)));

/** The untracked or ignored files that `changes` would overwrite. Git itself treats ignored ones as expendable. */
export function filesInTheWay(root: string, changes: TreeChange[]): string[] {
  const tracked = new Set(changes.filter(({ status }) => status !== "A").map(({ path }) => path));
  const deleted = changes.filter(({ status }) => status === "D");
  const leaving = new Map(deleted.map(({ path }) => [path.toLowerCase(), path]));
  /** On a disk that ignores case, the new name of a rename by case finds the tracked file. */
  const isLeaving = (path: string): boolean => {
    const former = leaving.get(path.toLowerCase());
    return former !== undefined && statOf(join(root, former))?.ino === statOf(join(root, path))?.ino;
  };
  const found = changes.flatMap(({ status, path, oldMode, newMode }) => {
    if (status !== "A" && !(status === "T" && oldMode === SUBMODULE_MODE)) return [];
    const parent = parentsOf(path).find((folder) => statOf(join(root, folder))?.isDirectory() === false);
    if (parent) return parent;
    const stat = statOf(join(root, path));
    if (!stat?.isDirectory()) return stat ? path : [];
    return newMode === SUBMODULE_MODE ? [] : filesUnder(root, path);
  });
  return [...new Set(found)].filter((path) => !tracked.has(path) && !isLeaving(path));
}

/** Those of `edited` that `changes` touch, also as a file in place of a folder. */
function editsInTheWay(edited: string[], changes: TreeChange[]): string[] {
  // Moving a submodule's pointer leaves its files alone.
  const paths = new Set(
    changes.filter(({ status, newMode }) => status !== "M" || newMode !== SUBMODULE_MODE).map(({ path }) => path),
  );
  const folders = new Set([...paths].flatMap(parentsOf));
  return edited.filter((path) => paths.has(path) || folders.has(path) || parentsOf(path).some((up) => paths.has(up)));
}

/** All of the user's own that `changes` would overwrite in a checkout, whose edited files are `edited`. */
export function ownFilesInTheWay(root: string, edited: string[], changes: TreeChange[]): string[] {
  // Deleting a file that the user has deleted too overwrites nothing.
  const deleted = new Set(changes.filter(({ status }) => status === "D").map(({ path }) => path));
  const atRisk = edited.filter((path) => !deleted.has(path) || statOf(join(root, path)));
  return [...new Set([...editsInTheWay(atRisk, changes), ...filesInTheWay(root, changes)])];
}
