import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { pathsOf } from "../../src/platform/paths.ts";
import { cast, VERIFY } from "../pipeline/cast.ts";
import { createWorld } from "../support/world.ts";

const config = { agent: "codex", mode: "full", verify: VERIFY };

test("a finding shows in the review under its author, is accepted there, and one key lands the repaired work", async () => {
  await using world = await createWorld({ config, improvise: cast({ conflict: "[[sh echo good > a.txt]]" }) });
  await world.task("Cart [[sh echo sloppy > a.txt]]");
  const app = await world.launch({ cols: 110, rows: 30 });
  await app.sees("verify passed");
  await app.command("/review codex");
  await app.sees(/Blocked +codex blocks it[\s\S]*a.txt:1 codex, blocking/);
  await app.command("/diff");
  await app.sees("a.txt:1 · codex, blocking");
  await app.press("down", "a");
  await app.sees("codex, blocking, accepted");
  await app.press("S");
  await app.sees(/\+ ?good/);
  await app.press("L");
  await app.sees("Goes on by itself until it has landed.");
  expect((await world.wait((await world.json("ls", "--all"))[0].id)).status).toBe("merged");
});

test("an app that was closed for a while offers the digest", async () => {
  await using world = await createWorld({ config });
  await world.task("Cart [[sh echo good > a.txt]] [[say I added the cart.]]", "--until", "landed");
  using database = new Database(pathsOf(world.env).database);
  database.run("PRAGMA busy_timeout = 30000");
  database.run("INSERT INTO records VALUES ('app-left', '', '', ?)", [`${Date.now() - 3_600_000}`]);
  const app = await world.launch();
  await app.sees(/Since .*: 1 landed.*Tab to read/);
  await app.press("tab");
  await app.sees(/Landed\s[\s\S]*Cart[\s\S]*1 file \+1 -0 · I added the cart\./);
});
