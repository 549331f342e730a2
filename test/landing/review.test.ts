import { expect, test } from "bun:test";
import { chmodSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { type Desk, numbered, openDesk, refusalOf, type Work } from "./desk.ts";

async function look({ client }: Desk, { id }: Work, range?: "turn") {
  const { from, to, files } = await client.call("review.changes", { id, range });
  const at = (path: string) => ({ id, from, to, path });
  const page = (path: string, offset = 0, limit = 100) => client.call("review.file", { ...at(path), offset, limit });
  return { files, at, page, paths: files.map(({ path }) => path) };
}

const ODD = '-o [d]d *"日本\t.txt';

test("every kind of change shows truthfully, can be searched, and can be reverted", async () => {
  await using desk = await openDesk({
    files: {
      ".gitattributes": "api.ts linguist-generated\n",
      "crlf.txt": "one\r\ntwo",
      "image.bin": new Uint8Array([0, 1]),
      "moved.txt": numbered(20),
      "run.sh": "true\n",
      "to-folder": "file\n",
      "to-link": "file\n",
    },
  });
  const { world, client } = desk;
  const session = await desk.session("Kinds");
  const { id, worktree } = session;
  world.git("-C", worktree, "update-index", "--add", "--cacheinfo", `160000,${world.git("rev-parse", "HEAD")},module`);
  desk.write(session, { "module/.keep": "" });
  desk.remove(worktree, "module/.keep");
  renameSync(join(worktree, "moved.txt"), join(worktree, "renamed.txt"));
  chmodSync(join(worktree, "run.sh"), 0o755);
  desk.remove(worktree, "to-folder");
  desk.remove(worktree, "to-link");
  symlinkSync("run.sh", join(worktree, "to-link"));
  desk.write(session, {
    [ODD]: "-- a Needle\n",
    "api.ts": "x\n",
    "crlf.txt": "one\r\n2\r\n",
    "image.bin": new Uint8Array([0, 2]),
    "renamed.txt": numbered(20, { 20: "needle" }),
    "to-folder/inner": "inner\n",
    "yarn.lock": "needle\n",
  });

  const { files, at, page } = await look(desk, session);
  expect(files.map((file) => [file.path, file.change, file.kind, file.added, file.removed, file.generated])).toEqual([
    [ODD, "added", "text", 1, 0, false],
    ["api.ts", "added", "text", 1, 0, true],
    ["crlf.txt", "modified", "text", 1, 1, false],
    ["image.bin", "modified", "binary", 0, 0, false],
    ["module", "added", "submodule", 1, 0, false],
    ["renamed.txt", "renamed", "text", 1, 1, false],
    ["run.sh", "modified", "text", 0, 0, false],
    ["to-folder", "deleted", "text", 0, 1, false],
    ["to-folder/inner", "added", "text", 1, 0, false],
    ["to-link", "type", "symlink", 1, 1, false],
    ["yarn.lock", "added", "text", 1, 0, true],
  ]);
  const crlf = await page("crlf.txt");
  expect(crlf.lines.map(({ kind, text, oldLine, newLine }) => [kind, text, oldLine, newLine])).toEqual([
    ["hunk", "@@ -1,2 +1,2 @@", null, null],
    ["context", "one\r", 1, 1],
    ["removed", "two", 2, null],
    ["no_newline", " No newline at end of file", null, null],
    ["added", "2\r", null, 2],
  ]);
  expect((await page("crlf.txt", 4, 1)).runs).toEqual([{ removedAt: 2, removed: 1, addedAt: 4, added: 1 }]);
  expect([(await page("to-folder")).total, (await page("run.sh")).total, (await page(ODD)).total]).toEqual([2, 0, 2]);
  expect(await client.call("review.locate", { ...at("renamed.txt"), side: "new", line: 20 })).toEqual({ index: 5 });

  const search = (path: string, index: number, backward = false, text = "NEEDLE") =>
    client.call("review.search", { ...at(path), index, backward, text });
  expect(await search(ODD, -1)).toEqual({ path: ODD, index: 1 });
  expect(await search(ODD, 1)).toEqual({ path: "renamed.txt", index: 5 });
  expect(await search("renamed.txt", 5)).toEqual({ path: "yarn.lock", index: 1 });
  expect(await search(ODD, 1, true)).toEqual({ path: "yarn.lock", index: 1 });
  expect(await search(ODD, 1, false, "diff --git")).toBeNull();
  expect(Buffer.from((await client.call("review.patch", { id })).base64, "base64").toString()).toContain(
    "rename to renamed.txt",
  );

  expect(await refusalOf(client.call("review.revert", at("module")))).toBe("reviewRevertSubmodule");
  expect(await refusalOf(client.call("review.revert", at("to-folder")))).toBe("reviewRevertBlocked");
  for (const { path } of files.toReversed()) if (path !== "module") await client.call("review.revert", at(path));
  expect((await look(desk, session)).paths).toEqual(["module"]);
});

test("ranges, seen marks, comments and a reverted hunk", async () => {
  const block = "a\nb\nc\nsame\nd\ne\nf\ng\n";
  await using desk = await openDesk({ files: { "a.txt": numbered(30), "twins.txt": `top\n${block.repeat(4)}` } });
  const { world } = desk;
  const session = await desk.session("Reviewed", { "a.txt": numbered(30, { 2: "```two", 28: "late" }) });
  const { id, worktree } = session;
  const changed = block.replace("same", "other");
  const top = `top\n${numbered(16)}${block}`;
  await desk.turn(session, { "twins.txt": top + changed.repeat(3) });
  world.commit({ "base.txt": "not the session's\n" });
  const { files, at, paths } = await look(desk, session);
  expect(paths).toEqual(["a.txt", "twins.txt"]);
  const whole = { ...at("a.txt"), context: 1000 };
  expect(await desk.client.call("review.file", { ...whole, offset: 0, limit: 0 })).toMatchObject({
    total: 33,
    hunks: [0],
  });
  expect(await desk.client.call("review.search", { ...whole, text: "line 15", index: 0 })).toEqual({
    path: "a.txt",
    index: 16,
  });
  const ofTurn = await look(desk, session, "turn");
  expect(ofTurn.paths).toEqual(["twins.txt"]);

  for (const { path, newBlob } of files)
    await desk.client.call("review.markSeen", { id, path, blob: newBlob, seen: true });
  const comment = (side: "old" | "new", startLine: number, endLine: number, text: string, comment?: string) =>
    desk.client.call("review.comment", { ...at("a.txt"), side, startLine, endLine, text, comment });
  const [draft] = await comment("new", 2, 3, "Draft");
  await comment("old", 28, 28, "Why drop this?");
  await comment("new", 2, 3, "Rename it", draft?.id);
  expect(await refusalOf(comment("new", 30, 31, "Past the end"))).toBe("reviewNoSuchLines");

  await world.killDaemon();
  const { client } = await desk.reconnect();
  await client.call("review.revert", { ...at("twins.txt"), hunk: 3 });
  expect(world.read(worktree, "twins.txt")).toBe(top + changed + changed + block);
  expect((await look(desk, session)).files.map(({ seen }) => seen)).toEqual([true, false]);
  expect(await refusalOf(client.call("review.revert", at("twins.txt")))).toBe("reviewFileMovedOn");
  expect((await client.call("workspace.undo", {})).kind).toBe("revert");
  expect(world.read(worktree, "twins.txt")).toBe(top + changed.repeat(3));

  expect((await client.call("review.send", { id })).sent).toBe(2);
  expect(await desk.lastSent(session)).toEndWith(
    "1. a.txt:2-3\n````\n```two\nline 3\n````\nRename it\n\n" +
      "2. a.txt:28 (as it was before your change)\n```\nline 28\n```\nWhy drop this?",
  );
  expect(await refusalOf(client.call("review.send", { id }))).toBe("reviewNoComments");
  expect(await refusalOf(client.call("review.revert", at("a.txt")))).toBe("sessionBusy");
});

test("a large diff is counted at its checkpoint, and opening it reads only the file asked for", async () => {
  await using desk = await openDesk({ beforeGit: 'case "$*" in *diff-tree*) echo "$*" >> "$ROOT/diffs" ;; esac' });
  const { world } = desk;
  const many = Array.from({ length: 300 }, (_, n) => [`src/f${n}.txt`, numbered(3)]);
  const session = await desk.session("Large", { ...Object.fromEntries(many), "z.txt": numbered(100_000) });
  await until(() => world.read(world.root, "diffs").includes("-- src/f0.txt"));
  await world.codiva("daemon", "stop");
  await desk.reconnect();
  desk.remove(world.root, "diffs");

  const { files, page } = await look(desk, session);
  expect(files).toHaveLength(301);
  for (const offset of [50_000, 99_999]) {
    const { total, lines } = await page("z.txt", offset, 2);
    expect([total, lines.map(({ text }) => text)]).toEqual([100_001, [`line ${offset}`, `line ${offset + 1}`]]);
  }
  const calls = world.read(world.root, "diffs").split("\n");
  expect(calls.filter((call) => /--numstat| -p /.test(call))).toEqual([expect.stringContaining("-- z.txt")]);
});
