import { expect, test } from "bun:test";
import { join } from "node:path";
import { commitMessageIn } from "../../src/model/commit-message.ts";
import { MERGE_STRATEGIES } from "../../src/model/settings.ts";
import { install } from "../faults/slow-git.ts";
import { commit, createShellWorld, type ShellWorld } from "../repository/shell.ts";
import { createWorld } from "../support/world.ts";

const NEEDS_A_TYPE = `head -1 "$1" | grep -Eq '^(Merge |(feat|fix): )' || { echo "the subject needs a type"; exit 1; }`;

/** The words of a prompt that make the agent say this. */
function saying(world: ShellWorld, text: string): string {
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  const message = { jsonrpc: "2.0", method: "session/update", params: { sessionId: "SESSION", update } };
  const file = join(world.root, crypto.randomUUID());
  world.write(file, `${JSON.stringify(message)}\n`);
  return `emit=${file}`;
}

const proposing = (world: ShellWorld, message: string) => saying(world, `Done.\n\`\`\`commit\n${message}\n\`\`\`\n`);

test.each([
  ["Done.\n```commit\nfix: one\n\nWhy.\n```\nShall I go on?", "fix: one\n\nWhy."],
  ["```commit\nold\n```\n~~~commit\r\nnew\x1b[2J\r\n~~~", "new[2J"],
  ["````commit\nfix: one\n\n```\ncode\n```\n````", "fix: one\n\n```\ncode\n```"],
  ["```sh\ngit commit\n```", undefined],
  ["```commit\n\n```", undefined],
])("the message in %j is %j", (reply, message) => {
  expect(commitMessageIn(reply)).toBe(message);
});

test("uncommitted work lands with the agent's message, and after a rewind with that turn's", async () => {
  await using world = await createShellWorld();
  install(world, ".git/hooks/commit-msg", NEEDS_A_TYPE);
  const { id } = await world.task(`job=a ${proposing(world, "feat: add a\n\nIt was missing.")}`);
  await world.json("send", id, `job=b ${proposing(world, "feat: add a and b")}`);
  await world.wait(id);
  await world.json("rewind", id, "1");
  await world.json("merge", id, "--strategy", "squash");
  expect(world.git("log", "-1", "--format=%B")).toBe("feat: add a\n\nIt was missing.");
});

test("a question before the commit message still waits for its answer", async () => {
  await using world = await createWorld();
  const session = await world.task("[[say Which port is free?\n\n```commit\nfeat: serve\n```\n]]");
  expect(session.status).toBe("awaiting_input");
});

test("a squash keeps the whole messages of its commits", async () => {
  await using world = await createShellWorld();
  install(world, ".git/hooks/commit-msg", NEEDS_A_TYPE);
  const { id } = await world.work(
    "echo 1 > a; git add a; git commit -qm 'feat: add a' -m Because.; echo 2 > a; git commit -qam 'fix: mend a' -m Closes.",
  );
  await world.json("merge", id, "--strategy", "squash");
  expect(world.git("log", "-1", "--format=%B")).toBe("feat: add a\n\nBecause.\n\n* fix: mend a\n\nCloses.");
});

test("--message is the message of what each strategy puts on the base", async () => {
  await using world = await createShellWorld();
  const { id } = await world.work(`${commit("one")}; ${commit("two")}`);
  for (const strategy of MERGE_STRATEGIES) {
    await world.json("merge", id, "--strategy", strategy, `--message=--by ${strategy}\n\n#1 stays`);
    expect(world.git("log", "-1", "--format=%B")).toBe(`--by ${strategy}\n\n#1 stays`);
    await world.json("undo");
  }
  expect((await world.codiva("merge", id, "--message", " ")).stderr).toContain("A commit message must be");
});

test("only a refusal by commit-msg asks for another message", async () => {
  await using world = await createShellWorld();
  install(world, ".git/hooks/commit-msg", NEEDS_A_TYPE);
  install(world, ".git/hooks/pre-commit", "! git ls-files | grep -q bad");
  const { id, worktree } = await world.work("echo 1 > bad");
  expect((await world.codiva("merge", id)).stderr).not.toContain("--message");
  world.git("-C", worktree, "clean", "-fq");
  world.write(join(worktree, "good"), "1\n");
  expect((await world.codiva("merge", id)).stderr).toMatch(/--message[\s\S]*the subject needs a type/);
});

test("the app's dialog offers the edit after a refusal, with the strategy beside it", async () => {
  await using world = await createShellWorld();
  install(world, ".git/hooks/commit-msg", NEEDS_A_TYPE);
  await world.task(`job=a ${proposing(world, "Add the letter")}`);
  const app = await world.launch();
  await app.sees("Completed");
  app.press("tab", "m");
  await app.sees("│ Add the letter");
  app.press("right");
  await app.sees("Strategy: squash");
  app.press("y");
  await app.sees(/hook refused the message:[\s┃]+the subject needs a type/);
  app.press("ctrl+a");
  app.type("feat: ");
  app.press("enter");
  await app.sees("│ feat: Add the letter");
  app.press("enter");
  await app.sees("Merged");
  expect(world.git("log", "-1", "--format=%s %p")).toMatch(/^feat: Add the letter \w+$/);
});

test.each(["squash", "rebase"])("a hook that forbids commits on main does not stop a %s", async (strategy) => {
  await using world = await createShellWorld();
  install(world, ".git/hooks/pre-commit", 'branch=$(git symbolic-ref --short HEAD) && [ "$branch" != main ]');
  const { id } = await world.work(`${commit("one")}; ${commit("two")}`);
  await world.json("merge", id, "--strategy", strategy);
  expect(world.filesAt("main")).toContain("two.txt");
});
