import { startSshd } from "../../test/cli/sshd.ts";
import { StandIn, type StoredPull } from "../../test/forge/stand-in.ts";
import type { World } from "../../test/support/world.ts";
import { msOf } from "../figures.ts";
import { createBenchWorld, succeed } from "../gestures.ts";
import {
  createTourWorld,
  largeSession,
  type Note,
  PARTS,
  QUESTION,
  runningPlan,
  smallSessions,
  type Tour,
  writeConversations,
} from "./tour.ts";

/** Runs and times a command, whose first words are its name. With `waitsFor`, the time is until that session rests. */
type Run = (name: string, args?: string[], waitsFor?: string) => Promise<void>;

const runner =
  (caller: World, note: Note, flags: string[] = []): Run =>
  async (name, args = name.split(" "), waitsFor = undefined) => {
    const run = (words: string[]): Promise<void> => succeed(caller, [caller.bin, ...flags, ...words]);
    note(name, await msOf(() => run(args).then(() => (waitsFor ? run(["wait", waitsFor]) : undefined))));
  };

/** Times each command with `id` as its first argument. */
async function runEach(run: Run, id: string, ...commands: string[]): Promise<void> {
  for (const command of commands) await run(command, command.split(" ").toSpliced(1, 0, id));
}

const latestOf = async (world: World): Promise<string> => (await world.json("ls")).at(-1).id;

async function oneSession(world: World, size: number, run: Run): Promise<void> {
  const id = await largeSession(world, size, "big");
  await run("send", ["send", id, "Next"], id);
  await run("new --wait Small");
  for (const command of ["ls", "digest"]) await run(command);
  await runEach(run, id, "show", "show --refresh", "log", "diff", "diff --last-turn", "checkpoints", "mark-read");
  await runEach(run, id, "rename Big", "mode auto", "review --agent other", "comment big/f1.txt:1 Why?", "comment");
  await runEach(run, id, "mark-seen big/f1.txt", "revert big/f2.txt", "run", "run --stop");
  await run("comment --send", ["comment", id, "--send"], id);
  await run("switch", ["switch", id, "other"]);
  await run("send after a switch", ["send", id, "Next ask=2"], id);
  await run("allow", ["allow", id], id);
  await world.json("send", id, "Later");
  await runEach(run, id, "unqueue");
  await run("deny", ["deny", id], id);
  await run("new --stack", ["new", "--wait", "--stack", id, "Child"]);
  await world.json("discard", await latestOf(world));
  await runEach(run, id, "fork", "discard", "restore", "rewind 1");
  await run("undo");
  world.git("branch", "release");
  await runEach(run, id, "base release", "base main");
  world.commit({ "moved.txt": "moved\n" });
  await runEach(run, id, "sync", "merge --message Big");
  await run("undo a merge", ["undo"]);
  await run("config set --repo", ["config", "set", "--repo", "verify", "test ! -e bad.txt"]);
  await runEach(run, id, "verify");
  await run("until landed", ["until", id, "landed", "--reviewer", "other"], id);
  if ((await world.json("show", id)).status !== "merged") throw new Error("It did not land by itself");
  const failing = (await world.task("file=bad")).id;
  await world.codiva("verify", failing);
  await run("fix-verify", ["fix-verify", failing], failing);
}

async function manySessions(world: World, size: number, run: Run): Promise<void> {
  const ids = await smallSessions(world, "small");
  for (const verb of ["verify", "merge"]) await run(`${verb} of many`, [verb, ...ids]);
  await run("undo --batch");
  await run("plan --wait", ["plan", `tasks=${PARTS}`, "--until", "green", "--yes", "--wait"]);
  const member = await latestOf(world);
  await run("plan ls");
  for (const verb of ["show", "merge"]) await run(`plan ${verb}`, ["plan", verb, member]);
  const running = await runningPlan(world, "long");
  await run("plan stop", ["plan", "stop", running], running);
  await run("plan resume", ["plan", "resume", running], running);
  await run("plan discard", ["plan", "discard", running]);
  const list = `${world.root}/tasks.md`;
  world.write(list, Array.from({ length: size }, (_, n) => `- Task ${n}\n`).join(""));
  await run("new --each --dry-run", ["new", "--each", list, "--dry-run"]);
  await run("race", ["race", "--wait", "--agents", "load,load", "file=race"]);
  await runEach(run, await latestOf(world), "compare", "compare --judge --agent other", "pick", "remove");
}

/** What the stand-in agents cannot do. Returns the finished session. */
async function withClaude(world: World, run: Run, ...flags: string[]): Promise<string> {
  const start = (option: string[], prompt: string): Promise<void> =>
    run(`new ${option[0]}, with Claude`, ["new", "--wait", "--agent", "claude", ...flags, ...option, prompt]);
  await start(["--plan"], '[[tool ExitPlanMode {"plan":"Read it."}]]');
  await world.json("discard", await latestOf(world));
  await start(["--effort", "high"], QUESTION);
  const id = await latestOf(world);
  await run("answer, with Claude", ["answer", id, "A"], id);
  return id;
}

/** Until the app shows the end of a large log. */
async function timeToOpen(world: World, size: number, caller: World, flags: string[] = []): Promise<number> {
  const { id } = await world.task(`burst=${size * 10}`);
  await using app = await caller.launch({ args: [...flags, "open", id] });
  return (await app.sees(`case-${size * 10 - 1}`)) - app.startedAt;
}

async function commandTour(world: World, size: number, run: Run): Promise<void> {
  await oneSession(world, size, run);
  await manySessions(world, size, run);
  const conversation = writeConversations(world, size);
  await run("import, to list", ["import"]);
  await run("import", ["import", conversation]);
  for (const command of ["login grok", "init --yes", "agents", "rules", "trust", "doctor"]) await run(command);
}

export const cli: Tour = async (world, size, note) => {
  const run = runner(world, note);
  await commandTour(world, size, run);
  note("open", await timeToOpen(world, size, world));
  const id = await withClaude(world, run);
  await runEach(run, id, "path");
  note("takeover", await msOf(() => world.terminal([world.bin, "takeover", id]).exited));
  for (const command of ["web --port 0", "web pair", "web devices", "web off", "clear --yes"]) await run(command);
};

export const ssh: Tour = async (world, size, note) => {
  using sshd = await startSshd(world);
  await using local = await createBenchWorld({ hosts: { box: sshd.prefix } });
  const flags = ["--host", `box:${world.repo}`];
  const run = runner(local, note, flags);
  await commandTour(world, size, run);
  note("open", await timeToOpen(world, size, local, flags));
  await withClaude(world, run);
  note("ssh alone", await msOf(() => succeed(local, [...sshd.prefix, "true"])));
};

/** With a check and a review thread for each tenth of the size, and 100 lines of a failed log for each unit. */
export const pullRequests: Tour = async (world, size, note) => {
  using github = new StandIn(world);
  github.addProject();
  const run = runner(world, note);
  await world.json("config", "set", "autoPr", "false");
  const many = <Item>(make: (n: number) => Item): Item[] => Array.from({ length: size / 10 }, (_, n) => make(n));
  github.issues.set(1, { title: "Slow", body: "It is slow.", comments: many((n) => `Remark ${n}`) });
  const id = await largeSession(world, size, "big");
  await runEach(run, id, "pr");
  const pull = github.pulls.at(-1) as StoredPull;
  pull.threads = many((n) => ({ path: `big/f${n}.txt`, line: 1, comments: ["Why?"] }));
  const log = "It failed\n".repeat(size * 100);
  const setChecks = (first: "FAILURE" | "SUCCESS"): void =>
    github.setChecks(
      pull,
      many((n) => ({ name: `job ${n}`, conclusion: n ? "SUCCESS" : first, log })),
    );
  for (const args of [
    ["fix-review", id],
    ["fix-ci", id],
    ["recover", "--yes"],
  ]) {
    setChecks("FAILURE");
    await run(args[0] ?? "", args);
    await world.wait(id);
  }
  setChecks("SUCCESS");
  pull.draft = false;
  await runEach(run, id, "merge-pr");
  await run("new --issue", ["new", "--wait", "--issue", "1"]);
};

/** The sessions are this daemon's, and their agents and `verify` run on a host. */
export const onHost: Tour = async (world, size, note) => {
  await using far = await createTourWorld(1);
  using sshd = await startSshd(far);
  await world.json("config", "set", "hosts", JSON.stringify({ box: sshd.prefix }));
  await world.json("config", "set", "verify", "true");
  const run = runner(world, note);
  await run("new --on, the first", ["new", "--on", "box", "--wait", "file=first"]);
  await run("new --on", ["new", "--on", "box", "--wait", `burst=${size * 10} files=${size}`]);
  const id = await latestOf(world);
  await run("send", ["send", id, "ask=1 file=more"], id);
  await run("allow", ["allow", id], id);
  await runEach(run, id, "log", "diff", "verify");
  await run("switch", ["switch", id, "other"]);
  await run("send after a switch", ["send", id, "Next"], id);
  world.commit({ "moved.txt": "moved\n" });
  await runEach(run, id, "merge");
  await withClaude(world, run, "--on", "box");
};
