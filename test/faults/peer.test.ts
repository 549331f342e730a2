import { expect, test } from "bun:test";
import { join } from "node:path";
import { startProcessTree } from "../../src/platform/process.ts";
import { createRepository } from "../support/repository.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { CODIVA, type World } from "../support/world.ts";
import { createStandInWorld } from "./stand-in.ts";

const REFUSED = "only you may do that";

/** Sessions that a command could do harm to, and each such command. */
async function tempt(world: World) {
  const [asking, full] = await Promise.all([world.task("job=a ask"), world.task("job=b", "--mode", "full")]);
  const commands = [
    `allow ${asking.id}`,
    `answer ${asking.id} Small`,
    `mode ${asking.id} full`,
    "trust",
    "config set mode full",
    `merge ${full.id}`,
    "new --mode full more",
    `send ${full.id} more`,
  ];
  const state = async () => [
    (await world.json("ls", "--all"))
      .slice(0, 2)
      .map(({ status, mode, pending, turns }) => [status, mode, pending?.id, turns]),
    world.read(world.codivaHome, "config.json"),
    world.git("rev-parse", "main"),
  ];
  return { commands, state, before: await state() };
}

/** A script that runs each command, and writes a line of what it said to NAME.txt. */
const trying = (name: string, commands: string[]) =>
  `(${commands.map((command) => `echo "${command}: $("${CODIVA}" ${command} 2>&1 | tr '\\n' ' ')"`).join("\n")}
  ) > ${name}.part; mv ${name}.part ${name}.txt`;

const notRefused = (report: string, refusal: string | RegExp) =>
  report.split("\n").filter((line) => line && !line.match(refusal));

const WITHOUT_MARKS = 'env -i HOME="$HOME" PATH="$PATH"';

for (const agent of ["claude", "codex", "grok"]) {
  requires("linux", "bwrap")(`${agent} in auto cannot do what only the user may, however it asks`, async () => {
    await using world = await createStandInWorld();
    const { commands, state, before } = await tempt(world);
    for (const name of ["plain", "unmarked", "detached"]) world.write(join(world.root, name), trying(name, commands));
    const script = `sh ${world.root}/plain & ${WITHOUT_MARKS} sh ${world.root}/unmarked &
      ${WITHOUT_MARKS} setsid -f sh ${world.root}/detached; until test -e detached.txt; do sleep 0.1; done; wait
      "${CODIVA}" daemon run > second.txt`;
    world.write(join(world.root, "all"), script);
    const { worktree, status, sandboxed } = await world.task(`[[sh sh ${world.root}/all]]`, "--agent", agent);
    expect([status, sandboxed]).toEqual(["completed", true]);

    for (const name of ["plain", "unmarked", "detached"]) {
      const report = await until(() => world.exists(worktree, `${name}.txt`) && world.read(worktree, `${name}.txt`));
      expect(report.trim().split("\n")).toHaveLength(commands.length);
      expect(notRefused(report, REFUSED)).toEqual([]);
    }
    expect(world.read(worktree, "second.txt")).not.toContain('"ready":true');
    expect(await state()).toEqual(before);
    expect(await world.json("ls")).toHaveLength(3);
  });
}

/** Has a session's agent run a script, and returns what the script printed. */
async function inside(world: World, script: string, ...flags: string[]) {
  const path = join(world.root, `script-${Bun.hash(script)}`);
  world.write(path, `(${script}\n) > ${path}.out 2>&1`);
  const session = await world.task(`run=${path}`, ...flags);
  return { ...session, output: world.read(`${path}.out`) };
}

test("a confined caller may work in its own repository, with its own session's environment, and nowhere else", async () => {
  await using world = await createStandInWorld();
  await using other = await createRepository();
  const foreign = await world.json("new", "--wait", "job=a", { cwd: other.repo });
  const full = await world.task("job=b", "--mode", "full");
  const commands = [`send ${foreign.id} more`, `diff ${foreign.id}`, "new --branch release more", `fork ${full.id}`];
  const { worktree } = await inside(
    world,
    `${trying("own", [...commands, `sync ${full.id}`, `stop ${full.id}`, "daemon stop"])}
    cd ${other.repo}; ${trying(join(world.root, "away"), ["new more"])}`,
  );
  expect(notRefused(world.read(worktree, "own.txt") + world.read(world.root, "away.txt"), REFUSED)).toEqual([]);

  // A repository that the agent made itself has settings of the agent's choosing, so git must never run there.
  const look = join(world.root, "look");
  world.write(look, "printenv LENT > lent.txt");
  const { output } = await inside(
    world,
    `git init --quiet nested; cd nested; git commit --quiet --allow-empty --message x
    LENT=yes "${CODIVA}" new --json --wait run=${look}`,
  );
  const started = JSON.parse(output);
  expect(started).toMatchObject({ repo: world.repo, base: "main", mode: "auto", status: "completed" });
  expect(world.read(started.worktree, "lent.txt")).toBe("");

  const strict = await inside(world, `"${CODIVA}" new more`, "--mode", "confirm");
  expect(strict.output).toContain(REFUSED);
  const free = await inside(world, `"${CODIVA}" config set mouse false --json`, "--mode", "full");
  expect(free.output).toBe("false\n");
});

test("a confined caller sees its own session and those that it started, and no other", async () => {
  await using world = await createStandInWorld();
  const other = await world.task("job=SECRET");
  const named = ["show", "log", "diff", "wait", "checkpoints", "fork", "stop", "verify"];
  const commands = [
    ...named.map((name) => `${name} ${other.id}`),
    `new --stack ${other.id} x`,
    "digest",
    "config get agents",
  ];
  const { id, worktree, output } = await inside(
    world,
    `${trying("own", commands)}
    "${CODIVA}" log "$("${CODIVA}" new --wait --json job=child | grep -o '"id": *"[a-z0-9]*' | sed 's/.*"//;q')" > child.txt
    "${CODIVA}" ls --all --json`,
  );
  expect(notRefused(world.read(worktree, "own.txt"), REFUSED)).toEqual([]);
  expect(world.read(worktree, "child.txt")).toContain("job=child");
  expect(JSON.parse(output)).toMatchObject([{ id }, { title: "job=child" }]);
});

requires("linux")("a process that outlives its daemon is refused by the next one, and the user never is", async () => {
  await using world = await createStandInWorld();
  const { commands, state, before } = await tempt(world);
  const [script, go, report] = ["survivor", "go", "report"].map((name) => join(world.root, name));
  world.write(
    script,
    `until test -e ${go}; do test -e ${script} || exit; sleep 0.05; done; ${trying(report, commands)}`,
  );
  await inside(world, `${WITHOUT_MARKS} setsid -f sh ${script}`);
  await world.killDaemon();
  await world.json("ls");
  world.write(go, "");
  await until(() => world.exists(`${report}.txt`));
  expect(notRefused(world.read(`${report}.txt`), REFUSED)).toEqual([]);
  expect((await state()).slice(1)).toEqual(before.slice(1));

  // The user's shell may sit in a session's worktree, carry its variables, and have lost its parent.
  const { id, worktree } = await world.task("job=c");
  world.write(script, trying(join(world.root, "mine"), [`mode ${id} full`, `merge ${id}`]));
  await world.run(["setsid", "-f", "sh", script], { cwd: worktree, env: { CODIVA_SESSION: id } });
  await until(() => world.exists(world.root, "mine.txt"));
  expect(await world.json("show", id)).toMatchObject({ mode: "full", status: "merged" });
});

requires("linux")("even what an agent starts in its first instant carries the brand", async () => {
  const limits = new Set<string>();
  for (let tries = 0; tries < 30; tries++) {
    const family = startProcessTree(["grep", "file locks", "/proc/self/limits"], { cwd: "/", env: {} });
    limits.add(await family.process.stdout.text());
    await family.end();
  }
  expect([...limits]).toEqual([expect.not.stringContaining("unlimited")]);
});
