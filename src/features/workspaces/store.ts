import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { link, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { copyWhole, namesIn, statOf } from "../../platform/files.ts";
import { mirrorFile, writeGitDirectory } from "../../platform/git/layout.ts";
import { refValues } from "../../platform/git/refs.ts";
import { type GitPlace, git } from "../../platform/git/runner.ts";
import { lfsFilesOf } from "../../platform/git/transfer.ts";
import type { Env, Paths } from "../../platform/paths.ts";
import { commonDirOf } from "./place.ts";

const OBJECT_FILE = /^([0-9a-f]{38,62}|pack-\w+\.(pack|promisor|mtimes|idx))$/;
const COMPACT_TIMEOUT_MS = 3_600_000;

/** Holds all of a session's refs in the store. */
export const refsOf = (id: string): string => `refs/codiva/${id}`;

/** An index makes its pack visible, so it comes last. */
const objectFilesIn = (folder: string): string[] =>
  namesIn(folder)
    .filter((name) => OBJECT_FILE.test(name))
    .sort((a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx")));

const objectFoldersIn = (objects: string): string[] => [
  ...namesIn(objects).filter((name) => /^[0-9a-f]{2}$/.test(name)),
  "pack",
];

/**
 * A git directory of codiva's for one repository of the user's. It holds the sessions' checkpoints and saved work, and
 * no agent can read it. It also holds hard links to the user's objects, so that their `git gc` takes nothing away.
 */
export class Store {
  readonly gitDir: string;
  readonly objects: string;
  /** Those links alone. Sessions borrow from here, and so see nothing of each other's checkpoints. */
  readonly lent: string;
  /** When each folder of objects had last changed, at the time that its files were linked. */
  readonly #linked = new Map<string, number>();
  #linking: Promise<unknown> = Promise.resolve();

  constructor(
    paths: Paths,
    private readonly repo: string,
  ) {
    this.gitDir = join(paths.stores, `${Bun.SHA256.hash(repo, "hex").slice(0, 16)}.git`);
    this.objects = join(this.gitDir, "objects");
    this.lent = join(this.gitDir, "lent");
  }

  get #userObjects(): string {
    return join(commonDirOf(this.repo), "objects");
  }

  /** For the store's own refs. */
  place(env: Env): GitPlace {
    return { cwd: this.gitDir, gitDir: this.gitDir, env };
  }

  /** Makes the store if need be. `commit` is any of the repository's. */
  open(commit: string): void {
    if (!existsSync(this.gitDir)) this.#linked.clear();
    writeGitDirectory(this.gitDir, { sample: commit, branch: "none", alternates: [this.#userObjects], config: [] });
    mkdirSync(this.lent, { recursive: true });
    if (existsSync(this.#userObjects))
      mirrorFile(join(commonDirOf(this.repo), "shallow"), join(this.gitDir, "shallow"));
  }

  /** Takes hold of every object of the user's. On one disk that takes no room. */
  holdObjects(): Promise<void> {
    return this.#link(this.#userObjects, [this.lent, this.objects]);
  }

  /** For a repository that has moved. */
  async takeOver(former: Store): Promise<void> {
    await this.#link(former.objects, [this.objects]);
    await this.#link(former.lent, [this.lent]);
  }

  #link(from: string, targets: string[]): Promise<void> {
    const linking = this.#linking.then(async () => {
      // Git moves loose objects into packs, so one that vanishes under this loop is found at its end.
      for (const name of objectFoldersIn(from))
        await this.#linkFolder(
          join(from, name),
          targets.map((target) => join(target, name)),
        );
    });
    this.#linking = linking.catch(() => {});
    return linking;
  }

  async #linkFolder(from: string, targets: string[]): Promise<void> {
    const changedAt = statOf(from)?.ctimeMs;
    if (changedAt === undefined || this.#linked.get(from) === changedAt) return;
    // File times are coarse, so a folder this young could change again and look the same.
    const isSettled = Date.now() - changedAt > 20;
    const names = objectFilesIn(from);
    for (const [at, to] of targets.entries()) {
      await mkdir(to, { recursive: true });
      const held = new Set(namesIn(to));
      for (const name of names.filter((one) => !held.has(one))) {
        // Across disks, the first target gets a copy, and the next a link to that.
        const [file, copy] = [join(targets[at - 1] ?? from, name), join(to, name)];
        await link(file, copy)
          .catch(() => copyWhole(file, copy))
          .catch((error) => existsSync(file) && Promise.reject(error));
      }
    }
    if (isSettled) this.#linked.set(from, changedAt);
  }

  /**
   * Frees what no ref of the store reaches, unless it was written after `before` and so may be in use.
   * What the user has dropped is no longer lent, so each open session must have its own copy of that by now.
   */
  async compact(env: Env, before: number): Promise<void> {
    await this.holdObjects();
    const place = this.place(env);
    const userPacks = objectFilesIn(join(this.#userObjects, "pack"));
    const kept = userPacks.filter((name) => name.endsWith(".pack")).map((name) => `--keep-pack=${name}`);
    const isPartial = namesIn(join(this.objects, "pack")).some((name) => name.endsWith(".promisor"));
    const options = { config: { "remote.origin.promisor": String(isPartial) }, timeoutMs: COMPACT_TIMEOUT_MS };
    const date = new Date(before).toISOString();
    await git(place, ["repack", "-A", "-d", "-n", "-q", `--unpack-unreachable=${date}`, ...kept], options);
    await git(place, ["prune", `--expire=${date}`], options);
    for (const folder of objectFoldersIn(this.lent))
      for (const name of objectFilesIn(join(this.lent, folder)).toReversed())
        if (!existsSync(join(this.#userObjects, folder, name))) rmSync(join(this.lent, folder, name), { force: true });
    // That also dropped links to objects that only the user's refs reach.
    this.#linked.clear();
    await this.holdObjects();

    const lfs = join(this.gitDir, "lfs/objects");
    if (!existsSync(lfs)) return;
    const needed = new Set(await lfsFilesOf(place, [...(await refValues(place, ["refs"])).values()]));
    for (const file of readdirSync(lfs, { recursive: true, encoding: "utf8" })) {
      const stats = statOf(join(lfs, file));
      if (stats?.isFile() && stats.mtimeMs <= before && !needed.has(file)) rmSync(join(lfs, file));
    }
  }
}
