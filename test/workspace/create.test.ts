import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { leasePorts } from "../../src/features/workspaces/worktree/ports.ts";
import { slugOf } from "../../src/features/workspaces/worktree/slug.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { codeOf, contentsOf, Yard } from "./yard.ts";

const NOTHING = { files: 0, added: 0, removed: 0 };

test("a task gets its own branch and worktree, and the checkout stays as it was", async () => {
  await using yard = new Yard({ "a.txt": "one\n", ".codiva/prompt.md": "Use tabs.\n" });
  yard.write("a.txt", "edited\n");
  const shared = () => ["config", "index", "HEAD"].map((name) => yard.read(".git", name));
  const before = shared();
  const task = await yard.task({ title: "Add a cart!" });

  expect(task.session()).toMatchObject({ branch: "codiva/add-a-cart", base: "main", diff: NOTHING });
  expect(task.worktree).toStartWith(join(yard.home, ".codiva/worktrees/repo/"));
  expect(task.sh("cat a.txt; git branch --show-current")).toBe("one\ncodiva/add-a-cart");
  expect(task.sh("echo $CODIVA_ROOT $CODIVA_WORKTREE $CODIVA_SESSION $CODIVA_PORT")).toBe(
    [yard.repo, task.worktree, task.id, task.session().port].join(" "),
  );
  expect(task.instructions).toMatch(/git stash[\s\S]*CODIVA_PORT[\s\S]*Use tabs\.$/);
  expect(yard.notices(task.id).map(({ code }) => code)).toEqual(["checkoutHasChanges"]);
  expect(shared()).toEqual(before);
});

test("a checkpoint holds committed, staged and untracked work, and leaves the index and the branch alone", async () => {
  await using yard = new Yard({ "a.txt": "one\n", "b.txt": "two\n", ".gitignore": "*.log\n" });
  const task = await yard.task();
  task.sh(
    "echo c > c.txt; git add c.txt; git commit -qm c; echo s > s.txt; git add s.txt; echo f > f.log; git add -f f.log",
  );
  task.sh("echo u > u.txt; echo x > x.log; mv b.txt moved.txt; touch a.txt");
  yard.sh("git config commit.gpgsign true; git config gpg.program false");
  yard.sh("printf '#!/bin/sh\\nexit 1' > .git/hooks/reference-transaction; chmod +x .git/hooks/*");
  const index = join(task.sh("git rev-parse --git-dir"), "index");
  const state = () => [statSync(index).mtimeMs, yard.read(index), task.sh("git rev-parse HEAD")];
  const before = state();

  expect(await task.turn("true")).toEqual({ files: 5, added: 4, removed: 0 });
  expect(state()).toEqual(before);
  const checkpoints = yard.daemon.checkpoints.list(task.id);
  expect(checkpoints.map(({ commit }) => commit)).toEqual(
    [0, 1].map((n) => yard.store("rev-parse", `refs/codiva/s1/turn/${n}`)),
  );
  expect(await yard.daemon.archive.unmerged(yard.scope(task.id))).toMatchObject({ commits: 1, diff: { files: 5 } });
});

test("a file seen in mid-turn leaves the diff once it is ignored, and a change of the same size is seen", async () => {
  await using yard = new Yard();
  const task = await yard.task();
  task.sh("mkdir deps; echo 1 > deps/a; echo 1 > keep");
  await yard.daemon.checkpoints.refreshDiff(yard.scope(task.id));
  expect(task.session().diff?.files).toBe(2);
  await task.turn("echo deps > .gitignore; echo 2 > keep");
  await task.turn("echo 3 > keep");
  expect(yard.store("ls-tree", "--name-only", "refs/codiva/s1/turn/1")).toBe(".gitignore\nREADME.md\nkeep");
  expect(yard.store("show", "refs/codiva/s1/turn/2:keep")).toBe("3");
});

test("a file that is made while git looks at the worktree is in the next checkpoint", async () => {
  await using yard = new Yard({ "a/old": "", "b/old": "", "c/old": "" });
  const task = await yard.task();
  // Git reads `first`, and then waits at the pipes until file times, which it counts in seconds, have moved on.
  const [first, ...rest] = readdirSync(task.worktree).filter((name) => name !== ".git");
  const [one, two] = rest.map((folder) => `${folder}/.gitignore`);
  const nextSecond = "now=$(date +%s); until touch $HOME/clock; [ $(date -r $HOME/clock +%s) -gt $now ]; do :; done";
  task.sh(`mkfifo ${one} ${two}; ${nextSecond}; touch ${first}/early`);
  const script = `: > ${one}; touch ${first}/late; ${nextSecond}; : > ${two}`;
  await Promise.all([
    yard.run(["sh", "-c", script], { cwd: task.worktree }),
    yard.daemon.checkpoints.refreshDiff(yard.scope(task.id)),
  ]);
  expect((await task.turn(`rm ${one} ${two}`))?.files).toBe(2);
});

test("any script gives a readable slug", async () => {
  expect(await slugOf("ログイン画面のCSSのバグを修正する")).toBe("roguin-css-bagu");
  expect(await slugOf("認証を追加する")).toBe("task");
  expect(await slugOf("修复 login")).toBe("xiufu-login");
  expect(await slugOf("Починить корзину")).toBe("pochinit-korzinu");
  expect(await slugOf("--../Don't   crash.lock @{1}")).toBe("dont-crash-lock-1");
  expect(await slugOf("!!!")).toBe("task");
  expect(await slugOf("word ".repeat(100))).toBe("word-".repeat(8).slice(0, -1));
});

test("branches are unique among tasks typed at once, discarded ones and origin's", async () => {
  await using yard = new Yard();
  yard.git("update-ref", "refs/remotes/origin/codiva/same", "HEAD");
  yard.git("branch", "codiva/same-2/deeper");
  const first = await yard.task({ title: "same" });
  await yard.discard([first.id]);
  const ids = await Promise.all([1, 2, 3].map(() => yard.accept({ title: "Same" })));
  const branches = [first.id, ...ids].map((id) => yard.daemon.sessions.get(id).branch);
  expect(branches.sort()).toEqual([3, 4, 5, 6].map((n) => `codiva/same-${n}`));
});

test("a task is refused where it cannot start", async () => {
  await using yard = new Yard();
  yard.sh("git init -q ../empty; git worktree add -q ../other -b busy; git branch a/b");
  await yard.accept({ branch: "mine" });
  expect(await codeOf(yard.accept({ cwd: yard.home }))).toBe("notARepository");
  expect(await codeOf(yard.accept({ cwd: "../empty" }))).toBe("noCommitYet");
  expect(await codeOf(yard.accept({ base: "nope" }))).toBe("baseNotFound");
  for (const branch of ["", "-f", "a..b", "a b", "HEAD"])
    expect(await codeOf(yard.accept({ branch }))).toBe("badBranchName");
  expect(await codeOf(yard.accept({ branch: "main" }))).toBe("branchIsBase");
  expect(await codeOf(yard.accept({ branch: "busy" }))).toBe("branchCheckedOut");
  expect(await codeOf(yard.accept({ branch: "mine" }))).toBe("branchOfSession");
  expect(await codeOf(yard.accept({ branch: "a" }))).toBe("branchInTheWay");
  yard.git("branch", "codiva");
  expect(await codeOf(yard.accept())).toBe("branchInTheWay");
});

test("a checkout that fails leaves no branch or folder, and can be tried again", async () => {
  await using yard = new Yard({ ".gitattributes": "a filter=broken\n", a: "a\n" });
  yard.sh(
    "git config filter.broken.smudge false; git config filter.broken.clean cat; git config filter.broken.required true",
  );
  const id = await yard.accept();
  expect(await codeOf(yard.prepare(id))).toBe("gitFailed");
  expect(yard.git("branch", "--list", "codiva/*")).toBe("");
  expect(readdirSync(join(yard.daemon.paths.worktrees, "repo"))).toEqual([]);
  yard.git("config", "filter.broken.smudge", "cat");
  expect((await yard.prepare(id)).sh("cat a")).toBe("a");
});

test("a checkout that hangs ends when the turn is stopped, and leaves nothing", async () => {
  await using yard = new Yard({ ".gitattributes": "a filter=slow\n", a: "a\n" }, { sandboxWrite: ["~/"] });
  yard.git("config", "filter.slow.smudge", 'touch "$HOME/hanging"; sleep 600');
  const stop = new AbortController();
  const outcome = codeOf(yard.prepare(await yard.accept(), stop.signal));
  await until(() => yard.exists(yard.home, "hanging"));
  stop.abort();
  expect(await outcome).toContain("Abort");
  expect([yard.git("branch"), readdirSync(join(yard.daemon.paths.worktrees, "repo"))]).toEqual(["* main", []]);
});

test("a session starts from origin only when that is ahead, and upstream commits are never its own", async () => {
  await using yard = new Yard();
  const origin = yard.addOrigin();
  yard.sh(`git clone -q ${origin} ../peer; cd ../peer; echo up > up.txt; git add .; git commit -qm up; git push -q`);
  const ahead = await yard.task();
  expect(await ahead.turn("cat up.txt; echo x > x.txt")).toEqual({ files: 1, added: 1, removed: 0 });
  expect(yard.read(".git/config")).not.toContain("codiva/task");

  yard.configure({ followOrigin: false });
  expect(existsSync(join((await yard.task()).worktree, "up.txt"))).toBe(false);
  yard.configure({});
  yard.git("remote", "set-url", "origin", join(yard.root, "unreachable"));
  yard.reopen();
  expect(existsSync(join((await yard.task()).worktree, "up.txt"))).toBe(false);

  yard.git("remote", "set-url", "origin", origin);
  yard.sh("git merge -q origin/main");
  const merged = yard.commit({ "merged.txt": "local\n" });
  expect((await yard.task()).session().startCommit).toBe(merged);
  await yard.prepare(ahead.id);
  expect(await ahead.turn("git merge -q main")).toEqual({ files: 1, added: 1, removed: 0 });
});

test("--base and --branch choose, and a branch of the user's is continued and never deleted", async () => {
  await using yard = new Yard();
  yard.sh(
    "git switch -qc feature; echo f > f.txt; git add .; git commit -qm f; git branch release; git switch -q main",
  );
  const onRelease = await yard.task({ base: "release" });
  expect(await onRelease.turn("cat f.txt")).toEqual(NOTHING);

  const continued = await yard.task({ branch: "feature" });
  expect(continued.session()).toMatchObject({ ownsBranch: false, diff: { files: 1 } });
  const tip = continued.sh("git commit -q --allow-empty -m more; git rev-parse HEAD");
  await yard.discard([continued.id, onRelease.id]);
  expect(yard.git("branch", "--format=%(refname:short)")).toBe("feature\nmain\nrelease");
  expect(yard.git("rev-parse", "feature")).toBe(tip);
});

test("from a subdirectory, a linked worktree and a detached HEAD, with odd paths, it is one repository", async () => {
  await using yard = new Yard({ "src dir/日本.txt": "one\n" });
  yard.sh(
    'mv "$PWD" "../my répo [1]"; mkdir "$PWD"; cd "../my répo [1]"; git worktree add -q "../linked ü" -b side; git worktree add -q --detach ../loose',
  );
  const repo = join(yard.root, "my répo [1]");
  yard.sh("echo .env > .git/info/exclude; echo secret > .env", repo);
  const tasks = await Promise.all([join(repo, "src dir"), "../linked ü", "../loose"].map((cwd) => yard.task({ cwd })));
  expect(tasks.map((task) => [task.session().repo, task.session().base])).toEqual([
    [repo, "main"],
    [repo, "side"],
    [repo, null],
  ]);
  expect(tasks[0].cwd).toBe(join(tasks[0].worktree, "src dir"));
  expect(tasks[0].sh("git config core.excludesFile")).toEndWith("excludes");
  for (const task of tasks)
    expect((await task.turn("echo x > 'new ü.txt'; git add -A; git commit -qm x"))?.files).toBe(1);
});

test("a worktree of a bare repository is a checkout like any other", async () => {
  await using yard = new Yard();
  yard.sh("git clone -q --bare . ../bare.git; git -C ../bare.git worktree add -q ../tree main");
  const task = await yard.task({ cwd: "../tree" });
  expect([task.session().repo, (await task.turn("echo x > x"))?.files]).toEqual([yard.path("../bare.git"), 1]);
  await yard.discard([task.id]);
  yard.sh("git -C ../bare.git worktree remove ../tree");
  await yard.restore(task.id);
  expect(task.sh("git status --short")).toBe("?? x");
});

test("submodules are checked out at any depth with no change to shared config, and their changes survive", async () => {
  await using yard = new Yard();
  yard.sh(`
    allow="-c protocol.file.allow=always"
    for name in inner outer; do git init -q ../$name; echo $name > ../$name/$name.txt; git -C ../$name add .; git -C ../$name commit -qm $name; done
    git -C ../outer $allow submodule -q add ../inner deep; git -C ../outer commit -qm deep
    git $allow submodule -q add ../outer "lib/my outer"; git $allow submodule -q update --init --recursive; git commit -qm outer`);
  const config = yard.read(".git/config");
  const task = await yard.task();
  expect(task.sh("cd lib/my*; cat outer.txt deep/inner.txt; git config remote.origin.url")).toBe(
    `outer\ninner\n${yard.root}/outer`,
  );
  expect(yard.read(".git/config")).toBe(config);

  task.sh("echo dirty > lib/my\\ outer/deep/inner.txt");
  expect((await yard.daemon.archive.unmerged(yard.scope(task.id))).diff.files).toBe(1);
  await yard.commitLeftovers(task.id);
  expect(yard.notices(task.id)).toMatchObject([{ code: "nestedNotCommitted", params: { paths: ["lib/my outer"] } }]);
  expect((await task.turn("cd lib/my*; echo new > new.txt; git add new.txt; git commit -qm new"))?.files).toBe(1);
  const state = () => [
    contentsOf(task.worktree),
    task.sh("git status --short; cd lib/my*; git log --oneline; git status --short"),
  ];
  const before = state();
  await yard.discard([task.id]);
  expect(existsSync(task.worktree)).toBe(false);
  await yard.restore(task.id);
  expect(state()).toEqual(before);
  expect(yard.read(".git/config")).toBe(config);
});

test("a sparse checkout gives a sparse worktree, whose missing files are no deletions", async () => {
  await using yard = new Yard({ "in/a.txt": "a\n", "out/b.txt": "b\n" });
  yard.git("sparse-checkout", "set", "in");
  const task = await yard.task();
  expect(await task.turn("echo c > in/c.txt; mkdir new; echo d > new/d.txt")).toEqual({
    files: 2,
    added: 2,
    removed: 0,
  });
  await yard.discard([task.id]);
  await yard.restore(task.id);
  expect(Object.keys(contentsOf(task.worktree)).sort()).toEqual(["in/a.txt", "in/c.txt", "new/d.txt"]);
  expect(task.session().diff).toEqual({ files: 2, added: 2, removed: 0 });
});

requires("git-lfs")("LFS files are whole in the worktree, and pointers in a checkpoint", async () => {
  await using yard = new Yard();
  yard.sh("git lfs install --local; git lfs track '*.bin'; echo large > a.bin; git add .; git commit -qm lfs");
  const task = await yard.task();
  await task.turn("echo larger > b.bin");
  expect(yard.store("show", "refs/codiva/s1/turn/1:b.bin")).toStartWith("version https://git-lfs");
  expect(task.reach.writable).not.toContain(yard.path(".git/lfs"));
  await yard.discard([task.id]);
  await yard.restore(task.id);
  expect(task.sh("cat a.bin b.bin; git status --short")).toBe("large\nlarger\n?? b.bin");
});

test("a worktree root inside the repository ignores itself and is never carried", async () => {
  await using yard = new Yard({ "src/a": "a\n" }, { worktreeRoot: ".trees", branchPrefix: "me/" });
  const [first, second] = [await yard.task(), await yard.task()];
  expect([first.worktree, first.session().branch]).toEqual([yard.path(".trees/task-s1"), "me/task"]);
  expect(readdirSync(second.worktree).sort()).toEqual([".git", "src"]);
  expect(yard.git("status", "--short")).toBe("");
  yard.configure({ worktreeRoot: "src" });
  expect(await codeOf(yard.task())).toBe("worktreeRootInUse");
});

test("a lease skips ports that are leased or in use", () => {
  const first = leasePorts(new Set(), 20_000);
  using _busy = Bun.listen({ hostname: "127.0.0.1", port: first + 9, socket: { data() {} } });
  const second = leasePorts(new Set(), first);
  expect(second).toBeGreaterThan(first + 9);
  expect(leasePorts(new Set([second]), second)).toBeGreaterThan(second + 9);
});
