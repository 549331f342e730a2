// What comes from a seat is data. All of it passes through this file before anything here uses it.

import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type * as z from "zod/mini";
import { CodedError, notice } from "../../i18n/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { firstLine } from "../../model/text.ts";
import { removeFolder } from "../../platform/files.ts";
import { type GitPlace, git, tryGit } from "../../platform/git/runner.ts";
import { lfsFilesOf, linesOf } from "../../platform/git/transfer.ts";
import type { Paths } from "../../platform/paths.ts";
import { Download, type Files, LeftBehind } from "../../protocol/guests.ts";
import type { Workspace } from "../workspaces/worktree/workspace.ts";
import { findLarge, largePath, objectsOf, TRANSFER_TIMEOUT_MS } from "./files.ts";
import type { Line } from "./links.ts";

/** Room for over a million files. */
const MOST_LISTING_BYTES = 2 ** 27;
/** A merge of the base may change more than is new. */
const MOST_WRITTEN_BYTES = 4 * LIMITS.incomingBytes;

/** Asking again would bring the same, so the seat is given up. */
export class BadData extends CodedError {
  constructor(place: string, reason: string) {
    super(notice("badDataFrom", { place, reason: firstLine(reason, 300) }));
  }
}

interface Source {
  line: Line;
  key: string;
  place: string;
}

export function checked<Value>(place: string, schema: z.ZodMiniType<Value>, data: unknown): Value {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new BadData(place, parsed.error.issues.map(({ path, code }) => `${path.join(".")}: ${code}`).join(", "));
}

/** Where a conversation's file is kept here. It is only ever sent out again, and goes when the session does. */
export const conversationCopy = ({ attachments }: Paths, id: string, conversation: string): string =>
  join(attachments, id, `conversation-${Bun.SHA256.hash(conversation, "hex").slice(0, 16)}`);

async function download(
  { line, place }: Source,
  { upload, size, data }: z.infer<typeof Download>,
  file: string,
): Promise<void> {
  if (size > LIMITS.incomingBytes) throw new BadData(place, `${size} bytes`);
  for (let offset = 0, part = data; offset < size; ) {
    const bytes = Buffer.from(String(part), "base64");
    offset += bytes.length;
    if (bytes.length === 0 || offset > size) throw new BadData(place, `not the ${size} bytes that it announced`);
    appendFileSync(file, bytes, { mode: 0o600 });
    if (offset < size) part = await line.call("guest.get", { upload, offset });
  }
}

/** Brings the copy up to date. A conversation's file mostly grows at its end, and then only that travels. */
export async function fetchConversation(source: Source, copy: string): Promise<void> {
  const known = existsSync(copy) ? readFileSync(copy) : Buffer.alloc(0);
  const have = { key: source.key, size: known.length, hash: Bun.SHA256.hash(known, "hex") };
  const answer = await source.line.call("guest.conversation", have);
  if (answer === null) return;
  const rest = checked(source.place, Download, answer);
  if (rest.start > known.length || rest.start + rest.size > LIMITS.incomingBytes)
    throw new BadData(source.place, `a conversation of ${rest.start + rest.size} bytes`);
  mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
  // The seat may be lost halfway, and the copy must then be the last whole one.
  writeFileSync(`${copy}.partial`, known.subarray(0, rest.start), { mode: 0o600 });
  await download(source, rest, `${copy}.partial`);
  renameSync(`${copy}.partial`, copy);
}

/** Stores the archive of what no checkpoint holds, which codiva never unpacks. Returns the names of what it has. */
export async function fetchLeftBehind(source: Source, file: string): Promise<string[]> {
  const answer = await source.line.call("guest.leftBehind", { key: source.key });
  const archive = answer && checked(source.place, LeftBehind, answer);
  if (!archive?.size) return [];
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  rmSync(file, { force: true });
  await download(source, archive, file);
  return archive.names;
}

/** Fetches the Git LFS files that new commits point to and that none of `stores` has. Each must match its name. */
export async function fetchLarge(
  source: Source,
  place: GitPlace,
  selection: string[],
  stores: string[],
): Promise<void> {
  const [target] = stores;
  if (!target) return;
  for (const file of new Set(await lfsFilesOf(place, selection))) {
    const answer = !findLarge(stores, file) && (await source.line.call("guest.large", { key: source.key, file }));
    if (!answer) continue;
    const partial = `${largePath(target, file)}.${source.key}`;
    mkdirSync(dirname(partial), { recursive: true });
    try {
      writeFileSync(partial, "");
      await download(source, checked(source.place, Download, answer), partial);
      const hash = new Bun.SHA256();
      for await (const part of Bun.file(partial).stream()) hash.update(part);
      if (hash.digest("hex") !== basename(file)) throw new BadData(source.place, `another file as ${basename(file)}`);
      renameSync(partial, largePath(target, file));
    } finally {
      rmSync(partial, { force: true });
    }
  }
}

/** A few small trees can name the same file without end, so the listing is given up as soon as it is too long. */
async function isListable(place: GitPlace, tree: string): Promise<boolean> {
  const tooLong = new AbortController();
  let bytes = 0;
  const read = async (stream: ReadableStream<Uint8Array>): Promise<Buffer> => {
    for await (const chunk of stream) {
      bytes += chunk.length;
      if (bytes > MOST_LISTING_BYTES) tooLong.abort();
    }
    return Buffer.alloc(0);
  };
  const signal = AbortSignal.any([tooLong.signal, ...(place.signal ? [place.signal] : [])]);
  const listing = tryGit(place, ["ls-tree", "-r", "-t", tree], { read, signal });
  return listing.then(
    ({ code }) => code === 0,
    (error) => (tooLong.signal.aborted ? false : Promise.reject(error)),
  );
}

async function sizeOf(place: GitPlace, input: string | Buffer): Promise<number> {
  const sizes = await git(place, ["cat-file", "--batch-check=%(objectsize)"], { input });
  return sizes.split("\n").reduce((sum, size) => sum + (Number(size) || 0), 0);
}

/** Why the objects that have arrived are not the worktree that `files` describes, or null. */
async function faultOf(workspace: Workspace, files: Files, known: string[]): Promise<string | null> {
  const { commit, tree, head, staged, merging } = files;
  const [from = tree] = known;
  const parents = commit === head ? [] : [`${commit}^@`];
  const names = [`${commit}^{commit}`, `${commit}^{tree}`, ...(staged ? [`${staged}^{tree}`] : []), ...parents];
  const expected = [commit, tree, staged, ...(commit === head ? [merging && "no merge"] : new Set([head, merging]))];
  const selection = linesOf([...objectsOf(files), ...known.map((one) => `^${one}`)]);
  const [found, added, ...listable] = await Promise.all([
    tryGit(workspace, ["rev-parse", ...names]),
    tryGit(workspace, ["rev-list", "--objects", "--no-object-names", "--stdin"], { input: selection }),
    ...[...new Set([commit, staged ?? commit, head])]
      .filter((one) => !known.includes(one))
      .map((one) => isListable(workspace, one)),
  ]);
  if (found.stdout.toString() !== linesOf(expected.filter((one) => one !== null)))
    return "a commit that is not what it was said to be";
  if (added.code !== 0) return added.stderr;
  if (listable.includes(false)) return "too many files";
  // One large file can be named many times.
  const changed = await git(workspace, ["diff-tree", "-r", "--no-renames", from, tree]);
  const written = [...changed.matchAll(/^:\d+ 1[02]\d+ \w+ (\w+)/gm)].map(([, blob = ""]) => blob);
  const [newBytes, writtenBytes] = await Promise.all([
    sizeOf(workspace, added.stdout),
    sizeOf(workspace, linesOf(written)),
  ]);
  return newBytes > LIMITS.incomingBytes || writtenBytes > MOST_WRITTEN_BYTES ? "files that are too large" : null;
}

/**
 * Puts the objects of `files` into the session's own repository, and moves no ref. Git checks each as `fsck --strict`
 * does, which refuses such paths as `.git` and `..`. `known` are commits that both sides have, with the worktree's first.
 */
export async function fetchFiles(source: Source, workspace: Workspace, files: Files, known: string[]): Promise<void> {
  const { line, key, place } = source;
  const pack = checked(place, Download, await line.call("guest.pack", { key, files, known }));
  const folder = await mkdtemp(join(workspace.gitDir, "objects/tmp_"));
  try {
    await download(source, pack, join(folder, "pack"));
    const options = { input: Bun.file(join(folder, "pack")), timeoutMs: TRANSFER_TIMEOUT_MS, env: { LC_ALL: "C" } };
    const { code, stderr } =
      pack.size > 0 ? await tryGit(workspace, ["unpack-objects", "-q", "--strict"], options) : { code: 0, stderr: "" };
    // A full disk here is no fault of the data.
    if (code !== 0 && /unable to (write|create)|No space|quota/i.test(stderr)) throw new Error(stderr);
    const fault = code === 0 ? await faultOf(workspace, files, known) : stderr;
    if (fault !== null) throw new BadData(place, fault);
  } finally {
    await removeFolder(folder);
  }
}
