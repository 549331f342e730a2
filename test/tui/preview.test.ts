import { expect, test } from "bun:test";
import { join } from "node:path";
import { endsInOffer } from "../../src/model/text.ts";
import { failingPartOf } from "../../src/view/output.ts";
import { createLoadWorld } from "../support/load-agent.ts";
import { createWorld } from "../support/world.ts";
import { createPlayerWorld, numbered, recording, run } from "../views/player.ts";
import { line, pointedAt, seed } from "./screen.ts";

test("the preview has the summary, the files, the failing part of verify, the id and the next step", async () => {
  const verify = "seq 50; echo 'FAIL cart totals'; seq 100 150; false";
  await using world = await createWorld({ config: { agent: "codex", verify } });
  const { id } = await world.task("Cart [[sh echo x > cart.js]] [[say The cart is in.\n\nIt has no tax yet.]]");
  const app = await world.launch({ cols: 220, rows: 55 });
  for (const text of [id, "FAIL cart totals", "It has no tax yet.", "A cart.js", "/fix-verify sends"])
    await app.sees(text);
  app.resize(80, 24);
  await app.sees(/^│ │ FAIL cart totals/m);
});

test("a running command shows its time and its last lines", async () => {
  await using world = await createPlayerWorld();
  const output = numbered(2000, (n) => `compiled ${n}`);
  const { update } = run("make all", output, "in_progress");
  const steps = [{ update }, { update: { ...update, sessionUpdate: "tool_call_update" } }];
  await world.start(recording(world, [...steps, { gate: join(world.root, "never") }]));
  const app = await world.launch();
  await app.sees(/make all.* \d+s.*(\n.*){3}\n.*compiled 2000/);
});

test("so does a command of Claude's, which streams no output", async () => {
  await using world = await createWorld({ config: { agent: "claude", mode: "full" } });
  await world.start("Build [[sh seq 41 43; until test -e go; do sleep 0.2; done]]");
  const app = await world.launch();
  await app.sees(/running \d+s.*\n.*│ 41.*\n.*│ 42.*\n.*│ 43/);
  app.resize(80, 16);
  await app.sees((screen) => !screen.includes("│ 41") && /running \d+s[\s\S]*│ 43/.test(screen));
});

test("a queued message shows once, and does not take the place of what the agent is doing", async () => {
  await using world = await createPlayerWorld();
  const { id } = await world.start(recording(world, [run("make all", "ok"), { gate: join(world.root, "never") }]));
  const app = await world.launch();
  await app.sees(/Latest[\s\S]*make all/);
  await world.json("send", id, "And the docs");
  await app.sees("1 message queued: And the docs");
  const later = await world.launch();
  await later.sees(/Latest[\s\S]*make all/);
  expect(later.screen().split("And the docs")).toHaveLength(2);
});

test("a message that does not fit shows its start, and not a loose end", async () => {
  await using world = await createWorld({ config: { agent: "codex" } });
  await world.start(`FIRST ${"word ".repeat(150)}[[hold never]]`, "--title", "Long");
  const app = await world.launch({ cols: 80, rows: 24 });
  await app.sees(/^│ ❯ FIRST word[\s\S]*… *│$/m);
});

test("a command that waits for permission is not said to run", async () => {
  await using world = await createWorld({ config: { agent: "claude", mode: "confirm" } });
  await world.task("Tidy [[say I will tidy up.]] [[sh rm README.md]]");
  const app = await world.launch();
  await app.sees(/Latest[\s\S]*I will tidy up/);
  expect(app.screen()).not.toContain("running");
  app.press("enter");
  await app.sees(line("? Bash rm README.md", "waiting"));
});

test("on a wide terminal a short list has the whole width, and a long one stands beside the preview", async () => {
  await using world = await createLoadWorld();
  seed(world, Array(12).fill({ status: "failed" }));
  const app = await world.launch({ cols: 220, rows: 70 });
  await app.sees(/^╭─ s0000/m);
  app.resize(220, 40);
  await app.sees(/Sessions.*╮╭─ s0000/);
});

test("the header's cost is today's, and stays when its session is removed", async () => {
  await using world = await createWorld({ config: { agent: "claude" } });
  seed(world, [{ title: "Last week's", costUsd: 40 }]);
  const { id, costUsd } = await world.task("[[say Hello.]]");
  await world.json("remove", id);
  const app = await world.launch();
  await app.sees(`1 session · $${costUsd.toFixed(2)} today (claude)`);
});

test("Done is folded until the pointer moves into it", async () => {
  await using world = await createLoadWorld();
  seed(
    world,
    Array.from({ length: 9 }, () => ({ status: "merged" })),
  );
  const app = await world.launch();
  await app.sees("▸ 6 more");
  app.press("tab", "down", "down", "down");
  await app.sees(pointedAt("s0005"));
  await app.sees("s0000");
});

test("a plan is one group with its bar, and a stack is a tree", async () => {
  await using world = await createLoadWorld();
  const inPlan = { id: "p", title: "Checkout", task: "", total: 4, done: 2, landed: 0, stopped: 0, costUsd: 1.5 };
  const diff = { files: 1, added: 1, removed: 0 };
  seed(world, [
    { title: "Model", inPlan, diff },
    { title: "Docs", inPlan, status: "failed" },
    { title: "View", inPlan, diff, stackedOn: "s0000" },
  ]);
  const app = await world.launch();
  await app.sees(line("Plan: Checkout", "▰▰▰▰▰▱▱▱▱▱", "2/4 · $1.50"));
  await app.sees(/Needs you 3.*\n.*\n.*├ Model.*\n.*│ └ View.*\n.*└ Docs/);
});

test("a turn that closes with an offer is ready, and keeps its status", async () => {
  await using world = await createWorld({ config: { agent: "codex" } });
  const row = await world.task("[[sh touch a]] [[say Added a. Want me to add tests too?]]");
  expect(row).toMatchObject({ status: "awaiting_input", group: "ready", next: "merge" });
  const app = await world.launch();
  await app.command("/filter status:needs");
  await app.sees("No session matches");
});

test.each([
  ["It works now. Would you like me to add a test?", true],
  ["Done!\n\n**Shall I open a pull request?**", true],
  ["実装しました。テストも追加しましょうか？", true],
  ["Which database should I use?", false],
  ["Would you like Postgres or SQLite?", false],
  ["Is the old API still in use? Want me to remove it?", false],
  ["どちらの方式にしましょうか？", false],
])("whether %j ends in an offer", (text, isOffer) => {
  expect(endsInOffer(text)).toBe(isOffer);
});

test("the failing part of an output has the error's message, and no frame of a dependency", () => {
  const frames = "  at node_modules/supertest/lib/test.js:308:13\n  at emit (node:events:524:28)\n";
  const output = `1 failing\n1) res\n  should set ETag:\n  Error: no ETag\n${frames}  at test/res.js:95:8\n`;
  expect(failingPartOf(output, 2)).toEqual(["1 failing", "  Error: no ETag"]);
  expect(failingPartOf(output, 9).slice(3)).toEqual(["  Error: no ETag", "  at test/res.js:95:8"]);
});

test("the failing part of an output passes over counts of no failures", () => {
  expect(failingPartOf("lint: 0 errors\nok 1\nnot ok 2 - tax\n  expected 5\nmore\nend\n", 2)).toEqual([
    "not ok 2 - tax",
    "  expected 5",
  ]);
});
