import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../../src/apps/demo/scratch.ts";
import { relocator } from "../../src/features/workspaces/worktree/relocate.ts";
import { findProgram } from "../../src/platform/process.ts";
import { install } from "../faults/slow-git.ts";
import { lacking } from "../support/requires.ts";
import { Yard } from "../workspace/yard.ts";

test.each([
  ["/home/a/shop/bin:/usr/bin:/home/a/shop", "/tree/bin:/usr/bin:/tree"],
  ["-I/home/a/shop/include --rc='/home/a/shop/.rc'", "-I/tree/include --rc='/tree/.rc'"],
  ["sqlite:////home/a/shop/db file:///home/a/shop", "sqlite:////tree/db file:///tree"],
  ["/home/a/shop-old /home/a/shop.git /mnt/home/a/shop", null],
  ["/home/a/shop/.git/hooks", null],
  ["/usr/bin/env postgres://usr@db /usr/login /usr", "/tree/bin/env postgres://usr@db /usr/login /usr"],
])("%s is relocated", (text, expected) => {
  const checkout = text.startsWith("/usr") ? "/usr" : "/home/a/shop";
  const moves = new Map([
    [checkout, "/tree"],
    [`${checkout}/.git`, `${checkout}/.git`],
  ]);
  expect(relocator(moves)(text)).toBe(expected ?? text);
});

test("variables lead into the worktree, also where the shell came to the checkout through a link", async () => {
  await using yard = new Yard();
  const link = yard.path("../link");
  symlinkSync(yard.repo, link);
  const CODEX_HOME = yard.path(".codex");
  Object.assign(yard.env, {
    PWD: link,
    PYTHONPATH: `${link}/src:${yard.repo}/lib`,
    CARGO_TARGET_DIR: "/shared",
    CODEX_HOME,
  });
  const { env, worktree } = await yard.task();
  expect(env).toMatchObject({ PYTHONPATH: `${worktree}/src:${worktree}/lib`, CODEX_HOME });
  expect(env.CARGO_TARGET_DIR).toBeUndefined();
});

test("a home folder that is itself the repository keeps its paths", async () => {
  await using yard = new Yard();
  yard.sh("git init -q; git add .gitconfig; git commit -qm start", yard.home);
  yard.env.GOPATH = join(yard.home, "go");
  expect((await yard.task({ cwd: yard.home })).env.GOPATH).toBe(join(yard.home, "go"));
});

test("PATH finds the session's tools, but not for what starts outside the sandbox", async () => {
  await using yard = new Yard({ "bin/keep": "" });
  yard.env.PATH = `${yard.path("bin")}:${yard.env.PATH}`;
  const task = await yard.task();
  for (const name of ["lint", "git"]) install(yard, join(task.worktree, "bin", name), "echo session");
  expect(task.sh("lint")).toBe("session");
  expect(task.sh("git --version")).toStartWith("git version");
  expect(findProgram("lint", { cwd: task.cwd, env: task.env })).toBeNull();
});

test("a carried .env names the session's files and Compose project, and an agent's settings stay as they are", async () => {
  await using yard = new Yard({ ".gitignore": ".env\n.claude\n" });
  const settings = JSON.stringify({ permissions: { deny: [`Read(${yard.repo}/keys)`] } });
  const dotenv = `DATABASE=${yard.repo}/db.sqlite\nexport COMPOSE_PROJECT_NAME=shop\n`;
  writeFiles(yard.repo, { ".env": dotenv, ".claude/settings.local.json": settings });
  const task = await yard.task();
  expect(task.sh(". ./.env; echo $DATABASE $COMPOSE_PROJECT_NAME")).toBe(`${task.worktree}/db.sqlite repo-s1`);
  expect(task.env.COMPOSE_PROJECT_NAME).toBe("repo-s1");
  expect(yard.read(task.worktree, ".claude/settings.local.json")).toBe(settings);
  expect(yard.read(".env")).toBe(dotenv);
  expect(await yard.daemon.archive.holdsWork(yard.scope(task.id))).toBe(false);
});

const withPython = lacking(Bun.file("/usr/bin/python3").size > 0 ? "" : "python3");

/** A package, installed editable with a command into a new virtualenv at `prefix`. */
function withVirtualenv(prefix: string, { active = true, config = {} } = {}) {
  const files = { ".gitignore": ".venv\n__pycache__\n", "pyproject.toml": "", "src/kiln.py": "HEAT = 900\n" };
  const yard = new Yard(files, config);
  const folder = yard.path(prefix);
  yard.sh(`/usr/bin/python3 -m venv --without-pip '${folder}'; cd '${folder}'
    site=$(echo lib/python3*/site-packages); echo '${yard.path("src")}' > $site/__editable__.kiln.pth
    mkdir $site/build; touch $site/build/__init__.py
    printf '#!${folder}/bin/python\\nimport build, kiln; print(kiln.HEAT)\\n' > bin/heat; chmod +x bin/heat`);
  if (active) Object.assign(yard.env, { VIRTUAL_ENV: folder, PATH: `${folder}/bin:${yard.env.PATH}` });
  return yard;
}

const COOL = "echo HEAT = 20 > src/kiln.py";

for (const [where, prefix, config] of [
  ["in the checkout", ".venv", {}],
  ["in the checkout, where other files are links", ".venv", { ignoredFiles: "symlink" }],
  ["outside it", "../envs/kiln", {}],
  ["outside it, with worktrees under a name with a space", "../envs/kiln", { worktreeRoot: "~/my trees" }],
] as const) {
  withPython(`an active virtualenv ${where} runs the session's code, and is no work`, async () => {
    await using yard = withVirtualenv(prefix, { config });
    const task = await yard.task();
    expect(task.sh("heat; echo $VIRTUAL_ENV")).toBe(`900\n${task.worktree}/.venv`);
    expect(await yard.daemon.archive.holdsWork(yard.scope(task.id))).toBe(false);
    expect(task.sh(`${COOL}; heat`)).toBe("20");
    expect(yard.sh("heat")).toBe("900");
  });
}

withPython("a Python that is not copied imports the session's code first", async () => {
  await using yard = withVirtualenv("../envs/kiln", { config: { ignoredFiles: "none" } });
  expect((await yard.task()).sh(`${COOL}; heat`)).toBe("20");
});

withPython("a shared Python lends its packages and commands, and what a session installs stays its own", async () => {
  await using yard = withVirtualenv("../envs/kiln");
  const prefix = yard.path("../envs/kiln");
  // A sparse file makes it too large to copy.
  yard.sh(`dd if=/dev/null of='${prefix}/weights' bs=1048576 seek=3000 2> /dev/null`);
  const task = await yard.task();
  expect(await yard.daemon.archive.holdsWork(yard.scope(task.id))).toBe(false);
  const install = `echo HEAT = 20 > "$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/glaze.py"`;
  expect(task.sh(`${install}; echo 'from glaze import HEAT' > src/kiln.py; heat`)).toBe("20");
  expect(yard.sh(`heat; find '${prefix}' -name 'glaze*'`)).toBe("900");
});

withPython("Poetry's virtualenv for the checkout becomes the worktree's .venv, also after a restore", async () => {
  await using yard = withVirtualenv("../poetry/kiln-py3", { active: false });
  yard.env.POETRY_VIRTUALENVS_PATH = yard.path("../poetry");
  yard.commit({ "poetry.lock": "" });
  const task = await yard.task();
  await task.turn(COOL);
  await yard.discard([task.id]);
  await yard.restore(task.id);
  expect(task.sh(".venv/bin/heat")).toBe("20");
});

test("a dependency beside the checkout resolves, with its own, and one further up is named", async () => {
  await using yard = new Yard();
  writeFiles(yard.root, { "a/Cargo.toml": 'c = { path = "../c" }', "a/.git/HEAD": "", "c/name": "c" });
  yard.commit({
    "shop/Cargo.toml": `a = { path = "../../a/lib" }\nb = { path = "../../../${yard.root.split("/").at(-1)}" }\n`,
  });
  const task = await yard.task();
  expect(task.sh("cat ../c/name")).toBe("c");
  expect(yard.notices(task.id)).toMatchObject([{ code: "siblingsUnresolved" }]);
  expect(yard.daemon.workspaces.strays()).toEqual([]);
});

test("what .worktreeinclude names is carried whole", async () => {
  await using yard = new Yard({ ".gitignore": "notes\n", ".worktreeinclude": "notes/\r" });
  writeFiles(yard.repo, { "notes/build/steps.md": "a", "notes/out/b.o": "b", "notes/clone/c": "c" });
  yard.sh("git init -q notes/clone; git worktree add -q notes/linked");
  const task = await yard.task();
  expect(task.sh("cat notes/build/steps.md notes/out/b.o notes/clone/c; ls notes")).toBe("abcbuild\nclone\nout");
});

test.each(["\ufeff.env\n", ".env\n"])(
  "a .worktreeinclude in UTF-16 is refused before the task starts (%j)",
  async (text) => {
    await using yard = new Yard({ ".worktreeinclude": Buffer.from(text, "utf16le") });
    await expect(yard.accept()).rejects.toMatchObject({
      notice: { code: "configNotUtf8", params: { file: yard.path(".worktreeinclude") } },
    });
  },
);

/** A file that was committed with CRLF before .gitattributes called it text. */
function withOldLineEnds(attributes: string) {
  const yard = new Yard({ "win/run.bat": "one\r\n" });
  yard.write(attributes, "*.bat text eol=crlf\n");
  yard.sh(`git add ${attributes}; git commit -qm attributes`);
  return yard;
}

test("a file that is dirty from checkout is clean to the agent's own git", async () => {
  await using yard = withOldLineEnds(".gitattributes");
  expect(await (await yard.task()).turn("echo a > a; git add -A; git commit -qm a")).toMatchObject({ files: 1 });
});

test("such a file is in a diff only once it is edited", async () => {
  await using yard = withOldLineEnds("win/.gitattributes");
  const task = await yard.task();
  expect(await task.turn("touch -t 203001010000 win/run.bat")).toMatchObject({ files: 0 });
  expect(await task.turn("printf 'two\\r\\n' > win/run.bat")).toMatchObject({ files: 1 });
});
