export interface Figure {
  name: string;
  value: number;
  unit: "ms" | "%" | "MB" | "µs" | "runs" | "/s" | "KB" | "";
  /** What it is compared with, and the greatest ratio to that which meets the target. */
  against?: { name: string; value: number; atMost?: number };
}

export type Scenarios = Record<string, () => Promise<Figure[]>>;

export function percentile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? Number.NaN;
}

export function median(samples: number[]): number {
  return percentile(samples, 0.5);
}

export async function msOf(job: () => unknown): Promise<number> {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

/** Takes the samples in turns, so that a change in the machine's load falls on all of them. The first round warms up. */
export async function medians(rounds: number, jobs: ((round: number) => Promise<number>)[]): Promise<number[]> {
  const samples = jobs.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, job] of jobs.entries()) samples[index]?.push(await job(round));
  }
  return samples.map((list) => median(list.slice(1)));
}

/** Key echoes under some load, against those without it. `atMost` is the target for the slowest, if there is one. */
export function echoFigures(samples: number[], name: string, usual: number[], atMost: number | null = 2): Figure[] {
  return [0.5, 0.99].map((share) => ({
    name: `key echo p${share * 100}`,
    value: percentile(samples, share),
    unit: "ms",
    against: { name, value: percentile(usual, share), atMost: share === 0.99 && atMost ? atMost : undefined },
  }));
}

export const HEADER = "| Scenario | Figure | Measured | Against | Ratio | Target |\n|---|---|---|---|---|---|";

function amountOf(number: number, unit: Figure["unit"]): string {
  if (unit === "" || unit === "runs") return String(number);
  if (unit === "ms" && number >= 1000) return `${(number / 1000).toFixed(1)} s`;
  return `${number.toFixed(number < 1 ? 2 : number < 20 ? 1 : 0)}${unit === "%" ? "" : " "}${unit}`;
}

export function rowOf(scenario: string, { name, value, unit, against }: Figure): string {
  const amount = (number: number): string => amountOf(number, unit);
  const cells = [`\`${scenario}\``, name, amount(value), "", "", ""];
  if (against) {
    const ratio = value / against.value;
    const target = against.atMost
      ? `${Number(against.atMost.toFixed(3))}: ${ratio <= against.atMost ? "met" : "missed"}`
      : "";
    cells.splice(
      3,
      3,
      `${against.name}${unit === "runs" ? "" : `, ${amount(against.value)}`}`,
      ratio.toFixed(2),
      target,
    );
  }
  return `| ${cells.join(" | ")} |`;
}
