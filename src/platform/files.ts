import {
  constants,
  lstatSync,
  mkdirSync,
  type PathLike,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { copyFile, mkdir, rename, rm, stat, utimes } from "node:fs/promises";
import { dirname, isAbsolute, join } from "node:path";

/** Of the path itself, not of what a link leads to. Undefined if there is nothing. */
export function statOf(path: PathLike): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Whether two paths lead to one file, through links or by spellings that the disk takes for the same. */
export function isSameFile(one: string, other: string): boolean {
  try {
    const [a, b] = [statSync(one, { bigint: true }), statSync(other, { bigint: true })];
    return a.dev === b.dev && a.ino === b.ino;
  } catch {
    return false;
  }
}

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);

const MAX_LINKS = 40;

/** Where a write to the path would land: links are followed before `..`, also those whose target is not there yet. */
export function physicalPath(from: string, path: string, links = 0): string {
  if (links > MAX_LINKS) throw new Error(`Too many levels of symbolic links: ${path}`);
  let current = isAbsolute(path) ? "/" : physicalPath("/", from);
  for (const name of path.split("/")) {
    const next = join(current, name);
    current = statOf(next)?.isSymbolicLink() ? physicalPath(current, readlinkSync(next), links + 1) : next;
  }
  return current;
}

/** Git tells by an index's time which files could have changed unseen, so the copy must be no younger. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const { atime, mtime } = await stat(from);
  await copyFile(from, to);
  await utimes(to, atime, mtime);
}

/** Deletes a folder, also one that holds read-only folders, as Go's module cache does. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    await Bun.spawn(["/bin/chmod", "-R", "u+rwX", folder], { env: {}, stderr: "ignore" }).exited;
    await remove();
  });
}

/** Copies a file so that `to` is never seen half written. */
export async function copyWhole(from: string, to: string): Promise<void> {
  const partial = join(dirname(to), `tmp_${crypto.randomUUID()}`);
  await mkdir(dirname(to), { recursive: true });
  try {
    await copyFile(from, partial, constants.COPYFILE_FICLONE);
    await rename(partial, to);
  } finally {
    await rm(partial, { force: true });
  }
}

/** Writes a file so that it is never seen half written, and leaves it alone if it has that text. */
export function writeWhole(file: string, text: string | Buffer, mode?: number): void {
  if (statOf(file)?.isFile() && readFileSync(file).equals(Buffer.from(text))) return;
  const partial = `${file}.partial`;
  mkdirSync(dirname(file), { recursive: true });
  rmSync(partial, { force: true });
  writeFileSync(partial, text, { flag: "wx", mode });
  renameSync(partial, file);
}

/** None if there is no such folder. Another program, such as the user's `git gc`, may remove it at any moment. */
export function namesIn(folder: string): string[] {
  try {
    return statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}
