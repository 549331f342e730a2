// What comes from a seat is data. All of it passes through this file before anything here uses it.
import { appendFileSync, existsSync, mkdirSync, readFileSync, truncateSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { dirname, join } from "node:path";
import type * as z from "zod/mini";
import { CodedError, notice } from "../../i18n/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { firstLine } from "../../model/text.ts";
import { removeFolder } from "../../platform/files.ts";
import { type GitPlace, tryGit } from "../../platform/git/runner.ts";
import { lineReader } from "../../platform/lines.ts";
import type { Paths } from "../../platform/paths.ts";
import { Download, type Files } from "../../protocol/guests.ts";
import type { Workspace } from "../workspaces/worktree/workspace.ts";
import { linesOf, objectsOf, TRANSFER_TIMEOUT_MS } from "./files.ts";
import type { Line } from "./links.ts";

/** A few small trees can name the same file without end, so the checked-out size has a bound of its own. */
const MOST_FILES = 3_000_000;
const MOST_CHECKED_OUT_BYTES = 2 ** 37;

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
  if (known.length > 0) truncateSync(copy, rest.start);
  await download(source, rest, copy);
}

/** Adds up one column of a listing that may have no end. Null as soon as it has too many lines. */
async function sumOf(place: GitPlace, args: string[], column: number, input?: string): Promise<number | null> {
  let [sum, lines] = [0, 0];
  const add = lineReader((line) => {
    sum += Number(line.split(/\s+/, column + 1)[column]) || 0;
    lines++;
  });
  const read = async (stream: ReadableStream<Uint8Array>): Promise<Buffer> => {
    for await (const chunk of stream) {
      add(chunk);
      if (lines > MOST_FILES) break;
    }
    return Buffer.alloc(0);
  };
  const { code } = await tryGit(place, args, { input, read });
  return code === 0 && lines <= MOST_FILES ? sum : null;
}

/** Why the objects that have arrived are not the worktree that `files` describes, or null. */
async function faultOf(workspace: Workspace, files: Files, known: string[]): Promise<string | null> {
  const { commit, tree, head, staged, merging } = files;
  const parents = commit === head ? [] : [`${commit}^@`];
  const names = [`${commit}^{commit}`, `${commit}^{tree}`, ...(staged ? [`${staged}^{tree}`] : []), ...parents];
  const expected = [commit, tree, staged, ...(commit === head ? [merging && "no merge"] : new Set([head, merging]))];
  const selection = linesOf([...objectsOf(files), ...known.map((one) => `^${one}`)]);
  const [found, added, ...sizes] = await Promise.all([
    tryGit(workspace, ["rev-parse", ...names]),
    tryGit(workspace, ["rev-list", "--objects", "--no-object-names", "--stdin"], { input: selection }),
    ...[...new Set([tree, staged ?? tree, head])].map((one) => sumOf(workspace, ["ls-tree", "-r", "-l", one], 3)),
  ]);
  if (found.stdout.toString() !== linesOf(expected.filter((one) => one !== null)))
    return "a commit that is not what it was said to be";
  if (added.code !== 0) return added.stderr;
  if (sizes.some((size) => size === null || size > MOST_CHECKED_OUT_BYTES)) return "too many files";
  const bytes = await sumOf(workspace, ["cat-file", "--batch-check"], 2, added.stdout.toString());
  return bytes === null || bytes > LIMITS.incomingBytes ? `${bytes} bytes of new files` : null;
}

/**
 * Puts the objects of `files` into the session's own repository, and moves no ref. Git checks each as `fsck --strict`
 * does, which refuses such paths as `.git` and `..`. `known` are commits that both sides have.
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
