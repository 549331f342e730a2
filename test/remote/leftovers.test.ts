import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { Caches } from "../../src/features/remote/guests/caches.ts";
import { packWhatStays, whatStaysBehind } from "../../src/features/remote/guests/left-behind.ts";
import { Yard } from "../workspace/yard.ts";

test("the archive from a pod has every stash, other branches and ignored work, but no dependencies", async () => {
  await using yard = new Yard({ ".gitignore": "notes\nnode_modules\n", "a.txt": "a\n" });
  const task = await yard.task();
  await task.turn(`for text in one two; do echo $text > a.txt; git stash -q; done
    git checkout -qb side; git commit -q --allow-empty -m Aside; git checkout -q -
    mkdir notes node_modules; echo idea > notes/plan.md; touch node_modules/dep.js`);
  const archive = join(yard.root, "left.tar.gz");
  const packed = await yard.operate(task.id, async (op) =>
    packWhatStays(yard.daemon.workspaces.worktree(op), await whatStaysBehind(yard.daemon, op, true), archive),
  );
  expect(packed).toEqual(["refs/heads/side", "refs/stash", "notes"]);
  yard.sh(`tar -xf '${archive}' -C ..; git fetch -q ../repository.bundle 'refs/*:refs/left/*'`);
  expect(yard.read(yard.root, "files/notes/plan.md")).toBe("idea\n");
  expect(yard.git("log", "-1", "--format=%s", "refs/left/heads/side")).toBe("Aside");
  const patches = yard.git("log", "-p", "-m", "refs/left/codiva/left", "--", "a.txt");
  for (const text of ["+one", "+two"]) expect(patches).toContain(text);
});

/** The files in the archive that comes from a pod after this turn. */
async function archivedAfter(script: string): Promise<string[]> {
  await using yard = new Yard({ ".gitignore": "*.log\nout\ndist\n" });
  const task = await yard.task();
  await task.turn(script);
  const archive = join(yard.root, "left.tar.gz");
  await yard.operate(task.id, async (op) =>
    packWhatStays(yard.daemon.workspaces.worktree(op), await whatStaysBehind(yard.daemon, op, true), archive),
  );
  return yard.sh(`tar -tf '${archive}' | grep -v '/$' | sort`).split("\n");
}

test("it has every ignored file, however many there are", async () => {
  expect(await archivedAfter("for n in $(seq 250); do echo $n > $n.log; done")).toHaveLength(250);
});

test("it has a large ignored file, and one past the limit takes nothing else with it", async () => {
  const script = "truncate -s 270M large.log; truncate -s 3G huge.log; echo small > small.log";
  expect(await archivedAfter(script)).toEqual(["files/large.log", "files/small.log"]);
});

test("it has a report in a folder that is named like build output, but no large build", async () => {
  const script = "mkdir out dist; echo findings > out/report.md; truncate -s 20M dist/app.js";
  expect(await archivedAfter(script)).toEqual(["files/out/report.md"]);
});

test.each([
  [29, true],
  [31, false],
])("%d days after its last use, a host still has a repository's commits: %p", async (days, isKept) => {
  await using yard = new Yard();
  const cache = join(yard.root, "cache");
  const usedAt = Date.now() / 1000 - days * 86_400;
  yard.write(join(cache, ".git/used"), "");
  utimesSync(join(cache, ".git/used"), usedAt, usedAt);
  new Caches({ cache: yard.root }).expire(cache);
  expect(yard.exists(cache)).toBe(isKept);
});
