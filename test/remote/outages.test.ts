import { expect, test } from "bun:test";
import { until } from "../support/until.ts";
import { createWorld, type World } from "../support/world.ts";
import { createPair, withSsh } from "./pair.ts";

/** What the agent and the checks wrote, which is the same on both sides. */
async function story(world: World, id: string) {
  const entries = (await world.log(id)).map((entry) => ({ ...entry }));
  const shared = entries.filter(({ kind }) => kind !== "user");
  return shared.map(({ kind, text, title, state }) => [kind, text, title, state]);
}

withSsh("verify and its repair go on while the link is cut, and each checkpoint comes home", async () => {
  await using pair = await createPair(
    { config: { verify: "grep good a.txt" } },
    { improvise: () => "[[sh echo good > a.txt]] [[say Repaired]]" },
  );
  const { here, there, sshd } = pair;
  const { id } = await pair.start(
    "[[say Begun]] [[sh echo bad > a.txt]] [[hold cut]] [[say Done]]",
    "--until",
    "landed",
  );
  await there.model.holding("cut");
  sshd.cut();
  await here.status(id, (session) => session.noteCode === "placeUnreachable");
  there.model.release("cut");
  const [guest] = await pair.guests();
  await there.status(guest.id, (session) => session.verify === "passed" && session.turns === 2);
  const told = await story(there, guest.id);
  expect(await here.json("show", id)).toMatchObject({ status: "running", turns: 1 });

  sshd.mend();
  expect(await here.wait(id)).toMatchObject({ status: "merged", turns: 2, round: { number: 1 } });
  expect(here.read("a.txt")).toBe("good\n");
  expect((await story(here, id)).slice(0, told.length)).toEqual(told);
  expect(await here.json("checkpoints", id)).toMatchObject([{ turn: 0 }, { turn: 1 }, { turn: 2 }]);
});

withSsh("repairs that are used up there stop the run here", async () => {
  await using pair = await createPair(
    { config: { verify: "false", maxRepairs: 2 } },
    { improvise: () => "[[sh echo again >> a.txt]]" },
  );
  expect(await pair.task("[[write a.txt one]]", "--until", "landed")).toMatchObject({
    errorCode: "repairsUsedUp",
    verify: "failed",
    stage: null,
    turns: 3,
  });
});

withSsh("a stop in a repair keeps the checkpoint of the turn before it", async () => {
  await using pair = await createPair(
    { config: { verify: "false" } },
    { improvise: () => "[[write b.txt two]] [[hold repair]]" },
  );
  const { here, there, sshd } = pair;
  const { id } = await pair.start("[[write a.txt one]] [[hold cut]]", "--until", "green");
  await there.model.holding("cut");
  sshd.cut();
  there.model.release("cut");
  await there.model.holding("repair");
  await here.json("stop", id);
  sshd.mend();
  await here.status(id, (session) => session.diff?.files === 2);
  expect(await here.json("checkpoints", id)).toMatchObject([
    { turn: 0 },
    { diff: { files: 1 } },
    { diff: { files: 2 } },
  ]);
});

withSsh("a turn outlives the daemon here, and its log has no gap or repeat", async () => {
  await using pair = await createPair();
  const { here, there } = pair;
  const { id } = await pair.start(
    "[[sh echo one > a.txt]] [[hold killed]] [[sh echo two > b.txt]] [[stream 2000 20000]]",
  );
  await there.model.holding("killed");
  await until(async () => (await here.log(id)).some(({ kind }) => kind === "tool"));
  await here.killDaemon();
  there.model.release("killed");
  const [guest] = await pair.guests();
  await there.wait(guest.id);

  expect(await here.wait(id)).toMatchObject({ status: "completed", turns: 1, diff: { files: 2 } });
  expect(await story(here, id)).toEqual(await story(there, guest.id));
});

withSsh("an answer that is given with no link arrives with the next one", async () => {
  await using pair = await createPair();
  const { here, sshd } = pair;
  const { id } = await pair.task("[[write a.txt one]]", "--mode", "confirm");
  sshd.cut();
  await here.json("allow", id);
  await here.killDaemon();
  sshd.mend();
  expect(await here.wait(id)).toMatchObject({ status: "completed", diff: { files: 1 } });
});

withSsh("a discard needs no link, and the host is cleaned up once there is one", async () => {
  await using pair = await createPair();
  const { here, there, sshd } = pair;
  const { id } = await pair.start("[[hold turn]]");
  await there.model.holding("turn");
  sshd.cut();
  await here.json("discard", id);
  await here.killDaemon();
  sshd.mend();
  await here.json("ls");
  await until(async () => (await pair.guests()).length === 0);
});

withSsh("a task that goes on by itself outlives a crash of the daemon there", async () => {
  await using pair = await createPair({ config: { verify: "true" } }, { improvise: () => "[[write b.txt two]]" });
  const { here, there } = pair;
  const { id } = await pair.start("[[write a.txt one]] [[hold turn]]", "--until", "green");
  await there.model.holding("turn");
  await there.killDaemon();
  expect(await here.wait(id)).toMatchObject({ status: "completed", verify: "passed", diff: { files: 2 } });
});

for (const agent of ["claude", "codex"]) {
  withSsh(`${agent} goes on with its conversation once the host has lost the task`, async () => {
    await using pair = await createPair();
    const { here, there } = pair;
    const { id, conversationId } = await pair.task("[[sh echo remembered-$((6*7)); touch a.txt]]", "--agent", agent);
    await here.json("send", id, "Then this. [[sh touch lost.txt]] [[hold turn]]");
    await there.model.holding("turn");
    await until(async () => (await here.log(id)).filter(({ kind }) => kind === "tool").length === 2);
    pair.sshd.cut();
    await there.killDaemon();
    const kept = [".codiva/codiva.db*", ".codiva/backups", ".claude/projects", ".codex/sessions", ".codex/*.sqlite*"];
    await there.run(["sh", "-c", `cd && rm -rf ${kept.join(" ")}`]);
    pair.sshd.mend();
    expect(await here.wait(id)).toMatchObject({ status: "interrupted", errorCode: "guestGone" });

    await here.json("resume", id);
    expect(await here.wait(id)).toMatchObject({ conversationId, diff: { files: 1 } });
    const { text } = there.model.turns().at(-1) ?? { text: "" };
    // Only the vendor's own file has a command's output, and only the log has the turn that was lost.
    expect(text).toContain("remembered-42");
    expect(text).toContain("Then this.");
  });
}

test("a pod's main process ends, with its daemon, when no owner comes", async () => {
  await using world = await createWorld();
  expect(await world.codiva("daemon", "hold", "1")).toMatchObject({ code: 0 });
  await until(async () => (await world.daemonPid()) === null);
});
