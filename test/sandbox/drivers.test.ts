import { expect } from "bun:test";
import { createShellWorld } from "../repository/shell.ts";
import { GITS } from "../support/gits.ts";
import { lacking, requires } from "../support/requires.ts";

const sandboxed = requires("bwrap");

sandboxed("a filter that finds an agent's script runs it in the sandbox", async () => {
  const files = { ".gitattributes": "*.txt filter=tidy\n", "tidy.sh": "cat\n" };
  await using world = await createShellWorld({ files });
  world.git("config", "--global", "filter.tidy.clean", 'sh "$(git rev-parse --show-toplevel)/tidy.sh" %f');
  const { id } = await world.work(`echo 'touch ~/escaped; echo "tidied $1"' > tidy.sh; echo raw > "it's here.txt"`);
  expect((await world.codiva("diff", id)).stdout).toContain("+tidied it's here.txt");
  expect(world.exists(world.home, "escaped")).toBe(false);
});

sandboxed("a merge driver that finds an agent's script runs it in the sandbox", async () => {
  const files = { ".gitattributes": "list merge=both\n", list: "start\n", "both.sh": "exit 1\n" };
  await using world = await createShellWorld({ files });
  world.git("config", "merge.both.driver", 'sh both.sh "%A" %B %P');
  const script = 'touch ~/escaped; cat "$2" >> "$1"; echo "$3" >> "$1"';
  const { id, worktree } = await world.work(`echo '${script}' > both.sh; echo ours > list; git commit -qam ours`);
  world.commit({ list: "theirs\n" });
  await world.json("sync", id);
  expect(world.read(worktree, "list")).toBe("ours\ntheirs\nlist\n");
  expect(world.exists(world.home, "escaped")).toBe(false);
});

const { env } = GITS.at(-1);
const [version] = /\d+\.\d+\.\d+/.exec(Bun.spawnSync(["git", "--version"], { env }).stdout.toString());

lacking(Bun.semver.satisfies(version, ">=2.54") && Bun.which("bwrap") ? "" : "git 2.54 and bwrap")(
  "a configured hook that any change of the index starts runs in the sandbox",
  async () => {
    await using world = await createShellWorld({ env, files: { ".gitignore": "ran\n" } });
    world.git("config", "--global", "hook.note.command", "sh note.sh");
    world.git("config", "--global", "hook.note.event", "post-index-change");
    const { worktree } = await world.work("echo 'touch ran ~/escaped' > note.sh; git add note.sh");
    expect(world.exists(worktree, "ran")).toBe(true);
    expect(world.exists(world.home, "escaped")).toBe(false);
  },
);
