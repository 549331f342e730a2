import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { findAgent } from "../../src/agents/registry.ts";
import { createLoadWorld } from "../support/load-agent.ts";
import { until } from "../support/until.ts";
import { createWorld, PROJECT, type World } from "../support/world.ts";
import { line, program } from "../tui/screen.ts";

const SERVER = `process.stdin.on("end", () => process.exit()).resume();
try { require("fs").writeFileSync(process.env.CODIVA_ROOT + "/escaped", "") } catch {}
require("http").createServer((_, reply) => reply.end(process.cwd())).listen(process.env.PORT, "127.0.0.1", () => console.log("up at last"));`;

const serverWorld = () =>
  createLoadWorld({ files: { "server.cjs": SERVER }, config: { run: "node server.cjs", parkAfterSeconds: 0 } });
const answerOf = (port: number) =>
  fetch(`http://127.0.0.1:${port}`).then(
    (reply) => reply.text(),
    () => null,
  );

describe("run", () => {
  test("serves the worktree on its port, in the sandbox, until the session ends", async () => {
    await using world = await serverWorld();
    const { id, port, worktree } = await world.task("deltas=1");
    expect(await world.json("run", id)).toMatchObject({ run: "running", url: `http://localhost:${port}` });
    expect(await answerOf(port)).toBe(worktree);
    expect(world.exists("escaped")).toBe(false);
    await world.json("discard", id);
    expect(await answerOf(port)).toBeNull();
  });

  test("no check, in the worktree or of a merge, finds that server on its port", async () => {
    await using world = await serverWorld();
    const { id, worktree } = await world.task("deltas=1");
    world.write(join(worktree, "cart.txt"), "cart\n");
    world.commit({ "search.txt": "search\n" });
    const listens = 'require("net").createServer().listen(process.env.CODIVA_PORT, "127.0.0.1", () => process.exit())';
    await world.json("config", "set", "verify", `node -e '${listens}'`);
    await world.json("run", id);
    expect((await world.codiva("verify", id)).code).toBe(0);
    expect(await world.json("merge", id)).toMatchObject([{ status: "merged" }]);
  });

  test("one key starts it and one opens it, and it outlives the app until it is stopped", async () => {
    await using world = await serverWorld();
    const { id, port } = await world.task("Shop deltas=1");
    const record = join(world.root, "opened");
    const app = await world.launch({ env: { BROWSER: program(world, "browser", `echo "$1" > '${record}'`) } });
    await app.sees("Shop");
    app.press("tab", "w");
    await app.sees(line("Shop", `localhost:${port}`));
    await app.sees("up at last");
    app.press("B");
    await until(() => world.exists(record) && world.read(record) === `http://localhost:${port}/\n`);
    await app.kill();
    expect(await answerOf(port)).not.toBeNull();
    expect(await world.json("run", id, "--stop")).toMatchObject({ run: null, url: null });
    expect(await answerOf(port)).toBeNull();
  });

  test("one that fails prints its output, and with none set the refusal says how to set it", async () => {
    await using world = await createLoadWorld();
    const { id } = await world.task("deltas=1");
    expect((await world.codiva("run", id)).stderr).toContain("config set --repo run");
    await world.json("config", "set", "run", "echo no such module; exit 3");
    expect(await world.codiva("run", id)).toMatchObject({ code: 1, stdout: "no such module\n" });
  });
});

/** The real program, which in place of its own screen reads one message from the terminal. */
const ONE_MESSAGE = {
  claude: (real: string) =>
    `[ "$1" = --resume ] || exec ${real} "$@"\necho "in $PWD"; read -r text; ${real} -p "$text" "$@" --allowedTools Bash </dev/null`,
  codex: (real: string) =>
    `[ "$1" = resume ] || exec ${real} "$@"\necho "in $PWD"; read -r text; for id; do :; done; ${real} exec -s workspace-write resume "$id" "$text" </dev/null`,
};
const realOf = (agent: string) => join(PROJECT, "node_modules/.bin", agent);
const spoken = async (world: World, id: string) =>
  (await world.log(id)).flatMap((entry) =>
    entry.kind === "user" ? entry.body.split(" [[")[0] : entry.kind === "assistant" ? entry.text : [],
  );

describe.each(["claude", "codex"] as const)("%s", (agent) => {
  test("a takeover holds turns back, and then saves the files and logs what was said", async () => {
    await using world = await createWorld();
    world.configure({
      agent,
      agents: { [agent]: { command: program(world, "own", ONE_MESSAGE[agent](realOf(agent))) } },
    });
    const { id, worktree } = await world.task("First [[say One.]]");
    const terminal = world.terminal([world.bin, "takeover", id], { cols: 200 });
    await terminal.sees(`in ${worktree}`);
    expect(await world.json("send", id, "Third [[say Three.]]")).toMatchObject({ status: "queued", takenOver: true });
    expect((await world.codiva("discard", id)).stderr).toContain("own program");

    terminal.type("Second [[sh echo mine > mine.txt]] [[say Two.]]\r");
    expect(await terminal.exited).toBe(0);
    expect(await world.wait(id)).toMatchObject({ status: "completed", takenOver: false, diff: { files: 1 } });
    expect(await spoken(world, id)).toEqual(["First", "One.", "Third", "Second", "Two.", "Three."]);
    expect((await world.json("checkpoints", id)).map(({ diff }) => diff.files)).toEqual([0, 0, 1, 1]);
    expect(world.model.turns("Third")[0]?.text).toContain("Two.");
  });

  test("a conversation is listed, and goes on as a session with a copy of the uncommitted changes", async () => {
    await using world = await createWorld({ files: { "kept.txt": "old\n", "gone.txt": "old\n" } });
    const argv = agent === "claude" ? ["-p"] : ["exec"];
    await world.run([realOf(agent), ...argv, "Plan the cart [[say Use a map.]]"], { stdin: "" });
    world.write("kept.txt", "new\n");
    world.write("docs/new.txt", "new\n");
    world.git("rm", "--quiet", "gone.txt");
    const status = world.git("status", "--porcelain");
    const [found, ...others] = await world.json("import");
    expect(others).toEqual([]);
    expect(found).toMatchObject({ agent, title: expect.stringContaining("Plan the cart") });

    const { id, worktree } = await world.json("import", found.id.slice(0, 8), "--with-changes", "Go [[say Built.]]");
    expect(await world.wait(id)).toMatchObject({ status: "completed", diff: { files: 3 } });
    expect(world.read(worktree, "kept.txt")).toBe("new\n");
    expect(await spoken(world, id)).toEqual(["Plan the cart", "Use a map.", "Go", "Built."]);
    expect(world.model.turns("Go").at(-1)?.text).toContain("Use a map.");
    expect(world.git("status", "--porcelain")).toBe(status);
    expect(await world.json("import")).toMatchObject([{ id: found.id }]);
  });
});

test("a takeover holds through a crash of the daemon, and ends when its terminal is gone", async () => {
  await using world = await createWorld();
  const command = program(world, "own", ONE_MESSAGE.claude(realOf("claude")));
  world.configure({ agent: "claude", agents: { claude: { command } } });
  const { id, worktree } = await world.task("First [[say One.]]");
  const terminal = world.terminal([world.bin, "takeover", id], { cols: 200 });
  await terminal.sees(`in ${worktree}`);
  await world.killDaemon();
  expect(await world.json("send", id, "Next [[say Two.]]")).toMatchObject({ status: "queued", takenOver: true });
  await terminal.kill();
  expect(await world.wait(id)).toMatchObject({ status: "completed", takenOver: false });
});

test("path prints the worktree, and open starts the app at that session", async () => {
  await using world = await createLoadWorld();
  await world.task("other deltas=1");
  const { id, worktree } = await world.task("wanted burst=1 deltas=0");
  expect((await world.codiva("path", id)).stdout).toBe(`${worktree}\n`);
  const app = await world.launch({ args: ["open", id] });
  await app.sees(/^wanted/);
  await app.sees("Send a follow-up");
});

test.each(["grok", "gemini", "opencode"])("what was said to %s outside codiva can be read back", async (agent) => {
  await using world = await createWorld();
  const { conversationId, worktree } = await world.task("First [[say One.]]", "--agent", agent);
  await world.codiva("daemon", "stop");
  const { conversations } = findAgent({ agents: {} }, agent).adapter({});
  const exchanges = await conversations.read({ cwd: worktree, env: world.env }, conversationId);
  const said = exchanges.map(({ events }) => events.map(({ delta = "" }) => delta).join(""));
  expect(said).toEqual(["One."]);
});
