import { expect, test } from "bun:test";
import { join } from "node:path";
import { guardResult } from "../../src/features/landing/guard.ts";
import { MERGE_STRATEGIES } from "../../src/model/settings.ts";
import { GITS } from "../support/gits.ts";
import { createRepository } from "../support/repository.ts";
import { type Desk, numbered, openDesk, refusalOf } from "./desk.ts";

/** Puts a secret into main's history, and takes it out of its files. */
function commitSecret(desk: Desk): void {
  desk.world.commit({ "secret.txt": "SECRET\n", "feature.txt": "one\n" }, "Oops");
  desk.remove("secret.txt");
  desk.world.commit({}, "Remove the secret");
}

function squashSecret({ world }: Desk): void {
  world.git("reset", "--quiet", "--soft", "HEAD~2");
  world.commit({}, "Add the feature");
}

const history = ({ world }: Desk): string => world.git("log", "--patch", "main");

test.each(MERGE_STRATEGIES)("%s lands only the session's commits on a base that was rewritten", async (strategy) => {
  await using desk = await openDesk();
  const { world } = desk;
  commitSecret(desk);
  const session = await desk.session("Work");
  world.commit({ "a.txt": "a\n" }, "Add a", session.worktree);
  desk.write(session, { "b.txt": "b\n" });
  squashSecret(desk);
  expect((await desk.merge(session, strategy)).notice).toMatchObject({ code: "landed", params: { strategy } });
  expect(history(desk)).not.toContain("SECRET");
  expect(world.git("ls-files")).toBe("README.md\na.txt\nb.txt\nfeature.txt");
});

test("removed commits stay out of the base also after the session synced with the rewrite", async () => {
  await using desk = await openDesk();
  commitSecret(desk);
  const session = await desk.session("Work", { "a.txt": "a\n" });
  squashSecret(desk);
  desk.world.commit({ "later.txt": "" });
  expect((await desk.client.call("landing.sync", { id: session.id })).notice.code).toBe("synced");
  expect((await desk.merge(session)).notice.code).toBe("landed");
  expect(history(desk)).not.toContain("SECRET");
  expect(desk.world.git("ls-files")).toBe("README.md\na.txt\nfeature.txt\nlater.txt");
});

for (const { env, test } of GITS) {
  test("removed commits do not come back from an origin that still has them", async () => {
    await using desk = await openDesk({ env });
    const { world } = desk;
    commitSecret(desk);
    world.addOrigin();
    const session = await desk.session("Work", { "a.txt": "a\n" });
    // The reflog counts in whole seconds.
    world.env.GIT_COMMITTER_DATE = new Date(Date.now() + 2000).toISOString();
    squashSecret(desk);
    expect((await desk.merge(session)).notice.code).toBe("landed");
    expect(history(desk)).not.toContain("SECRET");
  });

  test("after the user's gc, a squash takes no message from the base's newer commits", async () => {
    await using desk = await openDesk({ env });
    const { world } = desk;
    const session = await desk.session("Work");
    world.commit({ "a.txt": "a\n" }, "Add a", session.worktree);
    world.commit({ "mine.txt": "mine\n" }, "My own commit");
    world.git("gc", "--quiet");
    expect((await desk.merge(session, "squash")).notice.code).toBe("landed");
    expect(world.git("log", "-1", "--format=%B")).toBe("Add a");
  });

  test("a sync that meets a lock leaves no half merge, so the user's commit survives the landing", async () => {
    await using desk = await openDesk({ env });
    const { world, client } = desk;
    const session = await desk.session("Work");
    world.commit({ "a.txt": "a\n" }, "Add a", session.worktree);
    world.commit({ "important.txt": "mine\n" });
    const lock = join(world.git("-C", session.worktree, "rev-parse", "--absolute-git-dir"), "index.lock");
    world.write(lock, "");
    expect((await client.call("landing.sync", { id: session.id })).ok).toBe(false);
    // This throws if codiva took another program's lock away.
    desk.remove(lock);
    expect((await desk.merge(session)).notice.code).toBe("landed");
    expect(world.git("ls-files")).toBe("README.md\na.txt\nimportant.txt");
  });

  test("a landing includes what the user committed on the session's branch in their own repository", async () => {
    await using desk = await openDesk({ env });
    const { world } = desk;
    const session = await desk.session("Work", { "a.txt": "a\n" });
    world.git("switch", "--quiet", session.branch);
    const mine = world.commit({ "mine.txt": "mine\n" });
    world.git("switch", "--quiet", "main");
    expect((await desk.merge(session)).notice.code).toBe("landed");
    expect(world.git("merge-base", "main", mine)).toBe(mine);
    expect(world.git("ls-files")).toBe("README.md\na.txt\nmine.txt");
  });
}

test("a sync merges what the user committed on the session's branch", async () => {
  await using desk = await openDesk();
  const { world, client } = desk;
  const session = await desk.session("Work", { "a.txt": "a\n" });
  world.git("switch", "--quiet", session.branch);
  world.commit({ "mine.txt": "mine\n" });
  world.git("switch", "--quiet", "main");
  expect((await client.call("landing.sync", { id: session.id })).notice.code).toBe("synced");
  expect(world.read(session.worktree, "mine.txt")).toBe("mine\n");
});

test.each([
  ["a merge that kept only its own side", ["merge", "--quiet", "--strategy=ours", "--no-edit"]],
  ["a soft reset onto the base", ["reset", "--quiet", "--soft"]],
])("after %s, the session cannot revert the user's change until it has put that back", async (_, command) => {
  await using desk = await openDesk({ files: { "a.txt": numbered(20) } });
  const { world } = desk;
  const session = await desk.session("Work");
  world.commit({ "a.txt": numbered(20, { 1: "session" }) }, "Edit", session.worktree);
  const before = world.commit({ "a.txt": numbered(20, { 20: "user" }) });
  await desk.client.call("session.send", { id: session.id, text: "rate=20" });
  await desk.sees(session, (row) => row.activity && row.activity !== session.activity);
  world.git("-C", session.worktree, ...command, before);
  await desk.client.call("session.stop", { id: session.id });
  expect((await desk.sees(session, (row) => row.error)).error?.params?.files).toEqual(["a.txt"]);
  expect((await desk.merge(session)).notice.code).toBe("landingReverts");

  expect((await desk.turn(session, { "a.txt": numbered(20, { 1: "session", 20: "user" }) })).status).toBe("completed");
  expect((await desk.merge(session)).notice.code).toBe("landed");
});

test("a hook cannot make a landing change a file that the session did not touch", async () => {
  await using desk = await openDesk({ config: { mode: "full" } });
  const { world } = desk;
  const session = await desk.session("Work");
  world.commit({ "a.txt": "a\n" }, "Add a", session.worktree);
  const before = world.git("rev-parse", "main");
  desk.script(".git/hooks/pre-commit", "git rm --quiet README.md");
  expect((await desk.merge(session, "squash")).notice).toMatchObject({
    code: "landingForeignPaths",
    params: { files: ["README.md"] },
  });
  expect(world.git("rev-parse", "main")).toBe(before);
});

test("the guard refuses a result that holds a dropped commit, or lacks one of the base's", async () => {
  await using repository = await createRepository();
  const start = repository.git("rev-parse", "HEAD");
  const dropped = repository.commit({}, "Dropped");
  const head = repository.commit({ "a.txt": "a\n" });
  repository.git("reset", "--quiet", "--hard", start);
  const later = repository.commit({}, "Later");
  const guard = (tip: string, lost: string[]) =>
    refusalOf(
      guardResult(
        { cwd: repository.repo, env: repository.env },
        {
          base: "main",
          tip,
          result: head,
          dropped: new Set(lost),
          candidates: [{ head, from: dropped, upstream: null }],
        },
      ),
    );
  expect(await guard(start, [])).toBe("not refused");
  expect(await guard(start, [dropped])).toBe("landingDropped");
  expect(await guard(later, [])).toBe("landingLosesCommits");
});

test("a landing that verify refuses leaves none of its commits in the user's repository", async () => {
  await using desk = await openDesk({ config: { verify: 'git rev-parse HEAD > "$ROOT/head"; false', mode: "full" } });
  const { world } = desk;
  const session = await desk.session("Work", { "a.txt": "a\n" });
  expect((await desk.merge(session)).notice.code).toBe("landingVerifyFailed");
  expect(() => world.git("cat-file", "-e", world.read(world.root, "head").trim())).toThrow();
});

test("verify sees the result on a branch named as the base", async () => {
  await using desk = await openDesk({ config: { verify: 'test "$(git branch --show-current)" = main', mode: "full" } });
  expect((await desk.merge(await desk.session("Work", { "a.txt": "a\n" }))).notice.code).toBe("landed");
});

test("a merge commits in the environment of whoever asked for it", async () => {
  await using desk = await openDesk();
  const { id } = await desk.session("Work", { "a.txt": "a\n" });
  await desk.world.codiva("merge", id, { env: { GIT_COMMITTER_NAME: "New Shell" } });
  expect(desk.world.git("log", "-1", "--format=%cn", "main")).toBe("New Shell");
});

test("a merge names the ignored files and the copies of secrets that did not land", async () => {
  await using desk = await openDesk({ files: { ".gitignore": ".env\n*.draft\n" } });
  const secret = "API_KEY=a-long-dummy-secret\n";
  desk.world.write(".env", secret);
  const session = await desk.session("Work", { "a.txt": "a\n", "plan.draft": "plan\n", ".env.bak": secret });
  expect((await desk.merge(session)).notice.params?.ignored).toContainAllValues(["plan.draft", ".env.bak"]);
  expect(desk.world.git("ls-files")).toBe(".gitignore\na.txt");
});

test("merge.verifySignatures does not stop the user's own unsigned session", async () => {
  await using desk = await openDesk();
  desk.world.git("config", "merge.verifySignatures", "true");
  expect((await desk.merge(await desk.session("Work", { "a.txt": "a\n" }))).notice.code).toBe("landed");
});

test.each([
  ["with its files", '"$GIT" reset --quiet --hard HEAD~'],
  ["and whose file they delete apart", '"$GIT" update-ref HEAD HEAD~; rm secret.txt'],
])("a commit that the user drops just as the base moves, %s, stays off it", async (_how, command) => {
  const drop = `[ -e "$ROOT/dropped" ] || { touch "$ROOT/dropped"; ${command}; }`;
  await using desk = await openDesk({ beforeGit: `case "$*" in *" merge --ff-only "*) ${drop} ;; esac` });
  const { world } = desk;
  const session = await desk.session("Work", { "a.txt": "a\n" });
  world.commit({ "secret.txt": "SECRET\n" }, "Oops");
  expect((await desk.merge(session)).notice.code).toBe("landed");
  expect(world.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt");
  expect(world.git("status", "--short")).toBe("");
});
