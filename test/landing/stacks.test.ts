import { expect, test } from "bun:test";
import { MERGE_STRATEGIES } from "../../src/model/settings.ts";
import { type Desk, numbered, openDesk, type Work } from "./desk.ts";

const filesOf = async ({ client }: Desk, { id }: Work) =>
  (await client.call("review.changes", { id })).files.map(({ path }) => path);

async function stackOf(desk: Desk): Promise<[Work, Work]> {
  const parent = await desk.session("Parent", { "p.txt": numbered(9) });
  const files = { "c.txt": "c\n", "p.txt": numbered(9, { 9: "child" }) };
  return [parent, await desk.session("Child", files, { stack: parent.id })];
}

test("a child starts on its parent's uncommitted work once that is green, and shows only its own change", async () => {
  await using desk = await openDesk({ config: { verify: "! grep bad p.txt", mode: "full" } });
  const parent = await desk.session("Parent", { "p.txt": "bad\n" });
  await desk.sees(parent, (row) => row.verify === "failed");
  const { id } = await desk.client.call("session.create", { prompt: "deltas=0 rate=1000", stack: parent.id });
  expect(await desk.row({ id })).toMatchObject({ status: "queued", stackedOn: parent.id });
  await desk.turn(parent, { "p.txt": "good\n" });
  const child = await desk.turn(await desk.settled(id), { "c.txt": "c\n" });
  expect(desk.world.read(child.worktree, "p.txt")).toBe("good\n");
  expect(await filesOf(desk, child)).toEqual(["c.txt"]);
});

test("an idle child follows its parent's next turn, and its rewind", async () => {
  await using desk = await openDesk();
  const [parent, child] = await stackOf(desk);
  await desk.turn(parent, { "more.txt": "more\n" });
  await desk.sees(child, () => desk.world.exists(child.worktree, "more.txt"));
  await desk.client.call("workspace.rewind", { id: parent.id, turn: 2 });
  await desk.sees(child, (row) => !desk.world.exists(child.worktree, "more.txt") && row.status === "completed");
  expect(await filesOf(desk, child)).toEqual(["c.txt", "p.txt"]);
});

test.each(MERGE_STRATEGIES)(
  "merging a child by %s lands its parent with it, each with its own change",
  async (strategy) => {
    await using desk = await openDesk();
    const [parent, child] = await stackOf(desk);
    const outcomes = await desk.client.call("landing.merge", { ids: [child.id], strategy });
    expect(outcomes.map(({ row }) => [row.id, row.status])).toEqual([
      [parent.id, "merged"],
      [child.id, "merged"],
    ]);
    expect(desk.world.git("diff", "--shortstat", "main^", "main")).toBe(
      " 2 files changed, 2 insertions(+), 1 deletion(-)",
    );
    await desk.client.call("workspace.undo", { batch: true });
    expect(await desk.client.call("landing.preview", { id: child.id })).toMatchObject({ diff: { added: 2 } });
  },
);

test("a child follows a parent that was squashed onto the base, and goes back with an undo", async () => {
  await using desk = await openDesk();
  const [parent, child] = await stackOf(desk);
  // With the parent's own message, a squash in the same second would be the very same commit.
  await desk.client.call("landing.merge", { ids: [parent.id], strategy: "squash", message: "Squashed" });
  await desk.sees(child, (row) => row.stackedOn === null);
  expect(desk.world.git("-C", child.worktree, "log", "--format=%s", "main..")).toBe("Child");
  await desk.client.call("workspace.undo", {});
  const outcomes = await desk.client.call("landing.merge", { ids: [child.id] });
  expect(outcomes.map(({ notice }) => notice.code)).toEqual(["landed", "landed"]);
  expect(desk.world.read("p.txt")).toBe(numbered(9, { 9: "child" }));
});

test("a conflict with the parent holds both back, and a sync hands it to the agent", async () => {
  await using desk = await openDesk();
  const [parent, child] = await stackOf(desk);
  await desk.turn(parent, { "p.txt": numbered(9, { 9: "parent" }) });
  expect(await desk.sees(child, (row) => row.status === "conflict")).toMatchObject({ next: "sync", turns: 2 });
  const outcomes = await desk.client.call("landing.merge", { ids: [child.id] });
  expect(outcomes.map(({ notice }) => notice.code)).toEqual(["batchHeld", "stackConflict"]);
  expect((await desk.client.call("landing.sync", { id: child.id })).notice).toMatchObject({
    params: { files: ["p.txt"] },
  });
});

test("a discarded parent leaves its child waiting, and `base` keeps only the child's own work", async () => {
  await using desk = await openDesk();
  const parent = await desk.session("Parent", { "p.txt": "p\n" });
  const child = await desk.session("Child", { "c.txt": "c\n" }, { stack: parent.id });
  await desk.client.call("workspace.discard", { id: parent.id });
  expect((await desk.sees(child, (row) => row.error?.code === "stackParentGone")).group).toBe("needs_you");
  await desk.client.call("landing.setBase", { id: child.id, base: "main" });
  await desk.merge(child);
  expect(desk.world.git("diff", "--name-only", "main^", "main")).toBe("c.txt");
});

test("--after waits for all of the sessions that it names", async () => {
  await using desk = await openDesk();
  const [a, b] = await Promise.all([desk.session("A", { a: "a\n" }), desk.session("B", { b: "b\n" })]);
  const { id } = await desk.world.start("deltas=0 rate=1000", "--after", a.id, "--after", b.id);
  await desk.merge(a);
  expect(await desk.row({ id })).toMatchObject({ status: "queued", after: b.id });
  await desk.merge(b);
  expect(desk.world.exists((await desk.settled(id)).worktree, "b")).toBe(true);
});
