import { expect, test } from "bun:test";
import { existsSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../src/apps/demo/scratch.ts";
import { until } from "../support/until.ts";
import { codeOf, contentsOf, Yard } from "./yard.ts";

const IGNORING = { ".gitignore": "node_modules/\n.env\n", "a.txt": "one\n" };
const IGNORED = { ".env": "SECRET=1\n", "node_modules/dep/index.js": "dep\n" };

function withIgnored(config?: object) {
  const yard = new Yard(IGNORING, config);
  writeFiles(yard.repo, IGNORED);
  return yard;
}

const canClone = (yard: Yard) =>
  yard.sh("{ cp --reflink=always .gitignore ../probe || cp -c .gitignore ../probe; } 2> /dev/null || echo no") === "";

const filesAt = (yard: Yard, commit: string) => yard.store("ls-tree", "-r", "--name-only", commit).split("\n");

test("ignored files are private copies", async () => {
  await using yard = withIgnored();
  yard.sh(
    "chmod 600 .env; printf x > node_modules/$'\\xff'; echo run > node_modules/dep/cli; chmod +x node_modules/dep/cli; touch -d 2020-01-01 .env",
  );
  const before = contentsOf(yard.repo);
  const task = await yard.task();
  expect(contentsOf(task.worktree)).toEqual(before);
  const { mode, mtimeMs } = statSync(yard.path(".env"));
  expect(statSync(join(task.worktree, ".env"))).toMatchObject({ mode, mtimeMs });
  task.sh("echo x >> node_modules/dep/index.js; rm -rf node_modules/*; echo x > .env");
  expect(contentsOf(yard.repo)).toEqual(before);
});

test("a large carry is whole, and one that was cut short is filled up without harm to what the user did since", async () => {
  await using yard = withIgnored();
  const many = Array.from({ length: 450 }, (_, n) => [`node_modules/p${n % 7}/f${n}.js`, `file ${n}\n`]);
  writeFiles(yard.repo, Object.fromEntries(many));
  const task = await yard.task();
  expect(contentsOf(task.worktree)).toEqual(contentsOf(yard.repo));

  task.sh("rm -r node_modules/p1; printf file > node_modules/p0/f0.js; echo own > .env");
  yard.daemon.workspaces.amend(task.id, { carrying: [".env", "node_modules"], copies: null });
  await yard.prepare(task.id);
  expect(contentsOf(task.worktree)).toEqual({ ...contentsOf(yard.repo), ".env": "own\n" });
  await yard.discard([task.id]);
  await yard.restore(task.id);
  expect(task.sh("cat .env")).toBe("own");
});

test("build output, caches and repositories stay behind at any depth, but not a package's own dist", async () => {
  await using yard = new Yard({
    ".gitignore": "node_modules\ndist\ntarget\n__pycache__\n/local\n/big.log\n",
    "pkg/a": "a",
  });
  const carried = ["node_modules/dep/dist/index.js", "pkg/node_modules/x/build/x.js", "local/notes.md", "target/keep"];
  const left = [
    "dist/a.js",
    "pkg/dist/a.js",
    "pkg/__pycache__/a.pyc",
    "node_modules/.cache/x",
    "local/deep/build/x",
    "local/cmake/CMakeCache.txt",
    "local/cmake/Makefile",
    "own/conda-meta/history",
    "own/bin/python",
    "big.log",
  ];
  writeFiles(yard.repo, Object.fromEntries([...carried, ...left].map((path) => [path, "x"])));
  yard.sh("echo '*' > own/.gitignore; git init -q local/clone; echo x > local/clone/x; git worktree add -q local/tree");
  yard.configure({ ignoredFilesExclude: ["*.log", "!target"] });
  const task = await yard.task();
  expect(Object.keys(contentsOf(task.worktree)).sort()).toEqual([".gitignore", "pkg/a", ...carried].sort());
});

test("no carried link leads back into the checkout", async () => {
  await using yard = withIgnored();
  yard.sh(`mkdir ../outside; ln -s "$PWD" ../alias; cd node_modules
    ln -s ../a.txt relative; ln -s "$PWD/dep" absolute; ln -s ../../repo/a.txt around; ln -s ${yard.root}/alias/.env aliased
    ln -s ../../outside outside; ln -s ../.. above; ln -s loop loop`);
  const task = await yard.task();
  const links = Object.entries(contentsOf(join(task.worktree, "node_modules"))).filter(([, text]) =>
    text.startsWith("->"),
  );
  expect(Object.fromEntries(links)).toEqual({
    relative: "-> ../a.txt",
    absolute: "-> dep",
    around: "-> ../a.txt",
    aliased: "-> ../.env",
    outside: `-> ${yard.root}/outside`,
  });
});

test("a linked checkout's links to the main one are carried as copies", async () => {
  await using yard = withIgnored();
  yard.sh('git worktree add -q ../side; ln -s "$PWD/.env" ../side/.env');
  const task = await yard.task({ cwd: "../side" });
  expect(contentsOf(task.worktree)[".env"]).toBe("SECRET=1\n");
});

test(".worktreeinclude chooses among the ignored files, however it was saved", async () => {
  await using yard = new Yard({
    ".gitignore": "node_modules\n.env*\nlocal\n",
    ".worktreeinclude": "\uFEFF.env\r\n# keys\r\nlocal/**/*.pem\r\nloose.txt\r\n",
  });
  writeFiles(yard.repo, {
    ...IGNORED,
    ".env.prod": "x",
    "local/keys/a.pem": "x",
    "local/b.txt": "x",
    "loose.txt": "x",
  });
  const task = await yard.task();
  expect(Object.keys(contentsOf(task.worktree)).sort()).toEqual([
    ".env",
    ".gitignore",
    ".worktreeinclude",
    "local/keys/a.pem",
  ]);
});

test("an entry over 2 GB is cloned, or else skipped and named", async () => {
  await using yard = withIgnored();
  yard.sh("truncate -s 3G node_modules/huge");
  const clones = canClone(yard);
  const task = await yard.task();
  expect([existsSync(join(task.worktree, "node_modules")), existsSync(join(task.worktree, ".env"))]).toEqual([
    clones,
    true,
  ]);
  expect(yard.notices(task.id)).toMatchObject(
    clones ? [] : [{ code: "tooLargeToCarry", params: { path: "node_modules" } }],
  );
});

test("a carry that would fill the disk is refused before it begins, unless it can clone", async () => {
  await using yard = new Yard({ ".gitignore": "*.img\n" });
  const { bavail, bsize } = statfsSync(yard.repo);
  yard.sh(`for n in $(seq ${Math.ceil((bavail * bsize) / 2 ** 31) + 2}); do truncate -s 2G $n.img; done`);
  const id = await yard.accept();
  expect(await codeOf(yard.prepare(id))).toBe(canClone(yard) ? "no refusal" : "noRoomToCarry");
  yard.configure({ ignoredFilesExclude: ["*.img"] });
  expect(existsSync(join((await yard.prepare(id)).worktree, "1.img"))).toBe(canClone(yard));
});

test.each(["copy", "symlink"])(
  "with %s, carried files enter no commit, whatever becomes of .gitignore",
  async (ignoredFiles) => {
    await using yard = withIgnored({ ignoredFiles });
    const task = await yard.task();
    expect(task.sh("cat node_modules/dep/index.js")).toBe("dep");
    expect(task.instructions.includes("symbolic links")).toBe(ignoredFiles === "symlink");
    expect((await task.turn("rm .gitignore; echo b > b.txt; git add -A; git commit -qm all"))?.files).toBe(2);
    expect(filesAt(yard, yard.git("rev-parse", "codiva/task"))).toEqual(["a.txt", "b.txt"]);

    expect((await task.turn("git add -f .env node_modules; git commit -qm forced; echo c > c.txt"))?.files).toBe(3);
    expect(filesAt(yard, "refs/codiva/s1/turn/2")).toEqual(["a.txt", "b.txt", "c.txt"]);
    expect(filesAt(yard, await yard.commitLeftovers(task.id))).toEqual(["a.txt", "b.txt", "c.txt"]);
    expect(task.sh("cat .env; git status --short")).toBe("SECRET=1");

    await yard.discard([task.id]);
    expect(contentsOf(yard.repo)).toEqual({ ...IGNORING, ...IGNORED });
  },
);

test("the agent's git keeps the user's own excludes, and other repositories get none of ours", async () => {
  await using yard = withIgnored();
  yard.write(join(yard.home, ".config/git/ignore"), "*.swp\n");
  const task = await yard.task();
  expect(task.sh("touch a.swp; git status --short")).toBe("");
  expect(task.sh("git init -q $TMPDIR/other; cd $TMPDIR/other; touch .env; git status --short")).toBe("?? .env");
});

test("another checkout of the work gets the session's own ignored files", async () => {
  await using yard = withIgnored();
  const task = await yard.task();
  task.sh("echo added > node_modules/added.js; ln -s $PWD/a.txt node_modules/link");
  yard.sh("mkdir ../stage; echo own > ../stage/.env");
  await yard.daemon.carrying.into(yard.scope(task.id), yard.path("../stage"));
  expect(contentsOf(yard.path("../stage"))).toEqual({
    ".env": "own\n",
    "node_modules/added.js": "added\n",
    "node_modules/dep/index.js": "dep\n",
    "node_modules/link": "-> ../a.txt",
  });
});

test("setup sees the carried files, logs its output, and is run again until it succeeds", async () => {
  await using yard = withIgnored({
    setup:
      'cat .env; echo $CODIVA_SESSION >> "$CODIVA_ROOT/../runs"; test -e "$CODIVA_ROOT/../fixed" || { echo no database >&2; exit 3; }',
  });
  const id = await yard.accept();
  await expect(yard.prepare(id)).rejects.toMatchObject({ notice: { code: "setupFailed", params: { code: 3 } } });
  yard.write("../fixed", "");
  await yard.prepare(id);
  await yard.prepare(id);
  expect(yard.read("../runs")).toBe("s1\ns1\n");
  const [failed, ran] = yard.notices(id);
  expect(failed).toMatchObject({ code: "scriptUnfinished", body: expect.stringContaining("no database") });
  expect(ran).toMatchObject({ code: "scriptRan", body: "SECRET=1\n" });
});

test("setup ends when the turn is stopped, and when it takes too long", async () => {
  await using yard = new Yard(undefined, { setup: 'touch "$CODIVA_ROOT/../started"; sleep 600' });
  const id = await yard.accept();
  const stop = new AbortController();
  const outcome = codeOf(yard.prepare(id, stop.signal));
  await until(() => yard.exists("../started"));
  stop.abort();
  expect(await outcome).toContain("Abort");
  yard.configure({ setup: "sleep 600", scriptTimeoutSeconds: 1 });
  expect(await codeOf(yard.prepare(id))).toBe("scriptTimedOut");
});

test("what is left is committed with the checkout's hooks, never the agent's", async () => {
  const hook = (word: string) => `#!/bin/sh\necho ${word} >> ran.log\n! test -e bad || { echo lint failed; exit 1; }\n`;
  await using yard = new Yard({ ".hooks/pre-commit": hook("user"), ".gitignore": "*.log\n" });
  yard.sh("chmod +x .hooks/*; git commit -qam hooks; git config core.hooksPath .hooks");
  const task = await yard.task({ title: "Tidy up" });
  yard.write(join(task.worktree, ".hooks/pre-commit"), hook("agent"));
  task.sh("touch bad");
  const status = task.sh("git status --short");
  await expect(yard.commitLeftovers(task.id)).rejects.toMatchObject({
    notice: { code: "commitFailed", params: { reason: "lint failed" } },
  });
  expect(task.sh("git status --short; rm bad")).toBe(status);

  const tip = await yard.commitLeftovers(task.id);
  expect(await yard.commitLeftovers(task.id)).toBe(tip);
  expect(task.sh("git log -1 --format='%an: %s'; git status --short")).toBe("Scripted User: Tidy up");
  expect(yard.read(task.worktree, "ran.log")).toBe("user\nuser\n");

  yard.write(".hooks/pre-commit", "#!/bin/sh\ntouch hanging.log; sleep 600\n");
  task.sh("touch more");
  const stop = new AbortController();
  const hanging = codeOf(yard.commitLeftovers(task.id, stop.signal));
  await until(() => yard.exists(task.worktree, "hanging.log"));
  stop.abort();
  expect(await hanging).toContain("Abort");
  yard.sh("cp .hooks/pre-commit .git/hooks; git config core.hooksPath /dev/null");
  expect(await yard.commitLeftovers(task.id)).not.toBe(tip);
});

test("a cache that ignores its own contents is no work", async () => {
  await using yard = new Yard();
  const task = await yard.task();
  await task.turn("mkdir -p .pytest_cache/v; cd .pytest_cache; echo '*' > .gitignore; touch CACHEDIR.TAG v/nodeids");
  expect(await yard.daemon.checkpoints.ignoredWork(yard.scope(task.id))).toEqual([]);
});
