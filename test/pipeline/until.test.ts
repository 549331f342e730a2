import { expect, test } from "bun:test";
import { alertOf } from "../../src/model/alerts.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { cast, VERIFY } from "./cast.ts";

const worldWith = (answers = {}, config = {}, files = undefined) =>
  createWorld({ config: { agent: "codex", mode: "full", verify: VERIFY, ...config }, improvise: cast(answers), files });

test("a task that cannot be repaired stops after its bound, with the last cause", async () => {
  await using world = await worldWith({ failed: "[[sh echo broken again >> a.txt]]" }, { maxRepairs: 2 });
  const session = await world.task("[[sh echo broken > a.txt]]", "--until", "landed");
  expect(session).toMatchObject({ turns: 3, stage: null, group: "needs_you", errorCode: "repairsUsedUp" });
  expect(session.error).toMatch(/^Stopped after 2 repairs: .*a\.txt:3:broken again$/);
  expect(world.exists("a.txt")).toBe(false);
});

test("a repair that changes nothing is the last", async () => {
  await using world = await worldWith({ failed: "[[say It cannot be done.]]" });
  const session = await world.task("[[sh echo broken > a.txt]]", "--until", "green");
  expect(session).toMatchObject({ turns: 2, errorCode: "repairChangedNothing" });
});

test("why a run stopped stays on the row until the user changes the files", async () => {
  await using world = await worldWith({}, { maxRepairs: 0 });
  const { id, worktree } = await world.task("[[sh echo broken > a.txt]]", "--until", "green");
  expect((await world.json("show", id)).errorCode).toBe("repairsUsedUp");
  world.write(`${worktree}/a.txt`, "mended by hand\n");
  expect((await world.json("show", id)).error).toBeNull();
});

test("a whole run raises one alert, at its end", async () => {
  await using world = await worldWith({ failed: "[[sh echo good > a.txt]]" }, { until: "landed" });
  const client = await world.connect();
  const alerts: string[] = [];
  let row: object | undefined;
  client.on("rows", ({ changed }) => {
    for (const change of changed) {
      const next = { ...row, ...change };
      if (row) alerts.push(alertOf(row, next));
      row = next;
    }
  });
  await client.call("session.watch", {});
  await world.task("[[sh echo broken > a.txt]]");
  await until(() => row.status === "merged");
  expect(alerts.filter(Boolean)).toEqual(["landed"]);
});

test("landed is refused where nothing would check the work", async () => {
  await using world = await createWorld({ config: { agent: "codex" } });
  const { code, stderr } = await world.codiva("new", "--until", "landed", "Anything");
  expect(stderr).toContain("Nothing would check this work");
  expect(code).toBe(1);
});

test("green work lands when it is told to, and after an undo it stays where it is", async () => {
  await using world = await worldWith();
  const { id, ...green } = await world.task("[[sh echo good > a.txt]]", "--until", "green");
  expect(green).toMatchObject({ status: "completed", verify: "passed", group: "ready", next: "merge" });
  await world.json("until", id, "landed");
  expect((await world.wait(id)).status).toBe("merged");
  await world.json("undo");
  expect(await world.wait(id)).toMatchObject({ status: "completed", until: "turn" });
  expect(world.exists("a.txt")).toBe(false);
});

test("a conflict with the base is synced, resolved by the agent and landed", async () => {
  await using world = await worldWith({ conflict: "[[sh echo both > a.txt && git commit -qam Resolve]]" });
  const { id } = await world.task("[[sh echo mine > a.txt]]");
  world.commit({ "a.txt": "theirs\n" });
  await world.json("until", id, "landed");
  expect(await world.wait(id)).toMatchObject({ error: null, status: "merged", turns: 2 });
  expect(world.read("a.txt")).toBe("both\n");
});

test("a failure on the merged result goes back to the agent, with the base merged in", async () => {
  const verify = "! (test -f a.txt && test -f b.txt)";
  await using world = await worldWith({ failed: "[[sh test -f b.txt && mv a.txt c.txt]]" }, { verify });
  const { id } = await world.task("[[sh echo mine > a.txt]]", "--until", "green");
  world.commit({ "b.txt": "theirs\n" });
  await world.json("until", id, "landed");
  expect(await world.wait(id)).toMatchObject({ error: null, status: "merged", turns: 2 });
  expect(world.read("c.txt")).toBe("mine\n");
});

test("work that redefines verify is green but held, and the user can merge it", async () => {
  await using world = await worldWith({}, { verify: "sh check.sh" }, { "check.sh": "exit 1\n" });
  const session = await world.task("[[sh echo true > check.sh]]", "--until", "landed");
  expect(session).toMatchObject({ verify: "passed", errorCode: "heldVerify", group: "needs_you", next: "merge" });
  await world.json("merge", session.id);
  expect(await world.json("show", session.id)).toMatchObject({ status: "merged", error: null });
});

test("a question stops the run, its answer takes it up, and an offer does not stop it", async () => {
  await using world = await worldWith();
  const asked = await world.task("[[sh echo good > a.txt]] [[say Which database is it for?]]", "--until", "landed");
  expect(asked).toMatchObject({ status: "awaiting_input", error: "The agent asks: Which database is it for?" });
  await world.json("send", asked.id, "SQLite [[say It is done. Would you like me to add tests as well?]]");
  expect((await world.wait(asked.id)).status).toBe("merged");
});

test("stop ends a run in the middle of its review", async () => {
  await using world = await worldWith({}, {}, { ".codiva/review.md": "[[hold review]]" });
  const { id } = await world.start("[[sh echo good > a.txt]]", "--until", "landed", "--reviewer", "codex");
  await world.model.holding("review");
  expect(await world.json("show", id)).toMatchObject({ stage: "review", group: "working", finishedAt: null });
  expect(await world.json("stop", id)).toMatchObject({ stage: null, until: "turn", status: "completed" });
  await until(() => world.model.waiting("review") === 0);
});

test("a turn that a server error ended is tried again, up to the bound", async () => {
  const config = { agent: "claude", maxRepairs: 1, retryTimeoutSeconds: 0.1 };
  await using world = await worldWith({ resumed: "[[fail 500]]" }, config);
  const session = await world.task("[[fail 500]]", "--until", "green");
  expect(session).toMatchObject({ turns: 2, status: "interrupted", errorCode: "retriesUsedUp" });
});

test("a run goes on after the daemon was stopped during its turn", async () => {
  await using world = await worldWith({ resumed: "[[sh echo good > a.txt]]" });
  const { id } = await world.start("[[say Looking.]] [[sh true]] [[hold turn]]", "--until", "landed");
  await world.model.holding("turn");
  await world.codiva("daemon", "stop");
  expect(await world.wait(id)).toMatchObject({ error: null, status: "merged", turns: 2 });
});

test("the digest leaves out a session that the user stopped", async () => {
  await using world = await worldWith();
  const [stopped, failed] = await Promise.all([world.start("[[hold work]]"), world.task("[[fail 400]]")]);
  await world.model.holding("work");
  await world.codiva("stop", stopped.id);
  await world.status(stopped.id, "interrupted");
  const digest = await world.json("digest");
  expect(digest.stopped.map(({ id }) => id)).toEqual([failed.id]);
  expect(JSON.stringify(digest)).not.toContain(`"${stopped.id}"`);
});
