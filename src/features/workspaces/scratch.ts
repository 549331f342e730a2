import { existsSync, mkdirSync, realpathSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { logFault } from "../../platform/faults.ts";
import { namesIn, removeFolder, writeWhole } from "../../platform/files.ts";
import { populateSubmodules } from "../../platform/git/submodules.ts";
import { copyCommits } from "../../platform/git/transfer.ts";
import type { Core, Operation } from "../sessions/index.ts";
import type { Branches } from "./branches.ts";
import type { Carrying } from "./carrying.ts";
import { checkOut, writeRepository } from "./own-repository.ts";
import { newStamp } from "./records.ts";
import type { Workspaces } from "./workspaces.ts";
import { copyLinks, linkSiblings } from "./worktree/siblings.ts";
import type { Workspace } from "./worktree/workspace.ts";

/** A throwaway repository with a real branch checked out. It holds nothing that cannot be made again. */
export interface ScratchRepository extends AsyncDisposable {
  place: Workspace;
  /** Until `fill`, git here writes only the files that say how to merge. */
  thin: Workspace;
  /** Checks out HEAD with its submodules, and adds the session's ignored files. Only the first call does the latter. */
  fill(): Promise<void>;
  /** Copies a commit that was made here into the store. */
  keep(commit: string): Promise<void>;
}

const THIN = { "core.sparseCheckout": "true", "core.sparseCheckoutCone": "false", "index.sparse": "false" };

export class Scratch {
  readonly #folder: string;

  constructor(
    private readonly uses: Core<"paths" | "sessions"> & {
      workspaces: Workspaces;
      branches: Branches;
      carrying: Carrying;
    },
  ) {
    this.#folder = join(uses.paths.cache, "scratch");
  }

  /** It starts with no files, since a merge needs few and writing them all takes long. */
  async open(op: Operation, head: { branch: string; commit: string }): Promise<ScratchRepository> {
    const { sessions, workspaces, branches, carrying } = this.uses;
    const session = workspaces.recorded(op);
    const store = workspaces.storeOf(sessions.get(op.id).repo);
    mkdirSync(this.#folder, { recursive: true });
    const folder = join(realpathSync(this.#folder), newStamp());
    const [cwd, gitDir] = [join(folder, basename(session.cwd)), join(folder, "repository.git")];
    // No agent works here, so it borrows straight from the store.
    const place = {
      ...session,
      cwd,
      gitDir,
      lentObjects: store.objects,
      scratch: join(folder, "scratch"),
      startCommit: head.commit,
    };
    const thin = { ...place, config: { ...place.config, ...THIN } };
    const dispose = (): Promise<void> => removeFolder(folder).catch(logFault);
    const patterns = join(gitDir, "info/sparse-checkout");
    try {
      await writeRepository(place, await branches.inheritance(op), head, workspaces.driverSandbox(op, place));
      if (existsSync(patterns)) renameSync(patterns, `${patterns}.inherited`);
      writeWhole(patterns, ".gitattributes\n");
      await checkOut(thin);
      // The hooks' sandbox is made before `fill`, and must know of these.
      copyLinks(session.cwd, cwd);
    } catch (error) {
      await dispose();
      throw error;
    }

    let isFilled = false;
    const fill = async (): Promise<void> => {
      if (!isFilled) {
        for (const file of [patterns, join(gitDir, "index")]) rmSync(file, { force: true });
        if (existsSync(`${patterns}.inherited`)) renameSync(`${patterns}.inherited`, patterns);
        await checkOut(place);
        await Promise.all([carrying.into(op, cwd), linkSiblings(place, place.checkout)]);
        isFilled = true;
      }
      const [failure] = await populateSubmodules({ ...place, config: undefined }, session.cwd);
      if (failure) throw failure.error;
    };
    return {
      place,
      thin,
      fill,
      keep: (commit) => copyCommits(place, store.place(op.env), [commit], [head.commit]),
      [Symbol.asyncDispose]: dispose,
    };
  }

  /** Removes those that a crash left. Call it before any is opened. */
  async removeLeftovers(): Promise<void> {
    await Promise.all(namesIn(this.#folder).map((name) => removeFolder(join(this.#folder, name))));
  }
}
