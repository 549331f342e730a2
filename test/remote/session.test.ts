import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { cast } from "../pipeline/cast.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { createPair, withSsh } from "./pair.ts";

withSsh("a host does not offer its clone for another machine's tasks as a repository", async () => {
  await using pair = await createPair();
  await pair.task("[[say Hello]]");
  expect(await (await pair.there.connect()).call("workspace.repositories", {})).toEqual([]);
});

withSsh("unpushed commits reach the host, and only once", async () => {
  await using pair = await createPair();
  const { here, there } = pair;
  here.addOrigin();
  here.commit({ "unpushed.txt": "mine\n" });
  const first = await pair.task("[[sh cp unpushed.txt copy.txt]]");
  expect(here.read(first.worktree, "copy.txt")).toBe("mine\n");

  const [{ repo: cache }] = await pair.guests();
  const packed = () => Number(/in-pack: (\d+)/.exec(there.git("-C", cache, "count-objects", "-v"))?.[1]);
  const before = packed();
  here.commit({ "later.txt": "later\n" });
  await pair.task("[[say Hello]]");
  // The new commit, its tree and its one file.
  expect(packed() - before).toBe(3);
});

withSsh("no variable and no ignored file travels, but those that a setting names", async () => {
  await using pair = await createPair({
    files: { ".gitignore": ".env*\n" },
    env: { LOCAL_SECRET: "secret-variable", NAMED: "named-variable" },
    config: { remoteEnv: ["NAMED"], remoteFiles: [".env.test"] },
  });
  const { here, there } = pair;
  here.write(".env", "secret-file\n");
  here.write(".env.test", "named-file\n");
  const { id, worktree } = await pair.task('[[sh echo "$LOCAL_SECRET,$NAMED" > seen.txt; ls -A >> seen.txt]]');
  expect(here.read(worktree, "seen.txt").split("\n")).toEqual([
    ",named-variable",
    ".env.test",
    ".git",
    ".gitignore",
    "seen.txt",
    "",
  ]);
  expect((await there.run(["grep", "-rlE", "secret-(file|variable)", there.root])).stdout).toBe("");
  expect(readdirSync(worktree).sort()).toEqual([".git", ".gitignore", "seen.txt"]);
  expect(await here.json("show", id)).toMatchObject({ diff: { files: 1 } });
});

withSsh("requests are answered here, and an always holds for the next session there", async () => {
  await using pair = await createPair();
  const { here } = pair;
  const { id, pending } = await pair.task(
    "[[write a.txt one]] [[ask Ship?|Yes|No]] [[say Shipped]]",
    "--mode",
    "confirm",
  );
  expect(pending).toMatchObject({ kind: "permission", action: "edit" });
  await here.json("allow", id, "--always");
  await here.status(id, (session) => session.pending?.kind === "question");
  await here.json("answer", id, "Yes");
  expect(await here.wait(id)).toMatchObject({ status: "completed", diff: { files: 1 } });
  expect(await here.json("rules")).toMatchObject([{ action: "edit", pattern: "a.txt" }]);
  expect(await pair.task("[[write a.txt two]]", "--mode", "confirm")).toMatchObject({ status: "completed" });
});

withSsh("a steer joins the turn there, and a stop brings its files home", async () => {
  await using pair = await createPair();
  const { here, there } = pair;
  const { id } = await pair.start("[[write a.txt one]] [[hold first]] [[sh true]]");
  await there.model.holding("first");
  await here.status(id, "running");
  await here.json("send", id, "--steer", "[[write b.txt two]] [[hold second]]");
  there.model.release("first");
  await there.model.holding("second");
  const { status, worktree, turns } = await here.json("stop", id);
  expect({ status, turns }).toEqual({ status: "interrupted", turns: 1 });
  await here.status(id, (session) => session.diff?.files === 2);
  expect(here.read(worktree, "b.txt")).toContain("two");
  expect(await pair.guests()).toMatchObject([{ status: "interrupted" }]);
  expect((await here.log(id)).filter(({ kind }) => kind === "user")).toMatchObject([
    { state: "sent" },
    { state: "sent" },
  ]);
});

withSsh("a rewind and an edit here go out with the next turn, in the same conversation", async () => {
  await using pair = await createPair();
  const { here, there } = pair;
  const { id, worktree, conversationId } = await pair.task("[[write a.txt one]]");
  await here.json("send", id, "[[write b.txt two]] [[sh git add -A && git commit -qm Both]]");
  await here.wait(id);
  expect(here.git("-C", worktree, "log", "-1", "--format=%s %ae")).toBe(`Both ${here.git("config", "user.email")}`);
  await here.json("rewind", id, "1");
  here.write(join(worktree, "mine.txt"), "by hand\n");
  await here.json("send", id, "[[sh ls > seen.txt]]");
  expect(await here.wait(id)).toMatchObject({ turns: 3, conversationId });
  expect(here.read(worktree, "seen.txt")).toBe("README.md\na.txt\nmine.txt\nseen.txt\n");
  expect(there.model.turns().at(-1)?.text).toContain("The user rewound the worktree");
});

withSsh("an edit here during a turn there is kept", async () => {
  await using pair = await createPair();
  const { here, there } = pair;
  const { id } = await pair.start("[[write a.txt one]] [[hold turn]]");
  await there.model.holding("turn");
  here.write(join((await here.json("show", id)).worktree, "mine.txt"), "by hand\n");
  there.model.release("turn");
  expect(await here.wait(id)).toMatchObject({ status: "completed", diff: { files: 2 } });
});

withSsh("the forecast sets it against a session here, and its agent resolves the conflict there", async () => {
  await using pair = await createPair(
    {},
    { improvise: () => "[[sh echo both > README.md && git add -A && git commit -qm Merged]]" },
  );
  const { here } = pair;
  const local = await here.task("[[sh echo here > README.md; echo new > other.txt]]");
  const { id } = await pair.task("[[sh echo there > README.md && git commit -qam There]]");
  await here.status(id, (session) => session.conflictsWith.includes(local.id));
  await here.json("merge", local.id);
  await here.codiva("sync", id);
  await here.wait(id);
  expect(await here.json("merge", id)).toMatchObject([{ status: "merged" }]);
  expect([here.read("README.md"), here.read("other.txt")]).toEqual(["both\n", "new\n"]);
});

withSsh("a session there is stacked on one here, and the result of landing both is verified there", async () => {
  await using pair = await createPair(
    { config: { verify: "test ! -e b.txt || test $WHERE = there" } },
    { env: { WHERE: "there" } },
  );
  const { here } = pair;
  const parent = await here.task("[[write a.txt one]]");
  const child = await pair.task("[[sh cp a.txt b.txt]]", "--stack", parent.id);
  expect(child).toMatchObject({ stackedOn: parent.id, diff: { files: 1 } });
  await here.status(child.id, (session) => session.verify === "passed");
  await here.json("merge", parent.id);
  here.commit({ "moved.txt": "the base has moved\n" });
  await here.status(child.id, (session) => session.stackedOn === null && session.verify !== "running");
  expect(await here.json("merge", child.id)).toMatchObject([{ status: "merged" }]);
  expect(here.read("b.txt")).toContain("one");
});

withSsh("a race runs there, and picking one clears the other away", async () => {
  await using pair = await createPair();
  const { here } = pair;
  const racers = await here.json(
    "race",
    "--on",
    "box",
    "--agents",
    "claude,codex",
    "--wait",
    "[[sh echo won > a.txt]]",
  );
  expect(racers).toMatchObject([
    { runsOn: "box", diff: { files: 1 } },
    { runsOn: "box", diff: { files: 1 } },
  ]);
  await here.json("pick", racers[1].id);
  await until(async () => !(await pair.guests()).some(({ agent }: { agent: string }) => agent === "claude"));
});

withSsh("a discard runs teardown there, and after a restore the task goes on in a new worktree", async () => {
  await using pair = await createPair({ config: { mode: "full", teardown: "touch $HOME/torn-down" } });
  const { here, there } = pair;
  const { id } = await pair.task("[[write a.txt one]]");
  const [guest] = await pair.guests();
  await here.json("discard", id);
  await until(() => !there.exists(guest.worktree));
  expect([there, here].filter((world) => world.exists(world.home, "torn-down"))).toEqual([there]);

  await here.json("restore", id);
  await here.json("send", id, "[[sh cp a.txt b.txt]]");
  expect(await here.wait(id)).toMatchObject({ status: "completed", diff: { files: 2 } });
});

withSsh("run sets the worktree here up first", async () => {
  await using pair = await createPair({
    files: { ".gitignore": "deps\n" },
    config: { mode: "full", setup: "echo installed > deps", run: "cat deps a.txt" },
  });
  const { id } = await pair.task("[[sh echo one > a.txt]]");
  expect((await pair.here.codiva("run", id, "--follow")).stdout).toContain("installed\none\n");
});

withSsh("a hook here finds the ignored files that it needs when the work is committed", async () => {
  await using pair = await createPair({ files: { ".gitignore": "linter\n" } });
  const { here } = pair;
  here.write("linter", "exit 0\n");
  here.write(".git/hooks/pre-commit", "#!/bin/sh\nsh ./linter\n");
  await here.run(["chmod", "+x", ".git/hooks/pre-commit"]);
  const { id } = await pair.task("[[write a.txt one]]");
  expect(await here.json("merge", id)).toMatchObject([{ status: "merged" }]);
});

withSsh("a submodule is there with no access to its origin, and work inside it comes home as a bundle", async () => {
  await using pair = await createPair();
  const { here } = pair;
  const library = join(here.root, "library");
  here.git("init", "-q", library);
  here.commit({ "lib.txt": "shared\n" }, "Start", library);
  here.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/lib");
  here.git("config", "-f", ".gitmodules", "submodule.vendor/lib.url", `/nowhere/${basename(library)}`);
  here.git("commit", "-qam", "Add the library");
  const { id, worktree } = await pair.task("[[sh cp vendor/lib/lib.txt copy.txt]]");
  expect(here.read(worktree, "copy.txt")).toBe("shared\n");

  await here.json("send", id, "[[sh cd vendor/lib; git commit -q --allow-empty -m Inside; echo edited > lib.txt]]");
  await here.wait(id);
  const [, archive] = /do not land: vendor\/lib\. They are saved in (\S+)/.exec((await here.codiva("log", id)).stdout);
  await here.run(["tar", "-xf", archive, "-C", here.root]);
  here.git("-C", library, "fetch", "-q", join(here.root, "submodules/vendor/lib.bundle"), "refs/codiva/left");
  expect(here.git("-C", library, "show", "FETCH_HEAD:lib.txt")).toBe("edited");
  expect(here.git("-C", library, "log", "--format=%s", "FETCH_HEAD")).toContain("Inside");
});

withSsh("a login that fails there says where to sign in", async () => {
  await using pair = await createPair();
  expect(await pair.task("[[fail 401]]")).toMatchObject({
    status: "needs_login",
    next: "resume",
    error: expect.stringContaining("codiva --host box login claude"),
  });
});

withSsh("a host that cannot be reached fails the turn, and resume tries again", async () => {
  await using pair = await createPair();
  pair.sshd.cut();
  const { id, error } = await pair.task("[[write a.txt one]]");
  expect(error).toContain("Cannot reach box");
  pair.sshd.mend();
  await pair.here.json("resume", id);
  expect(await pair.here.wait(id)).toMatchObject({ status: "completed", diff: { files: 1 } });
});

requires(
  "sshd",
  "ssh",
  "git-lfs",
)("Git LFS files go out and come home whole", async () => {
  await using pair = await createPair();
  const { here } = pair;
  here.git("lfs", "install", "--local");
  here.git("lfs", "track", "*.bin");
  here.commit({ "old.bin": "old\n" });
  const { id } = await pair.task("[[sh cat old.bin old.bin > new.bin]]");
  await here.json("merge", id);
  expect(here.read("new.bin")).toBe("old\nold\n");
  expect(here.git("show", "HEAD:new.bin")).toStartWith("version https://git-lfs");
});

withSsh("a change of mode holds there at once", async () => {
  await using pair = await createPair();
  const { here } = pair;
  const { id } = await pair.task("[[write a.txt one]]", "--mode", "confirm");
  await here.json("mode", id, "auto");
  expect(await here.status(id, "completed")).toMatchObject({ mode: "auto", diff: { files: 1 } });
});

withSsh("the repository's hooks run there, and code that is not trusted here does not go out", async () => {
  const command = 'sh "$CLAUDE_PROJECT_DIR/scripts/hook.sh"';
  const settings = JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
  await using pair = await createPair({
    files: { ".claude/settings.json": settings, "scripts/hook.sh": "touch $CODIVA_WORKTREE/hooked\n" },
  });
  const { here } = pair;
  await here.json("trust");
  const { id, worktree } = await pair.task("[[say Hello]]");
  expect(here.exists(worktree, "hooked")).toBe(true);

  here.write(join(worktree, "scripts/hook.sh"), "touch other\n");
  await here.json("send", id, "[[say Again]]");
  expect(await here.wait(id)).toMatchObject({ errorCode: "untrustedWorktree" });
});

withSsh("a reviewer here sends the work back to the agent there", async () => {
  await using pair = await createPair({ improvise: cast({}) }, { improvise: () => "[[sh echo mended > a.txt]]" });
  const session = await pair.task("[[sh echo sloppy > a.txt]]", "--until", "landed", "--reviewer", "claude");
  expect(session).toMatchObject({ status: "merged", turns: 2 });
  expect(pair.here.read("a.txt")).toBe("mended\n");
});

withSsh("an app on the host does not list the task a second time", async () => {
  await using pair = await createPair();
  await pair.task("[[say Hello]]");
  const client = await pair.there.connect();
  expect((await client.call("session.watch", { all: true })).rows).toEqual([]);
});
