import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createWorld } from "../../test/support/world.ts";
import { closeBrowser, newPage, PHONE, sees } from "../../test/web/browser.ts";
import type { Scenarios } from "../figures.ts";
import { createBenchWorld, succeed } from "../gestures.ts";

const limit = (value: number) => ({ name: "the limit", value, atMost: 1 });

export const scenarios: Scenarios = {
  /** The real Gemini CLI writes a file and runs three commands. */
  async requests() {
    await using world = await createWorld();
    const script =
      "[[write a.txt one]] [[sh cp a.txt b.txt]] [[sh git add -A]] [[sh git commit -m Copy]] [[say Done.]]";
    let session = await world.task(script, "--agent", "gemini", "--mode", "auto");
    let value = 0;
    for (; session.pending; value++) session = await world.wait((await world.json("allow", session.id)).id);
    if (session.diff?.files !== 2) throw new Error(`The task was not done: ${JSON.stringify(session)}`);
    return [{ name: "requests in one Gemini task in `auto`", value, unit: "" }];
  },

  async "diff:190MB"() {
    await using world = await createBenchWorld();
    const { id, worktree } = await world.task("deltas=0");
    world.write(join(worktree, "large.txt"), `${"line".padEnd(63, ".")}\n`.repeat(190 * 16_384));
    const { stdout, stderr } = await world.codiva("diff", id);
    if (!(stdout + stderr).includes("large.txt")) throw new Error(`The diff does not name the file: ${stderr}`);
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${await world.daemonPid()}/status`, "utf8"))?.[1];
    return [{ name: "the daemon's peak memory", value: Number(peak) / 1024, unit: "MB", against: limit(200) }];
  },

  /** Each writes a file of its own and commits nothing, so its branch needs no object. */
  async "objects:200"() {
    await using world = await createBenchWorld({ maxRunning: 10, parkAfterSeconds: 0 }, { LOAD_DELTAS: "0" });
    const objects = (): number => world.git("cat-file", "--batch-all-objects", "--batch-check").split("\n").length;
    const before = objects();
    world.write("../tasks.md", Array.from({ length: 200 }, (_, n) => `- file=f${n}\n`).join(""));
    await succeed(world, [world.bin, "new", "--each", "../tasks.md", "--wait"]);
    const done = (await world.json("ls")).filter(({ diff }: { diff?: { files: number } }) => diff?.files === 1);
    if (done.length !== 200) throw new Error(`Only ${done.length} sessions wrote their file`);
    return [{ name: "objects left in your `.git`", value: objects() - before, unit: "" }];
  },

  async "first-load"() {
    await using world = await createWorld();
    await using _browser = { [Symbol.asyncDispose]: closeBrowser };
    const page = await newPage({ ...PHONE, serviceWorkers: "block" });
    await page.goto((await world.json("web", "--port", "0")).url);
    await sees(page, "Pair this device");
    const bytes = await page.evaluate(
      "performance.getEntries().reduce((sum, one) => sum + (one.encodedBodySize ?? 0), 0)",
    );
    return [{ name: "the web app, on the wire", value: Number(bytes) / 1000, unit: "KB", against: limit(100) }];
  },
};
