import { expect, test } from "bun:test";
import { existsSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeFiles } from "../../src/apps/demo/scratch.ts";
import { reviewTrust } from "../../src/features/permissions/index.ts";
import { RETENTION_MS } from "../../src/model/limits.ts";
import { codeOf, contentsOf, Yard } from "./yard.ts";

const FILES = { ".gitignore": "node_modules/\ndist/\n.env\n*.local\ntmp/\n", "a.txt": "one\n", "b.txt": "two\n" };
const GIT_STATE = "git status --porcelain=v2 --branch; git ls-files --stage -v; git log --format=%H";

type Task = Awaited<ReturnType<Yard["task"]>>;

/** Discards, has git drop whatever it can, and restores. */
async function roundTrip(yard: Yard, task: Task) {
  const state = () => [contentsOf(task.worktree), task.sh(GIT_STATE)];
  const before = state();
  await yard.discard([task.id]);
  expect(task.session()).toMatchObject({ status: "discarded", worktree: null, port: null });
  expect([existsSync(task.worktree), yard.git("branch", "--list", "codiva/*")]).toEqual([false, ""]);
  yard.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  await yard.restore(task.id);
  expect(state()).toEqual(before);
  expect(task.session()).toMatchObject({ status: "completed", worktree: task.worktree });
  yard.git("fsck");
}

test.each([
  [
    "a file that is staged and then changed",
    "echo staged > a.txt; git add a.txt; echo later > a.txt; echo n > n; git add -N n; git rm -q --cached b.txt",
  ],
  [
    "commits on a detached HEAD",
    "git commit -q --allow-empty -m own; git switch -q --detach HEAD~; echo d > d; git add d; git commit -qm d",
  ],
  [
    "another branch",
    "git commit -q --allow-empty -m own; git switch -qc other main; echo d > d; git add d; git commit -qm d; echo e > e",
  ],
  [
    "nested repositories",
    "git init -q empty; git init -q tmp/clone; cd tmp/clone; mkdir build; echo s > build/source; git add .; git commit -qm s; git branch dist",
  ],
  [
    "files that git is told not to look at",
    "git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt; echo x | tee a.txt b.txt",
  ],
  [
    "odd names",
    "for n in $'new\\nline' $'\\xff\\xfe' ' lead' '-rf' ':(top)*' 'q\"\\\\' 日本語; do echo x > \"./$n\"; echo y > \"./$n.local\"; done",
  ],
  ["line ends that git would change", "echo '* text=auto' > .gitattributes; printf 'a\\r\\nb\\n' > mixed"],
  [
    "a file turned into a folder, and a folder into a link",
    "mkdir d; echo x > d/x; git add d; git commit -qm d; rm -r d a.txt; ln -s b.txt d; mkdir a.txt; echo x > a.txt/x",
  ],
])("discard then restore brings back %s", async (_name, work) => {
  await using yard = new Yard(FILES);
  const task = await yard.task();
  task.sh(work);
  await roundTrip(yard, task);
});

test.each([
  ["merge", "git commit -q --no-edit"],
  ["rebase", "GIT_EDITOR=true git rebase --continue"],
])("a %s that stopped on a conflict can be finished after a restore", async (verb, finish) => {
  await using yard = new Yard(FILES);
  const task = await yard.task();
  const lost = task.sh(
    "git switch -q --detach; git commit -q --allow-empty -m lost; git rev-parse HEAD; git switch -q codiva/task",
  );
  yard.commit({ "a.txt": "theirs\n" });
  await yard.prepare(task.id);
  task.sh(`echo ours > a.txt; git commit -qam ours; ! git ${verb} main; echo staged > b.txt; git add b.txt`);
  await roundTrip(yard, task);
  task.sh(
    `echo both > a.txt; git add a.txt; ${finish}; git merge-base --is-ancestor main codiva/task; git cat-file -e ${lost}`,
  );
});

test("ignored files are saved under the home and never in git, in whatever folder, but for copies that nobody changed", async () => {
  await using yard = new Yard(FILES);
  writeFiles(yard.repo, { ".env": "mine\n", "same.local": "same\n", "node_modules/dep": "dep\n" });
  const task = await yard.task();
  task.sh(
    "echo edited > .env; mkdir -p tmp/deep/dist dist empty; echo notes > tmp/deep/notes; touch tmp/deep/dist/x dist/x node_modules/new",
  );
  await yard.discard([task.id], "remove");
  expect(contentsOf(join(yard.daemon.paths.saved, "s1/worktree/files"))).toEqual({
    ".env": "edited\n",
    "dist/x": "",
    "node_modules/dep": "dep\n",
    "node_modules/new": "",
    "tmp/deep/dist/x": "",
    "tmp/deep/notes": "notes\n",
  });
  expect(yard.store("cat-file", "--batch-all-objects", "--batch")).not.toMatch(/edited|notes/);
  expect(yard.daemon.sessions.listed(null)).toEqual([]);

  expect(await yard.undo()).toEqual({ kind: "remove", ids: ["s1"] });
  expect(task.sh("cat .env same.local tmp/deep/notes node_modules/*; ls -d empty")).toBe(
    "edited\nsame\nnotes\ndep\nempty",
  );
  expect(await codeOf(yard.undo())).toBe("nothingToUndo");
  await roundTrip(yard, task);
});

test("restore leaves alone a branch and a path that have been put to other use", async () => {
  await using yard = new Yard(FILES);
  const task = await yard.task();
  const tip = task.sh("git commit -q --allow-empty -m own; git rev-parse HEAD");
  await yard.discard([task.id]);
  yard.sh(`git branch codiva/task; mkdir ${task.worktree}; echo mine > ${task.worktree}/file`);
  expect(await codeOf(yard.restore(task.id))).toBe("worktreePathTaken");
  yard.sh(`rm ${task.worktree}/file`);
  await yard.restore(task.id);
  expect(task.sh("git branch --show-current; git rev-parse HEAD")).toBe(`codiva/task-2\n${tip}`);
  expect(yard.git("rev-parse", "codiva/task")).toBe(yard.git("rev-parse", "main"));
});

test("a worktree that cannot be removed gets its files back after teardown, and the row says why", async () => {
  await using yard = new Yard({ ...FILES, b: "b", c: "c", d: "d" }, { teardown: "rm a.txt x.local" });
  const task = await yard.task();
  task.sh("echo committed > b; git commit -qam b; rm c; echo edited | tee a.txt > d; echo x > x.local");
  const before = contentsOf(task.worktree);
  // No file can have so long a name, so the worktree cannot be moved away.
  const path = join(dirname(task.worktree), "w".repeat(250));
  renameSync(task.worktree, path);
  yard.daemon.workspaces.amend(task.id, { path });
  await expect(yard.discard([task.id], "remove")).rejects.toThrow("ENAMETOOLONG");
  expect(contentsOf(path)).toEqual(before);
  expect(yard.daemon.sessions.row(task.id)).toMatchObject({ status: "completed", error: { code: "unexpected" } });
  expect(await codeOf(yard.undo())).toBe("nothingToUndo");
});

test("teardown is the checkout's command and script, whatever the agent made of them", async () => {
  await using yard = new Yard({
    ".codiva/config.json": '{ "teardown": "sh ./down.sh" }',
    "down.sh": 'echo "user $CODIVA_PORT $(cat x)"; : > x; exit 1\n',
  });
  reviewTrust(yard.daemon, await yard.locate(), true);
  const task = await yard.task();
  const { port } = task.session();
  task.sh(`echo x > x; echo 'echo agent' > down.sh; echo '{ "teardown": "true" }' > .codiva/config.json`);
  await roundTrip(yard, task);
  expect(yard.notices(task.id)[0].body).toBe(`user ${port} x\n`);
  expect(yard.notices(task.id).map(({ code }) => code)).toContain("teardownFailed");
});

test("teardown runs the base's package.json, and the agent's comes back with a restore", async () => {
  const manifest = (who: string) => JSON.stringify({ scripts: { clean: `echo ${who}` } });
  await using yard = new Yard({ "package.json": manifest("user") }, { teardown: "npm run --silent clean" });
  const task = await yard.task();
  yard.commit({ "package.json": manifest("agent") }, "Edit", task.worktree);
  await roundTrip(yard, task);
  expect(yard.notices(task.id)[0].body).toBe("user\n");
});

test("clear takes only sessions with no unmerged work, as one step", async () => {
  await using yard = new Yard(FILES);
  const works = ["true", "true", "echo x > x", "git commit -q --allow-empty -m x", "git init -q nested"];
  for (const work of works) (await yard.task()).sh(work);
  await yard.operate("s2", (op) => yard.daemon.archive.archive(op, "merged"));
  const { removable, left } = await yard.daemon.discards.clearable(yard.repo, yard.env);
  expect([removable, left]).toEqual([["s1", "s2"], 3]);
  await yard.discard(removable, "clear");
  expect(yard.daemon.sessions.listed(null)).toHaveLength(3);
  await yard.undo();
  expect(yard.daemon.sessions.listed(null).map(({ status }) => status)).toEqual([
    "completed",
    "merged",
    "completed",
    "completed",
    "completed",
  ]);
});

test.each([
  ["deleted", "rm -rf $W", false],
  [
    "deleted, with its repository and its branch",
    "rm -rf $W $G; git branch -D codiva/task; git gc -q --prune=now",
    false,
  ],
  ["robbed of its .git file and more", "rm $W/.git $W/b.txt", true],
  ["made a repository of its own", "rm $W/.git; git init -q $W", true],
  ["pointed at the checkout", 'echo "gitdir: $PWD/.git" > $W/.git', true],
  ["left with a HEAD that is none", "echo junk > $G/HEAD", true],
  ["robbed of its repository", "rm -rf $G", true],
  ["left with an index that is none", "echo junk > $G/index; rm -r $G/refs", true],
  ["given the refs of the checkout", "echo $PWD/.git > $G/commondir", true],
])("a worktree that is %s is reported, and restored from its last checkpoint", async (_name, damage, keepsLater) => {
  await using yard = new Yard(FILES);
  yard.write(".env", "mine\n");
  const task = await yard.task();
  await task.turn("echo c > c; git add c; git commit -qm c; echo edited > a.txt; echo u > u");
  const before = [contentsOf(task.worktree), task.sh("git status --short --branch")];
  task.sh("echo later > later.local");
  yard.sh(`W=${task.worktree}; G=${task.sh("git rev-parse --git-dir")}; ${damage}`);
  expect(await codeOf(yard.prepare(task.id))).toBe("worktreeBroken");

  await yard.restore(task.id);
  expect(task.sh("cat later.local && rm later.local || true")).toBe(keepsLater ? "later" : "");
  expect([contentsOf(task.worktree), task.sh("git status --short --branch")]).toEqual(before);
  expect(yard.git("status", "--short", "--branch")).toBe("## main");
});

/** A full disk has stopped its mending at a point where git finds nothing wrong, and a merge has met it so. */
async function halfMended(yard: Yard): Promise<Task> {
  const task = await yard.task();
  await task.turn("echo u > u");
  task.sh("rm u");
  yard.daemon.workspaces.amend(task.id, { mending: true });
  yard.daemon.sessions.setProblem(task.id, "landing", { code: "worktreeBroken" });
  return task;
}

test("a restore finishes a mending that was cut short", async () => {
  await using yard = new Yard(FILES);
  const task = await halfMended(yard);
  await yard.restore(task.id);
  expect(task.sh("cat u")).toBe("u");
});

test("a row no longer asks for a restore once another step has finished the mending", async () => {
  await using yard = new Yard(FILES);
  const task = await halfMended(yard);
  await yard.prepare(task.id);
  expect(yard.daemon.sessions.row(task.id).error).toBeNull();
});

test("a deleted worktree can be discarded, and still restored", async () => {
  await using yard = new Yard(FILES);
  const task = await yard.task();
  await task.turn("echo u > u");
  yard.sh(`rm -rf ${task.worktree}`);
  await yard.discard([task.id]);
  expect(yard.git("worktree", "list").split("\n")).toHaveLength(1);
  await yard.restore(task.id);
  expect(task.sh("cat u")).toBe("u");
});

test("a session follows its repository to a new place, and its files outlive the repository", async () => {
  await using yard = new Yard(FILES);
  const task = await yard.task();
  await task.turn("echo u > u");
  const moved = yard.path("../moved");
  renameSync(yard.repo, moved);
  expect(await codeOf(yard.prepare(task.id))).toBe("repositoryGone");
  await yard.daemon.undo.restore(task.id, yard.env, await yard.locate(moved));
  expect([task.session().repo, task.sh("git status --short")]).toEqual([moved, "?? u"]);

  yard.sh("rm -rf moved", yard.root);
  await yard.discard([task.id], "remove");
  await yard.expire(Date.now() + 2 * RETENTION_MS);
  expect(yard.read(task.worktree, "u")).toBe("u\n");
});

test("after 30 days all that was kept goes, and only that", async () => {
  await using yard = new Yard(FILES);
  const [old, live] = [await yard.task(), await yard.task()];
  await old.turn("echo x > x.local");
  await yard.discard([old.id]);
  await yard.expire(Date.now() + RETENTION_MS - 60_000);
  expect(yard.daemon.sessions.listed(null)).toHaveLength(2);
  await yard.expire(Date.now() + RETENTION_MS + 60_000);
  expect(yard.daemon.sessions.listed(null).map(({ id }) => id)).toEqual([live.id]);
  expect(yard.store("for-each-ref", "--format=%(refname)", "refs/codiva")).toBe(
    `refs/codiva/s2/base/${live.session().startCommit}\nrefs/codiva/s2/held\nrefs/codiva/s2/latest\nrefs/codiva/s2/turn/0`,
  );
  expect(readdirSync(yard.daemon.paths.saved)).toEqual([]);
  expect(await codeOf(yard.undo())).toBe("nothingToUndo");

  await yard.discard([live.id]);
  await yard.expire(Date.now() + 2 * RETENTION_MS);
  expect(readdirSync(yard.daemon.paths.stores)).toEqual([]);
  expect(readdirSync(yard.daemon.paths.repositories)).toEqual([]);
});
