import { type Figure, percentile } from "./figures.ts";
import { createBenchWorld, firstEcho } from "./gestures.ts";

/** It runs on the pinned Bun, since its time on Node varies threefold between versions. */
const ECHO = 'process.stdin.setRawMode(true).on("data", (key) => process.stdout.write(key)); console.log("ready")';

/** The first echo of that program, on the machine where the baselines were taken. */
const BASELINE_FLOOR_MS = 14.4;

async function measureFloor(): Promise<number> {
  await using world = await createBenchWorld();
  const samples: number[] = [];
  for (let run = 0; run < 15; run++) {
    samples.push((await firstEcho(world.terminal([process.execPath, "-e", ECHO]), "ready")).echoMs);
  }
  // A low one, so that other work on the machine does not ease the targets.
  return percentile(samples, 0.2);
}

/** Taken once, before any scenario has put load on the machine. */
const FLOOR_MS = await measureFloor();

/** A time or a share of the processor that another program took, scaled to this machine. Ours should be lower. */
export function scaled(value: number, timesLower: number): Figure["against"] {
  return { name: "codiva 0.5", value: (value * FLOOR_MS) / BASELINE_FLOOR_MS, atMost: 1 / timesLower };
}

/** Memory does not depend on the machine's speed. */
export function baselineMemory(megabytes: number, timesLower: number): Figure["against"] {
  return { name: "codiva 0.5", value: megabytes, atMost: 1 / timesLower };
}
