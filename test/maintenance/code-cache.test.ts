import { expect, test } from "bun:test";
import { cpSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { requires } from "../support/requires.ts";
import { until } from "../support/until.ts";
import { createWorld, PROJECT, type World } from "../support/world.ts";
import { installCopy } from "./installed.ts";

const cacheOf = (world: World) => join(world.codivaHome, "code");
const current = (world: World) => readlinkSync(join(cacheOf(world), "current"));
const builds = (world: World) => readdirSync(cacheOf(world)).filter((name) => !["current", "lock"].includes(name));

function install(world: World, version = "2.0.0") {
  const root = join(world.root, "a 日本語/node_modules/codiva");
  installCopy(world, root, { version });
  return root;
}

test("after an upgrade, the daemon serves what it had not loaded yet from its own code", async () => {
  await using world = await createWorld({ files: { "a.txt": "one\n", ".gitignore": "deps\n" } });
  for (let n = 0; n < 300; n++) world.write(`deps/${n}`, "copied on a thread");
  const root = install(world);
  await world.json("ls");
  const pid = await world.daemonPid();
  expect(statSync(cacheOf(world)).mode & 0o077).toBe(0);

  // The front ends need no source either, until the installation is another.
  await until(() => world.exists(cacheOf(world), "current/main.js"));
  for (const file of new Bun.Glob("src/**/*.ts").scanSync(root)) world.write(join(root, file), "throw 'new code'; )");
  expect((await world.codiva("--version")).stdout).toBe("2.0.0\n");
  await (await world.launch()).kill("SIGTERM");
  world.write(join(root, "package.json"), '{"version": "2.1.0"}');
  expect((await world.codiva("--version")).stderr).toContain("new code");

  const client = await world.connect();
  const { id } = await client.call("session.create", { prompt: "[[read a.txt]] [[write a.txt two]]", agent: "claude" });
  const [row] = await client.call("session.wait", { ids: [id] });
  expect(row).toMatchObject({ status: "completed", diff: { files: 1 } });
  expect(world.read(row.worktree, "deps/299")).toBe("copied on a thread");
  expect((await client.call("log.page", { id, limit: 50 })).total).toBeGreaterThan(2);
  expect(await client.call("daemon.status", {})).toMatchObject({ pid, version: "2.0.0" });
  install(world);
});

test("neither a daemon nor an upgrade waits for a starved maker of the front ends", async () => {
  await using world = await createWorld();
  install(world);
  const { stdout: folder } = await world.codiva("daemon", "ready");
  rmSync(join(folder, "main.js"));
  const starved = world.spawn([world.bin, "daemon", "ready", "--rest"]);
  await until(() => world.exists(folder, "lock"));
  starved.kill("SIGSTOP");
  try {
    await world.json("ls");
    expect(world.exists(folder, `used-by-${await world.daemonPid()}`)).toBe(true);
    expect(await world.codiva("daemon", "ready")).toEqual({ code: 0, stdout: folder, stderr: "" });
    expect(world.exists(folder, "main.js")).toBe(true);
  } finally {
    starved.kill("SIGCONT");
  }
  await starved.exited;
  expect((await world.codiva("--version")).stdout).toBe("2.0.0\n");
  expect(world.exists(folder, "draft")).toBe(false);
});

test("the build is finished also if the daemon that asked for it has gone", async () => {
  await using world = await createWorld();
  install(world);
  await world.run(["sh", "-c", '"$0" daemon ready --daemon | true', world.bin]);
  await until(() => world.exists(cacheOf(world), "current/main.js"));
});

test("a maker that was killed leaves nothing in the way, and twenty starts at once share one build", async () => {
  await using world = await createWorld();
  install(world);
  const maker = world.spawn([world.bin, "daemon", "ready"]);
  await until(() => world.exists(cacheOf(world), "lock"));
  maker.kill("SIGKILL");
  await maker.exited;
  world.write(join(cacheOf(world), "draft/main.js"), "half");

  const lists = await Promise.all(Array.from({ length: 20 }, () => world.json("ls")));
  expect(lists).toEqual(Array(20).fill([]));
  await until(() => world.exists(cacheOf(world), "current/main.js") && builds(world).length === 1);
  expect(builds(world)).toEqual([current(world)]);
  expect(world.exists(cacheOf(world), "current", `used-by-${await world.daemonPid()}`)).toBe(true);
});

test("a checkout's edits take effect at once, and an old build goes unless it is in use", async () => {
  await using world = await createWorld();
  const root = join(world.root, "checkout");
  installCopy(world, root);
  const edit = async (version: string) => {
    const file = join(root, "src/platform/installation.ts");
    world.write(file, world.read(file).replace(/VERSION: string = .*/, `VERSION: string = "${version}";`));
    expect((await world.codiva("--version")).stdout).toBe(`${version}\n`);
    await world.codiva("daemon", "ready");
    return current(world);
  };
  const used = await edit("3.0.0");
  const server = world.spawn([world.bin, "mcp"]);
  await until(() => world.exists(cacheOf(world), used, `used-by-${server.pid}`));
  const [second, third] = [await edit("3.0.1"), await edit("3.0.2")];
  expect(builds(world).sort()).toEqual([used, second, third].sort());
  server.kill("SIGKILL");
  await server.exited;
  const fourth = await edit("3.0.3");
  expect(builds(world).sort()).toEqual([third, fourth].sort());

  // Another installation in the same home does not take this one's code for its own.
  install(world, "4.0.0");
  expect((await world.codiva("--version")).stdout).toBe("4.0.0\n");
  rmSync(cacheOf(world), { recursive: true });
  expect((await world.codiva("--version")).stdout).toBe("4.0.0\n");
});

for (const [place, options] of Object.entries({ "a full disk": "size=1m", "a read-only one": "ro" })) {
  requires("linux", "unshare")(
    `with no room for a build on ${place}, it runs from source and says nothing`,
    async () => {
      await using world = await createWorld();
      install(world);
      mkdirSync(cacheOf(world));
      const script = `mount -t tmpfs -o ${options} none "$0" && "$1" ls --json && "$1" daemon stop >/dev/null && ls "$0"`;
      const outcome = await world.run(["unshare", "-rm", "sh", "-c", script, cacheOf(world), world.bin]);
      expect(outcome).toEqual({ code: 0, stdout: options === "ro" ? "[]\n" : "[]\nlock\n", stderr: "" });
    },
  );
}

test("every file that code looks for beside itself is in the build", async () => {
  await using world = await createWorld();
  install(world);
  const { stdout: folder } = await world.codiva("daemon", "ready");
  // One that was emptied by hand is made again.
  for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
  await world.codiva("daemon", "ready");
  const uses = [...new Bun.Glob("src/**/*.ts").scanSync(PROJECT)]
    .filter((file) => file !== "src/platform/installation.ts")
    .flatMap((file) => world.read(PROJECT, file).match(/.*import\.meta\.(dir|url|path).*/g) ?? []);
  expect(uses.length).toBeGreaterThan(1);
  for (const use of uses) expect(world.exists(folder, /"([^"]+\.\w+)"/.exec(use)?.[1] ?? "none"), use).toBe(true);
});

test("the build in an image holds where its files have been unpacked anew", async () => {
  await using world = await createWorld();
  const manifest = join(install(world), "package.json");
  const buildOnNewNode = async () => {
    cpSync(manifest, `${manifest}.new`);
    renameSync(`${manifest}.new`, manifest);
    utimesSync(manifest, 0, 0);
    await world.codiva("daemon", "ready");
    return current(world);
  };
  expect(await buildOnNewNode()).toBe(await buildOnNewNode());
});
