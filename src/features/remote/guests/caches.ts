import { appendFileSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, truncateSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RETENTION_MS } from "../../../model/limits.ts";
import { removeFolder, statOf, writeWhole } from "../../../platform/files.ts";
import { configText, writeGitDirectory } from "../../../platform/git/layout.ts";
import { branchRef, refValues, updateRefs } from "../../../platform/git/refs.ts";
import { trackingRef } from "../../../platform/git/remote.ts";
import { type GitPlace, git } from "../../../platform/git/runner.ts";
import { linesOf } from "../../../platform/git/transfer.ts";
import type { Env, Paths } from "../../../platform/paths.ts";
import { Serial } from "../../../platform/serial.ts";
import type { ParamsOf } from "../../../protocol/contract.ts";
import type { Files, Setting } from "../../../protocol/guests.ts";
import { CHUNK_BYTES, largePath, objectsOf, TRANSFER_TIMEOUT_MS, writePack } from "../files.ts";

const LFS_FILTER = [
  ["filter.lfs.process", "git-lfs filter-process"],
  ["filter.lfs.required", "true"],
] as const;
const RECEIVED = "refs/received";
const RECEIVED_KEPT = 200;

/**
 * A cache stands in for one checkout on another machine. It is a repository with that one's commits and hardly any files,
 * from which guests' worktrees are made as any others are. Files on their way in or out lie in a folder of uploads.
 */
export class Caches {
  readonly #serial = new Serial();
  /** By cache, the tree that it has checked out. */
  readonly #agentFiles = new Map<string, string | null>();
  readonly #uploads: string;

  constructor(private readonly paths: Paths) {
    this.#uploads = join(paths.cache, "uploads");
    rmSync(this.#uploads, { recursive: true, force: true });
  }

  folderOf(cache: string, submodule = ""): string {
    return join(realpathSync(this.paths.home), "guests", cache, submodule);
  }

  async commits(cwd: string, env: Env): Promise<string[]> {
    if (!existsSync(join(cwd, ".git/HEAD"))) return [];
    return [...new Set((await refValues({ cwd, env }, ["refs"])).values())];
  }

  upload(name: string): string {
    mkdirSync(this.#uploads, { recursive: true, mode: 0o700 });
    return join(this.#uploads, name);
  }

  put(name: string, offset: number, data: string): void {
    const file = this.upload(name);
    if (existsSync(file)) truncateSync(file, offset);
    appendFileSync(file, Buffer.from(data, "base64"));
  }

  /** The last part takes the file with it. */
  async get(name: string, offset: number): Promise<string> {
    const file = Bun.file(this.upload(name));
    const data = (await file.slice(offset, offset + CHUNK_BYTES).bytes()).toBase64();
    if (offset + CHUNK_BYTES >= file.size) await file.delete();
    return data;
  }

  /** Makes an upload with `write`, and returns its first part. */
  async offer(write: (file: string) => unknown): Promise<{ upload: string; size: number; data: string }> {
    const upload = crypto.randomUUID();
    await write(this.upload(upload));
    const size = statOf(this.upload(upload))?.size ?? 0;
    return { upload, size, data: size > 0 ? await this.get(upload, 0) : "" };
  }

  async pack(store: GitPlace, files: Files, known: string[], file: string): Promise<void> {
    const folder = await mkdtemp(join(dirname(file), "pack-"));
    try {
      const pack = await writePack(store, objectsOf(files), known, folder);
      if (pack) renameSync(pack, file);
    } finally {
      await removeFolder(folder);
    }
  }

  async receive(
    { cache, submodule, upload, tips, shallow, large }: ParamsOf<"guest.receive">,
    env: Env,
  ): Promise<void> {
    const cwd = this.folderOf(cache, submodule);
    const gitDir = join(cwd, ".git");
    const config: [string, string][] = [
      ["include.path", "owner"],
      // A submodule is cloned from here, at a commit that is on no branch.
      ["uploadpack.allowanysha1inwant", "true"],
    ];
    await this.#serial.run(cwd, async () => {
      writeGitDirectory(gitDir, { sample: tips[0] ?? "", branch: "none", alternates: [], config });
      writeWhole(join(cwd, ".gitignore"), "*\n");
      if (shallow.length > 0) writeWhole(join(gitDir, "shallow"), linesOf(shallow));
      for (const one of large) {
        mkdirSync(dirname(largePath(gitDir, one.file)), { recursive: true });
        renameSync(this.upload(one.upload), largePath(gitDir, one.file));
      }
      if (upload) {
        const input = Bun.file(this.upload(upload));
        await git({ cwd, env }, ["index-pack", "--stdin"], { input, timeoutMs: TRANSFER_TIMEOUT_MS });
        await input.delete();
      }
      // The next owner's pack leaves out what these reach. Their names sort by time.
      const earlier = [...(await refValues({ cwd, env }, [RECEIVED])).keys()].slice(0, -RECEIVED_KEPT);
      await updateRefs(
        { cwd, env },
        Object.fromEntries([
          ...earlier.map((ref) => [ref, null]),
          ...tips.map((tip) => [`${RECEIVED}/${Date.now()}-${tip}`, tip]),
        ]),
      );
    });
  }

  /** Gives the cache what a worktree takes from a checkout: the base, the author, the prompt and the named files. */
  async update(
    cwd: string,
    { base, agentFiles, identity, usesLfs, prompt, extraFiles }: Setting,
    env: Env,
  ): Promise<void> {
    await this.#serial.run(cwd, async () => {
      if (this.#agentFiles.get(cwd) === agentFiles || !(agentFiles || existsSync(join(cwd, ".git/index")))) return;
      const tree = agentFiles ?? (await git({ cwd, env }, ["mktree"], { input: "" }));
      await git({ cwd, env }, ["read-tree", "--reset", "-u", tree]);
      this.#agentFiles.set(cwd, agentFiles);
    });
    writeWhole(join(cwd, ".git/owner"), configText([...identity, ...(usesLfs ? LFS_FILTER : [])]));
    writeWhole(join(cwd, ".git/used"), `${Date.now()}\n`);
    writeWhole(join(cwd, ".codiva/prompt.md"), prompt);
    // `setup` may copy them from $CODIVA_ROOT.
    for (const { path, base64 } of extraFiles) writeWhole(join(cwd, path), Buffer.from(base64, "base64"));
    if (!base) return;
    const [tip = null, upstream = null] = base.tips;
    const refs = { [branchRef(base.name)]: tip, [trackingRef("origin", base.name)]: upstream };
    await this.#serial.run(cwd, () => updateRefs({ cwd, env }, refs));
  }

  /** Deletes the cache if no errand has used it for 30 days, and says whether it did. */
  expire(cwd: string): boolean {
    const isOld = (statOf(join(cwd, ".git/used"))?.mtimeMs ?? 0) < Date.now() - RETENTION_MS;
    if (isOld) rmSync(cwd, { recursive: true, force: true });
    return isOld;
  }

  /** Every errand may add a pack, and git joins them once there are many. */
  tidy(cwd: string, env: Env): Promise<unknown> {
    const config = { "gc.auto": "6700", "gc.autoDetach": "false" };
    return this.#serial.run(cwd, () =>
      git({ cwd, env }, ["gc", "--auto", "--quiet"], { config, timeoutMs: TRANSFER_TIMEOUT_MS }),
    );
  }
}
