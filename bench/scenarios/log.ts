import { join } from "node:path";
import type { Terminal } from "../../test/support/terminal.ts";
import { createPlayerWorld, numbered, openSession, recording, run, type Step, say } from "../../test/views/player.ts";
import { echoFigures, type Figure, median, type Scenarios } from "../figures.ts";
import { EMPTY_INPUT, keyEchoes, settle, timed } from "../gestures.ts";
import { mainThreadMs } from "../resources.ts";

const KEYS = { pageUp: "\x1b[5~", home: "\x1b[H", end: "\x1b[F", escape: "\x1b[27u" };
const RUNS = 3;

const message = (n: number): string =>
  `## Step ${n}\n\nI read **module ${n}** and found that \`parse${n}()\` drops a token.\n\n\`\`\`ts\nconst v${n} = parse(input);\n\`\`\`\n\n`;

const firstStep = (screen: string): string | undefined => /Step \d+/.exec(screen)?.[0];

async function paced(samples: number[], time: Promise<number>): Promise<void> {
  samples.push(await time);
  await settle(0.1);
}

/** Each run opens the log afresh, so that the app holds none of it. The text searched for is in the oldest tenth. */
async function browse(entries: number): Promise<Record<"open" | "page" | "jump" | "search" | "echo", number>> {
  await using world = await createPlayerWorld();
  const steps = Array.from({ length: entries }, (_, n) =>
    n % 2 ? run(`test case-${n}-`, "12 passed\n") : say(message(n)),
  );
  await world.task(recording(world, steps));
  const app = await world.launch();
  await app.sees("Play");
  await settle(2);
  const echo = median(await keyEchoes(app, 40));
  const [open, page, jump, search] = [[], [], [], []] as [number[], number[], number[], number[]];
  app.press("tab");
  for (let round = 0; round < RUNS; round++) {
    await paced(
      open,
      timed(app, "\r", (screen) => screen.includes(`▸ ✓`) && !screen.includes(EMPTY_INPUT)),
    );
    for (let turn = 0; turn < 6; turn++) {
      const before = firstStep(app.screen());
      await paced(
        page,
        timed(app, KEYS.pageUp, (screen) => firstStep(screen) !== before),
      );
    }
    await paced(jump, timed(app, KEYS.home, "case-1-"));
    await timed(app, KEYS.end, `case-${entries - 1}-`);
    const wanted = `parse${entries / 10}()`;
    await timed(app, `\x06${wanted}`, `/ ${wanted}`);
    await paced(search, timed(app, "\r", `that ${wanted}`));
    await timed(app, KEYS.escape + KEYS.escape, EMPTY_INPUT);
  }
  return { open: median(open), page: median(page), jump: median(jump), search: median(search), echo };
}

/** Key echoes in the open session, before and while the steps play. `load` runs as they begin, and `after` last. */
async function echoesDuring(
  steps: Step[],
  { load, after }: Partial<Record<"load" | "after", (app: Terminal) => Promise<void>>>,
): Promise<Figure[]> {
  await using world = await createPlayerWorld();
  const gate = join(world.root, "gate");
  await world.start(recording(world, [say("Ready"), { gate }, ...steps, { gate: join(world.root, "never") }]));
  const app = await world.launch();
  await openSession(app);
  await app.sees("Ready");
  await settle(2);
  const idle = await keyEchoes(app);
  world.write(gate, "");
  await load?.(app);
  const busy = await keyEchoes(app);
  await after?.(app);
  return echoFigures(busy, "idle", idle);
}

/** What the app and the daemon spend on a delta, early in a message and near its end. */
async function deltaCosts(deltas: Step[]): Promise<number[]> {
  await using world = await createPlayerWorld();
  const tenth = deltas.length / 10;
  const gate = (n: number): string => join(world.root, `gate${n}`);
  const steps = Array.from({ length: 10 }, (_, n) => [
    { gate: gate(n) },
    ...deltas.slice(n * tenth, (n + 1) * tenth),
    say(`\n\nTenth-${n}\n\n`),
  ]);
  await world.start(recording(world, [say("Ready\n\n"), ...steps.flat()]));
  const app = await world.launch();
  await openSession(app);
  await app.sees("Ready");
  const pids = [app.process.pid, (await world.daemonPid()) ?? 0];
  const costs: number[] = [];
  for (let n = 0; n < 10; n++) {
    const before = mainThreadMs(pids);
    world.write(gate(n), "");
    await app.sees(`Tenth-${n}`);
    costs.push((1000 * (mainThreadMs(pids) - before)) / tenth);
  }
  return [median(costs.slice(1, 4)), median(costs.slice(7))];
}

export const scenarios: Scenarios = {
  async "log:100000"() {
    const [small, large] = [await browse(100), await browse(100_000)];
    const against = (name: "open" | "page" | "jump"): Figure => ({
      name,
      value: large[name],
      unit: "ms",
      against: { name: "100 entries", value: small[name] },
    });
    const search: Figure = {
      name: "search, 90,000 entries back",
      value: large.search,
      unit: "ms",
      against: { name: "key echo", value: large.echo },
    };
    return [against("open"), against("page"), against("jump"), search];
  },

  /** One message of 1 MB, in 1,000 deltas over ten seconds. */
  async "long:log:1MB-message"() {
    const text = numbered(10_000, message).slice(0, 1_000_000);
    const deltas = Array.from({ length: 1000 }, (_, n) => ({
      ...say(text.slice(n * 1000, (n + 1) * 1000)),
      pauseMs: 10,
    }));
    const [early = 0, late = 0] = await deltaCosts(deltas);
    return [
      ...(await echoesDuring(deltas, {})),
      {
        name: "CPU for a delta, at 850 KB",
        value: late,
        unit: "µs",
        against: { name: "at 250 KB", value: early, atMost: 1.2 },
      },
    ];
  },

  /** The keys are typed behind the paste, which stays in the input. */
  async "long:log:5MB-paste"() {
    const text = numbered(100_000, (n) => `line ${n} of a pasted log`.padEnd(49, "."));
    const figures: Figure[] = [];
    const load = async (app: Terminal): Promise<void> => {
      figures.push({
        name: "taking it in",
        value: await timed(app, `\x1b[200~${text}\x1b[201~`, "[paste #1"),
        unit: "ms",
      });
    };
    return [...(await echoesDuring([], { load })), ...figures];
  },

  async "long:log:50MB-result"() {
    const output = numbered(1_000_000, (n) => `line ${n} of a long build`.padEnd(49, "."));
    const figures: Figure[] = [];
    const after = async (app: Terminal): Promise<void> => {
      await app.sees("50.0 MB");
      figures.push({ name: "expand", value: await timed(app, "\x0f", "line 1 of"), unit: "ms" });
      figures.push({ name: "jump to its end", value: await timed(app, KEYS.end, "line 1000000 of"), unit: "ms" });
    };
    return [...(await echoesDuring([{ ...run("make", output), pauseMs: 2000 }], { after })), ...figures];
  },
};
