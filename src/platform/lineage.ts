import { dlopen } from "bun:ffi";
import { readFileSync } from "node:fs";

// Tells which of this process's children another process descends from, by facts that it cannot change.

const IS_MAC = process.platform === "darwin";
const [SOCKET_LEVEL, PEER_OPTION] = IS_MAC ? [0, 2] : [1, 17];
/** Linux has not enforced this limit for decades, yet it is inherited, and no ordinary process can raise it again. */
const RLIMIT_LOCKS = 10;
const PROC_PIDT_SHORTBSDINFO = 13;
const MAX_LIMIT = 2n ** 40n;

const GETSOCKOPT = { args: ["i32", "i32", "i32", "ptr", "ptr"], returns: "i32" } as const;

interface System {
  /** Throws if the system will not say, as macOS will not once the peer has closed. */
  peerPid(descriptor: number): number;
  parentOf(pid: number): number;
  /** Marks a process and all that it starts, also those that outlive their parents or this process. */
  taint(pid: number): void;
  isTainted(pid: number): boolean;
}

function peerPidBy(
  getsockopt: (...args: [number, number, number, Int32Array, Uint32Array]) => number,
): System["peerPid"] {
  return (descriptor) => {
    const credentials = new Int32Array(3);
    const failed = getsockopt(descriptor, SOCKET_LEVEL, PEER_OPTION, credentials, Uint32Array.of(IS_MAC ? 4 : 12));
    const [pid = 0] = credentials;
    if (failed || (IS_MAC && pid <= 0)) throw new Error("The peer is unknown");
    return pid;
  };
}

function linux(): System {
  const { getsockopt, prlimit } = dlopen("libc.so.6", {
    getsockopt: GETSOCKOPT,
    prlimit: { args: ["i32", "i32", "ptr", "ptr"], returns: "i32" },
  }).symbols;
  const limitOf = (pid: number | "self"): bigint => {
    const hard = /^Max file locks\s+\S+\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/limits`, "utf8"))?.[1];
    return hard && BigInt(hard) < MAX_LIMIT ? BigInt(hard) : MAX_LIMIT;
  };
  const own = limitOf("self");
  return {
    peerPid: peerPidBy(getsockopt),
    parentOf: (pid) => Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]),
    taint: (pid) => void prlimit(pid, RLIMIT_LOCKS, BigUint64Array.of(own - 1n, own - 1n), null),
    isTainted: (pid) => limitOf(pid) < own,
  };
}

function mac(): System {
  const { getsockopt, sandbox_check, proc_pidinfo } = dlopen("/usr/lib/libSystem.B.dylib", {
    getsockopt: GETSOCKOPT,
    sandbox_check: { args: ["i32", "ptr", "i32"], returns: "i32" },
    proc_pidinfo: { args: ["i32", "i32", "u64", "ptr", "i32"], returns: "i32" },
  }).symbols;
  const parentOf = (pid: number): number => {
    // A `struct proc_bsdshortinfo`, which begins with the pid and the parent's.
    const info = new Uint32Array(16);
    if (proc_pidinfo(pid, PROC_PIDT_SHORTBSDINFO, 0, info, info.byteLength) <= 0)
      throw new Error("The process is gone");
    return info[1] ?? 0;
  };
  const isSandboxed = (pid: number): boolean => sandbox_check(pid, null, 0) !== 0;
  return {
    peerPid: peerPidBy(getsockopt),
    parentOf,
    // On macOS, being in a sandbox serves as the taint.
    taint: () => undefined,
    isTainted(pid) {
      const tainted = isSandboxed(pid) && !isSandboxed(process.pid);
      // This throws for a process that has gone, of which the answer above says nothing.
      parentOf(pid);
      return tainted;
    },
  };
}

let loaded: System | undefined;
const system = (): System => (loaded ??= IS_MAC ? mac() : linux());
const labels = new Map<number, string>();

export function labelProcessTree(pid: number, label: string): void {
  system().taint(pid);
  labels.set(pid, label);
}

/** Whether a process descends from an agent or a script. Throws if it has gone. */
export const isTainted = (pid: number): boolean => system().isTainted(pid);

export const forgetProcessTree = (pid: number): boolean => labels.delete(pid);

function labelAbove(start: number): string | undefined {
  try {
    for (let pid = start; pid > 1 && labels.size > 0; pid = system().parentOf(pid)) {
      if (labels.has(pid)) return labels.get(pid);
    }
  } catch {
    // An ancestor has just ended, or is another user's and hidden. The taint decides.
  }
  return undefined;
}

/**
 * The label of the process tree that the other end of a unix socket belongs to, or null if it belongs to none.
 * It is empty for a process that has left its tree, or that is gone and so cannot be vouched for.
 */
export function processTreeOfPeer(descriptor: number): string | null {
  const { peerPid } = system();
  try {
    const peer = peerPid(descriptor);
    // Pid 0 is a process outside this pid namespace, which no child of ours can be.
    return labelAbove(peer) ?? (peer > 0 && isTainted(peer) ? "" : null);
  } catch {
    return "";
  }
}
