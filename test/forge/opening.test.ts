import { expect } from "bun:test";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../../src/client/connect.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { commits, createForgeWorld, refusalOf } from "./forge-world.ts";
import { PROJECT } from "./stand-in.ts";

const test = requires("gh");

test("a draft is opened, is marked ready when its checks pass, and merges only at the head shown", async () => {
  await using forge = await createForgeWorld({ config: { autoPr: false, mergeStrategy: "squash" } });
  const { world, github, call, refresh } = forge;
  // None of these may widen the push.
  world.git("config", "push.followTags", "true");
  world.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*");
  world.git("tag", "-a", "private", "-m", "Private");
  const config = world.read(".git/config");
  const task = `Keep this private [[title Add a cart]] ${commits("cart.js")} [[sh echo x > left.js]] [[say The cart is in.]]`;
  const { id, branch, worktree } = await forge.task(task);
  await forge.seen(id, ({ title }) => title === "Add a cart");
  expect(github.requests).toEqual([]);

  expect((await world.codiva("pr", id)).stdout).toContain("https://github.com/acme/shop/pull/12");
  const pull = await forge.open(id);
  expect(github.pulls).toEqual([pull]);
  expect(pull).toMatchObject({ draft: true, title: "Add a cart", base: "main", branch });
  expect(pull.body).toBe("The cart is in.\n\n### Commits\n\n- Write cart.js\n- Add a cart");
  expect(github.branches()).toEqual([branch, "main"]);
  expect(world.git("show", `${github.headOf(pull)}:left.js`)).toBe("x");
  expect(world.read(".git/config")).toBe(config);

  expect((await refresh(id)).pr).toMatchObject({ number: 12, draft: true });
  github.setChecks(pull, [{ name: "lint", conclusion: "SUCCESS" }, { name: "test" }]);
  const running = (await refresh(id)).pr;
  expect(running).toMatchObject({ state: "checks_running", draft: true });
  const headCommit = running?.headCommit as string;
  expect(await refusalOf(call("pr.merge", { id, headCommit }))).toBe("prNotGreen");
  github.setChecks(pull, [{ name: "test", conclusion: "SUCCESS" }]);
  expect((await refresh(id)).pr).toMatchObject({ state: "mergeable", draft: false });
  pull.draft = true;
  expect((await refresh(id)).pr?.draft).toBe(true);
  pull.draft = false;

  // Somebody else pushes to the branch.
  const theirs = world.git("commit-tree", "-p", headCommit, "-m", "Theirs", `${headCommit}^{tree}`);
  world.git("push", "--quiet", "--no-follow-tags", github.bare(), `${theirs}:refs/heads/${branch}`);
  github.setChecks(pull, [{ name: "test", conclusion: "SUCCESS" }]);
  expect(await refusalOf(call("pr.merge", { id, headCommit }))).toBe("prHeadMoved");
  world.commit({ "more.js": "" }, "More", worktree as string);
  expect(await refusalOf(call("pr.open", { id }))).toBe("prBranchBehind");
  expect(github.headOf(pull)).toBe(theirs);

  const follower = await call("session.create", { prompt: "Next", after: id });
  expect(await call("pr.merge", { id, headCommit: theirs })).toMatchObject({ group: "done", pr: { state: "merged" } });
  expect(pull.mergedBy).toBe("SQUASH");
  expect(github.requests.find(({ query }) => query.includes("mergePull"))?.variables).toMatchObject({
    v0: { expectedHeadOid: theirs },
  });
  expect(world.exists(worktree as string, "more.js")).toBe(true);
  expect(github.branches()).toContain(branch);
  expect((await forge.idle(follower.id)).status).toBe("completed");
});

test("a carried file that the agent committed is never pushed", async () => {
  await using forge = await createForgeWorld({ files: { ".gitignore": ".env\n" }, config: { autoPr: true } });
  const { world, github, call, seen } = forge;
  world.write(".env", "SECRET=1\n");
  const { id, worktree } = await forge.task(`[[sh git add -f .env]] ${commits("a.js")}`);
  expect((await seen(id, ({ error }) => !!error)).error).toMatchObject({ params: { files: [".env"] } });
  expect(await refusalOf(call("pr.open", { id }))).toBe("carriedInCommits");
  expect(github.branches()).toEqual(["main"]);

  world.git("-C", worktree as string, "reset", "--quiet", "main");
  await call("pr.open", { id });
  expect(world.git("log", "--format=", "--name-only", `main..${github.headOf(await forge.open(id))}`)).toBe("a.js");
});

test("autoPr asks once, pushes nothing before the answer, and never publishes the local base", async () => {
  await using forge = await createForgeWorld();
  const { world, github, call, seen } = forge;
  const questions = () => call("pr.questions", {});
  await forge.task("Only talk");
  const first = await forge.task(`First ${commits("a.js")}`);
  const second = await forge.task(`Second ${commits("b.js")}`);
  await forge.restart();
  await call("session.wait", { ids: [first.id] });
  expect(await until(async () => (await questions())[0])).toEqual({
    repo: world.repo,
    sessionId: first.id,
    project: PROJECT,
  });
  expect((await call("session.get", { id: first.id })).status).toBe("completed");
  expect([github.branches(), github.requests]).toEqual([["main"], []]);

  await call("pr.answer", { repo: world.repo, answer: "always" });
  for (const { id } of [first, second]) await seen(id, ({ pr }) => pr?.draft);
  expect(await questions()).toEqual([]);
  await forge.turn(first.id, "[[sh echo later > later.js]]");
  await until(() => world.git("-C", github.bare(), "ls-tree", first.branch).includes("later.js"));

  const racers = await call("race.start", { agents: ["codex", "codex"], prompt: `Race ${commits("r.js")}` });
  const [winner, loser] = await Promise.all(racers.map(({ id }) => forge.idle(id)));

  world.commit({ "secret.txt": "1" });
  const localBase = world.commit({ "secret.txt": "2" });
  const leaky = await forge.task(`Third ${commits("c.js")}`);
  const failed = await seen(leaky.id, ({ error }) => error);
  expect(failed).toMatchObject({ status: "completed", error: { code: "prWouldPublishBase", params: { count: 2 } } });
  expect(await call("landing.sync", { id: second.id })).toMatchObject({ ok: true, notice: { code: "synced" } });
  expect(world.git("-C", github.bare(), "log", "--all", "--", "secret.txt")).toBe("");
  expect(github.pulls).toHaveLength(2);

  await call("race.pick", { id: winner?.id as string });
  await seen(winner?.id as string, ({ pr }) => pr);
  expect(github.branches()).not.toContain(loser?.branch);

  // The commits are still in the session after the base has dropped them.
  world.git("reset", "--quiet", "--hard", "origin/main");
  expect(await call("pr.preview", { id: leaky.id })).toMatchObject({ unpublished: 2, base: "main" });
  const asking = world.terminal([world.bin, "pr", leaky.id]);
  await asking.sees("This also publishes 2 commits of your local main");
  asking.type("n\r");
  expect(await asking.exited).not.toBe(0);
  expect(github.branches()).not.toContain(leaky.branch);
  expect(await call("pr.open", { id: leaky.id })).toMatchObject({ pr: { draft: true } });
  expect(await call("pr.preview", { id: leaky.id })).toMatchObject({ unpublished: 0 });
  // With the base as it was, no obstacle to landing could hide the earlier failure.
  world.git("reset", "--quiet", "--hard", localBase);
  await seen(leaky.id, ({ error }) => error === null);

  world.write(".git/hooks/pre-push", "#!/bin/sh\necho the hook says no >&2\nexit 1\n");
  chmodSync(world.path(".git/hooks/pre-push"), 0o755);
  await forge.turn(first.id, commits("d.js"));
  expect((await seen(first.id, ({ error }) => error)).error?.params?.reason).toContain("the hook says no");
});

test("a fork pushes to origin and proposes to upstream, and sessions start from issues and pull requests", async () => {
  await using forge = await createForgeWorld({ origin: "me/shop", config: { autoPr: false } });
  const { world, github, call } = forge;
  github.addProject(PROJECT, "upstream");
  github.addProject("guest/shop", null);
  github.issues.set(7, { title: "The cart forgets", body: "Add two items.", comments: ["It happens on reload."] });

  const { id, branch, title } = await forge.idle((await world.json("new", "--issue", "7", commits("fix.js"))).id);
  expect([title, branch]).toEqual(["The cart forgets", "codiva/the-cart-forgets"]);
  expect(await forge.lastPrompt(id)).toMatch(/Add two items\.[\s\S]*It happens on reload\./);
  // Neither a stranger's branch of this name, nor an earlier one of ours, is this session's.
  const head = "1".repeat(40);
  for (let n = 0; n < 6; n++) github.addPull({ branch, from: "guest/shop", head });
  github.addPull({ branch, from: "me/shop", head, state: "MERGED", createdAt: Date.now() - 86_400_000 });
  const pull = await forge.open(id);
  expect(pull).toMatchObject({ project: PROJECT, from: "me/shop", state: "OPEN" });
  expect(pull.body).toStartWith("Closes #7");
  expect(github.branches("me/shop")).toContain(branch);
  expect(github.branches()).not.toContain(branch);

  // The conflict is with upstream's base, which a sync would not bring in.
  pull.mergeable = "CONFLICTING";
  expect(await world.json("recover", "--yes")).toMatchObject([{ id, ok: true }]);
  expect(await forge.lastPrompt(id)).toContain("refs/remotes/upstream/main");

  // A guest proposes their own main.
  const theirs = world.git("commit-tree", "-p", "main", "-m", "Guest", "main^{tree}");
  world.git("push", "--quiet", github.bare("guest/shop"), `${theirs}:refs/heads/main`);
  const guest = github.addPull({ branch: "main", from: "guest/shop", title: "From a guest" });
  const started = await call("pr.start", { kind: "pr", reference: `${guest.url}/files`, prompt: commits("g.js") });
  expect(started).toMatchObject({ branch: `codiva/pr-${guest.number}`, base: "main", pr: { number: guest.number } });
  await forge.idle(started.id);
  expect(await forge.open(started.id)).toBe(guest);
  expect(world.git("log", "--format=%s", "-2", github.headOf(guest))).toBe("Write g.js\nGuest");
  expect([github.tip("main"), github.tip("main", "me/shop")]).toEqual(Array(2).fill(world.git("rev-parse", "main")));

  world.git("push", "--quiet", github.bare(), `${theirs}:refs/heads/feature`);
  const plain = github.addPull({ branch: "feature" });
  const continued = await forge.idle((await world.json("new", "--pr", `#${plain.number}`, commits("f.js"))).id);
  expect(continued.branch).toBe("feature");
  await forge.open(continued.id);
  expect(world.git("log", "--format=%s", "-2", github.tip("feature"))).toBe("Write f.js\nGuest");

  const start = (kind: "issue" | "pr", reference: string) => refusalOf(call("pr.start", { kind, reference }));
  expect(await start("pr", String(plain.number))).toBe("prHasSession");
  expect(await start("pr", "7")).toBe("forgeWrongKind");
  expect(await start("pr", "18")).toBe("prEnded");
  expect(await start("issue", "999")).toBe("forgeRefused");
  expect(await start("issue", "--web")).toBe("forgeBadReference");
  expect(await start("issue", "https://other.example.invalid/acme/shop/issues/7")).toBe("forgeUnknown");
});

test("with another forge, no gh or no login, nothing is asked or pushed, and the commands say why", async () => {
  await using forge = await createForgeWorld({ origin: null });
  const { world, github, call } = forge;
  const bin = join(world.root, "bin");
  world.write(
    join(bin, "gh"),
    `#!/bin/sh\ntest "$1" = api && echo ran >> "${bin}/calls"\nexec "${Bun.which("gh")}" "$@"\n`,
  );
  chmodSync(join(bin, "gh"), 0o755);
  world.env.PATH = `${bin}:${world.env.PATH}`;
  await forge.restart();
  const reason = (id: string) => refusalOf(call("pr.open", { id }));

  const { id, worktree } = await forge.task(`Work ${commits("a.js")} [[sh touch left.js]]`);
  expect(await reason(id)).toBe("forgeNoOrigin");
  world.git("remote", "add", "origin", "https://me:secret@gitlab.example.invalid/acme/shop.git");
  await forge.turn(id, "Again");
  const other = await world.codiva("pr", id);
  expect(other).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("https://gitlab.example.invalid/acme/shop.git"),
  });
  expect(await refusalOf(call("pr.stuck", {}))).toBe("forgeUnknown");
  expect([await call("pr.questions", {}), world.exists(bin, "calls")]).toEqual([[], false]);

  world.git("remote", "remove", "origin");
  github.addProject();
  const hosts = join(world.home, ".config/gh/hosts.yml");
  const login = world.read(hosts);
  rmSync(hosts);
  expect((await world.codiva("pr", id)).stderr).toContain("gh auth login");
  expect(world.exists(bin, "calls")).toBe(true);
  world.write(hosts, login);

  world.git("branch", "local-only");
  const local = await forge.task(`Stacked ${commits("s.js")}`, { base: "local-only" });
  expect(await reason(local.id)).toBe("prBaseNotPushed");
  world.git("push", "--quiet", "origin", "local-only");
  world.git("switch", "--quiet", "local-only");
  const onMain = await forge.task(`On main ${commits("m.js")}`, { branch: "main" });
  expect(await reason(onMain.id)).toBe("prBranchIsBase");

  rmSync(join(bin, "gh"));
  symlinkSync(Bun.which("git") as string, join(bin, "git"));
  await world.killDaemon();
  await world.connect();
  const bare = await connect({ env: { ...world.env, PATH: bin }, cwd: world.repo });
  expect(await refusalOf(bare.call("pr.open", { id }))).toBe("ghMissing");
  bare.close();

  expect(github.branches()).toEqual(["local-only", "main"]);
  expect(world.git("-C", worktree as string, "status", "--porcelain")).toBe("?? left.js");
});

test("after never, a finished session is neither asked about nor pushed, and a lost answer opens no second draft", async () => {
  await using forge = await createForgeWorld();
  const { world, github, call } = forge;
  const { id } = await forge.task(`Work ${commits("a.js")}`);
  await until(async () => (await call("pr.questions", {}))[0]);
  await call("pr.answer", { repo: world.repo, answer: "never" });
  await forge.restart();
  await forge.turn(id, commits("b.js"));
  expect(await call("pr.preview", { id })).toMatchObject({ project: PROJECT });
  expect([await call("pr.questions", {}), github.branches()]).toEqual([[], ["main"]]);

  github.loseAnswerTo = "createPullRequest";
  expect(await refusalOf(call("pr.open", { id }))).toBe("forgeUnreachable");
  await forge.seen(id, ({ pr }) => pr?.number === 12);
  const pull = await forge.open(id);
  expect(github.pulls).toEqual([pull]);
  github.setChecks(pull, [{ name: "test", conclusion: "SUCCESS" }]);
  expect((await forge.refresh(id)).pr?.draft).toBe(false);
});
