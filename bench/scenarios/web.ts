import { join } from "node:path";
import type { Page } from "playwright-core";
import { createPlayerWorld, numbered, recording, run, say } from "../../test/views/player.ts";
import { closeBrowser, newPage, PHONE, pair } from "../../test/web/browser.ts";
import { type Figure, medians, type Scenarios } from "../figures.ts";
import { settle } from "../gestures.ts";

const RUNS = 7;
const code = (seed: number): string => numbered(20, (n) => `export const v${n} = parse(${seed});`);

/** The time from a tap on a link to `hash`, in a page that has just loaded, to the frame that shows `text`. */
async function openMs(page: Page, hash: string, text: string): Promise<number> {
  await page.evaluate(`location.assign("#/")`);
  await page.reload();
  await page.locator(".card").first().waitFor();
  await settle(1);
  return page.evaluate(`(async () => {
    const start = performance.now();
    location.assign(${JSON.stringify(hash)});
    do await new Promise(requestAnimationFrame);
    while (!document.querySelector("main").textContent.includes(${JSON.stringify(text)}));
    await new Promise((painted) => setTimeout(painted));
    return performance.now() - start;
  })()`);
}

const compared = (name: string, small: string, [usual = 0, value = 0]: number[]): Figure[] => [
  { name, value, unit: "ms", against: { name: small, value: usual, atMost: 1.5 } },
];

export const scenarios: Scenarios = {
  /** Before each run a file changes, so that no cache holds the diff. */
  async "web:review"() {
    await using world = await createPlayerWorld();
    await using _browser = { [Symbol.asyncDispose]: closeBrowser };
    const page = await pair(world, await newPage(PHONE));
    const jobs = [];
    for (const files of [3, 5000]) {
      const { id, worktree } = await world.task("Play");
      for (let file = 0; file < files; file++) world.write(join(worktree, `src/${file % 50}/f${file}.ts`), code(file));
      jobs.push(async (round: number) => {
        world.write(join(worktree, "src/0/f0.ts"), code(-round - 1));
        await world.codiva("send", id, "Next");
        await world.wait(id);
        return openMs(page, `#/s/${id}/changes`, `v1 = parse(${-round - 1})`);
      });
    }
    return compared("open 5,000 files", "3 files", await medians(RUNS, jobs));
  },

  async "web:log"() {
    await using world = await createPlayerWorld();
    await using _browser = { [Symbol.asyncDispose]: closeBrowser };
    const page = await pair(world, await newPage(PHONE));
    const jobs = [];
    for (const length of [100, 100_000]) {
      const steps = Array.from({ length }, (_, n) =>
        n % 2 ? run(`test case-${n}-`, "ok\n") : say(`**Step** ${n}\n\n`),
      );
      const { id } = await world.task(recording(world, steps));
      jobs.push(() => openMs(page, `#/s/${id}`, `case-${length - 1}-`));
    }
    return compared("open 100,000 entries", "100 entries", await medians(RUNS, jobs));
  },
};
