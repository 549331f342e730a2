import { expect } from "bun:test";
import { chmodSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { defaultSettings } from "../../src/platform/config/table.ts";
import { tryGit } from "../../src/platform/git/runner.ts";
import { quoted } from "../../src/platform/shell.ts";
import { confine, wrapperOf } from "../../src/sandbox/confine.ts";
import { confineHooks } from "../../src/sandbox/hooks.ts";
import { forLastingProcess } from "../../src/sandbox/lasting.ts";
import { narrowed } from "../../src/sandbox/narrowing.ts";
import { reachOf, rulesOf } from "../../src/sandbox/reach.ts";
import { GITS } from "../support/gits.ts";
import { createRepository } from "../support/repository.ts";
import { lacking, requires } from "../support/requires.ts";
import { ownRepository } from "./own-repository.ts";

const sandboxed = requires("bwrap");

async function createSession(options = {}) {
  const user = await createRepository(options);
  const { env } = user;
  const worktree = join(user.home, ".codiva/worktrees/it's here");
  const gitDir = ownRepository(user, worktree);
  const hooks = user.path(".git/hooks");
  const paths = { worktree, gitDir, readable: [user.repo], hidden: [join(user.home, ".codiva")] };
  const reach = ({ readOnlyGit = false, ...settings } = {}) =>
    reachOf({ ...paths, readOnlyGit, env, settings: { ...defaultSettings(), ...settings } });
  const program = (path, script) => {
    user.write(path, `#!/bin/sh\n${script}\n`);
    chmodSync(path, 0o755);
  };
  return {
    user,
    worktree,
    gitDir,
    hooks,
    reach,
    program,
    async run(command, more = {}, stdin = undefined) {
      await using sandbox = await confine(command, reach(more), env);
      return await user.run(sandbox.argv, { cwd: worktree, stdin });
    },
    async commit(config = {}) {
      await using hooked = await confineHooks({ cwd: worktree, gitDir, env, config }, hooks, reach());
      return await tryGit(hooked.place, ["commit", "--allow-empty", "-m", "Work"]);
    },
    [Symbol.asyncDispose]: () => user[Symbol.asyncDispose](),
  };
}

/** Prints the names of the paths that a command can write. */
const tryWriting = (paths) =>
  Object.entries(paths)
    .map(([name, path]) => `(: >> "${path}") 2>/dev/null && echo ${name};`)
    .join(" ");

sandboxed("a command writes its worktree, its repository and its own temporary folder, and nothing else", async () => {
  await using session = await createSession();
  const { user, gitDir } = session;
  const controls = ["config", "commondir", "hooks/pre-commit", "objects/info/alternates"];
  const { stdout } = await session.run(
    tryWriting({
      worktree: "new",
      repository: join(gitDir, "new"),
      temporary: "$TMPDIR/new",
      pointer: ".git",
      beside: "../new",
      checkout: user.path("new"),
      home: join(user.home, "new"),
      sharedTemporary: join(user.env.TMPDIR, "new"),
      ...Object.fromEntries(controls.map((name) => [name, join(gitDir, name)])),
    }),
  );
  expect(stdout).toBe("worktree\nrepository\ntemporary\n");
});

sandboxed("a command that has no need to commit cannot write its repository", async () => {
  await using session = await createSession();
  const paths = { worktree: "new", repository: join(session.gitDir, "new") };
  expect((await session.run(tryWriting(paths), { readOnlyGit: true })).stdout).toBe("worktree\n");
});

sandboxed("a command follows a link beside its worktree, though that folder is hidden", async () => {
  await using session = await createSession();
  symlinkSync(session.user.repo, join(session.worktree, "../sibling"));
  expect((await session.run("cat ../sibling/README.md")).stdout).toBe("# Sample\n");
});

sandboxed("a command reads a credential only where a setting opens it", async () => {
  await using session = await createSession();
  session.user.write(join(session.user.home, ".aws/credentials"), "key");
  expect((await session.run("cat ~/.aws/credentials")).stdout).toBe("");
  expect((await session.run("cat ~/.aws/credentials", { sandboxRead: ["~/.aws"] })).stdout).toBe("key");
});

sandboxed("a command keeps its input and its exit code", async () => {
  await using session = await createSession();
  expect(await session.run("cat; exit 7", {}, "given")).toMatchObject({ stdout: "given", code: 7 });
});

requires(
  "linux",
  "bwrap",
  "curl",
)("a command reaches the machine's loopback only while the network is on", async () => {
  await using session = await createSession();
  using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("reached") });
  const command = `curl -s --noproxy '*' ${site.url}`;
  expect((await session.run(command)).stdout).toBe("reached");
  expect((await session.run(command, { networkAccess: false })).stdout).toBe("");
});

requires("bwrap", "curl")("a command cannot connect to a Unix socket", async () => {
  await using session = await createSession();
  const unix = join(session.user.root, "s");
  using _site = Bun.serve({ unix, fetch: () => new Response("reached") });
  const command = `curl -s --noproxy '*' --unix-socket ${unix} http://localhost/`;
  expect((await session.user.run(["sh", "-c", command])).stdout).toBe("reached");
  expect((await session.run(command)).stdout).toBe("");
});

requires("linux")("where bubblewrap refuses to run, a command runs only if the user has agreed", async () => {
  await using session = await createSession();
  const bin = join(session.user.root, "refusing");
  session.program(join(bin, "bwrap"), "exit 1");
  const env = { PATH: `${bin}:${session.user.env.PATH}` };
  await expect(confine("true", session.reach(), env)).rejects.toThrow("needsSandbox");
  await using sandbox = await confine("true", session.reach({ withoutSandbox: "scripts" }), env);
  expect(sandbox.argv).toBeNull();
});

sandboxed("a hook cannot write outside the worktree", async () => {
  await using session = await createSession();
  session.program(join(session.hooks, "pre-commit"), `${tryWriting({ worktree: "new", home: "$HOME/new" })} true`);
  expect(await session.commit()).toMatchObject({ code: 0, stderr: "worktree\n" });
});

sandboxed("a hook that fails stops the commit", async () => {
  await using session = await createSession();
  session.program(join(session.hooks, "pre-commit"), "echo No; exit 1");
  expect(await session.commit()).toMatchObject({ code: 1, stderr: "No\n" });
});

sandboxed("a hook finds the files beside it, and can change the message", async () => {
  await using session = await createSession();
  session.user.write(join(session.hooks, "subject.txt"), "From the hook\n");
  session.program(join(session.hooks, "commit-msg"), 'cat "$(dirname "$0")/subject.txt" > "$1"');
  await session.commit();
  expect(session.user.git("-C", session.worktree, "log", "-1", "--format=%s")).toBe("From the hook");
});

sandboxed("a git that a hook starts sees the user's folder of hooks", async () => {
  await using session = await createSession();
  session.program(join(session.hooks, "pre-commit"), "git config core.hooksPath");
  expect((await session.commit()).stderr).toBe(`${session.hooks}\n`);
});

const newGit = GITS.at(-1).env;
const version = /\d+\.\d+\.\d+/.exec(Bun.spawnSync(["git", "--version"], { env: newGit }).stdout.toString())[0];
const hasConfiguredHooks =
  Bun.semver.satisfies(version, ">=2.54") && (Bun.which("bwrap") || process.platform === "darwin");

lacking(hasConfiguredHooks ? "" : "git 2.54 and bwrap")(
  "a hook that is set in git's config is confined too",
  async () => {
    await using session = await createSession({ env: newGit });
    const command = `${tryWriting({ worktree: "new", home: "$HOME/new" })} true`;
    session.user.git("config", "--global", "hook.check.command", command);
    session.user.git("config", "--global", "hook.check.event", "pre-commit");
    expect(await session.commit()).toMatchObject({ code: 0, stderr: "worktree\n" });
  },
);

sandboxed("the hook of Git LFS runs outside the sandbox, unless something was added to it", async () => {
  await using session = await createSession();
  const { user, worktree, gitDir, hooks } = session;
  const bin = join(user.root, "lfs");
  session.program(join(bin, "git-lfs"), `${tryWriting({ home: "$HOME/new" })} true`);
  const place = { cwd: worktree, gitDir, env: { ...user.env, PATH: `${bin}:${user.env.PATH}` } };
  const said = async (script) => {
    session.program(join(hooks, "post-commit"), script);
    await using hooked = await confineHooks(place, hooks, session.reach());
    return (await tryGit(hooked.place, ["commit", "--allow-empty", "-m", "Work"])).stderr;
  };
  const stock = 'command -v git-lfs >/dev/null 2>&1 || { echo >&2 "Not found"; exit 2; }\ngit lfs post-commit "$@"';
  expect(await said(stock)).toBe("home\n");
  expect(await said(`${stock}\necho added`)).toBe("added\n");
});

requires("linux", "bwrap")(
  "a command can be kept from one folder, also below a parent that cannot be listed",
  async () => {
    await using session = await createSession();
    const { user } = session;
    const [closed, known] = [join(user.root, "shut/vendor"), join(user.root, "shut/tools")];
    for (const path of [`${closed}/login`, `${closed}/skills/a`, `${known}/b`]) user.write(path, `${basename(path)}\n`);
    symlinkSync(closed, join(user.root, "link"));
    chmodSync(join(user.root, "shut"), 0o311);
    const words = narrowed({ network: true, closed: [closed], readable: [`${closed}/skills`], known: [known] });
    const script = `cat ${closed}/login ${closed}/skills/a ${known}/b; mkdir d; echo moved > c; ln c d/c; cat d/c`;
    const { stdout } = await session.run([...words, "/bin/sh", "-c", script].map(quoted).join(" "));
    chmodSync(join(user.root, "shut"), 0o700);
    expect(stdout).toBe("a\nb\nmoved\n");
  },
);

requires("linux", "bwrap")(
  "a lasting process has the programs and settings of a crowded home, but no draft of a secret",
  async () => {
    await using session = await createSession();
    const { user, worktree } = session;
    const files = [
      ".git-credentials",
      ".git-credentials.lock",
      "dotfiles/it's\nrc",
      "tools/run",
      ".config/gh/hosts.yml",
      ".config/kept",
    ];
    for (const name of files) user.write(join(user.home, name), `${basename(name)} `);
    for (let n = 0; n < 2000; n++) user.write(join(user.home, `${"A long name ".repeat(15)}${n}`), "");
    symlinkSync("dotfiles/it's\nrc", join(user.home, ".rc"));
    symlinkSync("gone", join(user.home, ".dangling"));
    await user.run(["mkfifo", join(user.home, ".pipe")]);
    const walls = { rules: forLastingProcess(rulesOf(session.reach())), network: true, sockets: true };
    const script = "touch made ~/made; cd; cat .git-cred* .rc tools/run .config/gh/* .config/kept made";
    const { stdout } = await user.run([...wrapperOf(walls, user.env), "sh", "-c", script], { cwd: worktree });
    expect(stdout).toBe("it's\nrc run kept ");
    expect([worktree, user.home].map((folder) => user.exists(folder, "made"))).toEqual([true, false]);
  },
);
