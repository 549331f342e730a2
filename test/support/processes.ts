export interface Outcome {
  code: number;
  stdout: string;
  stderr: string;
}

/** False for a zombie too, which only waits to be reaped. */
export function isAlive(pid: number): boolean {
  const state = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  // While other threads are still ending ("l"), its sockets and locks are open.
  return state !== "" && (!state.startsWith("Z") || state.includes("l"));
}

/** Every live process below `pid`, with its command line. */
export function descendants(pid: number): { pid: number; parent: number; command: string }[] {
  const table = Bun.spawnSync(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="]).stdout.toString();
  const rows = [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)$/gm)].map(([, id, parent, command = ""]) => ({
    pid: Number(id),
    parent: Number(parent),
    command,
  }));
  const below = (parent: number): typeof rows =>
    rows.filter((row) => row.parent === parent).flatMap((row) => [row, ...below(row.pid)]);
  return below(pid);
}

export function killTree(pid: number): void {
  for (const target of [pid, ...descendants(pid).map((child) => child.pid)]) {
    try {
      process.kill(target, "SIGKILL");
    } catch {
      // It ended by itself in the meantime.
    }
  }
}
