import { join } from "node:path";
import { projectName } from "../../src/agents/claude/user-files.ts";
import { until } from "../../test/support/until.ts";
import type { World } from "../../test/support/world.ts";
import { program, seed } from "../../test/tui/screen.ts";
import { createBenchWorld } from "../gestures.ts";

export type Note = (name: string, ms: number) => void;

/** Goes through what one interface can do, and notes the time of each operation. */
export type Tour = (world: World, size: number, note: Note) => Promise<void>;

/** How many sessions a plan or a batch has. */
export const PARTS = 3;

/** The stand-in agents ask no questions, so this is a prompt for Claude. */
export const QUESTION = "[[ask Which?|A|B]]";

const SERVER = 'require("http").createServer().listen(process.env.PORT, "127.0.0.1")';
const LOGIN = `case "$1" in
  models) test -e "$HOME/in" || echo "You are not authenticated";;
  login) echo "Open https://example.test/in"; touch "$HOME/in";;
esac`;

/**
 * At a size of 1,000 there are 1,000 sessions and 2,000 files in the repository. `load` and `other` are stand-in
 * agents, Grok signs in at once, and Claude's own program ends at once when it is given a conversation.
 */
export async function createTourWorld(size: number): Promise<World> {
  const world = await createBenchWorld({}, { LOAD_DELTAS: "0" });
  const config = JSON.parse(world.read(world.codivaHome, "config.json"));
  const claude = program(world, "own", '[ "$1" = --resume ] || exec claude "$@"');
  const agents = {
    other: config.agents.load,
    grok: { command: program(world, "in", LOGIN) },
    claude: { command: claude },
  };
  world.configure({ ...config, run: `node -e '${SERVER}'`, agents: { ...config.agents, ...agents } });
  world.env.BROWSER = "true";
  world.commit(Object.fromEntries(Array.from({ length: size * 2 }, (_, n) => [`lib/${n % 100}/m${n}.js`, `${n}\n`])));
  seed(world, Array(size - 1).fill({}));
  return world;
}

/** A finished session with 20 log entries for each unit of size, and a new file of 100 lines for each. */
export async function largeSession(world: World, size: number, tag: string): Promise<string> {
  const { id, worktree } = await world.task(`${tag} burst=${size * 10} findings=${size / 20}`);
  for (let file = 0; file < size; file++) {
    const lines = Array.from({ length: 100 }, (_, n) => `${tag} line ${n} of ${file}\n`);
    world.write(`${worktree}/${tag}/f${file}.txt`, lines.join(""));
  }
  return id;
}

/** Small finished sessions that can land together. */
export function smallSessions(world: World, tag: string): Promise<string[]> {
  const task = async (n: number): Promise<string> => (await world.task(`${tag}${n} file=${tag}${n}`)).id;
  return Promise.all(Array.from({ length: PARTS }, (_, n) => task(n)));
}

/** Starts a plan whose first turns go on until they are stopped. Returns one of its sessions, once all have begun. */
export async function runningPlan(world: World, tag: string): Promise<string> {
  const client = await world.connect();
  const task = (n: number) => ({ name: `t${n}`, prompt: `file=${tag}${n} rate=4 deltas=99999`, after: [], stack: [] });
  const tasks = Array.from({ length: PARTS }, (_, n) => task(n));
  const { id, rows } = await client.call("plan.start", { title: tag, tasks, cwd: world.repo });
  await until(async () => (await client.call("plan.get", { id })).rows.every(({ activity }) => activity));
  client.close();
  return rows[0]?.id ?? id;
}

/** Gives Claude Code a conversation for each fifth of the size. Returns the latest, which has five exchanges for each unit. */
export function writeConversations(world: World, size: number): string {
  const exchange = (n: number): string[] => {
    const content = [{ type: "text", text: `I read module ${n}. `.repeat(50) }];
    return [
      JSON.stringify({ type: "user", cwd: world.repo, message: { role: "user", content: `Question ${n}` } }),
      JSON.stringify({ type: "assistant", message: { id: `m${n}`, role: "assistant", content } }),
    ];
  };
  const folder = join(world.env.CLAUDE_CONFIG_DIR ?? join(world.home, ".claude"), "projects", projectName(world.repo));
  let id = "";
  for (let left = size / 5; left > 0; left--) {
    id = crypto.randomUUID();
    const lines = Array.from({ length: left === 1 ? size * 5 : 100 }, (_, n) => exchange(n));
    world.write(join(folder, `${id}.jsonl`), lines.flat().join("\n"));
  }
  return id;
}
