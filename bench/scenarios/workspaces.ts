import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../src/apps/demo/scratch.ts";
import { carry, planCarry } from "../../src/features/workspaces/worktree/carry.ts";
import type { Repository } from "../../test/support/repository.ts";
import { Yard } from "../../test/workspace/yard.ts";
import { medians, msOf, type Scenarios } from "../figures.ts";
import { settle } from "../gestures.ts";

function sourceFiles(count: number): Record<string, string> {
  const path = (n: number): string => `src/p${Math.floor(n / 1000)}/m${Math.floor(n / 20) % 50}/f${n}.js`;
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [path(n), `export const n = ${n};\n`]));
}

/** About the shape of a real one: 12,600 files, most of them small, and 800 MB. */
function writeDependencies({ repo }: Repository): void {
  const [small, large] = [randomBytes(8000), randomBytes(70 * 2 ** 20)];
  for (let n = 0; n < 12_600; n++) {
    writeFiles(repo, { [`node_modules/p${n % 400}/lib/d${n % 3}/f${n}.js`]: n % 1260 === 7 ? large : small });
  }
}

export const scenarios: Scenarios = {
  async "long:carry"() {
    await using yard = new Yard();
    writeDependencies(yard);
    const worktree = join(yard.root, "copy");
    const request = { checkout: yard.repo, forbidden: [yard.repo], worktree, ignored: ["node_modules"] };
    const options = { ...request, exclude: [], own: [], asLinks: false, moves: new Map() };
    const timed = (copy: () => Promise<unknown>) => async () => {
      rmSync(worktree, { recursive: true, force: true });
      yard.sh(`mkdir ${worktree}; sync`);
      return msOf(copy);
    };
    const [ours = 0, plain = 0] = await medians(3, [
      timed(async () => carry(options, await planCarry(options))),
      timed(() => yard.run(["cp", "-a", "node_modules", worktree])),
    ]);
    return [
      { name: "12,600 files, 800 MB", value: ours, unit: "ms", against: { name: "cp -a", value: plain, atMost: 1 } },
    ];
  },

  async "long:checkpoint:100000"() {
    await using yard = new Yard({ ...sourceFiles(100_000), ".gitignore": ".env\n" });
    yard.write(".env", "KEY=1\n");
    const task = await yard.task();
    // Git reads a file again for as long as it is as young as the index, which would flatter the ratio.
    await settle(2);
    task.sh("git status");
    const afterEdit = (job: (round: number) => Promise<unknown>) => async (round: number) => {
      task.sh(`echo $RANDOM | tee -a src/p1/m0/f1000.js src/p9/m0/f9000.js > src/new${round}.js`);
      return msOf(() => job(round));
    };
    const [checkpoint = 0, diff = 0, status = 0] = await medians(9, [
      afterEdit((round) => yard.operate(task.id, (op) => yard.daemon.checkpoints.afterTurn(op, round + 1))),
      afterEdit(() => yard.daemon.checkpoints.refreshDiff({ id: task.id, env: yard.env })),
      afterEdit(() => yard.run(["git", "status"], { cwd: task.worktree })),
    ]);
    const against = { name: "git status", value: status, atMost: 2 };
    return [
      { name: "checkpoint", value: checkpoint, unit: "ms", against },
      { name: "diff size", value: diff, unit: "ms", against },
    ];
  },
};
