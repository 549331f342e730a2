// A machine on which bubblewrap does not work.
import { expect } from "bun:test";
import { chmodSync, readdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { createShellWorld } from "../repository/shell.ts";
import { requires } from "../support/requires.ts";
import { createWorld } from "../support/world.ts";

const onLinux = requires("linux");
const CONSENT = "config set withoutSandbox scripts";

function program(world, path, script) {
  world.write(path, `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
}

function breakSandbox(world) {
  // Codex takes its own bubblewrap unless this one has the options that it wants.
  program(
    world,
    join(world.root, "bin/bwrap"),
    '[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd\nexit 1',
  );
  world.env.PATH = `${join(world.root, "bin")}:${world.env.PATH}`;
}

onLinux("verify, hooks and teardown run on an agent's files only once the user has agreed", async () => {
  await using world = await createShellWorld({
    config: { verify: "echo verify >> ~/ran", teardown: "echo teardown >> ~/ran" },
  });
  breakSandbox(world);
  program(world, world.path(".git/hooks/pre-commit"), "echo hook >> ~/ran");
  const [kept, dropped] = [await world.work("echo a > a.txt"), await world.work("echo b > b.txt")];
  for (const command of ["verify", "merge"]) {
    const { stdout, stderr } = await world.codiva(command, kept.id);
    expect(stdout + stderr).toContain(CONSENT);
  }
  await world.json("discard", dropped.id);
  expect((await world.codiva("log", dropped.id)).stdout).toContain(`teardown could run an agent's files`);
  expect(world.exists(world.home, "ran")).toBe(false);

  await world.json("config", "set", "--repo", "withoutSandbox", "scripts");
  await world.json("merge", kept.id);
  expect(new Set(world.read(world.home, "ran").trim().split("\n"))).toEqual(new Set(["hook", "verify", "teardown"]));
});

onLinux("no agent starts with a project's hooks until the user has agreed", async () => {
  await using world = await createShellWorld({ files: { ".codex/hooks.json": "{}" } });
  breakSandbox(world);
  await world.json("trust");
  expect(await world.task("job=a")).toMatchObject({ status: "failed", error: expect.stringContaining(CONSENT) });
});

const HOOKS = { hooks: { PostToolUse: [{ hooks: [{ type: "command", command: "npm run lint" }] }] } };
const SERVERS = { mcpServers: { own: { command: "node", args: ["server.js"] } } };

onLinux("no agent starts with the user's own hooks, servers or plugins until the user has agreed", async () => {
  await using world = await createWorld();
  breakSandbox(world);
  for (const [agent, path, text] of [
    ["grok", ".grok/hooks/own.json", JSON.stringify(HOOKS)],
    ["gemini", ".gemini/settings.json", JSON.stringify(SERVERS)],
    ["opencode", ".config/opencode/plugins/own.js", ""],
    [
      "codex",
      ".codex/config.toml",
      `${world.read(world.home, ".codex/config.toml")}\n[mcp_servers.own]\ncommand = "node"`,
    ],
    ["claude", ".claude/settings.json", JSON.stringify(HOOKS)],
  ]) {
    world.write(join(world.home, path), text);
    const { error } = await world.task("Hello", "--agent", agent);
    expect(error).toContain(basename(path));
    expect(error).toContain(CONSENT);
  }
  await world.json("config", "set", "withoutSandbox", "scripts");
  expect(await world.task("Hello", "--agent", "claude")).toMatchObject({ status: "completed" });
});

requires("linux", "bwrap")(
  "with only the bubblewrap that it ships, Codex cannot read what comes later in codiva's home",
  async () => {
    await using world = await createWorld();
    const folders = world.env.PATH.split(":").map((folder) => (world.exists(folder, "bwrap") ? null : folder));
    const [system, others] = [dirname(Bun.which("bwrap")), join(world.root, "others")];
    world.write(join(others, "none"), "");
    for (const name of readdirSync(system).filter((one) => one !== "bwrap"))
      symlinkSync(join(system, name), join(others, name));
    world.env.PATH = folders.map((folder) => folder ?? others).join(":");
    const look = `cat README.md ${world.codivaHome}/new.key > seen; true`;
    const started = world.task(`[[hold open]] [[sh ${look}]]`, "--agent", "codex");
    await world.model.holding("open");
    world.write(join(world.codivaHome, "new.key"), "SECRET");
    world.model.release("open");
    expect(world.read((await started).worktree, "seen")).toBe("# Sample\n");
  },
);

for (const agent of ["claude", "codex", "opencode"])
  onLinux(`where the machine is the sandbox, ${agent} works unasked, and a push still asks`, async () => {
    await using world = await createWorld({ config: { withoutSandbox: "all" } });
    breakSandbox(world);
    const session = await world.task("[[sh touch a b]] [[sh rm -f a]] [[sh git push origin HEAD]]", "--agent", agent);
    expect(session).toMatchObject({ sandboxed: true, pending: { text: "git push origin HEAD", outsideSandbox: true } });
    expect(["a", "b"].filter((name) => world.exists(session.worktree, name))).toEqual(["b"]);
  });
