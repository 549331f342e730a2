import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type GitPlace, git } from "../git/runner.ts";
import { whileNoWorktreeChanges } from "../git/worktree.ts";

const CHECKOUT_TIMEOUT_MS = 3_600_000;

/** A detached worktree that starts with no files, since a merge needs few and writing them all takes long. */
export class ScratchWorktree {
  /** Where the patterns that it took from a sparse checkout wait while it is thin. */
  readonly #inherited: string;
  readonly #patterns: string;

  private constructor(readonly place: GitPlace & { gitDir: string }) {
    this.#patterns = join(place.gitDir, "info/sparse-checkout");
    this.#inherited = `${this.#patterns}.inherited`;
  }

  static async add(checkout: GitPlace, repo: string, cwd: string, commit: string): Promise<ScratchWorktree> {
    await whileNoWorktreeChanges(repo, async () => {
      await git(checkout, ["worktree", "add", "--quiet", "--no-checkout", "--detach", "--", cwd, commit]);
    });
    const { env } = checkout;
    const worktree = new ScratchWorktree({
      cwd,
      env,
      gitDir: await git({ cwd, env }, ["rev-parse", "--absolute-git-dir"]),
    });
    await mkdir(dirname(worktree.#patterns), { recursive: true });
    await rename(worktree.#patterns, worktree.#inherited).catch(() => {});
    await writeFile(worktree.#patterns, ".gitattributes\n");
    return worktree;
  }

  /** Until `fill`, git here writes only the files that say how to merge. */
  get thin(): GitPlace {
    const sparse = "'core.sparseCheckout=true' 'core.sparseCheckoutCone=false' 'index.sparse=false'";
    const { env } = this.place;
    return {
      ...this.place,
      env: { ...env, GIT_CONFIG_PARAMETERS: `${env.GIT_CONFIG_PARAMETERS ?? ""} ${sparse}`.trim() },
    };
  }

  /** Checks out HEAD, as sparsely as the checkout that it was made from. */
  async fill(signal: AbortSignal): Promise<void> {
    await rm(this.#patterns);
    await rename(this.#inherited, this.#patterns).catch(() => {});
    await rm(join(this.place.gitDir, "index"), { force: true });
    await git(this.place, ["reset", "--quiet", "--hard", "--no-recurse-submodules"], {
      config: { "checkout.workers": "0" },
      timeoutMs: CHECKOUT_TIMEOUT_MS,
      signal,
    });
  }
}
