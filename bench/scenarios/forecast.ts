import { type Desk, numbered, openDesk, type Work } from "../../test/landing/desk.ts";
import { type Figure, median, type Scenarios } from "../figures.ts";

const RUNS = 5;

/** Resolves at the first change of the session's conflicts that leaves it with or without any. */
function conflictsShown({ client }: Desk, { id }: Work, wanted: boolean): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const stop = client.on("rows", ({ changed }) => {
    if (changed.some((row) => row.id === id && row.conflicts && row.conflicts.length > 0 === wanted)) resolve();
  });
  return promise.finally(stop);
}

/** From a commit that the user makes on the base, to the row that shows or drops the conflict. */
async function afterBaseMoveMs(desk: Desk, session: Work, file: (conflicting: boolean) => string): Promise<number> {
  const { world } = desk;
  const samples: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const conflicting = run % 2 === 0;
    world.write("shared.txt", file(conflicting));
    world.git("add", "shared.txt");
    const commit = world.git("commit-tree", "-p", "main", "-m", "By hand", world.git("write-tree"));
    const shown = conflictsShown(desk, session, conflicting);
    const start = performance.now();
    world.git("update-ref", "refs/heads/main", commit);
    await shown;
    samples.push(performance.now() - start);
  }
  return median(samples);
}

/** From the end of a turn, to the row that shows or drops the conflict with another session. */
async function afterTurnMs(desk: Desk, session: Work, file: (conflicting: boolean) => string): Promise<number> {
  const samples: number[] = [];
  for (let run = 0; run <= RUNS; run++) {
    const conflicting = run % 2 === 0;
    const shown = conflictsShown(desk, session, conflicting);
    await desk.turn(session, { "shared.txt": `${file(conflicting)}run ${run}\n` });
    const start = performance.now();
    await shown;
    samples.push(performance.now() - start);
  }
  return median(samples);
}

/** Every session edits its own line of one file, so that every pair has to be tried. */
async function measure(desk: Desk, sessions: number): Promise<{ afterTurn: number; afterMove: number }> {
  const shared = (changed: Record<number, string>): string => numbered(600, changed);
  desk.world.commit({ "shared.txt": shared({}) });
  await desk.client.call("session.watch", {});
  const works: Work[] = [];
  for (let n = 1; n <= sessions; n++)
    works.push(await desk.session(`S${n}`, { "shared.txt": shared({ [n * 10]: "own" }) }));
  const [first, second] = works as [Work, Work];
  return {
    afterTurn: await afterTurnMs(desk, first, (conflicting) => shared({ [conflicting ? 20 : 10]: "first" })),
    afterMove: await afterBaseMoveMs(desk, second, (conflicting) => shared(conflicting ? { 20: "base" } : {})),
  };
}

const figures = (
  { afterTurn, afterMove }: Awaited<ReturnType<typeof measure>>,
  against?: Figure["against"],
): Figure[] => [
  { name: "end of a turn to its row", value: afterTurn, unit: "ms", against },
  { name: "move of the base to its row", value: afterMove, unit: "ms", against },
];

export const scenarios: Scenarios = {
  async "long:forecast:50"() {
    await using desk = await openDesk({ config: { parkAfterSeconds: 1 } });
    return figures(await measure(desk, 50));
  },

  async "long:forecast:100000-files"() {
    const files = Array.from({ length: 100_000 }, (_, n) => [`src/${n % 100}/${n % 1000}/f${n}.txt`, `${n % 100}\n`]);
    await using desk = await openDesk({ files: Object.fromEntries(files) });
    const measured = await measure(desk, 2);
    const statuses = Array.from({ length: RUNS }, () => {
      const start = performance.now();
      desk.world.git("status", "--short");
      return performance.now() - start;
    });
    return figures(measured, { name: "git status", value: median(statuses), atMost: 2 });
  },
};
