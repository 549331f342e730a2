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

/** Submits tasks named t000 and up. */
export async function submitTasks(app: Terminal, count: number, words: string): Promise<void> {
  for (let index = 0; index < count; index++) {
    const task = `t${String(index).padStart(3, "0")} ${words}`;
    await timed(app, task, (screen) => screen.includes(task) && !screen.includes(EMPTY_INPUT));
    await Bun.sleep(40);
    await timed(app, "\r", EMPTY_INPUT);
  }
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

/** Starts that many sessions from the app, and returns once all of them stream. */
export async function stream(world: World, app: Terminal, sessions: number, rate = 20): Promise<void> {
  await submitTasks(app, sessions, `rate=${rate}`);
  const streaming = async (): Promise<number> =>
    (await world.json("ls")).filter((row: { activity: string | null }) => row.activity).length;
  for (let tries = 0; (await streaming()) < sessions; tries++) {
    if (tries === 120) throw new Error("The sessions did not all start");
    await settle(1);
  }
  await settle();
}

export type Moment = "frameMs" | "echoMs" | "listMs";

const LIST = /No sessions yet|\d+ sessions/;

/** A start with no daemon running. The list is filled only once one has started and answered. */
async function coldStart(world: World): Promise<Record<Moment, number>> {
  await world.codiva("daemon", "stop");
  await settle(0.2);
  const app = await world.launch({ ready: false });
  const [first, listAt] = await Promise.all([firstEcho(app, EMPTY_INPUT), app.sees(LIST)]);
  app.press("ctrl+u");
  await settle(0.2);
  await app.kill("SIGTERM");
  return { ...first, listMs: listAt - app.startedAt };
}

export const timeTo = (moment: Moment, world: World) => async (): Promise<number> => (await coldStart(world))[moment];
