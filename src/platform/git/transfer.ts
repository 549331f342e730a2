import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { copyWhole } from "../files.ts";
import { type GitPlace, git } from "./runner.ts";

const TIMEOUT_MS = 1_800_000;
/** A partial clone must not download what it left out. */
const ONLY_PRESENT = "--missing=allow-promisor";

async function objectsOf(place: GitPlace): Promise<string> {
  if (place.objects) return place.objects;
  if (place.gitDir) return join(place.gitDir, "objects");
  return git(place, ["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
}

export const linesOf = (items: string[]): string => items.map((item) => `${item}\n`).join("");

/** The Git LFS files that the selected commits point to, as paths under `lfs/objects`. */
export async function lfsFilesOf(place: GitPlace, revisions: string[]): Promise<string[]> {
  // A pointer is always smaller than this.
  const small = ["--objects", "--no-object-names", "--filter=blob:limit=1024", ONLY_PRESENT];
  const names = await git(place, ["rev-list", ...small, "--stdin"], { input: linesOf(revisions) });
  if (!names) return [];
  const contents = await git(place, ["cat-file", "--batch"], { input: `${names}\n` });
  return [...contents.matchAll(/^oid sha256:((\w\w)(\w\w)\w{60})$/gm)].map(([, id, one, two]) => `${one}/${two}/${id}`);
}

/**
 * Copies what `tips` reach and `known` do not, with its Git LFS files. `to` must have all that `known` reach, and all
 * that `from` only borrows. Git hashes each object again, so nothing arrives under a false name.
 */
export async function copyCommits(from: GitPlace, to: GitPlace, tips: string[], known: string[]): Promise<void> {
  if (tips.every((tip) => known.includes(tip))) return;
  const revisions = [...tips, ...known.map((commit) => `^${commit}`)];
  const source = await objectsOf(from);
  const folder = await mkdtemp(join(source, "tmp_"));
  try {
    const flags = ["--quiet", "--revs", "--local", "--non-empty", "--window=0", "--compression=1", ONLY_PRESENT];
    const pack = await git(from, ["pack-objects", ...flags, join(folder, "pack")], {
      input: linesOf(revisions),
      config: { "pack.packSizeLimit": "0" },
      timeoutMs: TIMEOUT_MS,
    });
    const input = Bun.file(join(folder, `pack-${pack}.pack`));
    if (pack) await git(to, ["unpack-objects", "-q"], { input, timeoutMs: TIMEOUT_MS });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }

  if (existsSync(join(source, "../lfs/objects"))) await copyLfsFiles(from, revisions, source, await objectsOf(to));
}

/** `source` and `target` are object folders, beside which the files lie. */
async function copyLfsFiles(place: GitPlace, revisions: string[], source: string, target: string): Promise<void> {
  for (const file of await lfsFilesOf(place, revisions)) {
    const [original, copy] = [join(source, "../lfs/objects", file), join(target, "../lfs/objects", file)];
    if (existsSync(original) && !existsSync(copy)) await copyWhole(original, copy);
  }
}

const IN_USE = ["--all", "--reflog", "--indexed-objects", "HEAD", "ORIG_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD"];

/**
 * Gives a repository its own copy of each object that it uses, or that `tips` reach, and that `viewer` cannot find.
 * `viewer` has all that `known` reach.
 */
export async function copyFromStore(
  place: GitPlace & { storeObjects: string },
  viewer: GitPlace,
  tips: string[],
  known: string[],
): Promise<void> {
  const excluded = known.map((name) => `^${name}`);
  const listing = [
    "rev-list",
    "--objects",
    "--no-object-names",
    "--ignore-missing",
    ONLY_PRESENT,
    ...IN_USE,
    "--stdin",
  ];
  const used = await git(place, [...listing, "--"], { input: linesOf([...tips, ...excluded]), timeoutMs: TIMEOUT_MS });
  if (!used) return;
  const found = await git(viewer, ["cat-file", "--batch-check=%(objectname)"], {
    input: `${used}\n`,
    env: { GIT_NO_LAZY_FETCH: "1" },
  });
  const missing = found.match(/^\w+(?= missing$)/gm);
  if (!missing) return;
  const own = await objectsOf(place);
  const options = { input: linesOf(missing), config: { "pack.packSizeLimit": "0" }, timeoutMs: TIMEOUT_MS };
  await git(place, ["pack-objects", "--quiet", "--window=0", join(own, "pack/pack")], options);
  if (existsSync(join(place.storeObjects, "../lfs/objects")))
    await copyLfsFiles(place, [...missing, ...excluded], place.storeObjects, own);
}
