import type { Database } from "bun:sqlite";
import * as z from "zod/mini";
import { refusal } from "../../i18n/errors.ts";
import { Records } from "../../platform/database/records.ts";
import { type GitPlace, git, splitNul } from "../../platform/git/runner.ts";
import { type CountedChange, countedChanges, SUBMODULE_MODE, SYMLINK_MODE } from "../../platform/git/tree-changes.ts";
import { Recent } from "../../platform/recent.ts";
import type { Scope } from "../sessions/index.ts";
import type { Workspaces } from "../workspaces/index.ts";

/** Two trees or commits of a session's store. */
export interface Span extends Scope {
  from: string;
  to: string;
  /** Lines around each change in a patch. */
  context?: number;
}

export interface FileSpan extends Span {
  path: string;
}

export const CHANGES = { A: "added", D: "deleted", M: "modified", R: "renamed", T: "type" } as const;

const listedFile = z.object({
  path: z.string(),
  oldPath: z.nullable(z.string()),
  change: z.enum(CHANGES),
  kind: z.enum(["text", "binary", "submodule", "symlink"]),
  oldMode: z.string(),
  newMode: z.string(),
  oldBlob: z.string(),
  newBlob: z.string(),
  added: z.number(),
  removed: z.number(),
  generated: z.boolean(),
});
export type ListedFile = z.infer<typeof listedFile>;

function kindOf({ status, oldMode, newMode, lines }: CountedChange): ListedFile["kind"] {
  const mode = status === "D" ? oldMode : newMode;
  if (mode === SUBMODULE_MODE) return "submodule";
  if (mode === SYMLINK_MODE) return "symlink";
  return lines ? "text" : "binary";
}

const GENERATED_NAMES = [
  /\.lock[b]?$|\.lockfile$|[.-]lock\.(json|ya?ml|hcl)$/,
  /(^|\/)(npm-shrinkwrap\.json|go\.(work\.)?sum|Package\.resolved|\.pnp\.c?js)$/,
  /\.min\.(js|css)$|\.(js|css)\.map$/,
  /\.pb\.(go|cc|h)$|_pb2(_grpc)?\.pyi?$|\.(generated|gen)\.\w+$|\.(g|freezed)\.dart$|(^|\/)__generated__\//,
];

/** Whether each is a lock file or generated code: by the `linguist-generated` attribute, else by its name. */
async function areGenerated(place: GitPlace, paths: string[]): Promise<boolean[]> {
  if (paths.length === 0) return [];
  const input = paths.join("\0");
  const fields = splitNul(await git(place, ["check-attr", "-z", "--stdin", "linguist-generated"], { input }));
  return paths.map((path, index) => {
    const value = fields[index * 3 + 2];
    return value === "unspecified" ? GENERATED_NAMES.some((name) => name.test(path)) : /^(set|true)$/.test(value ?? "");
  });
}

/** How many files a first screen may want. */
const FIRST = 50;

const keyOf = ({ id, from, to }: Span): string => `${id} ${from} ${to}`;

/** Lists the files of a diff. What lies between two trees never changes, so it is read from git once. */
export class Diffs {
  readonly #recent = new Recent<ListedFile[]>(4);
  /** By diff, its first files. */
  readonly #first = new Recent<ListedFile[]>(4);
  readonly #stored: Records<ListedFile[]>;

  constructor(private readonly uses: { database: Database; workspaces: Workspaces }) {
    this.#stored = new Records(uses.database, "review-list", z.array(listedFile));
  }

  files(span: Span): Promise<ListedFile[]> {
    const { id, from, to } = span;
    return this.#recent.get(keyOf(span), async () => this.#stored.get(id, `${from} ${to}`) ?? this.#list(span));
  }

  /** Takes no longer for a diff of many more files. */
  async first(span: Span, limit: number): Promise<ListedFile[]> {
    return (await (limit > FIRST ? this.files(span) : this.#firstOf(span))).slice(0, limit);
  }

  /** The file, with the shortest list at hand that has it. */
  async find(span: FileSpan): Promise<{ file: ListedFile; among: ListedFile[] }> {
    const isIt = ({ path }: ListedFile): boolean => path === span.path;
    const first = this.#first.has(keyOf(span)) ? await this.#firstOf(span) : [];
    const among = first.some(isIt) ? first : await this.files(span);
    const file = among.find(isIt);
    if (!file) throw refusal("reviewFileUnchanged", { path: span.path });
    return { file, among };
  }

  /** Keeps the list across restarts, in place of the session's earlier one. */
  async store(span: Span): Promise<ListedFile[]> {
    const files = await this.files(span);
    this.#stored.delete(span.id);
    this.#stored.put(span.id, `${span.from} ${span.to}`, files);
    return files;
  }

  #firstOf(span: Span): Promise<ListedFile[]> {
    return this.#first.get(keyOf(span), () => this.#list(span, FIRST));
  }

  async #list(span: Span, limit?: number): Promise<ListedFile[]> {
    const place = this.uses.workspaces.store(span);
    const changes = await countedChanges(place, span.from, span.to, limit);
    const paths = changes.map(({ path }) => path);
    const generated = await areGenerated(place, paths);
    return changes.map((change, index) => {
      const { status, lines, ...sides } = change;
      const counts = lines ?? { added: 0, removed: 0 };
      return { ...sides, ...counts, change: CHANGES[status], kind: kindOf(change), generated: !!generated[index] };
    });
  }
}
