import { expect, test } from "bun:test";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { serveInstalledPackages } from "../support/registry.ts";
import { createWorld, PROJECT } from "../support/world.ts";

const SOURCES = {
  async "npm pack"(world) {
    const { stdout } = await world.run(["npm", "pack", "--silent", "--pack-destination", world.root], { cwd: PROJECT });
    return join(world.root, stdout.trim());
  },
  async "a git URL"(world) {
    const clone = join(world.root, "clone");
    for (const name of ["package.json", "package-lock.json", ".npmrc", ".gitignore", "bin", "src"]) {
      cpSync(join(PROJECT, name), join(clone, name), { recursive: true });
    }
    world.git("-C", clone, "init", "--quiet");
    world.commit({}, "Release", clone);
    return `git+file://${clone}`;
  },
};

test.each(Object.keys(SOURCES))(
  "installed from %s, it runs a task where there is no agent on PATH",
  async (source) => {
    await using registry = serveInstalledPackages();
    await using world = await createWorld({
      env: { npm_config_registry: registry.url.href, npm_config_update_notifier: "false" },
    });
    const prefix = join(world.root, "global");
    const install = await world.run([
      "npm",
      "install",
      "--global",
      "--no-audit",
      "--prefix",
      prefix,
      await SOURCES[source](world),
    ]);
    expect(install.code, install.stderr).toBe(0);

    const tools = join(world.root, "tools");
    mkdirSync(tools);
    for (const program of ["git", "sh", "bash", "env", "readlink", "ps", "sleep"])
      symlinkSync(Bun.which(program), join(tools, program));
    world.env.PATH = tools;
    delete world.env.CODIVA_CODE_CACHE;
    world.bin = join(prefix, "bin/codiva");
    const session = await world.task("[[write hello.txt installed]]");
    expect(session).toMatchObject({ status: "completed", agent: "claude" });
    expect(world.read(session.worktree, "hello.txt")).toBe("installed\n");
    expect(world.exists(world.codivaHome, "code/current/daemon.js")).toBe(true);
  },
  240_000,
);
