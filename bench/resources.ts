import { readFileSync } from "node:fs";
import { descendants } from "../test/support/processes.ts";
import type { Terminal } from "../test/support/terminal.ts";
import type { World } from "../test/support/world.ts";

const TICK_MS = 10;
const AGENT = /load-agent|\/(claude|codex|grok)(\.exe|\.js)?( |$)/;

export interface Resources {
  /** 100 is one core. Helpers that start and end inside the window, such as git, count too. */
  cpuPercent: number;
  pssMb: number;
}

/** Sums a number from a file of each process; one that has ended counts for nothing. */
function total(pids: number[], file: string, parse: (text: string) => number): number {
  const of = (pid: number): number => {
    try {
      return parse(readFileSync(`/proc/${pid}/${file}`, "utf8"));
    } catch {
      return 0;
    }
  };
  return pids.reduce((sum, pid) => sum + of(pid), 0);
}

export function cpuMs(pids: number[]): number {
  return total(pids, "stat", (stat) => {
    const ticks = stat
      .slice(stat.lastIndexOf(")") + 2)
      .split(" ")
      .slice(11, 15);
    return ticks.reduce((sum, field) => sum + Number(field), 0) * TICK_MS;
  });
}

/** Exact, where the above counts in ticks, but of the main threads alone. */
export function mainThreadMs(pids: number[]): number {
  return total(pids, "schedstat", Number.parseFloat) / 1e6;
}

export function pssMb(pids: number[]): number {
  return total(pids, "smaps_rollup", (rollup) => Number(/^Pss:\s+(\d+)/m.exec(rollup)?.[1] ?? 0)) / 1024;
}

/** What the app and the daemon use over a window in which nothing is typed, apart from the agents. */
export async function resources(world: World, app: Terminal, seconds = 8): Promise<Resources> {
  const daemon = await world.daemonPid();
  if (!daemon) throw new Error("No daemon is running");
  const below = [...descendants(app.process.pid), ...descendants(daemon)];
  const agentRoots = below.filter(({ command }) => AGENT.test(command)).map(({ pid }) => pid);
  const agents = new Set(
    agentRoots.flatMap((root) => [root, ...below.filter(({ parent }) => parent === root).map(({ pid }) => pid)]),
  );
  const own = [...new Set([app.process.pid, daemon, ...below.map(({ pid }) => pid)])].filter((pid) => !agents.has(pid));

  const [cpuBefore, start] = [cpuMs(own), performance.now()];
  await Bun.sleep(seconds * 1000);
  const cpuPercent = (100 * (cpuMs(own) - cpuBefore)) / (performance.now() - start);
  return { cpuPercent, pssMb: pssMb(own) };
}
