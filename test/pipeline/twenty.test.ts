import { expect, test } from "bun:test";
import { Random } from "../faults/random.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { review, VERIFY } from "./cast.ts";

const KINDS = ["clashes", "fails", "clashes", "sloppy", "hopeless", "clashes", "fails"];
const KILLS = 3;
/** A kill costs a task at most one try and one round, so only the hopeless one can use these up. */
const MAX_REPAIRS = KILLS + 3;

/** What an author does with any message. A kill may cut a turn anywhere, so it looks at the files and not the log. */
function work(name: string, kind: string, hasBeenTold: boolean): string {
  const first = { fails: "broken", sloppy: "sloppy" }[kind] ?? "good";
  const own = `echo ${kind === "hopeless" ? "broken" : hasBeenTold ? "good" : first} > ${name}.txt`;
  const clash = `touch all.md && sed -i.old '/^[<=>]/d' all.md && rm all.md.old && (grep -q ${name} all.md || echo ${name} >> all.md)`;
  return `[[sh ${own}${kind === "clashes" ? ` && ${clash} && git add -A && git commit -qm ${name}` : ""}]]`;
}

test("twenty tasks, some conflicting and some failing, each land or give one reason, though the daemon is killed", async () => {
  const improvise = (prompt: string, _turn: number, heard: string[]) => {
    const all = heard.join("\n");
    if (prompt.includes("submit_review")) return review(all);
    const [, name, kind] = /Task (t\d\d) (\w+)/.exec(all) ?? [];
    return work(name, kind, /This check failed|A reviewer/.test(all));
  };
  const config = { mode: "full", verify: VERIFY, until: "landed", maxRepairs: MAX_REPAIRS, parkAfterSeconds: 0 };
  await using world = await createWorld({ config, improvise });
  let client = await world.connect();
  const tasks = Array.from({ length: 20 }, (_, index) => ({ name: `t${10 + index}`, kind: KINDS[index] ?? "good" }));
  const ids: string[] = [];
  for (const [index, { name, kind }] of tasks.entries()) {
    const task = { prompt: `Task ${name} ${kind}`, title: name, agent: ["codex", "claude", "grok"][index % 3] };
    ids.push((await client.call("session.create", { ...task, reviewer: index % 7 === 3 ? "codex" : "none" })).id);
  }

  // Each kill comes after a number of changes of stage or status that the seed decides.
  const seed = process.env.SEED ?? "twenty";
  const random = new Random(seed);
  for (let kill = 0; kill < KILLS; kill++) {
    let left = 10 + random.below(35);
    const { pid } = await client.call("daemon.status", {});
    const due = Promise.withResolvers<void>();
    client.on("rows", ({ changed }) => {
      left -= changed.filter((change) => "stage" in change || "status" in change || "landing" in change).length;
      if (left <= 0) due.resolve();
    });
    await client.call("session.watch", {});
    await Promise.race([due.promise, client.call("session.wait", { ids }).catch(() => {})]);
    process.kill(pid, "SIGKILL");
    await client.closed;
    // The dying daemon's socket can take one more connection, which nobody answers.
    client = await until(async () => {
      const next = await world.connect();
      return next.call("session.watch", {}).then(
        () => next,
        () => false,
      );
    });
  }

  const rows = await client.call("session.wait", { ids });
  const ends = rows.map(({ title, status, error }) => `${title} ${error?.cause?.code ?? error?.code ?? status}`);
  expect(ends, `seed ${seed}`).toEqual(
    tasks.map(({ name, kind }) => `${name} ${kind === "hopeless" ? "verifyFailed" : "merged"}`),
  );
  for (const { name, kind } of tasks)
    expect(world.exists(`${name}.txt`) && world.read(`${name}.txt`), name).toBe(kind !== "hopeless" && "good\n");
  expect(world.read("all.md").trim().split("\n").sort()).toEqual(["t10", "t12", "t15"]);
  expect((await world.json("digest")).repairs.map(({ causeCode }) => causeCode)).toContain("daemonEnded");
  expect(world.git("status", "--porcelain")).toBe("");
}, 600_000);
