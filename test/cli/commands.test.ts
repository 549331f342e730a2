import { expect, test } from "bun:test";
import { join } from "node:path";
import { createLoadWorld } from "../support/load-agent.ts";
import { descendants, isAlive } from "../support/processes.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";
import { program, seed } from "../tui/screen.ts";
import { keepRunning } from "./running.ts";

const holding = (text: string) => expect.stringContaining(text);

test("a task is started, answered, read, rewound and merged", async () => {
  await using world = await createWorld({ config: { mode: "confirm" } });
  const events = keepRunning(world, "events", "--json");
  const command = `echo ${"x".repeat(300)} > tail.txt`;
  const prompt = `カート [[sh ${command}]] [[ask Colour?|Red|Blue]] [[sh seq 3000; touch seen]] [[say bell\x07 and \x1b[8mhidden]]`;
  const asked = await world.json("new", "--wait", "--title", "カートを追加", "-", { stdin: `\ufeff${prompt}\n` });
  const { id } = asked;
  expect(asked).toMatchObject({
    ...{
      status: "awaiting_permission",
      agent: "claude",
      mode: "confirm",
      repo: world.repo,
      base: "main",
      reachable: true,
    },
    ...{ progress: null, conflictsWith: [], verify: null, pr: null, error: null, errorCode: null },
    pending: { kind: "permission", text: holding(command), questions: null },
  });
  const shown = (await world.codiva("show", id.slice(0, 3))).stdout;
  expect(shown).toContain(command);
  expect(shown).toContain(`codiva allow ${id}`);
  expect((await world.codiva("allow", id, "--request", "another")).code).toBe(1);
  await world.json("allow", id, "--request", asked.pending.id);

  expect((await world.wait(id)).pending.kind).toBe("question");
  expect((await world.codiva("show", id)).stdout).toContain("2. Blue");
  await world.json("answer", id, "2");
  await world.wait(id);
  await world.json("allow", id);
  expect(await world.wait(id)).toMatchObject({ status: "completed", diff: { files: 2, added: 1, removed: 0 } });
  expect(world.model.requests.at(-1)?.text).toContain("Blue");

  const log = await world.log(id);
  expect(log[0]).toMatchObject({ seq: 1, kind: "user", text: prompt });
  expect(log.filter((entry) => !entry.text)).toEqual([]);
  expect(log.find((entry) => entry.title?.startsWith("seq")).body).toContain("\n2999\n3000");
  const text = (await world.codiva("log", id)).stdout;
  expect(text).toContain("    3000\n");
  expect(text).toContain("bell and hidden");
  expect(text.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);

  const patch = await world.codiva("diff", id);
  expect((await world.run(["git", "apply", "--check"], { stdin: patch.stdout })).code).toBe(0);
  expect((await world.codiva("diff", id, "--stat")).stdout).toMatch(/tail\.txt +\+1 +-0\n2 files \+1 -0/);
  expect(await world.json("diff", id)).toMatchObject({ files: 2, patch: patch.stdout });
  const narrow = world.terminal([world.bin, "ls"], { cols: 80, env: { CODIVA_LANG: "ja" } });
  await narrow.sees("カートを追加");
  expect(narrow.find("カートを追加").x).toBe(narrow.find("タイトル").x);
  expect(narrow.lines().filter(Boolean)).toHaveLength(2);

  expect((await world.json("checkpoints", id)).map((checkpoint) => checkpoint.turn)).toEqual([0, 1]);
  expect((await world.json("rewind", id, "0")).diff.files).toBe(0);
  expect((await world.codiva("undo")).stdout).toContain("rewind");
  expect(await world.json("discard", id)).toMatchObject({ status: "discarded", unmerged: { diff: { files: 2 } } });
  expect(await world.json("ls")).toEqual([]);
  expect(await world.json("ls", "--all")).toHaveLength(1);
  expect((await world.json("restore", id)).status).toBe("completed");

  const follower = keepRunning(world, "log", id, "--follow");
  expect(await world.json("merge", id, "--strategy", "squash")).toMatchObject([
    { status: "merged", outcome: { ok: true } },
  ]);
  expect(world.exists("tail.txt")).toBe(true);
  expect(await follower.ended).toBe(0);
  expect(await world.codiva("merge", id)).toMatchObject({ code: 1, stderr: holding(id) });
  expect(await world.codiva("show", "nothing", "--json")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: holding("nothing"),
  });

  await events.prints('"status":"merged"');
  const statuses = events
    .lines()
    .filter(({ type }) => type === "status")
    .map(({ status }) => status);
  expect(statuses).toEqual(
    expect.arrayContaining(["awaiting_permission", "awaiting_input", "completed", "discarded", "merged"]),
  );
});

test("following and waiting survive a crash of the daemon, with no gap or repeat", async () => {
  await using world = await createLoadWorld();
  const { id } = await world.start("rate=200");
  const [json, text] = [keepRunning(world, "log", id, "-f", "--json"), keepRunning(world, "log", id, "-f")];
  await Promise.all([json.prints("case-1:"), text.prints("case-1:")]);
  const early = await world.codiva("wait", id, "--timeout", "0", "--json");
  expect(early.code).toBe(124);
  expect(JSON.parse(early.stdout)).toMatchObject([{ status: "running" }]);
  const waiting = keepRunning(world, "wait", id, "--json");
  await until(async () => (await world.json("daemon", "status")).clients === 4);

  await world.killDaemon();
  expect(await waiting.ended).toBe(0);
  expect(waiting.lines()).toMatchObject([[{ status: "interrupted" }]]);
  expect((await world.codiva("show", id)).stdout).toContain(`codiva resume ${id}`);
  expect((await world.codiva("wait", id, "--timeout", "0")).code).toBe(0);

  await world.json("send", id, "burst=600 deltas=1");
  await world.wait(id);
  const whole = await world.log(id);
  expect(whole.length).toBeGreaterThan(1200);
  await until(() => json.lines().length >= whole.length);
  // A message may have been seen while it still waited in the queue.
  const stateless = (entries: { kind: string }[]) =>
    entries.map((entry) => (entry.kind === "user" ? { ...entry, state: "" } : entry));
  expect(stateless(json.lines())).toEqual(stateless(whole));
  const plain = (await world.codiva("log", id)).stdout.trimEnd();
  await until(() => text.printed.stdout.length >= plain.length);
  expect(text.printed.stdout.replaceAll("> [queued]\n", "").trimEnd()).toBe(plain);

  const shell = (script: string) => world.run(["bash", "-o", "pipefail", "-c", script, world.bin, id]);
  expect(await shell('"$0" log "$1" --json | head -c 1')).toEqual({ code: 0, stdout: "{", stderr: "" });
  expect(await shell('"$0" log "$1" -f | head -c 1')).toEqual({ code: 0, stdout: ">", stderr: "" });
  expect(await shell('"$0" events --json | head -c 1')).toEqual({ code: 0, stdout: "{", stderr: "" });
  expect(Number((await shell('"$0" log "$1" --json | (sleep 0.3; wc -l)')).stdout)).toBe(whole.length);
});

test("a list of tasks is queued in order, steered, stopped with the daemon, resumed and cleared", async () => {
  await using world = await createLoadWorld({ config: { maxRunning: 1 } });
  world.write(
    "../tasks.md",
    "\ufeff# Today\r\n- [ ] one\r\n- [x] old\r\n- [ ] two deltas=1\r\n- [ ] three deltas=1\r\n",
  );
  world.write("../utf16.md", Buffer.from("\ufeff- one", "utf16le"));
  expect(await world.codiva("new", "--each", "../utf16.md")).toMatchObject({ code: 1, stderr: holding("UTF-8") });
  expect(await world.codiva("new", "--each", "../none.md")).toMatchObject({ code: 1, stderr: holding("none.md") });
  const started = await world.json("new", "--each", "../tasks.md");
  expect(started.map(({ title }) => title)).toEqual(["one", "two deltas=1", "three deltas=1"]);
  const [one, two, three] = started.map(({ id }) => id);

  await world.status(one, (session) => session.activity);
  expect((await world.json("show", one)).activeMs).toBeLessThan((await world.json("show", one)).activeMs);
  expect((await world.json("promote", three)).queuedAt).toBeLessThan((await world.json("show", two)).queuedAt);
  expect((await world.json("rename", two, "A", "new", "name")).title).toBe("A new name");
  expect((await world.json("mode", two, "confirm")).mode).toBe("confirm");
  expect((await world.json("model", one))[0].id).toBe("default");
  expect((await world.json("stop", two)).status).toBe("interrupted");

  const pid = await world.daemonPid();
  const agents = descendants(pid).filter(({ command }) => command.includes("load-agent"));
  expect(agents).not.toEqual([]);
  await world.json("daemon", "stop");
  expect([pid, ...agents.map((agent) => agent.pid)].filter(isAlive)).toEqual([]);

  await world.json("remove", one);
  expect((await world.codiva("resume", "--all")).code).toBe(1);
  expect(await world.json("resume", "--all", "--yes")).toMatchObject([{ id: two }]);
  expect(await world.json("wait", three, two)).toMatchObject([three, two].map((id) => ({ id, status: "completed" })));

  for (const [answer, code, left] of [
    ["n", 1, 2],
    ["y", 0, 0],
  ] as const) {
    const terminal = world.terminal([world.bin, "clear"]);
    await terminal.sees("Remove 2 idle sessions");
    await terminal.submit(answer);
    expect(await terminal.exited).toBe(code);
    expect(await world.json("ls")).toHaveLength(left);
  }
});

test("a race is compared and picked, and the winner forked", async () => {
  await using world = await createLoadWorld();
  const racers = await world.json("race", "--agents", "load, load:load", "--wait", "deltas=40 rate=500");
  expect(racers).toMatchObject([{ status: "completed" }, { status: "completed" }]);
  const [winner, loser] = racers.map(({ id }) => id);
  expect(await world.json("compare", loser)).toMatchObject(
    racers.map(({ id }) => ({ id, finalMessage: holding("Step 0") })),
  );
  expect((await world.codiva("compare", winner)).stdout).toContain(`${loser} load\n## Step 0`);
  expect(await world.json("pick", winner)).toMatchObject({ id: winner, discarded: [loser] });
  expect((await world.json("fork", winner, "0")).id).not.toBe(winner);
  for (const args of [
    ["pr", winner],
    ["recover", "--yes"],
    ["new", "--issue", "3"],
  ]) {
    expect(await world.codiva(...args)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: holding("no remote named origin"),
    });
  }
});

test("a fork whose setup failed shows why, and resume tries again without a turn", async () => {
  await using world = await createLoadWorld();
  const { id } = await world.task("t0 deltas=1");
  await world.json("config", "set", "setup", "exit 3");
  expect(await world.codiva("fork", id)).toMatchObject({ code: 1, stderr: holding("codiva resume") });
  const [, fork] = await world.json("ls");
  expect(fork.errorCode).toBe("setupFailed");
  await world.json("config", "set", "setup", "touch ready");
  expect(await world.json("resume", fork.id)).toMatchObject({ status: "awaiting_input", error: null, activeMs: 0 });
  expect(world.exists(fork.worktree, "ready")).toBe(true);
});

test("settings are read, changed and mended", async () => {
  await using world = await createWorld();
  const file = join(world.codivaHome, "config.json");
  world.write(file, '{\n  // mine\n  "mode": "yolo",\n  "colour": 1,\n}\n');
  expect(await world.codiva("config", "get", "mode")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: holding("confirm"),
  });
  expect(await world.codiva("new", "x")).toMatchObject({ code: 1, stderr: holding(file) });
  expect(await world.codiva("config", "set", "mode", "confirm")).toMatchObject({ code: 0, stderr: holding("colour") });
  expect((await world.codiva("config", "get", "mode")).stdout).toBe("confirm\n");
  expect((await world.codiva("config", "set", "maxRunning", "-1")).code).toBe(1);
  expect(await world.json("config", "set", "hosts.box", '["ssh", "box"]')).toEqual(["ssh", "box"]);
  expect(await world.json("config", "unset", "mode")).toBe("auto");
  expect(await world.json("config", "get")).toMatchObject({ mode: "auto", hosts: { box: ["ssh", "box"] } });
  expect(await world.json("config", "get", "verify")).toBeNull();
  expect(world.read(file)).toContain("// mine");
  world.write(file, "{ broken");
  expect((await world.codiva("config", "path")).stdout).toBe(`${file}\n`);
});

test("trust and rules show what they cover, and a signed-out session says how to go on", async () => {
  const files = { ".codiva/config.json": JSON.stringify({ verify: "echo \x1b[8mchecked; exit 3" }) };
  await using world = await createWorld({ files, config: { mode: "confirm" } });
  expect(await world.codiva("new", "x")).toMatchObject({ code: 1, stderr: holding("codiva trust") });
  expect((await world.codiva("trust")).stdout).toContain("echo ␛[8mchecked");

  const { id } = await world.task("[[sh touch made]] [[fail 401]]");
  await world.json("allow", id, "--always");
  const [rule] = await world.json("rules");
  expect((await world.codiva("rules")).stdout).toContain("touch");
  await world.json("rules", "revoke", rule.id);
  expect(await world.json("rules")).toEqual([]);

  expect(await world.wait(id)).toMatchObject({
    status: "needs_login",
    error: holding(" "),
    errorCode: expect.any(String),
  });
  expect((await world.codiva("show", id)).stdout).toMatch(/Next +codiva login claude\n +codiva resume/);
  expect(await world.codiva("verify", id)).toMatchObject({ code: 1, stderr: holding("checked") });
});

test("an image reaches the model, a denial carries its reason, and a session is synced and switched", async () => {
  await using world = await createWorld({ config: { mode: "confirm" } });
  const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
  world.write("../dot.png", Buffer.from(png, "base64"));
  const { id } = await world.task("Look [[sh touch no]]", "--image", "../dot.png");
  expect(JSON.stringify(world.model.turns("Look")[0]?.body)).toContain(png);
  await world.json("deny", id, "--reason", "-f is too blunt");
  await world.wait(id);
  expect(world.model.turns("Look").at(-1)?.text).toContain("-f is too blunt");

  world.commit({ "later.txt": "later\n" });
  const synced = await world.json("sync", id);
  expect(synced.outcome).toMatchObject({ ok: true, text: holding("main") });
  expect(world.exists(synced.worktree, "later.txt")).toBe(true);
  expect((await world.json("switch", id, "codex")).agent).toBe("codex");
  expect((await world.log(id)).at(-1)).toMatchObject({ kind: "divider", text: "Switched from claude to codex" });
});

test("login shows and opens the vendor's page, passes a pasted code on, and can be cancelled", async () => {
  await using world = await createWorld();
  const opened = join(world.root, "opened");
  const vendor = `[ "$2" = login ] || exec claude "$@"
    printf 'Visit \\033[94mhttps://login.invalid/start\\033[0m\\nPaste code here if prompted > '
    read -r code; [ "$code" = right ] || { echo; echo Bad code; exit 1; }`;
  world.configure({ agents: { claude: { command: program(world, "vendor", vendor) } } });
  world.env.BROWSER = program(world, "browser", `echo "$1" > '${opened}'`);

  expect(await world.codiva("login", "claude", { stdin: "wrong\n" })).toMatchObject({
    code: 1,
    stderr: holding("Bad code"),
  });
  expect(await world.codiva("login", "claude", { stdin: "right\n" })).toMatchObject({
    code: 0,
    stdout: holding("Signed in"),
    stderr: holding("Sign in at: https://login.invalid/start\n"),
  });
  await until(() => world.exists(opened) && world.read(opened) === "https://login.invalid/start\n");
  const terminal = world.terminal([world.bin, "login", "claude"]);
  await terminal.sees("paste it here");
  expect(await terminal.kill("SIGINT")).toBe(1);
});

test("a stopped session shows when its limit resets, and a failed one why it failed", async () => {
  await using world = await createWorld({ env: { TZ: "UTC" } });
  seed(world, [
    { status: "rate_limited", resetAt: Date.UTC(2100, 0, 2, 3, 4) },
    { status: "failed", problems: { turn: { code: "programMissing", params: { program: "goose" } } } },
  ]);
  expect((await world.codiva("ls")).stdout).toContain("goose was not found");
  for (const args of [["ls"], ["show", "s0000"]]) {
    expect((await world.codiva(...args)).stdout).toMatch(/codiva resume s0000 .*2100-01-02 03:04/);
  }
});
