import { expect, test } from "bun:test";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { MERGE_STRATEGIES } from "../../src/model/settings.ts";
import { Random } from "../faults/random.ts";
import { until } from "../support/until.ts";
import { type Desk, openDesk, refusalOf, type Work } from "./desk.ts";

/** Only runs on a merged result count. It fails with `bad`, or with both `fire` and `oil`. */
const verify = `case "$PWD" in */scratch/*) echo run >> "$ROOT/runs"; [ ! -f "$ROOT/during" ] || sh "$ROOT/during";; *) exit 0;; esac
! ls bad && ! ls fire oil`;

async function open(options: Parameters<typeof openDesk>[0] = {}) {
  const desk = await openDesk({ config: { verify, mode: "full" }, ...options });
  desk.world.write(join(desk.world.root, "runs"), "");
  return desk;
}

const runsOf = ({ world }: Desk) => world.read(world.root, "runs").split("\n").length - 1;
const idsOf = (sessions: Work[]) => sessions.map(({ id }) => id);

/** One session for each name, which adds a file of that name. */
const sessionsFor = (desk: Desk, ...names: string[]) =>
  Promise.all(
    names.map(async (name) => {
      const session = await desk.session(name);
      desk.write(session, { [name]: `${name}\n` });
      return session;
    }),
  );

test("sessions that pass land in order, each with its own commit, on one run", async () => {
  await using desk = await open();
  const ids = idsOf(await sessionsFor(desk, "a", "b", "c"));
  await desk.client.call("landing.merge", { ids, strategy: "squash" });
  expect(desk.world.git("log", "-3", "--format=%s", "--name-only")).toBe("c\n\nc\nb\n\nb\na\n\na");
  expect(runsOf(desk)).toBe(1);
});

test("the ones at fault are named with their cause, and the others land", async () => {
  await using desk = await open();
  const ids = idsOf(await sessionsFor(desk, "fire", "a", "bad", "oil", "b"));
  const { code, stderr } = await desk.world.codiva("merge", ...ids);
  expect(code).toBe(1);
  expect(stderr).toMatch(new RegExp(`${ids[2]}: verify failed.* It fails alone\\.`));
  expect(stderr).toMatch(new RegExp(`${ids[3]}: verify failed.* It fails together with ${ids[0]}\\.`));
  expect(desk.world.git("diff", "--name-only", "main@{1}", "main")).toBe("a\nb\nfire");
});

test("a hook that refuses one session, or slips a file into it, stops only that one", async () => {
  await using desk = await open();
  const ids = idsOf(await sessionsFor(desk, "a", "refused", "padded", "b"));
  const hook =
    "case $PWD in */scratch/*) [ ! -f refused ] && if [ -f padded ]; then touch extra; git add extra; fi;; esac";
  desk.script(".git/hooks/pre-commit", hook);
  const outcomes = await desk.client.call("landing.merge", { ids, strategy: "squash" });
  expect(outcomes.map(({ notice }) => notice.code)).toEqual([
    "landed",
    "landingRejected",
    "landingForeignPaths",
    "landed",
  ]);
  expect(desk.world.git("diff", "--name-only", "main@{1}", "main")).toBe("a\nb");
});

test("verify of several lands nothing, and a merge of the same set runs nothing again", async () => {
  await using desk = await open();
  const ids = idsOf(await sessionsFor(desk, "fire", "oil", "a"));
  const before = desk.world.git("rev-parse", "main");
  const { stderr } = await desk.world.codiva("verify", ...ids);
  expect(stderr).toContain(`${ids[1]}: It fails together with ${ids[0]}.`);
  expect(desk.world.git("rev-parse", "main")).toBe(before);
  const runs = runsOf(desk);
  const outcomes = await desk.client.call("landing.merge", { ids });
  expect(outcomes.map(({ ok }) => ok)).toEqual([true, false, true]);
  expect(runsOf(desk)).toBe(runs);
});

test("what arrives during a run forms the next batch, and a stop takes one session out of a running one", async () => {
  await using desk = await open();
  const { world, client } = desk;
  const [a, b, c, d] = idsOf(await sessionsFor(desk, "a", "b", "c", "d"));
  world.write(join(world.root, "during"), 'until [ -f "$ROOT/go" ]; do sleep 0.05; done');
  const first = client.call("landing.merge", { ids: [a, b] });
  await until(() => runsOf(desk) === 1);
  const later = [c, d].map((id) => desk.merge({ id }));
  await client.call("session.stop", { id: a });
  await until(() => runsOf(desk) === 2);
  world.write(join(world.root, "go"), "");
  expect((await first).map(({ notice }) => notice.code)).toEqual(["landingCancelled", "landed"]);
  expect((await Promise.all(later)).map(({ ok }) => ok)).toEqual([true, true]);
  expect(runsOf(desk)).toBe(3);
});

test("undo takes back one session or the rest of the batch, and files get their modes back", async () => {
  await using desk = await open({ files: { a: "old\n", b: "old\n", c: "old\n" } });
  const { world, client } = desk;
  const [a, b, c] = idsOf(await sessionsFor(desk, "a", "b", "c"));
  for (const name of "abc") chmodSync(world.path(name), 0o600);
  const before = world.git("rev-parse", "main");
  await client.call("landing.merge", { ids: [a, b, c] });
  expect(await refusalOf(client.call("workspace.undo", { id: a }))).toBe("batchUndoOrder");
  expect(idsOf((await world.json("undo")).sessions)).toEqual([c]);
  expect(world.git("diff", "--name-only", before)).toBe("a\nb");
  expect(await client.call("workspace.undoPreview", { batch: true })).toMatchObject({
    rows: [{ id: a }, { id: b }],
    base: { from: world.git("rev-parse", "main"), to: before },
  });
  expect(idsOf((await world.json("undo", "--batch")).sessions)).toEqual([a, b]);
  expect(world.git("rev-parse", "main")).toBe(before);
  expect([..."abc"].map((name) => statSync(world.path(name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

for (const strategy of MERGE_STRATEGIES) {
  test(`an undo inside a ${strategy} batch verifies the rest, and leaves the session ready to land again`, async () => {
    await using desk = await open();
    const [first, { id: b }] = [await sessionsFor(desk, "x", "y"), await desk.session("B", { b: "" })];
    await desk.client.call("landing.merge", { ids: [...idsOf(first), b], strategy });
    const { rows } = await desk.client.call("workspace.undo", {});
    expect(runsOf(desk)).toBe(2);
    expect(rows).toMatchObject([{ id: b, status: "completed", diff: { files: 1 }, next: "merge" }]);
    await desk.merge({ id: b }, strategy);
    expect(desk.world.git("diff", "--name-only", "main@{1}", "main")).toBe("b");
  });
}

test("an undo inside a batch is refused if the rest fails without that session", async () => {
  await using desk = await open({ config: { verify: "[ ! -f page ] || [ -f api ]", mode: "full" } });
  const { world, client } = desk;
  const [page, api] = idsOf([await desk.session("Page", { page: "" }), await desk.session("API", { api: "" })]);
  await client.call("landing.merge", { ids: [page, api] });
  const landed = world.git("rev-parse", "main");
  expect(await refusalOf(client.call("workspace.undo", {}))).toBe("batchUndoBreaks");
  expect(world.git("rev-parse", "main")).toBe(landed);
  expect(await client.call("session.get", { id: api })).toMatchObject({ status: "merged", diff: { files: 1 } });
  expect(idsOf((await world.json("undo", "--batch")).sessions)).toEqual([page, api]);
});

test("a daemon that is killed as the base moves finishes the whole batch, in its order", async () => {
  const beforeGit =
    'case "$*" in *" --ff-only "*) if rm "$ROOT/trap" 2> /dev/null; then "$GIT" "$@"; kill -s KILL $PPID; exit; fi;; esac';
  await using desk = await open({ beforeGit });
  const sessions = [...(await sessionsFor(desk, "a")), ...(await sessionsFor(desk, "b"))].reverse();
  desk.world.write(join(desk.world.root, "trap"), "");
  await expect(desk.client.call("landing.merge", { ids: idsOf(sessions) })).rejects.toThrow();
  await desk.reconnect();
  for (const session of sessions) await desk.sees(session, (row) => row.status === "merged" && !row.landing);
  expect(idsOf((await desk.client.call("workspace.undo", {})).rows)).toEqual([sessions[1].id]);
});

test("an edit of the user's is forecast, and blocks only the session that would overwrite it", async () => {
  await using desk = await open({ files: { a: "old\n" } });
  const ids = idsOf([await desk.session("A", { a: "new\n" }), await desk.session("B", { b: "new\n" })]);
  desk.world.write("a", "mine\n");
  expect((await desk.world.json("ls")).map(({ blockedBy }) => blockedBy)).toEqual([["a"], []]);
  const outcomes = await desk.client.call("landing.merge", { ids });
  expect(outcomes.map(({ notice }) => notice.code)).toEqual(["landingWouldOverwrite", "landed"]);
});

test.each([1, 2])(
  "mix %d on real git: the base has passed, the good have landed, and each cause is true",
  async (seed) => {
    await using desk = await open();
    const random = new Random(seed);
    const kinds = ["bad", "fire", "oil", "same", "same", "x", "y"].map((name) => ({ name, place: random.fraction() }));
    const names = kinds.sort((a, b) => a.place - b.place).map(({ name }) => name);
    const sessions = await sessionsFor(desk, ...names);
    for (const [at, session] of sessions.entries()) desk.write(session, { [names[at]]: `${at}\n` });
    const strategy = random.pick(MERGE_STRATEGIES);
    const outcomes = await desk.client.call("landing.merge", { ids: idsOf(sessions), strategy });

    const earlier = (at: number, name: string) =>
      idsOf(sessions.filter((_, other) => other < at && names[other] === name));
    const expected = names.map((name, at) => {
      const ids = earlier(at, { fire: "oil", oil: "fire", same: "same" }[name] ?? "");
      if (name === "bad") return { code: "landingVerifyFailed", cause: { code: "batchFailsAlone" } };
      if (ids.length === 0) return { code: "landed" };
      return { code: name === "same" ? "landingConflict" : "landingVerifyFailed", cause: { params: { ids } } };
    });
    expect(outcomes.map(({ notice }) => notice)).toMatchObject(expected);
    const landed = names.filter((_, at) => outcomes[at].ok);
    expect(desk.world.git("diff", "--name-only", "main@{1}", "main").split("\n")).toEqual(landed.sort());
  },
);
