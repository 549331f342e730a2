import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeCrashReport } from "../../src/platform/crash.ts";
import { createLoadWorld } from "../support/load-agent.ts";
import { isAlive } from "../support/processes.ts";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { createWorld } from "../support/world.ts";

const bySubject = (stdout) => Object.fromEntries(JSON.parse(stdout).map((finding) => [finding.subject, finding]));

requires("bwrap")("doctor finds a healthy machine healthy", async () => {
  await using world = await createWorld();
  const { code, stdout } = await world.codiva("doctor", "--json");
  const found = bySubject(stdout);
  for (const subject of ["git", "claude", "codex", "grok", "sandbox", "daemon", "config", "database"]) {
    expect(found[subject], subject).toMatchObject({ state: "ok" });
  }
  expect([code, found.claude.text, found.disk.text]).toEqual([
    0,
    expect.stringContaining("tested"),
    expect.stringContaining("GB"),
  ]);
});

test("doctor names the login that an agent lacks", async () => {
  await using world = await createWorld({ env: { ANTHROPIC_API_KEY: "" } });
  expect(bySubject((await world.codiva("doctor", "--json")).stdout).claude.text).toContain("codiva login claude");
});

test("doctor names each lack with its cure", async () => {
  await using world = await createWorld();
  const tools = join(world.root, "tools");
  mkdirSync(tools);
  symlinkSync(Bun.which("sh"), join(tools, "sh"));
  const program = (name, text) => {
    world.write(join(tools, name), `#!/bin/sh\n${text}\n`);
    chmodSync(join(tools, name), 0o755);
  };
  program("git", `[ "$1" = --version ] && echo "git version 2.34.1" || exec ${Bun.which("git")} "$@"`);
  program("claude", `[ "$1" = --version ] && echo "1.0.0 (Claude Code)" || echo '{"loggedIn":true}'`);
  world.write(join(world.codivaHome, "config.json"), '{ "mode": "bold" }');
  const { code, stdout } = await world.codiva("doctor", "--json", { env: { PATH: tools } });
  expect(code).toBe(1);
  expect(bySubject(stdout)).toMatchObject({
    git: { state: "fault", text: expect.stringContaining("Install git 2.39") },
    gh: { state: "note" },
    claude: { state: "warning", text: expect.stringContaining("outside the tested range") },
    codex: { state: "note", text: expect.stringContaining("npm install") },
    config: { state: "fault", text: expect.stringContaining("mode") },
    ...(process.platform === "linux" && { sandbox: { state: "warning", text: expect.stringContaining("bubblewrap") } }),
  });
});

requires("linux", "bwrap")("doctor names AppArmor where that keeps the sandbox from running", async () => {
  await using world = await createWorld();
  const [refusing, restricted] = [join(world.root, "bin/bwrap"), join(world.root, "restricted")];
  world.write(refusing, "#!/bin/sh\necho 'setting up uid map: Permission denied' >&2; exit 1\n");
  chmodSync(refusing, 0o755);
  world.write(restricted, "1\n");
  // Only this daemon sees the kernel's switch set.
  const kernel = [
    "--tmpfs",
    "/proc/sys/kernel",
    "--ro-bind",
    restricted,
    "/proc/sys/kernel/apparmor_restrict_unprivileged_userns",
  ];
  const argv = [Bun.which("bwrap"), "--dev-bind", "/", "/", ...kernel, world.bin, "doctor", "--json"];
  const { stdout } = await world.run(argv, { env: { PATH: `${world.root}/bin:${world.env.PATH}` } });
  const { state, text } = bySubject(stdout).sandbox;
  expect(state).toBe("warning");
  expect(text).toMatch(/^AppArmor.*uid map: Permission denied.*bwrap-userns-restrict/);
});

const reportsOf = (world) =>
  world.exists(world.codivaHome, "logs")
    ? readdirSync(join(world.codivaHome, "logs"))
        .filter((name) => name.startsWith("crash-"))
        .sort()
        .map((name) => JSON.parse(world.read(world.codivaHome, "logs", name)))
    : [];

test("a daemon's death by signal is recorded as such, unless crashLog is off", async () => {
  await using world = await createLoadWorld();
  const terminate = async () => {
    const pid = await world.daemonPid();
    process.kill(pid, "SIGTERM");
    await until(() => !isAlive(pid));
  };
  await world.task("deltas=1");
  await terminate();
  await world.json("ls");
  await world.killDaemon();
  await world.json("ls");
  expect(reportsOf(world)).toMatchObject([
    { role: "daemon", signal: "SIGTERM", sessions: { completed: 1 } },
    { role: "daemon", signal: expect.stringContaining("SIGKILL") },
  ]);
  world.configure({ crashLog: false });
  await terminate();
  expect(reportsOf(world)).toHaveLength(2);
});

test("a report holds no message of the error, and only the last twenty are kept", async () => {
  await using world = await createWorld();
  for (let n = 10; n < 35; n++) world.write(join(world.codivaHome, "logs", `crash-2001-01-${n}-app.json`), "{}");
  const error = new TypeError("my secret prompt\n    at my secret code");
  const path = writeCrashReport({
    role: "app",
    cause: { error },
    statuses: [],
    env: { ...world.env, TOKEN: "secret" },
  });
  expect(world.read(path)).not.toContain("secret");
  expect(reportsOf(world)).toHaveLength(20);
  expect(reportsOf(world).at(-1).error.slice(0, 2)).toEqual(["TypeError", expect.stringContaining("doctor.test.ts")]);
});
