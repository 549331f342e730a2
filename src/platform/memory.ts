import { dlopen } from "bun:ffi";
import { existsSync, readFileSync } from "node:fs";
import { totalmem } from "node:os";

// Bun's `availableMemory` is right for a whole Linux machine. It ignores a cgroup's limit, and on macOS counts only
// the pages that hold nothing, of which a Mac has next to none.

/** An agent with a test run takes about this much. On a small machine, a tenth of its memory must do. */
const WANTED_BYTES = 2 ** 30;
const CRITICAL_PRESSURE = 4;

const mac =
  process.platform === "darwin" &&
  dlopen("libSystem.B.dylib", { sysctlbyname: { args: ["ptr", "ptr", "ptr", "ptr", "u64"], returns: "i32" } });

/** What the processes of this cgroup hold. Cached files do not count, since they give way. */
function usedInCgroup(): number {
  const groups = readFileSync("/proc/self/cgroup", "utf8");
  const [, version1, path] = /^\d+:(memory):(.*)/m.exec(groups) ?? /^0:():(.*)/m.exec(groups) ?? [];
  // In a container, the mount may begin at the cgroup itself.
  const file = [path, ""].map((group) => `/sys/fs/cgroup/${version1}${group}/memory.stat`).find(existsSync);
  const counts = (file ? readFileSync(file, "utf8") : "").matchAll(/^(?:anon|shmem|total_rss|total_shmem) (\d+)/gm);
  return counts.reduce((sum, [, bytes]) => sum + Number(bytes), 0);
}

/** Whether one more agent could make the machine swap, or have a process killed. */
export function isMemoryShort(): boolean {
  if (mac) {
    const level = new Int32Array(1);
    mac.symbols.sysctlbyname(
      Buffer.from("kern.memorystatus_vm_pressure_level\0"),
      level,
      BigUint64Array.of(4n),
      null,
      0,
    );
    return level[0] === CRITICAL_PRESSURE;
  }
  const limit = process.constrainedMemory();
  const left = Math.min(process.availableMemory(), limit < totalmem() ? limit - usedInCgroup() : limit);
  return left < Math.min(WANTED_BYTES, limit / 10);
}
