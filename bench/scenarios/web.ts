import { join } from "node:path";
import type { Page } from "playwright-core";
import { createPlayerWorld, numbered, recording, run, say } from "../../test/views/player.ts";
import { closeBrowser, newPage, PHONE, pair } from "../../test/web/browser.ts";
import { type Figure, medians, type Scenarios } from "../figures.ts";
import { settle } from "../gestures.ts";

const RUNS = 5;
const code = (seed: number): string => numbered(20, (n) => `export const v${n} = parse(${seed});`);

async function loadList(page: Page): Promise<void> {
  await page.evaluate(`location.assign("#/")`);
  await page.reload();
  await page.locator(".card").first().waitFor();
  await settle(1);
}

/** The time from a tap on a link to `hash`, to the frame that shows `text`. */
function openMs(page: Page, hash: string, text: string): Promise<number> {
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
    const sessions: { id: string; worktree: string }[] = [];
    for (const files of [3, 5000]) {
      const { id, worktree } = await world.task("Play");
      for (let file = 0; file < files; file++) world.write(join(worktree, `src/${file % 50}/f${file}.ts`), code(file));
      sessions.push({ id, worktree });
    }
    const restart = async (): Promise<void> => {
      await world.json("daemon", "stop");
      await world.json("web");
      await loadList(page);
    };
    const moments = { "later on": () => loadList(page), "as the turn ends": () => {}, "after a restart": restart };
    const figures: Figure[] = [];
    let seed = 0;
    for (const [moment, pass] of Object.entries(moments)) {
      const jobs = sessions.map(({ id, worktree }) => async () => {
        await loadList(page);
        world.write(join(worktree, "src/0/f0.ts"), code(--seed));
        await world.codiva("send", id, "Next");
        await world.wait(id);
        await pass();
        return openMs(page, `#/s/${id}/changes`, `v1 = parse(${seed})`);
      });
      figures.push(...compared(`5,000 files, ${moment}`, "3 files", await medians(RUNS, jobs)));
    }
    return figures;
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
      jobs.push(() => loadList(page).then(() => openMs(page, `#/s/${id}`, `case-${length - 1}-`)));
    }
    return compared("100,000 entries", "100 entries", await medians(RUNS, jobs));
  },
};
