import { type CodedError, refusal } from "../../i18n/errors.ts";
import { parentsOf } from "../../platform/git/raw-path.ts";
import { objectSizes, type PatchOptions, patchBetween, type TreeChange } from "../../platform/git/tree-changes.ts";
import { Recent } from "../../platform/recent.ts";
import type { Workspaces } from "../workspaces/index.ts";
import { CHANGES, type Diffs, type FileSpan, type ListedFile, type Span } from "./diffs.ts";
import { IndexedPatch } from "./file-patch.ts";

// These limits keep the daemon within 200 MB, whatever an agent leaves in its worktree.
const MEGABYTES = 8;
/** For each version of a text file, for the files that one run of git reads, and for a whole patch. */
const MAX_BYTES = MEGABYTES * 2 ** 20;
const MAX_LINES = 300_000;
/** A command line has room for this many paths. */
const BATCH_FILES = 200;

const FILE_START = "\ndiff --git ";

export interface Query extends FileSpan {
  text: string;
  index: number;
  backward?: boolean;
}

/** How a diff is read from git: in batches, each small enough to hold. */
interface Plan {
  batchOf: Map<string, ListedFile[]>;
  /** The size of a text file's larger version, by path. A file that is too large has no batch. */
  bytes: Map<string, number>;
  isOneBatch: boolean;
}

const tooLarge = (path: string): CodedError =>
  refusal("reviewTooLarge", { path, megabytes: MEGABYTES, lines: MAX_LINES });

export const selecting = (files: ListedFile[]): PatchOptions["of"] =>
  files.map(({ change, path, oldPath }) => {
    const status = (Object.keys(CHANGES) as TreeChange["status"][]).find((letter) => CHANGES[letter] === change);
    return { status: status ?? "M", path, oldPath };
  });

/** A partial clone would try to fetch an id that names nothing, or a submodule's commit. */
const blobsOf = (file: ListedFile): string[] =>
  (["old", "new"] as const).flatMap((side) => (/^1[02]/.test(file[`${side}Mode`]) ? file[`${side}Blob`] : []));

/** The collector is slow to notice large buffers, so those of a few files in a row would pile up past the limit. */
const freeEarlierPatches = (): void => void Bun.gc(true);

function hasTooManyLines(patch: Buffer): boolean {
  let lines = 0;
  for (let at = patch.indexOf(10); at >= 0 && lines <= MAX_LINES; at = patch.indexOf(10, at + 1)) lines++;
  return lines > MAX_LINES;
}

function planOf(files: ListedFile[], sizes: Map<string, number>): Plan {
  const sizeOf = (file: ListedFile): number => Math.max(sizes.get(file.oldBlob) ?? 0, sizes.get(file.newBlob) ?? 0);
  const bytes = new Map(
    files.map((file) => [file.path, file.kind === "binary" && file.change !== "type" ? 0 : sizeOf(file)]),
  );
  if (bytes.values().reduce((sum, size) => sum + size, 0) <= MAX_BYTES)
    return { bytes, batchOf: new Map(files.map(({ path }) => [path, files])), isOneBatch: true };

  const folders = new Set(files.flatMap(({ path, oldPath }) => [...parentsOf(path), ...parentsOf(oldPath ?? "")]));
  const batchOf = new Map<string, ListedFile[]>();
  let [batch, room]: [ListedFile[], number] = [[], MAX_BYTES];
  for (const file of files) {
    const size = bytes.get(file.path) ?? 0;
    if (size > MAX_BYTES) continue;
    // Among other files, the name of one that was or becomes a folder would select all in that folder too.
    if (folders.has(file.path) || folders.has(file.oldPath ?? "")) batchOf.set(file.path, [file]);
    else {
      if (size > room || batch.length === BATCH_FILES) [batch, room] = [[], MAX_BYTES];
      batch.push(file);
      room -= size;
      batchOf.set(file.path, batch);
    }
  }
  return { bytes, batchOf, isOneBatch: false };
}

/** Reads the text of a diff, and refuses or leaves out by name what is too large to hold. */
export class Patches {
  readonly #plans = new Recent<Plan>(4);
  readonly #small = new Recent<IndexedPatch>(8);
  readonly #large = new Recent<IndexedPatch>(1);
  readonly #batches = new Recent<Map<string, Buffer>>(1);

  constructor(private readonly uses: { workspaces: Workspaces; diffs: Diffs }) {}

  /** The file as the list has it. Refuses one that is too large to read. */
  async readable(span: FileSpan): Promise<ListedFile> {
    return (await this.#sized(span)).file;
  }

  async ofFile(span: FileSpan): Promise<IndexedPatch> {
    const { from, to, context = 3 } = span;
    const { file, bytes } = await this.#sized(span);
    if (file.added + file.removed > MAX_LINES) throw tooLarge(file.path);
    // The key is the content, so that a patch stays while the agent works on other files.
    const key = [file.oldBlob, file.newBlob, file.oldMode, file.newMode, context, file.path].join(" ");
    const isLarge = bytes > MAX_BYTES / 32;
    return (isLarge ? this.#large : this.#small).get(key, async () => {
      if (isLarge) freeEarlierPatches();
      const patch = await patchBetween(this.uses.workspaces.store(span), from, to, { of: selecting([file]), context });
      if (hasTooManyLines(patch)) throw tooLarge(file.path);
      return new IndexedPatch(patch);
    });
  }

  /** One patch of the files that fit, in their order. */
  async whole(span: Span): Promise<{ base64: string; omitted: string[] }> {
    const parts: Buffer[] = [];
    const omitted: string[] = [];
    let room = MAX_BYTES;
    for (const { path, added, removed } of await this.uses.diffs.files(span)) {
      // Each line takes a sign and a newline at least, which spares reading what cannot fit.
      const patch = (added + removed) * 2 > room ? undefined : await this.#bytesOf(span, path);
      if (!patch || patch.length > room) omitted.push(path);
      else {
        // A copy lets the rest of its batch be freed.
        parts.push(Buffer.from(patch));
        room -= patch.length;
      }
    }
    return { base64: Buffer.concat(parts).toString("base64"), omitted };
  }

  /** The nearest line that holds the text. Files that are too large to show are passed over. */
  async search(query: Query): Promise<{ path: string; index: number } | null> {
    const files = await this.uses.diffs.files(query);
    if (!query.text || files.length === 0) return null;
    const pattern = new RegExp(RegExp.escape(query.text), "iu");
    const start = Math.max(
      0,
      files.findIndex(({ path }) => path === query.path),
    );
    // The last step comes round to the first file again, for the lines on the other side of the cursor.
    for (let step = 0; step <= files.length; step++) {
      const file = files[(start + (query.backward ? files.length - step : step)) % files.length];
      const bytes = file && file.added + file.removed <= MAX_LINES && (await this.#bytesOf(query, file.path));
      if (!bytes || !pattern.test(bytes.toString()) || hasTooManyLines(bytes)) continue;
      const hits = new IndexedPatch(bytes).matches(pattern);
      const index = query.backward
        ? hits.findLast((hit) => step > 0 || hit < query.index)
        : hits.find((hit) => step > 0 || hit > query.index);
      if (index !== undefined) return { path: file.path, index };
    }
    return null;
  }

  async #sized(span: FileSpan): Promise<{ file: ListedFile; bytes: number }> {
    const { file, among } = await this.uses.diffs.find(span);
    const { batchOf, bytes } = await this.#plan(span, among);
    if (!batchOf.has(file.path)) throw tooLarge(file.path);
    return { file, bytes: bytes.get(file.path) ?? 0 };
  }

  /** `files` are all of the diff's, or its first ones. */
  #plan(span: Span, files: ListedFile[]): Promise<Plan> {
    return this.#plans.get(`${span.from} ${span.to} ${files.length}`, async () => {
      return planOf(files, await objectSizes(this.uses.workspaces.store(span), files.flatMap(blobsOf)));
    });
  }

  /** One file's part of its batch's patch. */
  async #bytesOf(span: Span, path: string): Promise<Buffer | undefined> {
    const { from, to, context } = span;
    const { batchOf, isOneBatch } = await this.#plan(span, await this.uses.diffs.files(span));
    const batch = batchOf.get(path);
    if (!batch) return undefined;
    const read = async (): Promise<Map<string, Buffer>> => {
      if (!isOneBatch) freeEarlierPatches();
      const of = isOneBatch ? undefined : selecting(batch);
      const patch = await patchBetween(this.uses.workspaces.store(span), from, to, { of, context });
      const after = (at: number): number => patch.indexOf(FILE_START, at) + 1 || patch.length;
      let end = 0;
      return new Map(
        batch.map((file) => {
          const start = end;
          // A change of type prints as a deletion and an addition.
          end = file.change === "type" ? after(after(start)) : after(start);
          return [file.path, patch.subarray(start, end)];
        }),
      );
    };
    return (await this.#batches.get([from, to, context, batch[0]?.path].join(" "), read)).get(path);
  }
}
