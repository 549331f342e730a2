export interface Figure {
  name: string;
  value: number;
  unit: "ms" | "%" | "MB";
  /** What it is compared with, and the greatest ratio to that which meets the target. */
  against?: { name: string; value: number; atMost?: number };
}

export type Scenarios = Record<string, () => Promise<Figure[]>>;

/** A figure that codiva 0.5.4 gave on 2 cores, and how many times lower ours should be. */
export function predecessor(value: number, timesLower: number): Figure["against"] {
  return { name: "codiva 0.5", value, atMost: 1 / timesLower };
}

export function percentile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? Number.NaN;
}

export function median(samples: number[]): number {
  return percentile(samples, 0.5);
}

export const HEADER = "| Scenario | Figure | Measured | Against | Ratio | Target |\n|---|---|---|---|---|---|";

export function rowOf(scenario: string, { name, value, unit, against }: Figure): string {
  const amount = (number: number): string => `${number.toFixed(number < 20 ? 1 : 0)} ${unit}`;
  const cells = [scenario, name, amount(value), "", "", ""];
  if (against) {
    const ratio = value / against.value;
    const target = against.atMost ? `${against.atMost.toFixed(2)}: ${ratio <= against.atMost ? "met" : "MISSED"}` : "";
    cells.splice(3, 3, `${against.name}, ${amount(against.value)}`, ratio.toFixed(2), target);
  }
  return `| ${cells.join(" | ")} |`;
}
