import { join } from "node:path";
import type { Terminal } from "../../test/support/terminal.ts";
import { createPlayerWorld, numbered, openSession, recording, run, type Step, say } from "../../test/views/player.ts";
import { type Figure, median, percentile, type Scenarios } from "../figures.ts";
import { EMPTY_INPUT, keyEchoes, settle, timed } from "../gestures.ts";

const KEYS = { pageUp: "\x1b[5~", home: "\x1b[H", end: "\x1b[F", escape: "\x1b[27u" };
const RUNS = 7;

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

/** Key echoes in the open session, before and while the steps play. */
async function echoesDuring(steps: Step[], meanwhile?: (app: Terminal) => Promise<void>): Promise<Figure[]> {
  await using world = await createPlayerWorld();
  const gate = join(world.root, "gate");
  await world.start(recording(world, [say("Ready"), { gate }, ...steps, { gate: join(world.root, "never") }]));
  const app = await world.launch();
  await openSession(app);
  await app.sees("Ready");
  await settle(3);
  const idle = await keyEchoes(app);
  world.write(gate, "");
  const busy = await keyEchoes(app);
  const against = (share: number, atMost?: number): Figure["against"] => ({
    name: "idle",
    value: percentile(idle, share),
    atMost,
  });
  await meanwhile?.(app);
  return [
    { name: "key echo p50", value: median(busy), unit: "ms", against: against(0.5) },
    { name: "key echo p99", value: percentile(busy, 0.99), unit: "ms", against: against(0.99, 2) },
  ];
}

export const scenarios: Scenarios = {
  async "log:100000"() {
    const [small, large] = [await browse(100), await browse(100_000)];
    const against = (name: "open" | "page" | "jump"): Figure => ({
      name,
      value: large[name],
      unit: "ms",
      against: { name: "100 entries", value: small[name], atMost: 2 },
    });
    const search: Figure = {
      name: "search, 90,000 entries back",
      value: large.search,
      unit: "ms",
      against: { name: "key echo", value: large.echo, atMost: 10 },
    };
    return [against("open"), against("page"), against("jump"), search];
  },

  /** One message of 1 MB, in 1,000 deltas over ten seconds. */
  "log:1MB-message"() {
    const text = numbered(10_000, message).slice(0, 1_000_000);
    return echoesDuring(
      Array.from({ length: 1000 }, (_, n) => ({ ...say(text.slice(n * 1000, (n + 1) * 1000)), pauseMs: 10 })),
    );
  },

  async "log:50MB-result"() {
    const output = numbered(1_000_000, (n) => `line ${n} of a long build`.padEnd(49, "."));
    const figures: Figure[] = [];
    const echoes = await echoesDuring([{ ...run("make", output), pauseMs: 2000 }], async (app) => {
      await app.sees("50.0 MB");
      figures.push({ name: "expand", value: await timed(app, "\x0f", "line 1 of"), unit: "ms" });
      figures.push({ name: "jump to its end", value: await timed(app, KEYS.end, "line 1000000 of"), unit: "ms" });
    });
    return [...echoes, ...figures];
  },
};
