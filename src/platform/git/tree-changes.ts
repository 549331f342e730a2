import { type RawPath, readRawList } from "./raw-path.ts";
import { type GitPlace, git, gitBytes, splitNul } from "./runner.ts";

export interface TreeChange {
  status: "A" | "D" | "M" | "R" | "T";
  path: string;
  oldPath: string | null;
  oldMode: string;
  newMode: string;
  oldBlob: string;
  newBlob: string;
}

export interface CountedChange extends TreeChange {
  /** Null for a binary file. */
  lines: { added: number; removed: number } | null;
}

export const SUBMODULE_MODE = "160000";
export const SYMLINK_MODE = "120000";

const DIFF_TREE = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];

/** Reads the `--raw` records at the start of `fields`, and returns where they end. */
function readRaw(fields: string[]): { changes: TreeChange[]; end: number } {
  const changes: TreeChange[] = [];
  let at = 0;
  while (fields[at]?.startsWith(":")) {
    const [oldMode = "", newMode = "", oldBlob = "", newBlob = "", score = ""] = (fields[at++] ?? "")
      .slice(1)
      .split(" ");
    const status = score[0] as TreeChange["status"];
    const oldPath = status === "R" ? (fields[at++] ?? "") : null;
    changes.push({ status, path: fields[at++] ?? "", oldPath, oldMode, newMode, oldBlob, newBlob });
  }
  return { changes, end: at };
}

/** Every path that differs. By default a rename shows as a deletion and an addition, so no file is read. */
export const treeChanges = async (
  place: GitPlace,
  from: string,
  to: string,
  flags = ["--no-renames"],
): Promise<TreeChange[]> =>
  readRaw(splitNul(await git(place, [...DIFF_TREE, "-z", "--raw", ...flags, from, to]))).changes;

export const changedPaths = async (place: GitPlace, from: string, to: string): Promise<Set<string>> =>
  new Set((await treeChanges(place, from, to)).map(({ path }) => path));

/** In bytes, by id. An id that names no object here, such as a submodule's commit, has the size 0. */
export async function objectSizes(place: GitPlace, ids: string[]): Promise<Map<string, number>> {
  const input = ids.map((id) => `${id}\n`).join("");
  const sizes = (await git(place, ["cat-file", "--batch-check=%(objectsize)"], { input })).split("\n");
  return new Map(ids.map((id, index) => [id, Number(sizes[index]) || 0]));
}

const pathsOf = (changes: Pick<TreeChange, "path" | "oldPath">[]): string[] =>
  changes.flatMap(({ path, oldPath }) => [path, oldPath ?? path]);

/** Counting reads each file, so with `limit` only the first are counted and returned. */
export async function countedChanges(
  place: GitPlace,
  from: string,
  to: string,
  limit?: number,
): Promise<CountedChange[]> {
  if (limit === undefined) return count(place, ["-M", from, to]);
  const first = (await treeChanges(place, from, to, ["-M"])).slice(0, limit);
  // Among fewer files git could find renames that it did not among all.
  const runs = [...Map.groupBy(first, ({ status }) => (status === "R" ? "-M" : "--no-renames"))].map(([flag, some]) =>
    count(place, [flag, from, to, "--", ...pathsOf(some)]),
  );
  const byPath = new Map((await Promise.all(runs)).flat().map(({ path, lines }) => [path, lines]));
  return first.map((change) => ({ ...change, lines: byPath.get(change.path) ?? null }));
}

async function count(place: GitPlace, what: string[]): Promise<CountedChange[]> {
  const env = { GIT_LITERAL_PATHSPECS: "1" };
  const fields = splitNul(await git(place, [...DIFF_TREE, "-z", "--raw", "--numstat", ...what], { env }));
  const { changes, end } = readRaw(fields);
  let at = end;
  return changes.map((change) => {
    const [added, removed] = (fields[at] ?? "").split("\t", 2);
    at += change.oldPath === null ? 1 : 3;
    return { ...change, lines: added === "-" ? null : { added: Number(added), removed: Number(removed) } };
  });
}

export interface PatchOptions {
  /** Only these files. */
  of?: Pick<TreeChange, "status" | "path" | "oldPath">[];
  /** Lines around each change. */
  context?: number;
  /** Writes the patch to this file, with the content of binary files, so that it can be applied. */
  output?: string;
}

export function patchBetween(place: GitPlace, from: string, to: string, options: PatchOptions = {}): Promise<Buffer> {
  const { of, output, context = 3 } = options;
  // A path also matches a folder of that name on the other side, whose files the filter leaves out.
  const filter = [...new Set(of?.map(({ status }) => status))].join("");
  const only = of ? [`--diff-filter=${filter}`, "--", ...pathsOf(of)] : [];
  const format = ["-p", `-U${context}`, "-M", ...(output ? ["--binary", `--output=${output}`] : [])];
  return gitBytes(place, [...DIFF_TREE, ...format, from, to, ...only], {
    env: { GIT_LITERAL_PATHSPECS: "1", GIT_DIFF_OPTS: undefined },
    config: { "diff.suppressBlankEmpty": "false" },
  });
}

/** The files that differ in the ways that `filter` names, in the letters of `--diff-filter`. Submodules are left out. */
export async function differingFiles(place: GitPlace, from: string, to: string, filter: string): Promise<RawPath[]> {
  const args = ["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules", `--diff-filter=${filter}`, from, to];
  return readRawList(await gitBytes(place, args));
}
