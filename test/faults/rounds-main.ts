// Usage: scripts/bun test/faults/rounds-main.ts [ROUNDS] [FIRST_SEED]
import { runIsolated } from "../../scripts/isolate.ts";
import { runRound } from "./round.ts";

const args = process.argv.slice(2);
if (!process.env.CODIVA_TEST_SCRATCH) process.exit(await runIsolated([import.meta.path, ...args], { bundled: true }));

const [rounds = 100, first = 1] = args.map(Number);
const totals: Record<string, number> = {};
const failed: number[] = [];
for (let seed = first; seed < first + rounds; seed++) {
  try {
    for (const [what, count] of Object.entries(await runRound(seed))) totals[what] = (totals[what] ?? 0) + count;
  } catch (error) {
    failed.push(seed);
    console.error((error as Error).message);
  }
  const ran = seed - first + 1;
  if (ran % 25 === 0 || ran === rounds) console.log(JSON.stringify({ first, ran, failed, ...totals }));
}
process.exit(failed.length > 0 ? 1 : 0);
