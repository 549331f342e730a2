// Each test gives a recipe a project to work in, and runs its shell blocks as they stand in the page.
import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { install } from "../faults/slow-git.ts";
import { reports } from "../pipeline/cast.ts";
import { requires } from "../support/requires.ts";
import { CODIVA, createWorld, PROJECT, type World } from "../support/world.ts";
import { program } from "../tui/screen.ts";
import { blocksOf, readPage } from "./page.ts";

const SLOW_MS = 300_000;
const recipe = (heading: string, body: (text: string) => Promise<void>) => {
  const text = readPage("docs/recipes.md")
    .split(/^## /m)
    .find((section) => section.startsWith(`${heading}\n`));
  requires("bwrap", "python3")(heading, () => body(text), SLOW_MS);
};

/** The model writes one file for each task, named after the last word of the task's first line. */
function improvise(prompt: string): string {
  if (prompt.includes("submit_review")) return reports();
  if (prompt.includes("submit_plan"))
    return `[[report submit_plan ${JSON.stringify({ title: "Cards", tasks: [{ name: "all", prompt: "Take cards" }] })}]]`;
  return `[[write ${/(\w+)$/m.exec(prompt)?.[1]}.txt done]] [[say It is done.]]`;
}

async function open(files?: Record<string, string>): Promise<World> {
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const world = await createWorld({ files, env, improvise, config: { agent: "codex" } });
  world.env.PATH = `${dirname(CODIVA)}:${world.env.PATH}`;
  return world;
}

/** Runs a block, with real ids for the page's, and waits for the work that it began. Returns what it printed. */
async function follow(world: World, block: string): Promise<string> {
  const ids = async () => (await world.json("ls", "--all")).map(({ id }) => id);
  const [first, second] = block.includes("k3f9") ? await ids() : [];
  const script = block.replaceAll("k3f9", first).replaceAll("b7q2", second);
  const { code, stdout, stderr } = await world.run(["sh", "-ec", script]);
  if (code !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
  if (block.includes("--each")) await world.json("wait", ...(await ids()), "--timeout", "240");
  return stdout;
}

async function followAll(world: World, text: string): Promise<string> {
  let printed = "";
  for (const block of blocksOf(text, "sh")) printed += await follow(world, block);
  return printed;
}

const manifest = (fields: object) => JSON.stringify({ version: "1.0.0", scripts: { test: "true" }, ...fields });

recipe("A Python project", async (text) => {
  await using world = await open({
    ".gitignore": ".venv\n__pycache__\n",
    "pyproject.toml": '[project]\nname = "shop"\n',
    "tests/test_shop.py": `import os, sys, unittest
class Shop(unittest.TestCase):
    def test_own_virtualenv(self):
        self.assertEqual(sys.prefix, os.path.abspath(".venv"))
`,
  });
  await world.run(["python3", "-m", "venv", "--without-pip", ".venv"]);
  await followAll(world, text);
  expect(await world.json("config", "get", "verify")).toContain("unittest");
  expect(world.exists("price.txt")).toBe(true);
});

recipe("A monorepo", async (text) => {
  await using world = await open({
    ".gitignore": "node_modules\n",
    "package.json": manifest({ name: "shop", workspaces: ["packages/*"] }),
    "packages/prices/package.json": manifest({ name: "prices" }),
    "packages/cart/package.json": manifest({ name: "cart" }),
  });
  await followAll(world, text);
  expect(world.git("ls-files", "*.txt")).toBe("packages/cart/cart.txt\npackages/prices/cents.txt");
});

recipe("Git hooks", async (text) => {
  await using world = await open();
  install(world, ".git/hooks/commit-msg", 'grep -q "^feat: " "$1"');
  await followAll(world, text);
  expect(world.git("log", "--format=%s")).toBe("feat: add a cart\nStart");
});

recipe("Overnight work", async (text) => {
  await using world = await open({ "package.json": manifest({ name: "shop" }) });
  world.write("tasks.md", blocksOf(text, "markdown")[0]);
  expect(await followAll(world, text)).toContain("2 landed");
  expect(world.git("ls-files", "*.txt")).toBe("box.txt\ncart.txt");
});

recipe("A big feature", async (text) => {
  await using world = await open({ "package.json": manifest({ name: "shop" }) });
  const [draft, start] = blocksOf(text, "sh");
  await follow(world, draft);
  expect(world.read("plan.md")).toContain("Take cards");
  world.write("plan.md", blocksOf(text, "markdown")[0]);
  await follow(world, start);
  const [{ id }] = await world.json("plan", "ls");
  await world.json("plan", "wait", id, "--timeout", "240");
  expect(world.git("ls-files", "*.txt")).toBe("API.txt\nform.txt\ntable.txt");
});

recipe("The phone", async (text) => {
  await using world = await open();
  program(world, "tailscale", "true");
  expect(await followAll(world, text)).toMatch(/https:\/\/box\.example\.ts\.net\/?#pair=/);
});

// test/cluster follows the rest of this recipe on a real cluster.
recipe("A cluster", async (text) => {
  await using world = await open();
  const readsItsFiles = 'for word; do case $word in deploy/*) test -f "$word" || exit 1 ;; esac; done';
  for (const name of ["docker", "kubectl"]) program(world, name, readsItsFiles);
  await world.run(["cp", "-R", `${PROJECT}/deploy`, "."]);
  await world.run(["mkdir", "-p", `${world.home}/.codiva`]);
  const [preparation] = blocksOf(text, "sh");
  await follow(world, preparation);
  const [, image] = /--tag (\S+)/.exec(preparation);
  expect(world.read(world.home, ".codiva/pod.yaml")).toContain(`image: ${image}`);
});

test(
  "the README's example lands both of its tasks",
  async () => {
    await using world = await open();
    await world.json("config", "set", "verify", "true");
    const example = blocksOf(readPage("README.md"), "sh").find((block) => block.includes("k3f9"));
    for (const command of example.split("\n")) await follow(world, command);
    await world.json("wait", ...(await world.json("ls", "--all")).map(({ id }) => id));
    expect(world.git("ls-files", "*.txt")).toBe("box.txt\ncart.txt");
  },
  SLOW_MS,
);
