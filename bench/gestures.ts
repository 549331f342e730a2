import { createLoadWorld } from "../test/support/load-agent.ts";
import type { Terminal } from "../test/support/terminal.ts";
import type { World } from "../test/support/world.ts";

export const EMPTY_INPUT = "Describe a task";
const MARK = "§";
/** Local mode flag of a terminal that echoes by itself. */
const ECHO = 0o10;

export function createBenchWorld(config: object = {}, env: Record<string, string> = {}): Promise<World> {
  const files = Object.fromEntries(
    Array.from({ length: 20 }, (_, n) => [`src/file${n}.js`, `export const n = ${n};\n`]),
  );
  return createLoadWorld({ files, env, config: { maxRunning: 200, parkAfterSeconds: 5, ...config } });
}

/** Lets start-up work end before a window is measured. */
export function settle(seconds = 5): Promise<void> {
  return Bun.sleep(seconds * 1000);
}

/** Milliseconds from a gesture to its effect on the screen. */
export async function timed(app: Terminal, keys: string, effect: Parameters<Terminal["sees"]>[0]): Promise<number> {
  const sentAt = performance.now();
  app.type(keys);
  return (await app.sees(effect)) - sentAt;
}

/** Types a key as soon as the first frame shows; both times count from the spawn. */
export async function firstEcho(app: Terminal, frame: string): Promise<{ frameMs: number; echoMs: number }> {
  const frameAt = await app.sees(frame);
  // Until raw mode is on, the kernel's own echo would be taken for the program's.
  while ((app.process.terminal?.localFlags ?? 0) & ECHO) await Bun.sleep(1);
  app.type(MARK);
  return { frameMs: frameAt - app.startedAt, echoMs: (await app.sees(MARK)) - app.startedAt };
}

export async function succeed(world: World, argv: string[]): Promise<void> {
  const { code, stderr } = await world.run(argv);
  if (code !== 0) throw new Error(`${argv.join(" ")}: ${stderr}`);
}

/** Submits tasks named t000 and up. Returns the times from Enter to the row, for those that are sure to be on screen. */
export async function submitTasks(app: Terminal, count: number, words: string): Promise<number[]> {
  const samples: number[] = [];
  for (let index = 0; index < count; index++) {
    const tag = `t${String(index).padStart(3, "0")}`;
    const isTimed = index < 10;
    await timed(
      app,
      `${tag} ${words}`,
      (screen) => screen.includes(`${tag} ${words}`) && !screen.includes(EMPTY_INPUT),
    );
    await Bun.sleep(40);
    const ms = await timed(app, "\r", (screen) => screen.includes(EMPTY_INPUT) && (!isTimed || screen.includes(tag)));
    if (isTimed) samples.push(ms);
  }
  return samples;
}

/** Types one key at a time at a human pace, and times each echo. */
export async function keyEchoes(app: Terminal, keys = 120): Promise<number[]> {
  const samples: number[] = [];
  let typed = "";
  while (samples.length < keys) {
    const key = typed === "" ? MARK : "abcdefghij".charAt(typed.length % 10);
    typed += key;
    samples.push(await timed(app, key, typed));
    if (typed.length === 40 || samples.length === keys) {
      app.type("\x7f".repeat(typed.length));
      await app.seesNo(MARK);
      typed = "";
    }
    // Uneven, so as not to lock onto a frame timer.
    await Bun.sleep(50 + ((samples.length * 37) % 50));
  }
  return samples;
}
