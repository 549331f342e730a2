import { join } from "node:path";
import { createPlayerWorld, numbered } from "../../test/views/player.ts";
import { type Figure, median, type Scenarios } from "../figures.ts";
import { EMPTY_INPUT, settle, timed } from "../gestures.ts";

const RUNS = 3;
const code = (lines: number, seed: number): string => numbered(lines, (n) => `export const v${n} = parse(${seed});`);

/** The time from the key to the first line of code. Before each run a file changes, so that no cache holds the diff. */
async function openMs(files: number, lines: number): Promise<number> {
  await using world = await createPlayerWorld();
  const { id, worktree } = await world.task("Play");
  for (let file = 0; file < files; file++)
    world.write(join(worktree, `src/${file % 50}/f${file}.ts`), code(lines, file));
  const app = await world.launch();
  await app.sees("Play");
  app.press("tab");
  const samples: number[] = [];
  for (let run = 0; run <= RUNS; run++) {
    world.write(join(worktree, "src/0/f0.ts"), code(lines, -run));
    await world.codiva("send", id, "Next");
    await world.wait(id);
    await settle(1.5);
    samples.push(
      await timed(app, "v", (screen) => screen.includes(`v1 = parse(${-run})`) && !screen.includes(EMPTY_INPUT)),
    );
    app.press("escape");
    await app.sees(EMPTY_INPUT);
  }
  return median(samples.slice(1));
}

export const scenarios: Scenarios = {
  async "review:open"() {
    const small = await openMs(3, 20);
    const large = (name: string, value: number): Figure => ({
      name,
      value,
      unit: "ms",
      against: { name: "3 files", value: small },
    });
    return [large("5,000 files", await openMs(5000, 20)), large("100,000 lines in one file", await openMs(1, 100_000))];
  },
};
