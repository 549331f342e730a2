import { constants, type Stats } from "node:fs";
import { chmod, copyFile, link, lstat, mkdir, readdir, readlink, rm, symlink, utimes } from "node:fs/promises";
import { bytesOf, inside, parentsOf, type RawPath } from "../git/raw-path.ts";
import { statOf } from "./files.ts";

export interface Item {
  path: RawPath;
  stats: Stats;
  /** Set for a symbolic link. */
  target?: RawPath;
}

/** `names` lists a folder's contents, and is undefined for a file or a link. */
export type Skip = (path: RawPath, names: RawPath[] | undefined) => boolean;

const isMissing = (error: unknown): boolean => /^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "");

/** The files, links and folders at and under `path`, each folder before its contents. */
export async function survey(
  root: string,
  path: RawPath,
  skip: Skip = () => false,
  items: Item[] = [],
): Promise<Item[]> {
  const file = inside(root, path);
  try {
    const stats = await lstat(file);
    if (stats.isDirectory()) {
      const names = await readdir(file, "latin1");
      if (skip(path, names)) return items;
      items.push({ path, stats });
      await Promise.all(names.map((name) => survey(root, path ? `${path}/${name}` : name, skip, items)));
    } else if (skip(path, undefined)) return items;
    else if (stats.isSymbolicLink())
      items.push({ path, stats, target: (await readlink(file, "buffer")).toString("latin1") });
    else if (stats.isFile()) items.push({ path, stats });
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
  return items;
}

export const sizeOf = (items: Item[]): number =>
  items.reduce((sum, { stats, target }) => sum + (stats.isFile() && target === undefined ? stats.size : 0), 0);

export interface CopyOptions {
  /** Hard-link where the disk allows: for files whose originals are about to go. */
  move?: boolean;
  /** Otherwise a file that is already there stays as it is. */
  overwrite?: boolean;
  signal?: AbortSignal;
  onBytes?: (bytes: number) => void;
}

const WORKERS = 16;

async function copyItem(from: Buffer, to: Buffer, { stats, target }: Item, options: CopyOptions): Promise<void> {
  if (target !== undefined) return symlink(bytesOf(target), to);
  if (
    options.move &&
    (await link(from, to).then(
      () => true,
      () => false,
    ))
  )
    return;
  await copyFile(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  await utimes(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** Copies several files at a time, and clones them where the disk can. It never writes through a link. */
export async function copyItems(from: string, to: string, items: Item[], options: CopyOptions = {}): Promise<void> {
  const folders = new Map<RawPath, Promise<boolean>>();
  const makeFolder = async (path: RawPath): Promise<boolean> => {
    if (!(await folderAbove(path))) return false;
    const folder = inside(to, path);
    try {
      await mkdir(folder);
      return true;
    } catch (error) {
      const existing = statOf(folder);
      if (!existing) throw error;
      return existing.isDirectory();
    }
  };
  const folderAt = (path: RawPath): Promise<boolean> => {
    if (!folders.has(path)) folders.set(path, makeFolder(path));
    return folders.get(path) as Promise<boolean>;
  };
  const folderAbove = (path: RawPath): Promise<boolean> | true => {
    const parent = parentsOf(path).at(-1);
    return parent === undefined || folderAt(parent);
  };
  const place = async (item: Item): Promise<void> => {
    const target = inside(to, item.path);
    if (item.stats.isDirectory() && item.target === undefined) {
      // The owner keeps the right to write, without which the folder could be neither filled nor removed.
      if ((await folderAt(item.path)) && (item.stats.mode & 0o777) !== 0o755)
        await chmod(target, item.stats.mode | 0o700);
      return;
    }
    if (!(await folderAbove(item.path))) return;
    if (options.overwrite) await rm(target, { force: true });
    await copyItem(inside(from, item.path), target, item, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "EEXIST" && statOf(inside(from, item.path))) throw error;
    });
    options.onBytes?.(item.stats.size);
  };

  await mkdir(to, { recursive: true });
  // Each worker takes its own stretch, since creating files in one folder takes that folder's lock.
  const stretch = Math.ceil(items.length / (WORKERS * 8));
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < items.length) {
      const start = next;
      next += stretch;
      for (const item of items.slice(start, next)) {
        options.signal?.throwIfAborted();
        if (item.path) await place(item);
      }
    }
  };
  // Every worker has stopped by the time that a failure is reported.
  for (const result of await Promise.allSettled(Array.from({ length: WORKERS }, work))) {
    if (result.status === "rejected") throw result.reason;
  }
}

export async function copyFolder(from: string, to: string, options?: CopyOptions, skip?: Skip): Promise<void> {
  await copyItems(from, to, await survey(from, "", skip), options);
}
